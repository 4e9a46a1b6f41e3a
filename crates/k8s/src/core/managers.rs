//! Who the field managers of an object are, as far as their names tell.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::json::{items, text};

/// The manager of typed resources.
pub const TYPED: &str = "Windlass";
/// The default manager of manifests and of the inherited partial resources, as in hashicorp/kubernetes.
pub const MANIFEST: &str = "Terraform";
/// The manager of hashicorp/kubernetes' typed resources.
pub const HASHICORP: &str = "HashiCorp";
/// The manager of Helm's own program, and of releases.
pub const HELM: &str = "helm";
/// The default manager of patches. A manifest may own the rest of the object under its own name.
pub const PATCH: &str = "windlass-patch";
/// Owns fields for a moment, in order to write them and leave them without an owner.
pub(crate) const TEMPORARY: &str = "windlass-release";

/// Tools that a person drives. The server names a manager after the client's user agent, so a console that
/// runs in a browser is `Mozilla`, and Lens is `node-fetch`.
const MANUAL: [&str; 15] = [
    "dashboard",
    "dashboard-api",
    "freelens",
    "googlecloudconsole",
    "headlamp",
    "k9s",
    "kubecolor",
    "kubectl",
    "kubernetes-dashboard",
    "lens",
    "mozilla",
    "node-fetch",
    "oc",
    "octant",
    "openlens",
];

/// How the names of Kubernetes' own components begin.
const SYSTEM: [&str; 8] = [
    "api-priority-and-fairness-config-",
    "cloud-controller-manager",
    "clusterrole-aggregation-controller",
    "k3s",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
];

/// Whether a person wrote through this manager.
pub fn is_manual(manager: &str) -> bool {
    let name = manager.to_lowercase();
    MANUAL.contains(&name.trim_end_matches(".exe")) || name.starts_with("kubectl-")
}

/// Whether it is a part of Kubernetes.
pub fn is_system(manager: &str) -> bool {
    SYSTEM.iter().any(|start| manager.starts_with(start))
}

/// Whether it is one of this provider's, or of hashicorp/kubernetes'.
pub fn is_terraform(manager: &str) -> bool {
    [TYPED, MANIFEST, HASHICORP].contains(&manager) || manager.starts_with("windlass-")
}

/// Whether it is Helm's, or hashicorp/helm's, which is named after that provider's file.
pub fn is_helm(manager: &str) -> bool {
    manager.trim_end_matches(".exe") == HELM || manager.starts_with("terraform-provider-helm")
}

/// The entries of an object's `metadata.managedFields`.
pub fn entries(live: &Json) -> &[Json] {
    items(&live["metadata"]["managedFields"])
}

/// Whether an entry records a write through a subresource, such as `status` or `scale`.
pub fn is_of_subresource(entry: &Json) -> bool {
    !text(&entry["subresource"]).is_empty()
}

/// Who owns any of the object's fields, apart from its status.
pub fn names(live: &Json) -> BTreeSet<&str> {
    let of_spec = entries(live).iter().filter(|entry| entry["subresource"] != "status");
    of_spec.filter_map(|entry| entry["manager"].as_str()).collect()
}

/// Whether `manager` may have made the object. One that is only a name has no owned fields, and so no entry.
pub fn may_have_made(manager: &str, live: &Json) -> bool {
    let writers = || entries(live).iter().filter(|entry| !is_of_subresource(entry));
    writers().next().is_none() || writers().any(|entry| entry["manager"] == manager)
}
