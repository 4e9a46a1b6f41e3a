//! What becomes of `""`, `0`, `false` and empty values, which Go's types often cannot tell from unset.

use serde_json::Value as Json;

use super::{QUANTITY_MAPS, is_user_map};

/// Fields that are left out when false or 0. Elsewhere, false and unset are different things.
const OMITTED_WHEN_ZERO: &[&str] = &[
    "chapAuthDiscovery",
    "chapAuthSession",
    "clusterScope",
    "deprecated",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "globalDefault",
    "healthCheckNodePort",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "insecureSkipTLSVerify",
    "minReadySeconds",
    "nodePort",
    "nullable",
    "number",
    "partition",
    "paused",
    "preserveUnknownFields",
    "priority",
    "publishNotReadyAddresses",
    "readOnly",
    "sslEnabled",
    "stdin",
    "stdinOnce",
    "tty",
    "uniqueItems",
    "unschedulable",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
];

/// Fields in which an empty or zero value asks the cluster to choose. A string with a known default needs no row.
const FILLED_WHEN_ZERO: &[&str] = &[
    "apiGroup",
    "apiVersion",
    "caBundle",
    "clusterIP",
    "clusterIPs",
    "count",
    "divisor",
    "failureThreshold",
    "handSize",
    "healthCheckNodePort",
    "hostPort",
    "ipFamilies",
    "listKind",
    "matchingPrecedence",
    "metrics",
    "nodeName",
    "nodePort",
    "periodSeconds",
    "policyTypes",
    "queueLengthLimit",
    "queues",
    "serviceAccount",
    "serviceAccountName",
    "singular",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
    "volumeName",
];

/// Blocks that the server has whether or not they are written, and the fields around them. Every other block is a
/// pointer in Go, so that an empty one differs from none: an empty selector selects everything.
const ALWAYS_PRESENT: &[(&str, &[&str])] = &[
    ("clientIP", ANYWHERE),
    ("conditions", &["endpoints"]),
    ("conversion", ANYWHERE),
    ("devices", ANYWHERE),
    ("exempt", ANYWHERE),
    ("jobTemplate", ANYWHERE),
    ("metadata", ANYWHERE),
    ("namespaceSelector", &["matchConstraints", "matchResources", "webhooks"]),
    ("objectSelector", ANYWHERE),
    ("persistentVolumeClaimRetentionPolicy", ANYWHERE),
    ("podSelector", &["spec"]),
    ("port", &["service"]),
    ("preference", ANYWHERE),
    ("queuing", ANYWHERE),
    ("resources", &["containers", "ephemeralContainers", "initContainers"]),
    ("rollingUpdate", ANYWHERE),
    ("scaleDown", ANYWHERE),
    ("scaleUp", ANYWHERE),
    ("securityContext", &["spec"]),
    ("sessionAffinityConfig", ANYWHERE),
    ("spec", ANYWHERE),
    ("status", &["", "volumeClaimTemplates"]),
    ("strategy", ANYWHERE),
    ("template", ANYWHERE),
    ("updateStrategy", ANYWHERE),
];

const ANYWHERE: &[&str] = &[];

pub(crate) fn is_zero(value: &Json) -> bool {
    *value == "" || *value == false || *value == 0 || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether the server takes this value of the field as unset.
pub fn is_dropped(name: &str, value: &Json) -> bool {
    match value {
        // An empty class means "none", and an absent one "the default".
        Json::String(text) => text.is_empty() && name != "storageClassName",
        Json::Array(items) => items.is_empty(),
        _ => is_zero(value) && OMITTED_WHEN_ZERO.contains(&name),
    }
}

/// Whether the cluster chooses a value for a field of `parent` that is zero. A controller fills in the rules of
/// an aggregated role.
pub(crate) fn is_filled_when_zero(name: &str, parent: &Json) -> bool {
    FILLED_WHEN_ZERO.contains(&name) || (name == "rules" && parent["aggregationRule"].is_object())
}

/// Whether the block `name` of the field `parent` is something else when it is empty than when it is unset.
pub(crate) fn is_kept_when_empty(kind: &str, parent: &str, name: &str) -> bool {
    let is_always_present =
        |row: &(&str, &[&str])| row.0 == name && (row.1.is_empty() || row.1.contains(&parent));
    let is_map = is_user_map(name)
        || (QUANTITY_MAPS.contains(&name) && (kind, name) != ("RuntimeClass", "overhead"))
        || (name == "selector" && matches!(kind, "ReplicationController" | "Service") && parent == "spec");
    !name.is_empty() && !is_map && !ALWAYS_PRESENT.iter().any(is_always_present)
}
