//! A Terraform and OpenTofu provider for the whole Kubernetes API.
//!
//! This crate has the schemas, the state and the wording. What happens to objects is in [`k8s`].

pub mod connection;
mod outcome;
mod provider;
mod resources;

pub use provider::Kubernetes;
