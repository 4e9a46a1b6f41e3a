//! The provider under real Terraform and OpenTofu, against a real cluster. One module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cluster_info;
mod connection;
mod duplicate_keys;
mod gateway;
mod install;
mod manifest;
mod partial;
mod support;
mod typed;
mod waits;
