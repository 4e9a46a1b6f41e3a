//! The provider's side of Terraform's plugin protocol 6.
