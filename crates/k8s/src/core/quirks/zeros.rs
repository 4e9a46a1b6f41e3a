//! What becomes of `""`, `0`, `false` and empty values, which Go's types often cannot tell from unset.

use serde_json::Value as Json;

/// Fields that are left out when false or 0. Elsewhere, false and unset are different things.
const OMITTED_WHEN_ZERO: &[&str] = &[
    "chapAuthDiscovery",
    "chapAuthSession",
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

/// Fields in which an empty or zero value asks the cluster to choose.
const FILLED_WHEN_ZERO: &[&str] = &[
    "apiGroup",
    "apiVersion",
    "caBundle",
    "clusterIP",
    "clusterIPs",
    "concurrencyPolicy",
    "divisor",
    "dnsPolicy",
    "externalTrafficPolicy",
    "failureThreshold",
    "healthCheckNodePort",
    "hostPort",
    "imagePullPolicy",
    "ipFamilies",
    "listKind",
    "metrics",
    "nodeName",
    "nodePort",
    "path",
    "periodSeconds",
    "persistentVolumeReclaimPolicy",
    "podManagementPolicy",
    "policyTypes",
    "protocol",
    "restartPolicy",
    "schedulerName",
    "scheme",
    "serviceAccount",
    "serviceAccountName",
    "sessionAffinity",
    "singular",
    "successThreshold",
    "targetPort",
    "terminationMessagePath",
    "terminationMessagePolicy",
    "timeoutSeconds",
    "type",
    "volumeName",
];

/// Blocks that the server stores even when they are empty.
const KEPT_WHEN_EMPTY: &[&str] = &[
    "affinity",
    "capabilities",
    "dnsConfig",
    "downwardAPI",
    "emptyDir",
    "labelSelector",
    "lifecycle",
    "namespaceSelector",
    "nodeAffinity",
    "podAffinity",
    "podAntiAffinity",
    "projected",
];

pub(crate) fn is_zero(value: &Json) -> bool {
    *value == "" || *value == false || *value == 0 || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether the server takes this value of the field as unset.
pub(crate) fn is_dropped(name: &str, value: &Json) -> bool {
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

/// A pod always gets a security context, and a container does not.
pub(crate) fn is_kept_when_empty(parent: &str, name: &str) -> bool {
    KEPT_WHEN_EMPTY.contains(&name) || (name == "securityContext" && parent != "spec")
}
