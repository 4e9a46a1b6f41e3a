//! Building the providers.

use std::{path::PathBuf, process::Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use testbed::Outcome;

use crate::cargo;

/// Each provider's type name.
pub const PROVIDERS: [&str; 3] = ["cloudrun", "kubernetes", "mrs"];

/// Builds providers with these flags for Cargo, and gives their paths, wherever it is set to put them.
pub fn build(providers: &[&str], flags: &[&str]) -> Result<Vec<PathBuf>> {
    let mut command = cargo();
    command.args(["build", "--locked", "--message-format=json-render-diagnostics"]).args(flags);
    command.args(providers.iter().map(|name| format!("--package=terraform-provider-{name}")));
    let built = Outcome::of(command.stderr(Stdio::inherit()))?;
    ensure!(built.succeeded(), "building failed");
    let messages = built.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).collect())
}

/// The same for one provider.
pub fn build_one(provider: &str, flags: &[&str]) -> Result<PathBuf> {
    build(&[provider], flags)?.pop().context("Cargo built no binary")
}

/// All the providers: built with these flags, or else taken from a folder.
pub fn all(folder: Option<&PathBuf>, flags: &[&str]) -> Result<Vec<PathBuf>> {
    let Some(folder) = folder else { return build(&PROVIDERS, flags) };
    let find = |name: &&str| {
        let files = ["", ".exe"].map(|suffix| folder.join(format!("terraform-provider-{name}{suffix}")));
        let found = files.into_iter().find(|file| file.is_file());
        found.with_context(|| format!("{} has no terraform-provider-{name}", folder.display()))
    };
    PROVIDERS.iter().map(find).collect()
}
