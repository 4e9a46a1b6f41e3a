//! All I/O: Cloud Run, Cloud Scheduler and Cloud Logging, as plain JSON calls.

mod error;
mod executions;
mod http;
mod iam;
mod jobs;
mod logging;
mod scheduler;
mod start;

pub use error::Error;
pub use http::{Endpoints, GRACE, Google, Quota, READ_LIMIT, parse_endpoint};
pub use iam::{Grant, SET_POLICY};
pub use jobs::{is_ready, set_annotation};
pub use start::{RunId, Start};
