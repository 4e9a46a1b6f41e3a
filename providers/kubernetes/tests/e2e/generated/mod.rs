//! Generated pairs of configurations, with the API server as the judge.
