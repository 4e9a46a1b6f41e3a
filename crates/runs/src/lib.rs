//! Deadlines, retries and the life of a run.
