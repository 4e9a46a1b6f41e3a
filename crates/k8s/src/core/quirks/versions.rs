//! An autoscaler's fields, which autoscaling/v1 and autoscaling/v2 spell differently. The server converts objects
//! between versions, but neither their `managedFields` nor what we last applied.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::core::field_set::{FieldSet, field_step};
use crate::core::json::{at, put};

const V1: &str = "autoscaling/v1";
const V2: &str = "autoscaling/v2";

/// A field in version 1, and the one in version 2 that holds it.
const FIELDS: [(&[&str], &[&str]); 3] = [
    (&["metadata", "annotations", "autoscaling.alpha.kubernetes.io/behavior"], &["spec", "behavior"]),
    (&["metadata", "annotations", "autoscaling.alpha.kubernetes.io/metrics"], &["spec", "metrics"]),
    (&["spec", "targetCPUUtilizationPercentage"], &["spec", "metrics"]),
];

/// Each such field in the version of `live`, and in the other one.
fn fields(live: &Json) -> impl Iterator<Item = (&'static [&'static str], &'static [&'static str])> {
    FIELDS.into_iter().filter_map(|(old, new)| match live["apiVersion"].as_str()? {
        V1 => Some((old, new)),
        V2 => Some((new, old)),
        _ => None,
    })
}

fn steps(path: &[&str]) -> Vec<String> {
    path.iter().copied().map(field_step).collect()
}

/// Whether the annotation is where version 1 keeps what only version 2 can express.
pub(crate) fn holds_fields_of_another_version(key: &str) -> bool {
    FIELDS.iter().any(|(old, _)| *old == ["metadata", "annotations", key])
}

/// Adds to fields that were `configured` in the other version what has become of them in `live`.
pub(crate) fn convert(configured: &mut Json, live: &Json) {
    for (path, other) in fields(live) {
        if !at(configured, other).is_null() && !at(live, path).is_null() {
            put(configured, path, at(live, path).clone());
        }
    }
}

/// Where `live` has those of the `owned` fields that are spelt as in the other version.
pub(crate) fn converted_fields(live: &Json, owned: &FieldSet) -> FieldSet {
    let mut converted = FieldSet::default();
    for (path, _) in fields(live).filter(|(_, other)| !owned.at(&steps(other)).is_empty()) {
        converted.insert(&steps(path));
    }
    converted
}

/// The steps to the fields of `live` that the other version spells differently.
pub(crate) fn versioned_fields(live: &Json) -> impl Iterator<Item = Vec<String>> {
    let present = fields(live).filter(|(path, _)| !at(live, path).is_null());
    present.map(|(path, _)| steps(path)).collect::<BTreeSet<_>>().into_iter()
}
