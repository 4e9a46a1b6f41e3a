//! A Terraform and OpenTofu provider with hashicorp/helm 3.1.2's provider block and `helm_template`.
//!
//! The crate `chart` does the work. This one translates arguments to its terms, and its errors to diagnostics.

mod client;
mod cluster;
mod kubernetes;
mod postrender;
mod provider;
mod schema;
mod source;
mod template;
mod values;

pub use provider::Helm;
