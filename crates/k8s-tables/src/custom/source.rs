//! What a type is made from.

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

/// One version of a kind, and its schema.
pub struct Source<'a> {
    /// The API group.
    pub group: String,
    /// The version in that group.
    pub version: String,
    /// Such as `Certificate`.
    pub kind: String,
    /// The kind in a URL.
    pub plural: String,
    /// Whether its objects are in namespaces.
    pub namespaced: bool,
    /// Whether the API server itself defines the kind.
    pub is_built_in: bool,
    /// The OpenAPI schema of a whole object.
    pub schema: &'a Json,
    /// What the references in `schema` refer to, by name. A CRD has none.
    pub definitions: &'a Json,
}

impl<'a> Source<'a> {
    /// Each version that a CustomResourceDefinition serves.
    pub fn of_crd(crd: &'a Json) -> Result<Vec<Self>> {
        ensure!(
            crd["apiVersion"] == "apiextensions.k8s.io/v1",
            "its apiVersion is not apiextensions.k8s.io/v1, the only one that Kubernetes has served since 1.22"
        );
        let spec = &crd["spec"];
        let name = |json: &Json, field: &str| {
            let text = json.as_str().filter(|text| is_api_name(text));
            text.map(str::to_owned).with_context(|| format!("its {field} is missing or invalid"))
        };
        let scope = spec["scope"].as_str().filter(|scope| matches!(*scope, "Cluster" | "Namespaced"));
        let scope = scope.context("its spec.scope is neither Namespaced nor Cluster")?;
        let versions = spec["versions"].as_array().filter(|versions| !versions.is_empty());
        let source = |version: &'a Json| {
            let schema = &version["schema"]["openAPIV3Schema"];
            let version = name(&version["name"], "spec.versions[].name")?;
            ensure!(schema.is_object(), "its version {version} has no schema.openAPIV3Schema");
            Ok(Self {
                group: name(&spec["group"], "spec.group")?,
                version,
                kind: name(&spec["names"]["kind"], "spec.names.kind")?,
                plural: name(&spec["names"]["plural"], "spec.names.plural")?,
                namespaced: scope == "Namespaced",
                is_built_in: false,
                schema,
                definitions: &Json::Null,
            })
        };
        let versions = versions.context("it has no spec.versions")?;
        versions.iter().filter(|version| version["served"] != false).map(source).collect()
    }

    /// The group and the version, as an object gives them.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }
}

/// Whether it can be a group, a version, a kind or a plural, which all go into URLs or type names.
pub(super) fn is_api_name(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '.'))
}
