//! A Terraform and OpenTofu provider for the whole Kubernetes API.

pub mod cluster;
pub mod provider;
pub mod readiness;
pub mod wait;

pub use provider::Kubernetes;
