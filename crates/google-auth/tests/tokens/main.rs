//! Tokens from every kind of credential, against a loopback stand-in.
#![allow(clippy::unwrap_used)]

mod kinds;
mod renewal;
mod search;
mod server;
