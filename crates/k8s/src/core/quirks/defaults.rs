//! What the server fills in for a field that is unset. The rows follow `defaults.go` of each API group.

use serde_json::{Value as Json, json};

use crate::core::json::{items, text};

/// Stands for every kind, or for every field around this one.
const ANY: &[&str] = &[];
const CONTAINERS: &[&str] = &["containers", "initContainers"];
const PROBES: &[&str] = &["livenessProbe", "readinessProbe", "startupProbe"];
const ROOT: &[&str] = &[""];
const SPEC: &[&str] = &["spec"];
const WORKLOADS: &[&str] = &["DaemonSet", "Deployment", "StatefulSet"];

/// The kinds, the fields around it, the field, and its default as JSON.
type Row = (&'static [&'static str], &'static [&'static str], &'static str, &'static str);

const CONSTANT: &[Row] = &[
    // Flow control.
    (&["FlowSchema"], SPEC, "matchingPrecedence", "1000"),
    (ANY, &["queuing"], "handSize", "8"),
    (ANY, &["queuing"], "queueLengthLimit", "50"),
    (ANY, &["queuing"], "queues", "64"),
    // Pods and their templates.
    (ANY, SPEC, "dnsPolicy", r#""ClusterFirst""#),
    (ANY, SPEC, "restartPolicy", r#""Always""#),
    (ANY, SPEC, "schedulerName", r#""default-scheduler""#),
    (ANY, SPEC, "terminationGracePeriodSeconds", "30"),
    (&["Pod"], SPEC, "enableServiceLinks", "true"),
    (&["Pod"], SPEC, "serviceAccountName", r#""default""#),
    (&["Pod", "PriorityClass"], &["", "spec"], "preemptionPolicy", r#""PreemptLowerPriority""#),
    (ANY, CONTAINERS, "terminationMessagePath", r#""/dev/termination-log""#),
    (ANY, CONTAINERS, "terminationMessagePolicy", r#""File""#),
    (ANY, PROBES, "failureThreshold", "3"),
    (ANY, PROBES, "periodSeconds", "10"),
    (ANY, PROBES, "successThreshold", "1"),
    (ANY, PROBES, "timeoutSeconds", "1"),
    (ANY, &["httpGet"], "path", r#""/""#),
    (ANY, &["httpGet"], "scheme", r#""HTTP""#),
    (ANY, &["grpc"], "service", r#""""#),
    (ANY, &["ports"], "protocol", r#""TCP""#),
    (ANY, &["fieldRef"], "apiVersion", r#""v1""#),
    (ANY, &["resourceFieldRef"], "divisor", r#""0""#),
    (ANY, &["fileKeyRef"], "optional", "false"),
    // Volumes.
    (ANY, &["configMap", "downwardAPI", "projected", "secret"], "defaultMode", "420"),
    (ANY, &["serviceAccountToken"], "expirationSeconds", "3600"),
    (ANY, &["hostPath"], "type", r#""""#),
    (ANY, &["azureDisk"], "cachingMode", r#""ReadWrite""#),
    (ANY, &["azureDisk"], "fsType", r#""ext4""#),
    (ANY, &["azureDisk"], "kind", r#""Shared""#),
    (ANY, &["azureDisk"], "readOnly", "false"),
    (ANY, &["iscsi"], "iscsiInterface", r#""default""#),
    (ANY, &["rbd"], "keyring", r#""/etc/ceph/keyring""#),
    (ANY, &["rbd"], "pool", r#""rbd""#),
    (ANY, &["rbd"], "user", r#""admin""#),
    (ANY, &["scaleIO"], "fsType", r#""xfs""#),
    (ANY, &["scaleIO"], "storageMode", r#""ThinProvisioned""#),
    (ANY, SPEC, "volumeMode", r#""Filesystem""#),
    (ANY, SPEC, "persistentVolumeReclaimPolicy", r#""Retain""#),
    (&["StorageClass"], ROOT, "reclaimPolicy", r#""Delete""#),
    (&["StorageClass"], ROOT, "volumeBindingMode", r#""Immediate""#),
    (&["CSIDriver"], SPEC, "attachRequired", "true"),
    (&["CSIDriver"], SPEC, "fsGroupPolicy", r#""ReadWriteOnceWithFSType""#),
    (&["CSIDriver"], SPEC, "podInfoOnMount", "false"),
    (&["CSIDriver"], SPEC, "requiresRepublish", "false"),
    (&["CSIDriver"], SPEC, "seLinuxMount", "false"),
    (&["CSIDriver"], SPEC, "storageCapacity", "false"),
    (&["CSIDriver"], SPEC, "volumeLifecycleModes", r#"["Persistent"]"#),
    // Workloads.
    (ANY, SPEC, "replicas", "1"),
    (WORKLOADS, SPEC, "revisionHistoryLimit", "10"),
    (WORKLOADS, &["strategy", "updateStrategy"], "type", r#""RollingUpdate""#),
    (&["Deployment"], SPEC, "progressDeadlineSeconds", "600"),
    (&["Deployment"], &["rollingUpdate"], "maxSurge", r#""25%""#),
    (&["Deployment"], &["rollingUpdate"], "maxUnavailable", r#""25%""#),
    (&["DaemonSet"], &["rollingUpdate"], "maxSurge", "0"),
    (&["DaemonSet", "StatefulSet"], &["rollingUpdate"], "maxUnavailable", "1"),
    (&["StatefulSet"], &["rollingUpdate"], "partition", "0"),
    (&["StatefulSet"], SPEC, "podManagementPolicy", r#""OrderedReady""#),
    (&["StatefulSet"], ANY, "whenDeleted", r#""Retain""#),
    (&["StatefulSet"], ANY, "whenScaled", r#""Retain""#),
    (&["HorizontalPodAutoscaler"], SPEC, "minReplicas", "1"),
    (&["Job"], SPEC, "completionMode", r#""NonIndexed""#),
    (&["Job"], SPEC, "manualSelector", "false"),
    (&["Job"], SPEC, "parallelism", "1"),
    (&["Job"], &["onPodConditions"], "status", r#""True""#),
    (&["CronJob", "Job"], SPEC, "suspend", "false"),
    (&["CronJob"], SPEC, "concurrencyPolicy", r#""Allow""#),
    (&["CronJob"], SPEC, "failedJobsHistoryLimit", "1"),
    (&["CronJob"], SPEC, "successfulJobsHistoryLimit", "3"),
    // The rest.
    (&["Secret"], ROOT, "type", r#""Opaque""#),
    (&["Service"], SPEC, "internalTrafficPolicy", r#""Cluster""#),
    (&["Service"], SPEC, "ipFamilyPolicy", r#""SingleStack""#),
    (&["Service"], SPEC, "externalTrafficPolicy", r#""Cluster""#),
    (&["Service"], SPEC, "allocateLoadBalancerNodePorts", "true"),
    (&["Service"], SPEC, "sessionAffinity", r#""None""#),
    (&["Service"], SPEC, "type", r#""ClusterIP""#),
    (&["Service"], &["clientIP"], "timeoutSeconds", "10800"),
    (&["IngressClass"], &["parameters"], "scope", r#""Cluster""#),
    (&["CustomResourceDefinition"], &["conversion"], "strategy", r#""None""#),
    (ANY, &["roleRef"], "apiGroup", r#""rbac.authorization.k8s.io""#),
    (ANY, &["service"], "port", "443"),
    (ANY, &["spec", "webhooks"], "failurePolicy", r#""Fail""#),
    (ANY, &["matchConstraints", "matchResources", "webhooks"], "matchPolicy", r#""Equivalent""#),
    (ANY, &["webhooks"], "reinvocationPolicy", r#""Never""#),
    (ANY, &["webhooks"], "timeoutSeconds", "10"),
    (ANY, &["excludeResourceRules", "resourceRules", "rules"], "scope", r#""*""#),
    (&["ResourceClaim", "ResourceClaimTemplate"], &["tolerations"], "operator", r#""Equal""#),
    (ANY, &["exactly", "firstAvailable"], "allocationMode", r#""ExactCount""#),
];

/// Fields that the cluster allocates, or copies from elsewhere.
const ASSIGNED: &[&str] = &[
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
    "serviceAccount",
    "singular",
    "status",
    "volumeName",
];

/// The default of the field `name` of `map`, which is the value of the field `parent` in an object of `kind`.
pub(crate) fn default_of(kind: &str, parent: &str, name: &str, map: &Json) -> Option<Json> {
    let covers = |names: &[&str], name: &str| names.is_empty() || names.contains(&name);
    let row = CONSTANT.iter().find(|row| row.2 == name && covers(row.0, kind) && covers(row.1, parent));
    row.and_then(|row| serde_json::from_str(row.3).ok())
        .or_else(|| dependent_default(kind, parent, name, map))
}

/// A default that depends on the field's siblings.
pub(super) fn dependent_default(kind: &str, parent: &str, name: &str, map: &Json) -> Option<Json> {
    let has = |sibling: &str| !map[sibling].is_null();
    Some(match (kind, parent, name) {
        (_, _, "imagePullPolicy") if CONTAINERS.contains(&parent) => pull_policy(text(&map["image"])).into(),
        (_, "image", "pullPolicy") => pull_policy(text(&map["reference"])).into(),
        (_, "exactly" | "firstAvailable", "count") if map["allocationMode"] != "All" => 1.into(),
        (_, "subjects", "apiGroup") if map["kind"] != "ServiceAccount" => "rbac.authorization.k8s.io".into(),
        ("Job", "spec", "backoffLimit") => if has("backoffLimitPerIndex") { i32::MAX } else { 6 }.into(),
        ("Job", "spec", "completions") if !has("parallelism") => 1.into(),
        ("Job", "spec", "podReplacementPolicy") => {
            if has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" }.into()
        }
        ("NetworkPolicy", "spec", "policyTypes") if items(&map["egress"]).is_empty() => json!(["Ingress"]),
        ("NetworkPolicy", "spec", "policyTypes") => json!(["Ingress", "Egress"]),
        ("ReplicationController", "spec", "selector") => map["template"]["metadata"].get("labels")?.clone(),
        ("Service", "ports", "targetPort") => map.get("port")?.clone(),
        _ => return None,
    })
}

/// An image with the tag `latest`, or with neither a tag nor a digest, is always pulled.
pub fn pull_policy(image: &str) -> &'static str {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    let tag = name.rsplit('/').next().and_then(|last| last.split_once(':')).map(|(_, tag)| tag);
    if tag.map_or(digest.is_empty(), |tag| tag == "latest") { "Always" } else { "IfNotPresent" }
}

/// Whether the cluster, not the user, usually gives the field its value.
pub(crate) fn is_assigned(name: &str) -> bool {
    ASSIGNED.contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_json() {
        assert!(CONSTANT.iter().all(|row| serde_json::from_str::<Json>(row.3).is_ok()));
    }

    #[test]
    fn the_pull_policy_follows_the_tag() {
        for image in ["app", "app:latest", "registry.test:5000/app", "app:latest@sha256:1"] {
            assert_eq!(pull_policy(image), "Always", "{image}");
        }
        for image in ["app:1", "registry.test:5000/app:1", "app@sha256:1"] {
            assert_eq!(pull_policy(image), "IfNotPresent", "{image}");
        }
    }
}
