//! Both real CLIs, and Huawei's own SDK, against a stand-in for the cloud.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a panic is how a test fails")]

mod adoption;
mod clusters;
mod drift;
mod edits;
mod in_doubt;
mod jobs;
mod scaling;
mod sdk;
mod sign_in;
mod stand_in;
mod support;
mod timeouts;
mod versions;
