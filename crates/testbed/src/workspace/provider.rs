//! Provider binaries, and the CLI configuration that loads them where they lie.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{Cli, OrFail, Outcome, Peer, Warnings, Workspace};

/// A provider's source address and binary.
#[derive(Clone, Debug)]
pub struct Provider {
    source: String,
    binary: PathBuf,
}

impl Provider {
    /// One of ours, from `env!("CARGO_BIN_EXE_terraform-provider-NAME")`.
    #[track_caller]
    pub fn built(binary: impl AsRef<Path>) -> Self {
        let binary = std::path::absolute(binary).or_fail();
        let name = binary.file_stem().and_then(|stem| stem.to_str()?.strip_prefix("terraform-provider-"));
        let name = name.context("a provider's binary is named terraform-provider-NAME").or_fail();
        Self { source: format!("terraform.local/windlass/{name}"), binary }
    }

    /// Another maker's, fetched if need be.
    #[track_caller]
    pub fn peer(peer: Peer) -> Self {
        Self { source: peer.source().into(), binary: peer.find().or_fail() }
    }

    /// Its full address.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Its name in a configuration.
    pub fn name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }

    /// Its part of `terraform providers schema -json`.
    #[track_caller]
    pub fn schema(&self) -> Value {
        let dump = Workspace::new(Cli::Terraform, self).run(&["providers", "schema", "-json"]);
        dump.assert_success().json()["provider_schemas"][&self.source].take()
    }

    /// Its binary.
    pub fn binary(&self) -> &Path {
        &self.binary
    }
}

/// Writes a CLI configuration under `scratch` that knows these providers and no registry, and gives its path.
pub(super) fn configure(providers: &[Provider], scratch: &Path) -> Result<PathBuf> {
    let mut overrides = String::new();
    for provider in providers {
        // A folder each, because the CLI runs the first file whose name starts like the provider's.
        let folder = scratch.join("providers").join(&provider.source);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        let name = format!("terraform-provider-{}{}", provider.name(), std::env::consts::EXE_SUFFIX);
        #[cfg(unix)]
        std::os::unix::fs::symlink(&provider.binary, folder.join(name))?;
        #[cfg(not(unix))]
        fs::copy(&provider.binary, folder.join(name))?;
        overrides += &format!("    {} = {}\n", json!(provider.source), json!(folder));
    }
    let path = scratch.join("cli.tfrc");
    fs::write(&path, format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"))?;
    Ok(path)
}

/// The outcome of a CLI that has ended, with its warnings noted.
pub(super) fn with_warnings(outcome: Outcome, warnings: &Warnings) -> Outcome {
    let outcome = Outcome { warnings: warnings.clone(), ..without_override_warning(outcome) };
    warnings.record(&outcome.stdout);
    outcome
}

/// Drops the CLI's notice about `dev_overrides`, so that any warning left is the provider's.
pub(super) fn without_override_warning(mut outcome: Outcome) -> Outcome {
    const TITLE: &str = "Warning: Provider development overrides are in effect";
    // The title, the list of providers and the advice are a paragraph each.
    if let Some((before, notice)) = outcome.stdout.split_once(TITLE) {
        let advice = notice.splitn(3, "\n\n").nth(2).unwrap_or_default();
        let after = advice.split_once("releases.\n").map_or(advice, |(_, after)| after);
        outcome.stdout = format!("{}{after}", before.trim_start());
    }
    outcome
}
