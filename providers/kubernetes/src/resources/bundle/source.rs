//! Getting a bundle's text: from its `yaml`, from files, or from kustomize.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use k8s::applier::digest;
use kubeyaml::MAX_BYTES;
use operation::Deadline;
use tfplugin::{Call, Diagnostic, Value};
use tokio::process::Command;

use crate::resources::shared::yaml_files;
pub(super) use crate::resources::shared::yaml_files::Text;

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// Each builds the folder that follows. Both leave plugins off.
const BUILDERS: [(&str, &str); 2] = [("kustomize", "build"), ("kubectl", "kustomize")];
/// A kustomization may clone its bases.
const BUILD_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("{0}{advice}", advice = match .0 {
        yaml_files::Error::Unreadable(_, error) if error.kind() == ErrorKind::NotFound => {
            " It has to exist when the plan is made. Pass YAML that the same run makes in `yaml`."
        }
        yaml_files::Error::TooLarge => " Split it into several bundles.",
        _ => "",
    })]
    Files(#[from] yaml_files::Error),
    #[error(
        "{0} is a kustomization, and neither `kustomize` nor `kubectl` is on the PATH to build it. Install one."
    )]
    NoBuilder(PathBuf),
    #[error("`{0}` could not build {1}: {2}")]
    Build(&'static str, PathBuf, String),
}

/// The texts that a configuration names, in order.
pub(super) async fn read(call: &Call, config: &Value) -> Result<Vec<Text>, Diagnostic> {
    let texts = match config["path"].as_str().map(Path::new) {
        Some(path) => match kustomization(path) {
            Some(folder) => build(call, folder).await.map(|text| vec![text]),
            None => yaml_files::read(path).map_err(Error::from),
        },
        None => Ok(inline(config)),
    };
    let is_within_limit =
        |texts: &[Text]| texts.iter().map(|text| text.bytes.len()).sum::<usize>() <= MAX_BYTES;
    texts
        .and_then(
            |texts| if is_within_limit(&texts) { Ok(texts) } else { Err(yaml_files::Error::TooLarge.into()) },
        )
        .map_err(|error| {
            Diagnostic::error("Cannot read the bundle's YAML", error.to_string()).at(argument(config))
        })
}

/// Stands for the bytes of the files at `path`. There is none for a kustomization, which is slow to build.
pub(super) fn files_digest(path: &str, salt: &str) -> Option<String> {
    let path = Some(Path::new(path)).filter(|path| kustomization(path).is_none())?;
    let texts = yaml_files::read(path).ok()?;
    let digests: String =
        texts.iter().map(|text| digest(&[salt, &String::from_utf8_lossy(&text.bytes)])).collect();
    Some(digest(&[&digests]))
}

/// The argument that gives the YAML.
pub(super) fn argument(config: &Value) -> &'static str {
    ["path", "yaml"].into_iter().find(|name| !config[*name].is_null()).unwrap_or("yaml_wo")
}

fn inline(config: &Value) -> Vec<Text> {
    let argument = argument(config);
    let text = |(index, item): (usize, &Value)| {
        Some(Text { origin: format!("{argument}[{index}]"), bytes: item.as_str()?.into() })
    };
    config[argument].items().iter().enumerate().filter_map(text).collect()
}

/// The folder to build, if `path` is a kustomization's folder or its file.
fn kustomization(path: &Path) -> Option<&Path> {
    if path.is_file() && KUSTOMIZATIONS.iter().any(|name| path.ends_with(name)) {
        return path.parent();
    }
    KUSTOMIZATIONS.iter().any(|name| path.join(name).is_file()).then_some(path)
}

async fn build(call: &Call, folder: &Path) -> Result<Text, Error> {
    // With `./` in front, no name can pass for an option or a URL.
    let argument = Path::new(".").join(folder);
    for (program, verb) in BUILDERS {
        let failed = |cause: String| Error::Build(program, folder.into(), cause);
        let mut command = Command::new(program);
        command.arg(verb).arg(&argument).stdin(Stdio::null()).kill_on_drop(true);
        let output = match Deadline::new(call, BUILD_LIMIT).bound(command.output()).await {
            Ok(Ok(output)) => output,
            Ok(Err(error)) if error.kind() == ErrorKind::NotFound => continue,
            Ok(Err(error)) => return Err(failed(error.to_string())),
            Err(stop) => return Err(failed(stop.to_string())),
        };
        if !output.status.success() {
            return Err(failed(without_content(&String::from_utf8_lossy(&output.stderr))));
        }
        return Ok(Text { origin: format!("the build of {}", folder.display()), bytes: output.stdout });
    }
    Err(Error::NoBuilder(folder.into()))
}

/// Kustomize's error, up to where it starts to quote an object, a patch or a literal, which may be secret.
fn without_content(stderr: &str) -> String {
    let line = stderr.lines().find(|line| !line.starts_with('#') && !line.is_empty()).unwrap_or_default();
    let end = ["{", "[", "`", "\\n"].iter().filter_map(|start| line.find(start)).min();
    match end {
        Some(end) => {
            format!("{}... Run it yourself to see the rest, which may quote a secret.", &line[..end])
        }
        None => line.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_error_quotes_no_content() {
        let shown =
            without_content("# Warning: old\nError: loading KV pairs: literal sources [hunter2]: invalid\n");
        assert!(shown.starts_with("Error: loading KV pairs") && !shown.contains("hunter2"), "{shown}");
    }
}
