//! The provider under real Terraform and OpenTofu, against a stand-in for Google or, on request, a real project.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a panic is how a test fails")]

mod cloud;
mod credentials;
mod examples;
mod executions;
mod faults;
mod jobs;
mod labels;
mod peer;
mod replacements;
mod rewrites;
mod schedule_changes;
mod schedules;
mod stand_in;
mod tokens;
mod validation;
