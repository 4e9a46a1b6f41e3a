//! The provider's side of plugin protocol 6, as Terraform and OpenTofu speak it.
//!
//! Implement [`Provider`], list its types in a [`Catalog`], and hand it to [`main`]. This crate
//! knows no API, and no protobuf type leaves it.

mod action;
mod launch;
mod list;
mod number;
mod provider;
mod resource;
mod rpc;
mod schema;
mod subcommand;
mod types;
mod value;
mod wire;

pub use action::{Action, OnProgress};
pub use async_trait::async_trait;
pub use base::{Call, Diagnostic, Path, Severity, Step, UNKNOWN, nfc};
pub use clap;
pub use launch::{Mirror, main, sha256};
pub use list::{ListRequest, ListResource, Listed, Results};
pub use number::{NotANumber, Number};
pub use provider::{
    About, Catalog, DataSource, Ephemeral, Function, FunctionError, Parameter, Provider, Replaces, Signature,
};
pub use resource::{
    Change, Failure, IdentitySchema, Import, Moved, Plan, PlanRequest, Private, Resource, State,
};
pub use schema::{Attribute, Block, Mode, Nested, Nesting, Schema};
pub use subcommand::{Configure, Subcommand};
pub use types::Type;
pub use value::Value;
pub use wire::{DecodeError, Literal, Tuple};
