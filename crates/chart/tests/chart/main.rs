//! The crate against the real Helm, a real registry, and repositories that misbehave.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod generated;
mod linting;
mod registries;
mod rendering;
mod repositories;
mod server;
mod signatures;
mod support;
