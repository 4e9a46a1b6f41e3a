//! What the API server does to built-in kinds that its OpenAPI documents do not tell.
//!
//! A field goes by its name and by the name of the field around it, where a list's items go by the list's.

mod defaults;
mod keys;
mod stale;
mod versions;
mod zeros;

use std::collections::BTreeSet;

use serde_json::Value as Json;

pub use self::defaults::pull_policy;
pub(crate) use self::defaults::{default_of, is_assigned};
pub use self::keys::{LAST_APPLIED, is_system_key};
pub(crate) use self::stale::{is_forbidden, is_stale};
pub(crate) use self::versions::{
    convert, converted_fields, holds_fields_of_another_version, versioned_fields,
};
pub use self::zeros::is_dropped;
pub(crate) use self::zeros::{is_filled_when_zero, is_kept_when_empty, is_zero};
use super::json::text;
use super::{GroupKind, managers};

const AGGREGATOR: &str = "clusterrole-aggregation-controller";

/// Maps whose keys are the user's, so that a key says nothing of its value.
const USER_MAPS: [&str; 10] = [
    "annotations",
    "binaryData",
    "data",
    "labels",
    "matchLabels",
    "nodeSelector",
    "options",
    "parameters",
    "stringData",
    "volumeAttributes",
];

const QUANTITY_MAPS: [&str; 11] = [
    "capacity",
    "default",
    "defaultRequest",
    "hard",
    "limits",
    "max",
    "maxLimitRequestRatio",
    "min",
    "overhead",
    "podFixed",
    "requests",
];

/// Whether the keys of the map with this name are the user's own.
pub fn is_user_map(name: &str) -> bool {
    USER_MAPS.contains(&name)
}

/// Whether the field `name`, within the field `parent`, holds a quantity.
pub(crate) fn is_quantity(parent: &str, name: &str) -> bool {
    QUANTITY_MAPS.contains(&parent)
        || matches!(
            (parent, name),
            ("emptyDir", "sizeLimit")
                | ("resourceFieldRef", "divisor")
                | ("target", "value" | "averageValue")
        )
}

/// Whether a field of the map `parent` counts for nothing. A claim template may bring these along from a claim.
pub(crate) fn is_ignored_in(parent: &str, name: &str) -> bool {
    parent == "volumeClaimTemplates" && matches!(name, "apiVersion" | "kind" | "status")
}

/// Whether the server discards the field of `parent`, whatever its value.
pub(crate) fn is_discarded(name: &str, parent: &Json) -> bool {
    name == "sessionAffinityConfig" && parent["sessionAffinity"] != "ClientIP"
}

/// For an atomic list that several writers append to, the fields that tell its items apart.
pub(crate) fn shared_list_keys(name: &str) -> Option<BTreeSet<String>> {
    (name == "tolerations").then(|| ["key", "value", "effect"].map(String::from).into())
}

/// Whether the server refuses to unset the field, which it may well have assigned itself.
pub(crate) fn is_kept_on_removal(kind: GroupKind<'_>, name: &str) -> bool {
    matches!((kind, name), (GroupKind::CLAIM, "storageClassName" | "volumeName"))
}

/// Whether an edit ends the work of a controller, whose fields are then free to take.
pub(crate) fn dismisses(manager: &str, before: &Json, after: &Json) -> bool {
    manager == AGGREGATOR && before["aggregationRule"].is_object() && after["aggregationRule"].is_null()
}

/// Whether the object is an aggregated ClusterRole that was deleted, and that its controller has made again by
/// applying its rules once more.
pub fn is_remnant(live: &Json) -> bool {
    live["aggregationRule"].is_null() && managers::names(live).into_iter().eq([AGGREGATOR])
}

/// Whether admission appended this item to an atomic list, as it does with two tolerations in every Pod.
pub(crate) fn is_appended(item: &Json) -> bool {
    matches!(text(&item["key"]), "node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable")
        && item["tolerationSeconds"].is_number()
}
