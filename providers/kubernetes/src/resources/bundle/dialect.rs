//! A bundle as the applier sees it: the labels that say whose an object is, and what the arguments ask for.

use std::fmt;

use k8s::applier::{Dialect, Key, Owner, SecretStorage, digest};
use k8s::core::json::text;
use k8s::core::ordering::asks_to_be_kept;
use k8s::core::readiness::Goal;
use k8s_terraform::sets::{Selections, WaitFor};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tfplugin::Value;

/// The field manager of every bundle.
pub(super) const MANAGER: &str = "windlass-bundle";

const NAME: &str = "windlass/bundle";
const NAMESPACE: &str = "windlass/bundle-namespace";
const ID: &str = "windlass/bundle-id";
/// Takes the place of [`NAME`] on an object that was kept, so that a bundle of that name may have it back.
const LEFT_BY: &str = "windlass/left-by";

/// A bundle's name in full. One module may be used for several namespaces, so `name` alone does not tell two apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Name {
    pub name: String,
    /// Its `namespace` argument, or empty.
    pub namespace: String,
}

impl Name {
    /// From a configuration, a plan or a state.
    pub fn of_resource(resource: &Value) -> Self {
        let argument = |name: &str| resource[name].as_str().unwrap_or_default().into();
        Self { name: argument("name"), namespace: argument("namespace") }
    }

    /// The bundle that an object belongs to, if any.
    pub fn of(object: &Json) -> Option<Self> {
        Self::in_label(object, NAME)
    }

    fn in_label(object: &Json, label: &str) -> Option<Self> {
        let labels = &object["metadata"]["labels"];
        Some(Self { name: labels[label].as_str()?.into(), namespace: text(&labels[NAMESPACE]).into() })
    }

    /// The name of the Secret that holds its record. A label may have characters that a name may not.
    pub fn record_name(&self) -> String {
        let readable: String = self
            .name
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' })
            .collect();
        format!("windlass.bundle.{readable}.{:.8}", digest(&[&self.name, &self.namespace]))
    }

    /// Its record, if that is in this namespace.
    pub fn storage(&self, namespace: &str) -> SecretStorage {
        SecretStorage::new(namespace, &self.record_name())
    }

    /// Its labels, with its name under the key `label`.
    fn labels(&self, label: &str, id: Option<&str>) -> Json {
        let labels =
            [(label, self.name.as_str()), (NAMESPACE, &self.namespace), (ID, id.unwrap_or_default())];
        json!({"metadata": {"labels": labels.into_iter().filter(|(_, value)| !value.is_empty()).collect::<Json>()}})
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "bundle {:?}", self.name),
            namespace => write!(f, "bundle \"{namespace}/{}\"", self.name),
        }
    }
}

/// What a configuration, a plan or a state asks for, apart from its objects.
#[derive(Default)]
pub(super) struct BundleDialect {
    pub name: Name,
    /// The bundle that may have back what this one leaves behind, if that is another.
    pub successor: Option<Name>,
    waits: bool,
    adopts: bool,
    selections: Selections,
    wait_for: WaitFor,
}

impl BundleDialect {
    /// For a bundle of which only the name is known.
    pub fn named(name: Name) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn of(resource: &Value) -> Self {
        Self::after(resource, resource)
    }

    /// For a change from the `prior` state.
    pub fn after(prior: &Value, resource: &Value) -> Self {
        Self {
            name: Name::of_resource(resource),
            successor: None,
            waits: resource["wait"].as_bool() != Some(false),
            adopts: resource["adopt"].as_bool() == Some(true),
            selections: Selections::of(resource),
            wait_for: WaitFor::of(resource, prior),
        }
    }
}

impl Dialect for BundleDialect {
    fn field_manager(&self) -> &str {
        MANAGER
    }

    fn marks(&self, id: Option<&str>) -> Json {
        self.name.labels(NAME, id)
    }

    fn orphan_marks(&self) -> Json {
        self.successor.as_ref().unwrap_or(&self.name).labels(LEFT_BY, None)
    }

    fn selector(&self) -> String {
        format!("{NAME}={}", self.name.name)
    }

    fn owner(&self, live: &Json, id: &str) -> Owner {
        match (Name::of(live), id_of(live)) {
            (_, found) if !found.is_empty() && found == id => Owner::This,
            (Some(name), "") if name == self.name => Owner::Namesake,
            (Some(name), id) => {
                Owner::Other { name: name.to_string(), id: id.into(), is_namesake: name == self.name }
            }
            (None, _) if Name::in_label(live, LEFT_BY).as_ref() == Some(&self.name) => Owner::Orphan,
            (None, _) => Owner::Nobody,
        }
    }

    fn adopts(&self) -> bool {
        self.adopts
    }

    fn waits_for(&self, key: &Key) -> bool {
        self.waits && !self.selections.skips_wait(key)
    }

    fn goal(&self, key: &Key) -> Goal {
        self.wait_for.goal(key)
    }

    fn has_new_goal(&self, key: &Key) -> bool {
        self.wait_for.has_new_goal(key)
    }

    fn keeps(&self, key: &Key, object: &Json) -> bool {
        self.selections.keeps(key) || asks_to_be_kept(object)
    }

    fn allows_data_loss(&self, key: &Key) -> bool {
        self.selections.allows_data_loss(key)
    }

    fn computed_fields(&self, key: &Key, configured: &Json) -> Vec<Vec<String>> {
        self.selections.computed_fields(key, configured)
    }
}

/// The id of the record that an object belongs to, or nothing.
pub(super) fn id_of(live: &Json) -> &str {
    text(&live["metadata"]["labels"][ID])
}

/// Removes a bundle's labels, as from YAML that was copied from a cluster.
pub(super) fn unmark(body: &mut Json) {
    if let Some(Json::Object(labels)) = body.pointer_mut("/metadata/labels") {
        labels.retain(|key, _| ![NAME, NAMESPACE, ID, LEFT_BY].contains(&key.as_str()));
    }
}

/// Whether text can be the value of a label.
pub(super) fn is_label_value(text: &str) -> bool {
    let is_alphanumeric = |character: char| character.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(is_alphanumeric)
        && text.ends_with(is_alphanumeric)
        && text.chars().all(|character| is_alphanumeric(character) || "-_.".contains(character))
}
