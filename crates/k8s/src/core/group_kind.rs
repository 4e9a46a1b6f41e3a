//! A kind with its API group. A kind's name alone is ambiguous: Volcano has a `Job` too.

use serde_json::Value as Json;

use super::json::text;

/// The groups with a dot in their names that the API server itself serves. Others under `k8s.io` are CRDs'.
const BUILT_IN_GROUPS: [&str; 15] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "authentication.k8s.io",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
];

/// An API group, which is empty for the core group, and a kind in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct GroupKind<'a>(pub &'a str, pub &'a str);

#[allow(missing_docs, reason = "each is named for its kind")]
impl GroupKind<'static> {
    pub const CLAIM: Self = Self("", "PersistentVolumeClaim");
    pub const CRD: Self = Self("apiextensions.k8s.io", "CustomResourceDefinition");
    pub const JOB: Self = Self("batch", "Job");
    pub const NAMESPACE: Self = Self("", "Namespace");
    pub const POD: Self = Self("", "Pod");
    pub const SECRET: Self = Self("", "Secret");
    pub const SERVICE: Self = Self("", "Service");
    pub const STATEFUL_SET: Self = Self("apps", "StatefulSet");
    pub const VOLUME: Self = Self("", "PersistentVolume");
    pub const WORKFLOW: Self = Self("argoproj.io", "Workflow");
}

impl<'a> GroupKind<'a> {
    /// From an `apiVersion`, such as `apps/v1`, and a kind.
    pub fn new(api_version: &'a str, kind: &'a str) -> Self {
        Self(split_api_version(api_version).0, kind)
    }

    /// An object's own.
    pub fn of(object: &'a Json) -> Self {
        Self::new(text(&object["apiVersion"]), text(&object["kind"]))
    }

    /// Whether the server keeps the kind in Go types, which drop and fill in zero values. A CRD's objects are
    /// kept as sent. A CRD's group must have a dot in its name.
    pub fn is_built_in(self) -> bool {
        !self.0.contains('.') || BUILT_IN_GROUPS.contains(&self.0)
    }
}

/// The group and the version.
pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}
