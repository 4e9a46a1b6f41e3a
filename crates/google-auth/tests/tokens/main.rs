//! Tokens from every kind of credential, against a loopback stand-in.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod kinds;
mod renewal;
mod search;
mod server;
