//! What holds data, for whatever replaces, prunes or destroys an object.

use serde_json::Value as Json;

use super::GroupKind;
use super::json::items;

/// The kinds that are data, or that contain objects which are.
const KINDS: [GroupKind<'_>; 4] = [GroupKind::CLAIM, GroupKind::VOLUME, GroupKind::NAMESPACE, GroupKind::CRD];

/// What replacing an object costs, by group and kind.
const LOSSES: &[(&str, &str, &str)] = &[
    ("", "Namespace", "Replacing a Namespace deletes everything in it."),
    (
        "",
        "PersistentVolume",
        "Replacing a PersistentVolume deletes its data if its reclaim policy is Delete, and waits until no claim uses it.",
    ),
    (
        "",
        "PersistentVolumeClaim",
        "Replacing a claim deletes its volume and all the data on it, unless the volume's reclaim policy is Retain. \
         The new claim starts empty.",
    ),
    (
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        "Replacing a CustomResourceDefinition deletes every object of its kind.",
    ),
    (
        "apps",
        "StatefulSet",
        "Replacing a StatefulSet stops all its pods. If persistentVolumeClaimRetentionPolicy.whenDeleted is Delete, \
         its claims and their data are deleted too. Otherwise the existing claims are used again as they are: a new \
         size or class in a claim template applies only to new claims, so resize the existing ones yourself.",
    ),
];

/// Whether the object itself shows that deleting it loses data. One that owns such an object holds data too, which
/// only the cluster can tell.
pub fn holds_data(object: &Json) -> bool {
    let spec = &object["spec"];
    match GroupKind::of(object) {
        GroupKind::STATEFUL_SET => {
            spec["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] == "Delete"
                && !items(&spec["volumeClaimTemplates"]).is_empty()
        }
        kind => KINDS.contains(&kind),
    }
}

/// Whether an object of this kind can hold data, and so is never replaced unasked. A custom resource may stand for a
/// database.
pub fn may_hold_data(kind: GroupKind<'_>) -> bool {
    loss(kind).is_some() || !kind.is_built_in()
}

/// What is lost, or left behind, when an object of this kind is replaced.
pub fn loss(kind: GroupKind<'_>) -> Option<&'static str> {
    LOSSES.iter().find(|row| GroupKind(row.0, row.1) == kind).map(|row| row.2)
}
