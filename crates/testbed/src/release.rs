//! Keeping what this version writes, so that later ones can be tested on it. See docs/releasing.md.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Cli, OrFail, Workspace};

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
