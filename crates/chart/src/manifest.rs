//! Rendered templates as documents: which are hooks, and Helm's order.

use std::collections::BTreeMap;
use std::fmt;

use crate::RenderError;
use crate::fields::Fields;

/// Helm's order of installation. Other kinds follow, by name.
#[rustfmt::skip]
const KINDS: [&str; 36] = [
    "PriorityClass", "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy",
    "PodDisruptionBudget", "ServiceAccount", "Secret", "SecretList", "ConfigMap", "StorageClass", "PersistentVolume",
    "PersistentVolumeClaim", "CustomResourceDefinition", "ClusterRole", "ClusterRoleList", "ClusterRoleBinding",
    "ClusterRoleBindingList", "Role", "RoleList", "RoleBinding", "RoleBindingList", "Service", "DaemonSet", "Pod",
    "ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob",
    "IngressClass", "Ingress", "APIService",
];

/// One YAML document. It displays as Helm writes it, after a separator and a comment with its source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The file that it came from, such as `web/templates/service.yaml`.
    pub source: String,
    /// Its `kind`, which is empty if the document is all comments.
    pub kind: String,
    /// Its `metadata.name`.
    pub name: String,
    /// Its text.
    pub text: String,
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "---\n# Source: {}\n{}", self.source, self.text)
    }
}

/// A document with the annotation `helm.sh/hook`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    /// The document.
    pub manifest: Manifest,
    /// When it runs.
    pub events: Vec<Event>,
    /// `helm.sh/hook-weight`, or 0 if that is no number.
    pub weight: i64,
    /// The items of `helm.sh/hook-delete-policy`, in lower case.
    pub delete_policies: Vec<String>,
    /// The items of `helm.sh/hook-output-log-policy`, in lower case.
    pub output_log_policies: Vec<String>,
}

/// When a hook runs. It serializes as Helm spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the variants have Helm's names")]
pub enum Event {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    PreDelete,
    PostDelete,
    #[serde(alias = "test-success")]
    Test,
}

/// Cuts text wherever a line starts with `---`, as Helm does before it parses anything, and trims each part.
pub fn split_documents(text: &str) -> Vec<&str> {
    let is_space = |letter: char| letter.is_ascii_whitespace();
    let text = text.trim();
    let mut rest = text.strip_prefix("---").map_or(text, |rest| rest.trim_start_matches(is_space));
    let mut documents = Vec::new();
    // The white space after a separator belongs to it, so a second separator straight after starts a document.
    while let Some((document, after)) = rest.split_once("\n---") {
        documents.push(document.trim());
        rest = after.trim_start_matches(is_space);
    }
    documents.extend(Some(rest.trim()).filter(|last| !last.is_empty()));
    documents
}

/// Splits each file, and gives the ordinary documents and the hooks, both by kind and then by file.
pub(crate) fn sort(files: &BTreeMap<String, String>) -> Result<(Vec<Manifest>, Vec<Hook>), RenderError> {
    let (mut manifests, mut hooks) = (Vec::new(), Vec::new());
    for (source, text) in files {
        for (index, document) in split_documents(text).into_iter().enumerate() {
            let invalid =
                |problem| RenderError::Output { file: source.clone(), document: index + 1, problem };
            let (manifest, annotations) = read(source, document).map_err(invalid)?;
            if annotations.contains_key("helm.sh/hook") {
                hooks.extend(hook(manifest, &annotations));
            } else {
                manifests.push(manifest);
            }
        }
    }
    manifests.sort_by(|one, other| rank(one).cmp(&rank(other)));
    hooks.sort_by(|one, other| rank(&one.manifest).cmp(&rank(&other.manifest)));
    Ok((manifests, hooks))
}

fn rank(manifest: &Manifest) -> (usize, &str) {
    (KINDS.iter().position(|kind| *kind == manifest.kind).unwrap_or(KINDS.len()), &manifest.kind)
}

fn read(source: &str, text: &str) -> Result<(Manifest, BTreeMap<String, String>), String> {
    let object = Fields::parse(text.as_bytes())?;
    object.text("apiVersion")?;
    let metadata = object.map("metadata")?;
    let (kind, name) = (object.text("kind")?, metadata.text("name")?);
    Ok((Manifest { source: source.into(), kind, name, text: text.into() }, metadata.text_map("annotations")?))
}

/// Helm drops a hook that names an event which it does not know, such as Helm 2's `crd-install`.
fn hook(manifest: Manifest, annotations: &BTreeMap<String, String>) -> Option<Hook> {
    let items = |key: &str| -> Vec<String> {
        annotations
            .get(key)
            .into_iter()
            .flat_map(|text| text.split(','))
            .map(|item| item.trim().to_lowercase())
            .collect()
    };
    let events = items("helm.sh/hook").into_iter().map(|name| serde_json::from_value(name.into()).ok());
    Some(Hook {
        manifest,
        events: events.collect::<Option<_>>()?,
        weight: annotations.get("helm.sh/hook-weight").and_then(|text| text.parse().ok()).unwrap_or(0),
        delete_policies: items("helm.sh/hook-delete-policy"),
        output_log_policies: items("helm.sh/hook-output-log-policy"),
    })
}
