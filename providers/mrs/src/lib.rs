//! A Terraform and OpenTofu provider for MapReduce Service (MRS), on Huawei Cloud, Open Telekom
//! Cloud and Flexible Engine. All I/O is in `api`.

mod api;
mod arguments;
mod checks;
mod cluster;
mod connection;
mod import;
mod job;
mod provider;
mod scaling;
mod settings;

pub use api::signer;
pub use provider::Mrs;
