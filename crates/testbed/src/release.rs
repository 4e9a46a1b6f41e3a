//! Keeping what this version writes for later ones, and building earlier ones. See docs/releasing.md.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{Cli, OrFail, Provider, Workspace, cache, process, skip};

impl Provider {
    /// One of ours as it was at a commit, built once from the repository's history. Without that history, the test is
    /// named as skipped and should return.
    #[track_caller]
    pub fn released(name: &str, commit: &str) -> Option<Self> {
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).args(arguments);
            git
        };
        if process::run(&mut git(&["cat-file", "-e", commit])).is_err() {
            skip(format_args!("the repository's history lacks {commit}"));
            return None;
        }
        let package = format!("terraform-provider-{name}");
        let program = format!("{package}{}", std::env::consts::EXE_SUFFIX);
        let folder = cache::folder(&format!("{package}-{commit}"), |folder| {
            cache::announce(&format!("and building {package} at {commit}"))?;
            let source = tempfile::tempdir()?;
            let archive = source.path().join("source.tar");
            process::run(git(&["archive", commit, "--output"]).arg(&archive))?;
            tar::Archive::new(fs::File::open(archive)?).unpack(source.path())?;
            let mut cargo = Command::new(env!("CARGO"));
            cargo.current_dir(source.path()).args([
                "build",
                "--locked",
                "--target-dir=target",
                "--package",
                &package,
            ]);
            process::run(&mut cargo)?;
            fs::create_dir_all(folder)?;
            fs::copy(source.path().join("target/debug").join(&program), folder.join(&program))?;
            Ok(())
        });
        Some(Self::built(folder.or_fail().join(program)))
    }
}

/// Where a provider's files of this version go, if this run records a release.
#[track_caller]
pub fn release_folder(provider: &str) -> Option<PathBuf> {
    std::env::var_os("WINDLASS_RECORD_RELEASE")?;
    let releases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../releases");
    let folder = releases.join(env!("CARGO_PKG_VERSION")).join(provider);
    fs::create_dir_all(&folder).or_fail();
    Some(folder)
}

impl Workspace {
    /// If this run records a release, keeps Terraform's state and configuration as the sample `name`.
    #[track_caller]
    pub fn keep_for_later_releases(&self, provider: &str, name: &str) {
        let Some(folder) = release_folder(provider).filter(|_| self.cli() == Cli::Terraform) else { return };
        let sample = folder.join(name);
        fs::create_dir_all(&sample).or_fail();
        for entry in fs::read_dir(self.dir()).or_fail().flatten() {
            let file = entry.file_name().to_string_lossy().into_owned();
            if [".tf", ".tf.json", ".yaml", ".pem", ".tgz"].iter().any(|ending| file.ends_with(ending)) {
                fs::copy(entry.path(), sample.join(file)).or_fail();
            }
        }
        let variables: Value = self.variables().collect();
        fs::write(sample.join("terraform.tfvars.json"), format!("{variables}\n")).or_fail();
        let mut state = self.state();
        void_tokens(&mut state);
        fs::write(sample.join("terraform.tfstate"), format!("{state}\n")).or_fail();
    }
}

/// The test cluster's tokens are worthless, but would alarm a scanner for secrets.
fn void_tokens(value: &mut Value) {
    match value {
        Value::String(text) if text.starts_with("eyJ") && text.contains('.') => *text = "void".into(),
        Value::Array(items) => items.iter_mut().for_each(void_tokens),
        Value::Object(entries) => entries.values_mut().for_each(void_tokens),
        _ => {}
    }
}
