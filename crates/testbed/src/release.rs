//! Keeping what this version writes for later ones, and building earlier ones. See docs/releasing.md.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::{OrFail, Provider, Workspace, cache, process, skip};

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

/// The files in a folder and its subfolders, relative to it. Hidden ones are left out.
#[track_caller]
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).or_fail().flatten() {
        let name = PathBuf::from(entry.file_name());
        if name.to_string_lossy().starts_with('.') {
            continue;
        }
        match entry.path().is_dir() {
            true => files.extend(files_under(&entry.path()).iter().map(|file| name.join(file))),
            false => files.push(name),
        }
    }
    files
}

impl Workspace {
    /// If this run records a release, keeps the state and the configuration as the sample `name`, unless that exists.
    #[track_caller]
    pub fn keep_for_later_releases(&self, provider: &str, name: &str) {
        const ENDINGS: [&str; 6] = [".tf", ".tf.json", ".types.json", ".yaml", ".pem", ".tgz"];
        let sample = release_folder(provider).map(|folder| folder.join(name));
        let Some(sample) = sample.filter(|sample| !sample.exists()) else { return };
        for file in files_under(&self.dir()) {
            if ENDINGS.iter().any(|ending| file.to_string_lossy().ends_with(ending)) {
                let copy = sample.join(&file);
                copy.parent().map_or(Ok(()), fs::create_dir_all).or_fail();
                fs::copy(self.dir().join(file), copy).or_fail();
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
