//! What this run changes about how the cluster judges objects, and so what a dry run cannot foresee.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use serde_json::Value as Json;

use crate::core::field_set::{FieldSet, field_step};
use crate::core::json::{name, text};
use crate::core::{GroupKind, managers};

/// The labels by which a namespace refuses pods.
const POD_SECURITY: [&str; 2] =
    ["pod-security.kubernetes.io/enforce", "pod-security.kubernetes.io/enforce-version"];

/// The CRDs and policies that are written in this run.
#[derive(Debug, Default)]
pub struct AdmissionChanges {
    /// The CRDs' groups, each with its kind, which a patch does not give.
    crds: Mutex<HashSet<(String, Option<String>)>>,
    /// The labels that each namespace is given.
    namespaces: Mutex<HashMap<String, Json>>,
    has_policy: AtomicBool,
}

impl AdmissionChanges {
    /// Whether objects of this kind decide which others are accepted. A namespace's labels choose its pod security.
    pub fn concerns(kind: GroupKind<'_>) -> bool {
        matches!(
            kind,
            GroupKind::CRD
                | GroupKind::NAMESPACE
                | GroupKind("", "LimitRange")
                | GroupKind("networking.k8s.io", "ServiceCIDR")
                | GroupKind("admissionregistration.k8s.io", _)
        )
    }

    /// Takes note of an object that is about to be written.
    pub fn note(&self, object: &Json) {
        match GroupKind::of(object) {
            GroupKind::CRD => {
                let group =
                    name(object).split_once('.').map_or(text(&object["spec"]["group"]), |(_, group)| group);
                let kind = object["spec"]["names"]["kind"].as_str().map(Into::into);
                self.crds.lock().unwrap_or_else(PoisonError::into_inner).insert((group.into(), kind));
            }
            GroupKind::NAMESPACE => {
                let mut namespaces = self.namespaces.lock().unwrap_or_else(PoisonError::into_inner);
                namespaces.insert(name(object).into(), object["metadata"]["labels"].clone());
            }
            kind if Self::concerns(kind) => self.has_policy.store(true, Ordering::Relaxed),
            _ => {}
        }
    }

    /// The same for some fields of an object, where a label that is absent is not thereby removed.
    pub fn note_part(&self, fields: &Json) {
        let labels = &fields["metadata"]["labels"];
        if GroupKind::of(fields) != GroupKind::NAMESPACE
            || POD_SECURITY.iter().any(|key| !labels[key].is_null())
        {
            self.note(fields);
        }
    }

    /// Whether this namespace is to allow pods that it refuses now.
    pub(super) fn relaxes(&self, namespace: &Json) -> bool {
        let namespaces = self.namespaces.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(labels) = namespaces.get(name(namespace)) else { return false };
        let is_ours = |key| {
            managers::entries(namespace).iter().any(|entry| {
                managers::is_terraform(text(&entry["manager"]))
                    && FieldSet::of_entry(entry).at(&["f:metadata", "f:labels", &field_step(key)]).is_member
            })
        };
        let [level, version] = POD_SECURITY.map(|key| {
            let live = &namespace["metadata"]["labels"][key];
            [live, if labels[key].is_null() && !is_ours(key) { live } else { &labels[key] }]
        });
        let [old, new] = level.map(|level| ["baseline", "restricted"].iter().position(|name| level == name));
        new < old || (new == old && version[0] != version[1])
    }

    pub(super) fn has_crd_of(&self, GroupKind(group, kind): GroupKind<'_>) -> bool {
        let crds = self.crds.lock().unwrap_or_else(PoisonError::into_inner);
        [Some(kind.into()), None].into_iter().any(|kind| crds.contains(&(group.into(), kind)))
    }

    /// The kinds that this run's CRDs define in a group.
    pub(super) fn kinds_in(&self, group: &str) -> Vec<String> {
        let crds = self.crds.lock().unwrap_or_else(PoisonError::into_inner);
        crds.iter().filter(|(each, _)| each == group).filter_map(|(_, kind)| kind.clone()).collect()
    }

    /// Whether this run writes the namespace, as far as it has been planned.
    pub fn has_namespace(&self, name: &str) -> bool {
        self.namespaces.lock().unwrap_or_else(PoisonError::into_inner).contains_key(name)
    }

    pub(super) fn has_policy(&self) -> bool {
        self.has_policy.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_looser_level_of_pod_security_relaxes_a_namespace() {
        let [key, _] = POD_SECURITY;
        let namespace = |level: Option<&str>, manager: &str| {
            let owned = json!([{"manager": manager, "fieldsV1": {"f:metadata": {"f:labels": {field_step(key): {}}}}}]);
            let metadata =
                json!({"name": "a", "labels": {key: level, "by": manager}, "managedFields": owned});
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        };
        for (planned, owner, relaxes) in [
            (Some("baseline"), managers::TYPED, false),
            (Some("restricted"), managers::TYPED, false),
            (Some("privileged"), "kubectl", true),
            (None, managers::TYPED, true),
            (None, "kubectl", false),
        ] {
            let changes = AdmissionChanges::default();
            changes.note(&namespace(planned, ""));
            assert_eq!(changes.relaxes(&namespace(Some("baseline"), owner)), relaxes, "{planned:?}, {owner}");
            assert!(!changes.has_policy());
        }
    }
}
