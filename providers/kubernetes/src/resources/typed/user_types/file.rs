//! Finding, reading and saving the file of a user's types.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs, io, process};

use k8s_tables::custom::TypesFile;
use tfplugin::Diagnostic;

const VARIABLE: &str = "KUBE_TYPES";
/// The CLI starts a provider in the root module's folder.
const DEFAULT: &str = "kubernetes.types.json";

/// The file's path, and whether the user chose it.
pub fn location() -> (PathBuf, bool) {
    match env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
        Some(path) => (path.into(), true),
        None => (DEFAULT.into(), false),
    }
}

pub fn read(path: &Path) -> Result<TypesFile, Diagnostic> {
    let bytes = fs::read(path).map_err(|error| {
        let advice = format!(
            "The provider reads its added types from {DEFAULT}, or from the file that {VARIABLE} names."
        );
        Diagnostic::error(format!("Cannot read {}", shown(path)), format!("{error}. {advice}"))
    })?;
    let text = kubeyaml::text(&bytes).map_err(|error| damaged(path, error))?;
    TypesFile::parse(&text).map_err(|error| damaged(path, error))
}

/// A file that does not exist yet has no types.
pub fn read_or_default(path: &Path) -> Result<TypesFile, Diagnostic> {
    if path.exists() { read(path) } else { Ok(TypesFile::default()) }
}

pub fn damaged(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::error(
        format!("Cannot use the types in {}", shown(path)),
        format!(
            "Cause: {cause:#}.\n\nRestore the file from version control. Or delete it, and run \
             `terraform-provider-kubernetes types add` again."
        ),
    )
}

/// Replaces the file in one step, so that neither a failure nor a provider that is starting finds half of it.
pub fn write(path: &Path, types: &TypesFile) -> Result<(), Diagnostic> {
    let failed =
        |cause: &dyn Display| Diagnostic::error(format!("Cannot write {}", shown(path)), cause.to_string());
    let text = types.to_text().map_err(|error| failed(&error))?;
    // Several root modules may link to one file.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    let draft = target.with_extension(format!("{}.tmp", process::id()));
    fs::write(&draft, text).and_then(|()| fs::rename(&draft, &target)).map_err(|error: io::Error| {
        let _ = fs::remove_file(&draft);
        failed(&error)
    })
}

/// In full, since Terragrunt runs the CLI in a folder of its own.
fn shown(path: &Path) -> String {
    std::path::absolute(path).unwrap_or_else(|_| path.into()).display().to_string()
}
