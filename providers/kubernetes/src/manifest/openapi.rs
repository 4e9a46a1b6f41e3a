//! What the cluster's OpenAPI documents say of a kind. Each is fetched once, and only when it is needed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;
use tokio::sync::Mutex;

use super::Context;
use super::target::Target;

/// Everything here has a fallback, so it is not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Schemas {
    /// The definitions of each API version; null where the cluster gave none.
    definitions: Mutex<HashMap<String, Arc<Json>>>,
    /// The group and kind of each CRD that this run changes, and whose published schema may thus be out of date.
    changing: Mutex<HashSet<(String, String)>>,
}

impl Schemas {
    /// Takes note of a manifest that is about to be written, in case it defines a kind.
    pub async fn expect_change(&self, manifest: &Json) {
        let spec = &manifest["spec"];
        if manifest["kind"] == "CustomResourceDefinition"
            && let Some((group, kind)) = spec["group"].as_str().zip(spec["names"]["kind"].as_str())
        {
            self.changing.lock().await.insert((group.into(), kind.into()));
        }
    }

    pub async fn is_changing(&self, target: &Target) -> bool {
        self.changing.lock().await.contains(&(target.group().into(), target.kind.clone()))
    }

    pub async fn forget(&self, target: &Target) {
        self.definitions.lock().await.remove(&target.api_version);
    }
}

impl Context<'_> {
    /// The schema of the target's kind, which says nothing if the cluster does not publish one.
    pub(super) async fn schema(&self, target: &Target) -> KindSchema {
        let is_path_safe = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
        };
        let cluster =
            self.connection.known_cluster().filter(|_| target.api_version.split('/').all(is_path_safe));
        let Some(cluster) = cluster else { return KindSchema::default() };
        let mut cache = self.schemas.definitions.lock().await;
        if !cache.contains_key(&target.api_version) {
            let path = format!(
                "/openapi/v3/{}/{}",
                if target.group().is_empty() { "api" } else { "apis" },
                target.api_version
            );
            let document = cluster.get_path(self.call, &self.deadline.capped(PATIENCE), &path).await;
            let mut document = document
                .inspect_err(|error| log::debug!("going on without a schema: {error}"))
                .unwrap_or_default();
            let mut definitions =
                document.pointer_mut("/components/schemas").map(Json::take).unwrap_or_default();
            drop_descriptions(&mut definitions);
            cache.insert(target.api_version.clone(), Arc::new(definitions));
        }
        KindSchema::find(cache.get(&target.api_version).cloned().unwrap_or_default(), &target.kind)
    }
}

/// Descriptions are most of a document's size.
fn drop_descriptions(node: &mut Json) {
    if let Some(fields) = node.as_object_mut() {
        fields.retain(|name, value| !(name == "description" && value.is_string()));
        fields
            .iter_mut()
            .filter(|(name, _)| *name != "default")
            .for_each(|(_, value)| drop_descriptions(value));
    }
}

/// One kind among the definitions of its API version.
#[derive(Default)]
pub(super) struct KindSchema {
    definitions: Arc<Json>,
    name: String,
}

impl KindSchema {
    pub fn find(definitions: Arc<Json>, kind: &str) -> Self {
        let defines_kind =
            |definition: &Json| definition["x-kubernetes-group-version-kind"][0]["kind"] == kind;
        let found = definitions
            .as_object()
            .and_then(|all| all.iter().find(|(_, definition)| defines_kind(definition)));
        Self { name: found.map(|(name, _)| name.clone()).unwrap_or_default(), definitions }
    }

    pub fn root(&self) -> Shape<'_> {
        Shape { schema: self, node: &self.definitions[&self.name], definition: &self.name }
    }
}

/// The schema of one field. Where nothing is declared, anything goes.
#[derive(Clone, Copy)]
pub(super) struct Shape<'a> {
    schema: &'a KindSchema,
    node: &'a Json,
    /// The name of the definition that the field refers to, if it does.
    definition: &'a str,
}

impl<'a> Shape<'a> {
    fn at(self, node: &'a Json) -> Self {
        let reference = node["$ref"].as_str().or_else(|| node["allOf"][0]["$ref"].as_str());
        match reference.and_then(|reference| reference.rsplit('/').next()) {
            Some(definition) => Self { node: &self.schema.definitions[definition], definition, ..self },
            None => Self { node, definition: "", ..self },
        }
    }

    pub fn field(self, name: &str) -> Self {
        self.at(self.node["properties"].get(name).unwrap_or(&self.node["additionalProperties"]))
    }

    pub fn item(self) -> Self {
        self.at(&self.node["items"])
    }

    /// `string`, `integer`, `number`, `boolean`, `array` or `object`; empty if several would do.
    pub fn json_type(self) -> &'a str {
        self.node["type"]
            .as_str()
            .filter(|_| !self.is_quantity() && !self.is_int_or_string())
            .unwrap_or_default()
    }

    pub fn field_names(self) -> impl Iterator<Item = &'a str> {
        self.node["properties"].as_object().into_iter().flat_map(|fields| fields.keys().map(String::as_str))
    }

    pub fn refuses(self, name: &str) -> bool {
        self.is_struct()
            && self.node["properties"].get(name).is_none()
            && self.node["x-kubernetes-preserve-unknown-fields"] != true
    }

    pub fn is_struct(self) -> bool {
        self.node["properties"].is_object() && self.node["additionalProperties"].is_null()
    }

    pub fn is_map(self) -> bool {
        self.node["additionalProperties"].is_object()
    }

    /// Whether the cluster published no schema for the whole kind.
    pub fn is_unpublished(self) -> bool {
        self.schema.name.is_empty()
    }

    /// Whether the server keeps the kind in Go types, which drop and fill in zero values. A CRD's objects are kept as sent.
    pub fn is_built_in(self) -> bool {
        ["io.k8s.api.", "io.k8s.apiextensions-apiserver.", "io.k8s.kube-aggregator."]
            .iter()
            .any(|prefix| self.schema.name.starts_with(prefix))
    }

    pub fn is_quantity(self) -> bool {
        self.definition.ends_with(".resource.Quantity")
    }

    /// A CRD can only spell a quantity as a number or a string with a pattern.
    pub fn may_be_quantity(self) -> bool {
        self.is_quantity()
            || self.is_unpublished()
            || (self.is_int_or_string() && self.node["pattern"].is_string())
    }

    pub fn is_int_or_string(self) -> bool {
        self.node["format"] == "int-or-string" || self.node["x-kubernetes-int-or-string"] == true
    }

    pub fn is_base64(self) -> bool {
        self.node["format"] == "byte"
    }

    pub fn default(self) -> &'a Json {
        &self.node["default"]
    }

    /// The fields that tell a list's items apart: none for a set, and `None` for an atomic list.
    pub fn list_keys(self) -> Option<BTreeSet<String>> {
        let names = |names: &[Json]| names.iter().filter_map(Json::as_str).map(str::to_owned).collect();
        match self.node["x-kubernetes-list-type"].as_str() {
            Some("map") => self.node["x-kubernetes-list-map-keys"].as_array().map(|keys| names(keys)),
            Some("set") => Some(BTreeSet::new()),
            // Older servers mark some lists only for strategic merge.
            None if self.node["x-kubernetes-patch-strategy"]
                .as_str()
                .is_some_and(|how| how.contains("merge")) =>
            {
                Some(names(std::slice::from_ref(&self.node["x-kubernetes-patch-merge-key"])))
            }
            _ => None,
        }
    }

    /// Whether a CRD forbids any change to the field with the usual rule.
    pub fn is_immutable(self) -> bool {
        let mut rules = self.node["x-kubernetes-validations"].as_array().into_iter().flatten();
        rules.any(|rule| {
            let text: String = rule["rule"].as_str().unwrap_or_default().split_whitespace().collect();
            text == "self==oldSelf" || text == "oldSelf==self"
        })
    }
}
