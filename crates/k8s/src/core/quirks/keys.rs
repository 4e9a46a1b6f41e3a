//! The labels and annotations that Kubernetes and kubectl write for their own use.

/// Where `kubectl apply` keeps a copy of the whole object, a Secret's data included.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

const PREFIXES: [&str; 9] = [
    "autoscaling.alpha.kubernetes.io/",
    "batch.kubernetes.io/",
    "control-plane.alpha.kubernetes.io/",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.",
    "endpoints.kubernetes.io/",
    "pv.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/",
];

const KEYS: [&str; 7] = [
    LAST_APPLIED,
    crate::core::handover::ANNOTATION,
    "controller-uid",
    "job-name",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/metadata.name",
    "kubernetes.io/service-account.uid",
];

/// Whether a label's or an annotation's key is one of them.
pub fn is_system_key(key: &str) -> bool {
    KEYS.contains(&key) || PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}
