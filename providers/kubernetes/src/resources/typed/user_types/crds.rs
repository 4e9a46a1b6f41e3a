//! The CustomResourceDefinitions in files and folders.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use k8s::core::GroupKind;
use k8s::core::json::{items, name};
use k8s_tables::custom::Source;
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use crate::resources::shared::yaml_files::{self, Text};

pub struct Crd {
    /// Its file and line.
    origin: String,
    json: Json,
}

impl Crd {
    /// Each version that it serves, and what to call it in an error.
    pub fn sources(&self) -> Result<Vec<(Source<'_>, &str)>, Diagnostic> {
        let sources = Source::of_crd(&self.json).map_err(|error| {
            let summary = format!("Cannot use the CustomResourceDefinition {:?}", name(&self.json));
            Diagnostic::error(summary, format!("{}: {error}.", self.origin))
        })?;
        Ok(sources.into_iter().map(|source| (source, &*self.origin)).collect())
    }
}

/// Every CRD at these paths, of which `-` is the standard input. Other documents are skipped.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Crd>, Diagnostic> {
    let mut crds = Vec::new();
    for path in paths {
        let known = crds.len();
        for Text { origin, bytes } in texts(path)? {
            let invalid = |error: kubeyaml::Error| {
                Diagnostic::error(format!("Cannot read {origin}"), error.to_string())
            };
            let text = kubeyaml::text(&bytes).map_err(invalid)?;
            // A project's folder may have templates that are not YAML yet.
            if !text.contains(GroupKind::CRD.1) {
                continue;
            }
            for document in kubeyaml::read(&text).map_err(invalid)? {
                collect(document.value, &format!("{origin}, line {}", document.position.line), &mut crds);
            }
        }
        if crds.len() == known {
            let detail = "Name YAML or JSON files, or folders of them. For a chart, pipe in `helm template \
                          --include-crds` and name `-`. For a cluster's own kinds, use --from-cluster.";
            return Err(Diagnostic::error(
                format!("{} has no CustomResourceDefinition", path.display()),
                detail,
            ));
        }
    }
    Ok(crds)
}

fn texts(path: &Path) -> Result<Vec<Text>, Diagnostic> {
    let failed = |cause: String| Diagnostic::error("Cannot read the CRDs", cause);
    if path != Path::new("-") {
        return yaml_files::read(path).map_err(|error| failed(error.to_string()));
    }
    let mut bytes = Vec::new();
    let mut input = io::stdin().take(kubeyaml::MAX_BYTES as u64 + 1);
    input.read_to_end(&mut bytes).map_err(|error| failed(error.to_string()))?;
    Ok(vec![Text { origin: "the standard input".into(), bytes }])
}

fn collect(mut json: Json, origin: &str, crds: &mut Vec<Crd>) {
    match json["kind"].as_str().unwrap_or_default() {
        // A kustomization's patch or a reference has the kind too, and no scope.
        "CustomResourceDefinition"
            if ["names", "scope", "group"].iter().any(|key| !json["spec"][key].is_null()) =>
        {
            crds.push(Crd { origin: origin.into(), json });
        }
        "List" => items(&json["items"]).iter().for_each(|item| collect(item.clone(), origin, crds)),
        // The API leaves the kind out of the items of such a list.
        "CustomResourceDefinitionList" => {
            let (api_version, list) = (json["apiVersion"].take(), json["items"].take());
            for mut json in items(&list).iter().filter(|item| item.is_object()).cloned() {
                json["apiVersion"] = api_version.clone();
                crds.push(Crd { origin: origin.into(), json });
            }
        }
        _ => {}
    }
}
