//! What the API server's validation refuses to update, kind by kind. A field with no row can be changed.

use base::UNKNOWN;
use serde_json::Value as Json;

use self::Rule::{
    Assigned, Fixed, FixedSet, FixedWhen, Free, OnlyGains, OnlyGrows, OnlyLoses, OnlyShrinks, SetOnce,
};

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// An exception inside a fixed part.
    Free,
    Fixed,
    /// A list that can be reordered, and no more.
    FixedSet,
    /// Fixed if this holds for the whole object before and after, for this reason.
    FixedWhen(fn(&Json, &Json) -> bool, &'static str),
    /// May go from unset to set, and no further.
    SetOnce,
    /// The server picks it if it is unset, and keeps it if it is left out later.
    Assigned,
    OnlyGrows,
    OnlyShrinks,
    OnlyGains,
    OnlyLoses,
}

impl Rule {
    /// What it refuses, as the end of a sentence that starts with the field.
    pub fn reason(self) -> Option<&'static str> {
        Some(match self {
            Free => return None,
            Fixed | FixedSet => "cannot be changed",
            FixedWhen(_, reason) => reason,
            SetOnce => "cannot be changed once it is set",
            Assigned => "cannot be changed once it is assigned",
            OnlyGrows => "can grow but not shrink",
            OnlyShrinks => "can only be lowered",
            OnlyGains => "can only be added to",
            OnlyLoses => "can only be removed from",
        })
    }
}

/// Paths, in which `*` is any index, and their rules.
type Rows = &'static [(&'static str, Rule)];

pub(super) const IDENTITY: Rows = &[("metadata.name", Assigned), ("metadata.namespace", Assigned)];

const SELECTOR: Rows = &[("spec.selector", Fixed)];
const SPEC: Rows = &[("spec", Fixed)];
const ROLE: Rows = &[("roleRef", Fixed)];
const SEALED: Rule =
    FixedWhen(|before, _| before["immutable"] == true, "cannot be changed while the object is immutable");

/// Group, kind and rows.
pub(super) const KINDS: &[(&str, &str, Rows)] = &[
    ("", "ConfigMap", &[("data", SEALED), ("binaryData", SEALED), ("immutable", SEALED)]),
    ("", "Node", &[("spec.podCIDR", Assigned), ("spec.podCIDRs", Assigned), ("spec.providerID", Assigned)]),
    ("", "PersistentVolume", VOLUME),
    ("", "PersistentVolumeClaim", CLAIM),
    ("", "Pod", POD),
    ("", "ResourceQuota", &[("spec.scopes", FixedSet)]),
    ("", "Secret", &[("type", Fixed), ("data", SEALED), ("stringData", SEALED), ("immutable", SEALED)]),
    ("", "Service", SERVICE),
    // The group and plural are part of the name. The rest is fixed once the definition is established.
    (
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        &[("spec.scope", Fixed), ("spec.names.kind", Fixed)],
    ),
    ("apps", "ControllerRevision", &[("data", Fixed)]),
    ("apps", "DaemonSet", SELECTOR),
    ("apps", "Deployment", SELECTOR),
    ("apps", "ReplicaSet", SELECTOR),
    ("apps", "StatefulSet", STATEFUL_SET),
    ("batch", "Job", JOB),
    // The server drops a change to a request without a word.
    ("certificates.k8s.io", "CertificateSigningRequest", SPEC),
    ("certificates.k8s.io", "ClusterTrustBundle", &[("spec.signerName", Fixed)]),
    ("certificates.k8s.io", "PodCertificateRequest", SPEC),
    ("discovery.k8s.io", "EndpointSlice", &[("addressType", Fixed)]),
    ("networking.k8s.io", "IngressClass", &[("spec.controller", Fixed)]),
    ("networking.k8s.io", "IPAddress", &[("spec.parentRef", Fixed)]),
    // A second address family may join the first.
    ("networking.k8s.io", "ServiceCIDR", &[("spec.cidrs", OnlyGains), ("spec.cidrs.*", Fixed)]),
    ("node.k8s.io", "RuntimeClass", &[("handler", Fixed)]),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding", ROLE),
    ("rbac.authorization.k8s.io", "RoleBinding", ROLE),
    ("resource.k8s.io", "ResourceClaim", SPEC),
    ("resource.k8s.io", "ResourceClaimTemplate", SPEC),
    (
        "resource.k8s.io",
        "ResourceSlice",
        &[("spec.driver", Fixed), ("spec.nodeName", Fixed), ("spec.pool.name", Fixed)],
    ),
    ("scheduling.k8s.io", "PriorityClass", &[("value", Fixed), ("preemptionPolicy", Fixed)]),
    ("storage.k8s.io", "CSIDriver", &[("spec.attachRequired", Fixed), ("spec.volumeLifecycleModes", Fixed)]),
    (
        "storage.k8s.io",
        "CSINode",
        &[
            ("spec.drivers.*.nodeID", Fixed),
            ("spec.drivers.*.topologyKeys", Fixed),
            ("spec.drivers.*.allocatable", SetOnce),
        ],
    ),
    ("storage.k8s.io", "CSIStorageCapacity", &[("nodeTopology", Fixed), ("storageClassName", Fixed)]),
    ("storage.k8s.io", "StorageClass", STORAGE_CLASS),
    ("storage.k8s.io", "VolumeAttachment", SPEC),
    ("storage.k8s.io", "VolumeAttributesClass", &[("driverName", Fixed), ("parameters", Fixed)]),
    ("storagemigration.k8s.io", "StorageVersionMigration", SPEC),
];

/// The spec's other fields are the volume's source and mode.
const VOLUME: Rows = &[
    ("spec", Fixed),
    ("spec.accessModes", Free),
    ("spec.capacity", Free),
    ("spec.claimRef", Free),
    ("spec.csi.controllerExpandSecretRef", SetOnce),
    ("spec.mountOptions", Free),
    ("spec.nodeAffinity", SetOnce),
    ("spec.persistentVolumeReclaimPolicy", Free),
    ("spec.storageClassName", Free),
    ("spec.volumeAttributesClassName", Free),
];

/// Growth also needs a bound claim and a class that allows it. If not, the server says so, and no data is lost.
const CLAIM: Rows = &[
    ("spec", Fixed),
    ("spec.resources.requests.storage", OnlyGrows),
    ("spec.storageClassName", Assigned),
    ("spec.volumeAttributesClassName", Free),
    ("spec.volumeName", Assigned),
];

/// Resources can be resized only through a subresource, which an apply does not reach.
const POD: Rows = &[
    ("spec", Fixed),
    ("spec.activeDeadlineSeconds", OnlyShrinks),
    ("spec.containers.*.image", Free),
    ("spec.initContainers.*.image", Free),
    ("spec.schedulingGates", OnlyLoses),
    ("spec.tolerations", OnlyGains),
];

const ADDRESS: Rule =
    FixedWhen(changes_address, "cannot be changed, except to or from the type ExternalName");

const SERVICE: Rows = &[
    ("spec.clusterIP", ADDRESS),
    ("spec.clusterIPs", ADDRESS),
    ("spec.ipFamilies", FixedWhen(changes_first_family, "cannot change its first entry")),
    ("spec.healthCheckNodePort", Assigned),
    ("spec.loadBalancerClass", FixedWhen(stays_load_balancer, "cannot be changed on a load balancer")),
];

const STATEFUL_SET: Rows = &[
    ("spec.podManagementPolicy", Fixed),
    ("spec.selector", Fixed),
    ("spec.serviceName", Fixed),
    ("spec.volumeClaimTemplates", Fixed),
];

/// A suspended Job's template can be partly changed, but a new template is meant to be a new run.
const JOB: Rows = &[
    ("spec.backoffLimitPerIndex", Fixed),
    ("spec.completionMode", Fixed),
    (
        "spec.completions",
        FixedWhen(is_not_elastic, "can be changed only with parallelism, in an indexed Job"),
    ),
    ("spec.managedBy", Fixed),
    ("spec.podFailurePolicy", Fixed),
    ("spec.scheduling", Fixed),
    ("spec.selector", Fixed),
    ("spec.successPolicy", Fixed),
    ("spec.template", Fixed),
];

const STORAGE_CLASS: Rows =
    &[("parameters", Fixed), ("provisioner", Fixed), ("reclaimPolicy", Fixed), ("volumeBindingMode", Fixed)];

fn has_addresses(before: &Json, after: &Json) -> bool {
    before["spec"]["type"] != "ExternalName" && after["spec"]["type"] != "ExternalName"
}

/// An address that is left out is kept, unless the Service was headless and is now meant to have one.
fn changes_address(before: &Json, after: &Json) -> bool {
    fn address(service: &Json) -> Option<&str> {
        let spec = &service["spec"];
        spec["clusterIP"].as_str().filter(|ip| !ip.is_empty()).or_else(|| spec["clusterIPs"][0].as_str())
    }
    let (old, new) = (address(before), address(after));
    has_addresses(before, after) && old != new && (old == Some("None") || new.is_some())
}

fn changes_first_family(before: &Json, after: &Json) -> bool {
    let (old, new) = (&before["spec"]["ipFamilies"][0], &after["spec"]["ipFamilies"][0]);
    has_addresses(before, after)
        && after["spec"]["clusterIP"] != "None"
        && !old.is_null()
        && !new.is_null()
        && old != new
}

fn stays_load_balancer(before: &Json, after: &Json) -> bool {
    before["spec"]["type"] == "LoadBalancer" && after["spec"]["type"] == "LoadBalancer"
}

fn is_not_elastic(_: &Json, after: &Json) -> bool {
    let spec = &after["spec"];
    let parallelism = spec.get("parallelism").cloned().unwrap_or(1.into());
    spec["completionMode"] != "Indexed"
        || spec["completions"] != parallelism
        || spec["completions"] == UNKNOWN
}
