//! Maps Terraform values to an API's JSON and back.
