//! What the providers that reach a Kubernetes cluster share: the connection's arguments, what an outcome means for
//! state, the wording of diagnostics, and how a plan shows a set of objects.

pub mod connection;
mod errors;
pub mod notes;
pub mod outcome;
pub mod sets;
pub mod wait;
pub mod warnings;

pub use self::errors::{Diagnose, wait_report};
