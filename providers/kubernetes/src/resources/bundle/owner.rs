//! The labels that say which bundle an object belongs to.

use std::fmt;

use k8s::core::json::{put, text};
use k8s::core::managers;
use k8s::core::ssa::{Conflicts, Writer};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tfplugin::Value;

/// The field manager of every bundle.
pub(super) const MANAGER: &str = "windlass-bundle";

const NAME: &str = "windlass/bundle";
const NAMESPACE: &str = "windlass/bundle-namespace";
/// Takes the place of [`NAME`] on an object that was kept, so that a bundle of that name may have it back.
const LEFT_BY: &str = "windlass/left-by";

/// A bundle. One module may be used for several namespaces, so the name alone does not tell two apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Owner {
    pub name: String,
    /// Its `namespace` argument, or empty.
    pub namespace: String,
}

impl Owner {
    /// From a configuration, a plan or a state.
    pub fn of_resource(resource: &Value) -> Self {
        let argument = |name: &str| resource[name].as_str().unwrap_or_default().into();
        Self { name: argument("name"), namespace: argument("namespace") }
    }

    /// The bundle that an object belongs to, if any.
    pub fn of(object: &Json) -> Option<Self> {
        Self::in_label(object, NAME)
    }

    pub fn has_left(&self, object: &Json) -> bool {
        Self::in_label(object, LEFT_BY).as_ref() == Some(self)
    }

    fn in_label(object: &Json, label: &str) -> Option<Self> {
        let labels = &object["metadata"]["labels"];
        Some(Self { name: labels[label].as_str()?.into(), namespace: text(&labels[NAMESPACE]).into() })
    }

    pub fn mark(&self, body: &mut Json) {
        put(body, &["metadata", "labels", NAME], self.name.as_str().into());
        if !self.namespace.is_empty() {
            put(body, &["metadata", "labels", NAMESPACE], self.namespace.as_str().into());
        }
    }

    /// Removes these labels from YAML that was copied from a cluster.
    pub fn unmark(body: &mut Json) {
        if let Some(Json::Object(labels)) = body.pointer_mut("/metadata/labels") {
            labels.retain(|key, _| ![NAME, NAMESPACE, LEFT_BY].contains(&key.as_str()));
        }
    }

    /// The fields of an object that say whose it is.
    pub fn marks_of(object: &Json) -> Json {
        let labels = [NAME, NAMESPACE, LEFT_BY].map(|key| (key, object["metadata"]["labels"][key].clone()));
        json!({"metadata": {"labels": Json::from_iter(labels)}})
    }

    /// Those fields for an object that this bundle has left behind.
    pub fn marks_after_leaving(&self) -> Json {
        let namespace = Some(&self.namespace).filter(|namespace| !namespace.is_empty());
        json!({"metadata": {"labels": {LEFT_BY: self.name, NAMESPACE: namespace}}})
    }

    /// A label selector for the objects of every bundle of this name.
    pub fn selector(&self) -> String {
        format!("{NAME}={}", self.name)
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "bundle {:?}", self.name),
            namespace => write!(f, "bundle \"{namespace}/{}\"", self.name),
        }
    }
}

/// A bundle writes only what its plan showed, so it may take those fields from anyone.
pub(super) fn writer<'a>(predecessors: &'a [&'a str]) -> Writer<'a> {
    Writer { manager: MANAGER, predecessors, conflicts: Conflicts::Force }
}

/// Whether text can be the value of a label.
pub(super) fn is_label_value(text: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|character| is_alphanumeric(character) || "-_.".contains(character))
}

/// Who owns fields of the object, besides bundles and Kubernetes itself.
pub(super) fn other_managers(live: &Json) -> Vec<&str> {
    managers::names(live).into_iter().filter(|name| *name != MANAGER && !managers::is_system(name)).collect()
}
