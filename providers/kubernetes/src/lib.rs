//! A Terraform and OpenTofu provider for the whole Kubernetes API.

pub mod cluster;
mod ephemeral;
mod functions;
pub mod immutable;
mod inventory;
mod manifest;
mod partial;
pub mod provider;
pub mod readiness;
mod typed;
pub mod update;
pub mod wait;

pub use provider::Kubernetes;
