//! What the providers that reach a Kubernetes cluster share: the connection's arguments, what an outcome means for
//! state, and the wording of diagnostics.

pub mod connection;
mod errors;
pub mod outcome;
pub mod warnings;

pub use self::errors::{Diagnose, wait_report};
