//! The provider under real Terraform and OpenTofu, against a real cluster. One module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod connection;
mod gateway;
mod install;
mod inventory;
mod manifest;
mod partial;
mod support;
mod twins;
mod typed;
mod waits;
