//! A Terraform and OpenTofu provider for the whole Kubernetes API.
//!
//! This crate has the schemas and the state. What happens to objects is in [`k8s`], and its wording in
//! [`k8s_terraform`].

mod provider;
mod resources;

pub use provider::Kubernetes;
pub use resources::catalog_of_types;
