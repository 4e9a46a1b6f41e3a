//! Nothing is lost and nothing runs twice, for typed resources and manifests alike.

mod chaos;
mod definitions;
mod doubt;
mod others;
mod successors;
mod timeouts;
mod upgrade;
