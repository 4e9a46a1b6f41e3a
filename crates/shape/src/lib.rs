//! Maps Terraform values to an API's JSON and back.

pub mod quantity;
