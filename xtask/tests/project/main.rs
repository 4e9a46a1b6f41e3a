//! What holds of the project as a whole: its docs, its archives and its promises to earlier releases.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "a panic is how a test fails")]

mod archives;
mod docs;
mod records;
mod releases;
mod site;

use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use testbed::{Outcome, Provider};

const PROVIDERS: [&str; 4] = ["cloudrun", "helm", "kubernetes", "mrs"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Where `cargo test --workspace` has put the providers.
fn binaries() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_xtask")).parent().unwrap()
}

fn provider(name: &str) -> Provider {
    let binary = binaries().join(format!("terraform-provider-{name}{EXE_SUFFIX}"));
    assert!(binary.exists(), "these tests need every provider built, as `cargo xtask test` does");
    Provider::built(binary)
}

fn xtask(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    command.args(arguments);
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> Outcome {
    Outcome::of(command).unwrap().assert_success()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    found.sort();
    found
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
