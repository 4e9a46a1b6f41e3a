//! What the API server does to built-in kinds that its OpenAPI documents do not tell. Fields go by name alone.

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

/// Fields whose value the cluster derives or allocates.
const ASSIGNED: &[&str] = &[
    "apiGroup",
    "apiVersion",
    "claimRef",
    "clusterIP",
    "clusterIPs",
    "finalizers",
    "healthCheckNodePort",
    "ipFamilies",
    "kind",
    "listKind",
    "nodeName",
    "nodePort",
    "ownerReferences",
    "policyTypes",
    "serviceAccount",
    "singular",
    "status",
    "volumeName",
];

/// Defaults, besides those that the table of immutable fields has.
const DEFAULTS: &[(&str, &[&str])] = &[
    ("allocateLoadBalancerNodePorts", &["true"]),
    ("backoffLimit", &["6"]),
    ("concurrencyPolicy", &["Allow"]),
    ("divisor", &["0"]),
    ("enableServiceLinks", &["true"]),
    ("externalTrafficPolicy", &["Cluster"]),
    ("failedJobsHistoryLimit", &["1"]),
    ("failurePolicy", &["Fail"]),
    ("failureThreshold", &["3"]),
    ("imagePullPolicy", &["IfNotPresent", "Always"]),
    ("internalTrafficPolicy", &["Cluster"]),
    ("ipFamilyPolicy", &["SingleStack"]),
    ("manualSelector", &["false"]),
    ("matchPolicy", &["Equivalent"]),
    ("maxSurge", &["25%", "0"]),
    ("maxUnavailable", &["25%", "1"]),
    ("completions", &["1"]),
    ("parallelism", &["1"]),
    ("partition", &["0"]),
    ("periodSeconds", &["10"]),
    ("podReplacementPolicy", &["TerminatingOrFailed"]),
    ("priority", &["0"]),
    ("progressDeadlineSeconds", &["600"]),
    ("reinvocationPolicy", &["Never"]),
    ("replicas", &["1"]),
    ("restartPolicy", &["Always"]),
    ("revisionHistoryLimit", &["10"]),
    ("scheme", &["HTTP"]),
    ("scope", &["*"]),
    ("serviceAccountName", &["default"]),
    ("sessionAffinity", &["None"]),
    ("strategy", &["None"]),
    ("successThreshold", &["1"]),
    ("successfulJobsHistoryLimit", &["3"]),
    ("suspend", &["false"]),
    ("timeoutSeconds", &["1", "10"]),
    ("type", &["ClusterIP", "RollingUpdate"]),
    ("whenDeleted", &["Retain"]),
    ("whenScaled", &["Retain"]),
];

/// How the labels and annotations that Kubernetes itself adds begin.
const SYSTEM_KEYS: &[&str] = &[
    "batch.kubernetes.io/",
    "controller-uid",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.",
    "job-name",
    "kubectl.kubernetes.io/",
    "kubernetes.io/metadata.name",
    "pv.kubernetes.io/",
    "volume.beta.kubernetes.io/",
    "volume.kubernetes.io/",
    "windlass",
];

pub(super) fn is_omitted_when_zero(name: &str) -> bool {
    OMITTED_WHEN_ZERO.contains(&name)
}

/// A controller fills in the rules of an aggregated role.
pub(super) fn is_filled_when_zero(name: &str, parent: &Json) -> bool {
    FILLED_WHEN_ZERO.contains(&name) || (name == "rules" && parent["aggregationRule"].is_object())
}

/// Whether the server discards the field of `parent`, whatever its value.
pub(super) fn is_discarded(name: &str, parent: &Json) -> bool {
    name == "sessionAffinityConfig" && parent["sessionAffinity"] == "None"
}

/// Whether admission appended this item to an atomic list, as it does with two tolerations in every Pod.
pub(super) fn is_appended(item: &Json) -> bool {
    matches!(item["key"].as_str(), Some("node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable"))
        && item["tolerationSeconds"].is_number()
}

/// Whether the field of `parent` would be there even if nobody had written it.
pub(super) fn is_unwritten(name: &str, parent: &Json) -> bool {
    let value = &parent[name];
    let text = crate::update::spelling(value);
    ASSIGNED.contains(&name)
        || (name == "targetPort" && *value == parent["port"])
        || SYSTEM_KEYS.iter().any(|start| name.starts_with(start))
        || DEFAULTS.iter().any(|(field, defaults)| *field == name && defaults.contains(&text.as_str()))
        || crate::immutable::is_default(name, value)
}
