//! Whose additions to an object count as drift.

use regex_lite::Regex;
use serde_json::Value as Json;

use crate::core::field_set::{FieldSet, field_step};
use crate::core::json::text;
use crate::core::ssa::Writer;
use crate::core::{GroupKind, managers, quirks};

/// Lists and selectors whose emptiness has a meaning, such as "allow nothing". Whoever adds to one changes it.
const MEANINGFUL_WHEN_EMPTY: &[(GroupKind<'_>, &[&str])] = &[
    (GroupKind("", "ResourceQuota"), &["f:spec", "f:scopeSelector"]),
    (GroupKind("networking.k8s.io", "NetworkPolicy"), &["f:spec"]),
    (GroupKind("policy", "PodDisruptionBudget"), &["f:spec", "f:selector"]),
    (GroupKind("rbac.authorization.k8s.io", "ClusterRole"), &["f:rules"]),
    (GroupKind("rbac.authorization.k8s.io", "ClusterRoleBinding"), &["f:subjects"]),
    (GroupKind("rbac.authorization.k8s.io", "Role"), &["f:rules"]),
    (GroupKind("rbac.authorization.k8s.io", "RoleBinding"), &["f:subjects"]),
    (GroupKind("storage.k8s.io", "StorageClass"), &["f:allowedTopologies"]),
];

/// Which additions a plan shows, besides changes to configured fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// None, unless they fill a list or selector whose emptiness has a meaning.
    Configured,
    /// Also what a person's tool added outside `metadata`.
    #[default]
    Manual,
    /// What any other manager added, labels and annotations too.
    All,
}

/// A provider block's choices.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Which additions count.
    pub mode: Mode,
    /// Managers whose additions never count.
    pub ignore_managers: Vec<String>,
    /// Patterns for the keys of labels that never count.
    pub ignore_labels: Vec<Regex>,
    /// The same for annotations.
    pub ignore_annotations: Vec<Regex>,
}

impl Policy {
    /// Whether a key of the map `labels` or `annotations` is ignored. A pattern may match any part of it.
    pub fn ignores_key(&self, map: &str, key: &str) -> bool {
        let patterns = match map {
            "labels" => &self.ignore_labels,
            "annotations" => &self.ignore_annotations,
            _ => return false,
        };
        patterns.iter().any(|pattern| pattern.is_match(key))
    }

    /// The fields of `live` that would count as additions, were they not configured.
    pub(super) fn counted_fields(&self, configured: &Json, live: &Json, writer: &Writer<'_>) -> FieldSet {
        let (mut counted, mut exempt) = (FieldSet::default(), FieldSet::default());
        for entry in managers::entries(live) {
            let (name, mut fields) = (text(&entry["manager"]), FieldSet::of_entry(entry));
            let is_exempt = name == writer.manager
                || managers::is_terraform(name)
                || managers::is_system(name)
                || managers::is_of_subresource(entry)
                || self.ignore_managers.iter().any(|ignored| ignored == name);
            let converted = quirks::converted_fields(live, &fields);
            match self.mode {
                _ if is_exempt => [&fields, &converted].into_iter().for_each(|set| exempt.extend(set)),
                Mode::All => [&fields, &converted].into_iter().for_each(|set| counted.extend(set)),
                Mode::Manual if managers::is_manual(name) => {
                    fields.remove(&[field_step("metadata")]);
                    counted.extend(&fields);
                    counted.extend(&converted);
                }
                _ => {
                    for path in meaningful_when_empty(configured, live) {
                        let steps: Vec<_> = path.iter().map(|step| (*step).to_owned()).collect();
                        counted.insert_all(&steps, fields.at(path));
                    }
                }
            }
        }
        // An object that is only a name has no managers, and the server then records none for later updates.
        for path in meaningful_when_empty(configured, live).filter(|_| managers::entries(live).is_empty()) {
            counted.insert(&path.iter().map(|step| (*step).to_owned()).collect::<Vec<_>>());
        }
        counted.difference(&exempt)
    }
}

fn meaningful_when_empty(configured: &Json, live: &Json) -> impl Iterator<Item = &'static [&'static str]> {
    let kind = GroupKind::of(live);
    // A Service without a selector has its endpoints set by hand. A progressive rollout adds to one that exists.
    let lacks_selector = kind == GroupKind::SERVICE && configured["spec"]["selector"].is_null();
    let rows = MEANINGFUL_WHEN_EMPTY.iter().filter(move |row| row.0 == kind).map(|row| row.1);
    rows.chain(lacks_selector.then_some(&["f:spec", "f:selector"][..]))
}
