//! `cargo xtask dist`: the files of a release, as the Terraform and OpenTofu registries expect them.

use std::{
    env::consts,
    fmt,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, bail};
use ring::digest::{SHA256, digest};
use serde_json::json;
use testbed::Provider;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{binaries, root};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
pub struct Options {
    /// Where to put the files, in a folder for each provider [default: target/dist]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// The Rust target to build for, if it is not this machine's
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// Pack the binaries in this folder, and build none
    #[arg(long, value_name = "FOLDER")]
    from: Option<PathBuf>,
    /// Pack nothing; only sum and sign the archives that are there, such as those of several machines
    #[arg(long, conflicts_with_all = ["target", "from"])]
    sums_only: bool,
    /// Sign the sums with this key from gpg's keyring
    #[arg(long, value_name = "FINGERPRINT")]
    sign: Option<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let out = options.out.clone().unwrap_or_else(|| root().join("target/dist"));
    if !options.sums_only {
        let platform = options.target.as_deref().map_or_else(Platform::host, Platform::of_target)?;
        let target = options.target.iter().flat_map(|target| ["--target", target]);
        let flags: Vec<_> = target.chain(["--release"]).collect();
        for binary in binaries::all(options.from.as_ref(), &flags)? {
            let provider = Provider::built(binary);
            pack(&provider, platform, &out.join(provider.name()))?;
        }
    }
    for name in binaries::PROVIDERS {
        let sums = sum(name, &out.join(name))?;
        let signature = sums.with_added_extension("sig");
        match &options.sign {
            Some(key) => {
                let mut gpg = Command::new("gpg");
                gpg.args(["--batch", "--yes", "--local-user", key, "--output"]).arg(signature);
                crate::run("signing with gpg", gpg.arg("--detach-sign").arg(&sums))?;
            }
            // It would no longer match.
            None if signature.exists() => fs::remove_file(signature)?,
            None => {}
        }
        println!("{}", sums.display());
    }
    Ok(())
}

fn pack(provider: &Provider, platform: Platform, folder: &Path) -> Result<()> {
    let name = provider.name();
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut zip = ZipWriter::new(File::create(folder.join(format!("{}{platform}.zip", prefix(name))))?);
    let entry = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
    let suffix = if platform.os == "windows" { ".exe" } else { "" };
    zip.start_file(format!("terraform-provider-{name}_v{VERSION}{suffix}"), entry.unix_permissions(0o755))?;
    zip.write_all(&fs::read(provider.binary())?)?;
    zip.start_file("LICENSE", entry.unix_permissions(0o644))?;
    zip.write_all(&fs::read(root().join("LICENSE"))?)?;
    zip.finish()?;
    Ok(())
}

/// Writes the manifest, and the sums of it and of this version's archives. Gives the path of the sums.
fn sum(name: &str, folder: &Path) -> Result<PathBuf> {
    let prefix = prefix(name);
    let entries = fs::read_dir(folder).with_context(|| format!("no archives in {}", folder.display()))?;
    let mut files: Vec<_> = (entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()))
        .filter(|file| file.starts_with(&prefix) && file.ends_with(".zip"))
        .collect();
    files.sort();

    let manifest = format!("{prefix}manifest.json");
    let content = json!({"version": 1, "metadata": {"protocol_versions": ["6.0"]}});
    fs::write(folder.join(&manifest), format!("{content:#}\n"))?;

    let mut sums = String::new();
    for file in files.iter().chain([&manifest]) {
        let hash = digest(&SHA256, &fs::read(folder.join(file))?);
        sums.extend(hash.as_ref().iter().map(|byte| format!("{byte:02x}")));
        sums += &format!("  {file}\n");
    }
    let path = folder.join(format!("{prefix}SHA256SUMS"));
    fs::write(&path, sums)?;
    Ok(path)
}

fn prefix(name: &str) -> String {
    format!("terraform-provider-{name}_{VERSION}_")
}

/// A system and a processor, as Go names them.
#[derive(Clone, Copy)]
pub struct Platform {
    os: &'static str,
    architecture: &'static str,
}

impl Platform {
    pub fn host() -> Result<Self> {
        Self::of_target(&format!("{}-{}", consts::ARCH, consts::OS.replace("macos", "darwin")))
    }

    fn of_target(triple: &str) -> Result<Self> {
        let os = ["linux", "darwin", "windows", "freebsd"].into_iter().find(|os| triple.contains(os));
        match (triple.split('-').next(), os) {
            (Some("x86_64"), Some(os)) => Ok(Self { os, architecture: "amd64" }),
            (Some("aarch64"), Some(os)) => Ok(Self { os, architecture: "arm64" }),
            _ => bail!("{triple} is not x86_64 or aarch64 on Linux, macOS, Windows or FreeBSD"),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.architecture)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_get_the_names_that_registries_use() {
        for (triple, name) in [
            ("x86_64-unknown-linux-musl", "linux_amd64"),
            ("aarch64-apple-darwin", "darwin_arm64"),
            ("x86_64-pc-windows-msvc", "windows_amd64"),
        ] {
            assert_eq!(Platform::of_target(triple).unwrap().to_string(), name);
        }
        assert!(Platform::of_target("wasm32-wasip2").is_err());
    }
}
