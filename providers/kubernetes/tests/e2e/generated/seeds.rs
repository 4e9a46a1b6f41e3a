//! seeds.yaml, and the kinds in it that the server has.

use std::collections::BTreeMap;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::core::json::{items, text};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::openapi::Node;
use super::server::Server;

#[derive(Default, Deserialize)]
pub struct Seeds {
    kinds: Vec<Row>,
    widget: Json,
    /// Fields by the reason why they are left alone.
    skipped: BTreeMap<String, Vec<String>>,
    examples: BTreeMap<String, Vec<Json>>,
    values: BTreeMap<String, Vec<Json>>,
}

#[derive(Deserialize)]
struct Row {
    seed: Json,
    #[serde(default)]
    guard: Json,
    namespace: Option<String>,
}

/// One kind in one API version.
pub struct Kind {
    pub seed: Json,
    pub guard: Json,
    /// The URL path of its objects.
    pub collection: String,
    definitions: Arc<Json>,
}

impl Seeds {
    /// `group` is that of the custom resource.
    pub fn load(group: &str) -> Self {
        let mut yaml = include_str!("seeds.yaml").replace("GROUP", group);
        for suffix in ["A", "B"] {
            let (key, params) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
            let request = params.serialize_request(&key).unwrap().pem().unwrap();
            let certificate = params.self_signed(&key).unwrap().pem();
            for (name, pem) in [("REQUEST", request), ("CERTIFICATE", certificate)] {
                yaml = yaml.replace(&format!("{name}_{suffix}"), &BASE64_STANDARD.encode(pem));
            }
        }
        serde_json::from_value(kubeyaml::read(&yaml).unwrap().remove(0).value).unwrap()
    }

    /// An object with an empty spec for each CRD.
    pub fn of_crds(crds: &[Json]) -> Self {
        let row = |crd: &Json| {
            let (api_version, kind) =
                (format!("{}/v1", text(&crd["spec"]["group"])), &crd["spec"]["names"]["kind"]);
            let seed = json!({"apiVersion": api_version, "kind": kind, "spec": {}});
            Row { seed, guard: Json::Null, namespace: None }
        };
        Self { kinds: crds.iter().map(row).collect(), ..Self::default() }
    }

    /// The definition of the custom resource.
    pub fn crd(&self, group: &str) -> Json {
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": self.widget}}});
        let version = |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("widgets.{group}")},
            "spec": {
                "group": group,
                "names": {"kind": "Widget", "plural": "widgets"},
                "scope": "Namespaced",
                "versions": [version("v1"), version("v2")],
            },
        })
    }

    /// The kinds that the server has. `namespaces` gives the real name for each one in the file.
    pub async fn kinds(&self, server: &Server, namespaces: &BTreeMap<&str, &str>) -> Vec<Kind> {
        let (mut kinds, mut documents) = (Vec::new(), BTreeMap::new());
        for Row { seed, guard, namespace } in &self.kinds {
            let api_version = text(&seed["apiVersion"]);
            let Some(resource) = server.resource(api_version, text(&seed["kind"])).await else { continue };
            if !documents.contains_key(api_version) {
                documents.insert(api_version, Arc::new(server.definitions(api_version).await));
            }
            let (mut seed, mut collection) = (seed.clone(), Server::root(api_version));
            if resource["namespaced"] == true {
                let namespace = namespaces[namespace.as_deref().unwrap_or("workloads")];
                seed["metadata"]["namespace"] = namespace.into();
                collection += &format!("/namespaces/{namespace}");
            }
            if seed["metadata"]["name"].is_null() {
                seed["metadata"]["name"] = "NAME".into();
            }
            collection += &format!("/{}", text(&resource["name"]));
            kinds.push(Kind {
                seed,
                guard: guard.clone(),
                collection,
                definitions: documents[api_version].clone(),
            });
        }
        kinds
    }

    pub fn is_skipped(&self, field: &str) -> bool {
        self.skipped.values().flatten().any(|skipped| is_named(field, skipped))
    }

    pub fn examples(&self, node: &Node<'_>) -> &[Json] {
        self.examples.iter().find(|(name, _)| is_named(&node.name, name)).map_or(&[], |(_, found)| found)
    }

    /// The values for a field, given with its type.
    pub fn values(&self, field: &str) -> &[Json] {
        let rows = self.values.iter().filter(|(name, _)| is_named(field, name));
        rows.max_by_key(|(name, _)| name.len()).map_or(&[], |(_, found)| found)
    }
}

/// Whether `short` is the end of a dotted name.
fn is_named(full: &str, short: &str) -> bool {
    full.strip_suffix(short).is_some_and(|start| start.is_empty() || start.ends_with('.'))
}

impl Kind {
    pub fn name(&self) -> &str {
        text(&self.seed["kind"])
    }

    pub fn api_version(&self) -> &str {
        text(&self.seed["apiVersion"])
    }

    pub fn root(&self) -> Node<'_> {
        let version = self.api_version().rsplit('/').next().unwrap();
        let is_this = |kind: &Json| kind["kind"] == self.name() && kind["version"] == version;
        let mut definitions = self.definitions.as_object().unwrap().iter();
        let found =
            definitions.find(|(_, each)| items(&each["x-kubernetes-group-version-kind"]).iter().any(is_this));
        Node::definition(&self.definitions, found.unwrap().0)
    }

    pub fn url(&self, object: &Json) -> String {
        format!("{}/{}", self.collection, text(&object["metadata"]["name"]))
    }
}
