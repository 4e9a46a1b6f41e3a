//! Turns Kubernetes' API definitions and CRDs into the tables of typed resources. It does no I/O.
//!
//! One [`Builder`] makes the built-in tables, for `cargo xtask generate`, and a user's own, for `types add`.

mod api;
mod builder;
pub mod custom;
mod data_source;
mod exceptions;
pub mod inherited;
pub mod names;

pub use self::api::{Api, Kind, Scope};
pub use self::builder::Builder;
pub use self::exceptions::Exceptions;
