//! A Terraform and OpenTofu provider in place of hashicorp/helm 3.1.2.
//!
//! The crate `chart` fetches and renders, and the applier in `k8s` writes. This one has the arguments, and Helm's record.

mod client;
mod cluster;
mod errors;
mod kubernetes;
mod postrender;
mod provider;
mod release;
mod schema;
mod source;
mod template;
mod values;

pub use provider::Helm;
