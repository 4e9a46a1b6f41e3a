//! The provider under both CLIs, with hashicorp/helm 3.1.2 as the oracle.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod cluster;
mod install;
mod mistakes;
mod parity;
mod release;
mod support;
mod template;
