//! Building the providers.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use testbed::Outcome;

use crate::{cargo, root};

/// Each provider's type name.
pub const PROVIDERS: [&str; 4] = ["cloudrun", "helm", "kubernetes", "mrs"];

/// The flag for the profile of the archives, which is also that of an install from source.
pub const ARCHIVE_PROFILE: &str = "--release";

/// Builds one provider with these flags for Cargo, and gives its path.
pub fn build_one(provider: &str, flags: &[&str]) -> Result<PathBuf> {
    build(&[provider], cargo_build().args(flags))?.pop().context("Cargo built no binary")
}

/// Builds all the providers, unoptimised.
pub fn build_all() -> Result<Vec<PathBuf>> {
    build(&PROVIDERS, &mut cargo_build())
}

/// Builds all the providers for the archives. No folder of this machine ends up in them.
pub fn build_for_archives(target: Option<&str>, sysroot: Option<&Path>) -> Result<Vec<PathBuf>> {
    let mut command = cargo_build();
    command.arg(ARCHIVE_PROFILE).args(target.map(|target| format!("--target={target}")));
    let mut flags = path_remappings()?;
    if let Some(folder) = sysroot {
        flags.push(format!("--sysroot={}", std::path::absolute(folder)?.display()));
    }
    // Flags for a `cfg` add to those in .cargo/config.toml, while either variable would replace them all.
    command.arg(format!("--config=target.'cfg(all())'.rustflags={}", json!(flags)));
    command.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    build(&PROVIDERS, &mut command)
}

/// All the providers, as built earlier into a folder.
pub fn find_all(folder: &Path) -> Result<Vec<PathBuf>> {
    let find = |name: &&str| {
        let files = ["", ".exe"].map(|suffix| folder.join(format!("terraform-provider-{name}{suffix}")));
        let found = files.into_iter().find(|file| file.is_file());
        found.with_context(|| format!("{} has no terraform-provider-{name}", folder.display()))
    };
    PROVIDERS.iter().map(find).collect()
}

/// A panic's location is the path of its source file. Of several prefixes that match, rustc takes the last.
fn path_remappings() -> Result<Vec<String>> {
    let metadata = Outcome::of(cargo().args(["metadata", "--format-version=1", "--no-deps"]))?;
    let metadata: Value = serde_json::from_str(&metadata.stdout).with_context(|| metadata.to_string())?;
    let cargo_home =
        env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let folders = [
        (Some(root().to_owned()), "windlass"),
        (cargo_home, "cargo"),
        (metadata["target_directory"].as_str().map(PathBuf::from), "target"),
    ];
    let flag = |(folder, name): (Option<PathBuf>, _)| {
        Some(format!("--remap-path-prefix={}={name}", folder?.display()))
    };
    Ok(folders.into_iter().filter_map(flag).collect())
}

fn cargo_build() -> Command {
    let mut command = cargo();
    command.args(["build", "--locked", "--message-format=json-render-diagnostics"]);
    command
}

/// Gives the paths of the binaries, wherever Cargo is set to put them.
fn build(providers: &[&str], command: &mut Command) -> Result<Vec<PathBuf>> {
    command.args(providers.iter().map(|name| format!("--package=terraform-provider-{name}")));
    let built = Outcome::of(command.stderr(Stdio::inherit()))?;
    ensure!(built.succeeded(), "building failed");
    let messages = built.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    Ok(messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from)).collect())
}
