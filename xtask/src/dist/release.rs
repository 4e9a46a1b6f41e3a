//! One provider's files of one version, named as the Terraform and OpenTofu registries expect them.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;
use testbed::Outcome;
use tfplugin::About;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::Platform;

pub const PROTOCOLS: [&str; 1] = ["6.0"];

pub struct Release {
    pub name: &'static str,
    pub version: &'static str,
    pub folder: PathBuf,
}

/// The SHA-256 of a file, in hex.
pub fn checksum(path: &Path) -> Result<String> {
    Ok(tfplugin::sha256(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
}

impl Release {
    pub fn about(&self) -> About {
        About { name: self.name, version: self.version, summary: "", replaces: None }
    }

    pub fn file_name(&self, ending: &str) -> String {
        format!("terraform-provider-{}_{}_{ending}", self.name, self.version)
    }

    pub fn archive_name(&self, platform: Platform) -> String {
        self.file_name(&format!("{platform}.zip"))
    }

    pub fn archive(&self, platform: Platform) -> PathBuf {
        self.folder.join(self.archive_name(platform))
    }

    pub fn sums(&self) -> PathBuf {
        self.folder.join(self.file_name("SHA256SUMS"))
    }

    pub fn signature(&self) -> PathBuf {
        self.sums().with_added_extension("sig")
    }

    /// The platforms that have an archive.
    pub fn platforms(&self) -> impl Iterator<Item = Platform> {
        Platform::all().filter(|platform| self.archive(*platform).is_file())
    }

    /// Writes an archive. It holds no time, so the same binary always gives the same bytes.
    pub fn pack(&self, binary: &Path, platform: Platform) -> Result<()> {
        let about = self.about();
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        let mut zip = ZipWriter::new(File::create(self.archive(platform))?);
        let entry = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        zip.start_file(about.program_name(platform.os), entry.unix_permissions(0o755))?;
        zip.write_all(&fs::read(binary)?)?;
        for (name, text) in about.package_documents() {
            zip.start_file(name, entry.unix_permissions(0o644))?;
            zip.write_all(text.as_bytes())?;
        }
        zip.finish()?;
        Ok(())
    }

    /// Writes the manifest, and the sums of it and of the archives.
    pub fn sum(&self) -> Result<()> {
        let mut files: Vec<_> = self.platforms().map(|platform| self.archive_name(platform)).collect();
        ensure!(!files.is_empty(), "no archives of version {} in {}", self.version, self.folder.display());
        let manifest = json!({"version": 1, "metadata": {"protocol_versions": PROTOCOLS}});
        files.push(self.file_name("manifest.json"));
        fs::write(self.folder.join(self.file_name("manifest.json")), format!("{manifest:#}\n"))?;

        let line = |file: &String| Ok(format!("{}  {file}\n", checksum(&self.folder.join(file))?));
        Ok(fs::write(self.sums(), files.iter().map(line).collect::<Result<String>>()?)?)
    }

    /// Signs the sums. Without a key it removes an earlier signature, which may no longer match.
    pub fn sign(&self, key: Option<&str>) -> Result<()> {
        match key {
            Some(key) => {
                let mut gpg = Command::new("gpg");
                gpg.args(["--batch", "--yes", "--local-user", key, "--output"]).arg(self.signature());
                crate::run("signing with gpg", gpg.arg("--detach-sign").arg(self.sums()))
            }
            None if self.signature().exists() => Ok(fs::remove_file(self.signature())?),
            None => Ok(()),
        }
    }
}

/// A signing key as the registry protocol gives it.
#[derive(Serialize)]
pub struct PublicKey {
    pub key_id: String,
    pub ascii_armor: String,
}

pub fn public_key(key: &str) -> Result<PublicKey> {
    let gpg = |flags: [&str; 2]| {
        let outcome = Outcome::of(Command::new("gpg").arg("--batch").args(flags).args(["--", key]))?;
        ensure!(outcome.succeeded(), "{outcome}");
        Ok(outcome.stdout)
    };
    let listing = gpg(["--with-colons", "--list-keys"])?;
    let key_id = listing.lines().find_map(|line| line.strip_prefix("pub:")?.split(':').nth(3));
    Ok(PublicKey {
        key_id: key_id.with_context(|| format!("gpg has no public key {key}"))?.to_owned(),
        ascii_armor: gpg(["--armor", "--export"])?,
    })
}
