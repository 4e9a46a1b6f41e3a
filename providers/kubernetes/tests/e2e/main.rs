//! The provider under real Terraform and OpenTofu, against a real cluster. One module per topic.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod bundle;
mod cluster_info;
mod connection;
mod day_two;
mod duplicate_keys;
mod generated;
mod install;
mod lifecycle;
mod manifest;
mod pairs;
mod partial;
mod plans;
mod support;
mod typed;
mod waits;

use testbed::gateway;
