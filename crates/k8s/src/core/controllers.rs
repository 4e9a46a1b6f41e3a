//! The fields that a vendor's YAML spells out, and a controller then writes.

use serde_json::Value as Json;

use super::field_path::{expand, path_of, pointer, set_at};
use super::json::{entries, name, text};
use super::{GroupKind, managers};

/// Takes out the placeholders that would undo a controller's work, or be drift in every plan.
pub fn remove_placeholders(body: &mut Json) {
    if GroupKind::of(body) == GroupKind("rbac.authorization.k8s.io", "ClusterRole")
        && body["aggregationRule"].is_object()
    {
        set_at(body, &"rules".into(), Json::Null);
    }
    for pointer in ca_bundles(body).iter().map(pointer) {
        // Vendors leave nothing there, or a line break in base64.
        if body.pointer(&pointer).is_some_and(|bundle| bundle == "Cg==" || bundle == "") {
            set_at(body, &path_of(&pointer, body), Json::Null);
        }
    }
}

/// The configured paths that a controller has taken, or is meant to fill.
pub fn controlled_paths(configured: &Json, live: &Json) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    if GroupKind::of(configured) == GroupKind::SECRET {
        let empty = entries(&configured["data"]).filter(|(_, value)| *value == "");
        paths.extend(empty.map(|(name, _)| vec!["data".into(), name.clone()]));
    }
    // A vendor's placeholder may be a whole certificate.
    let is_injector = |entry: &Json| {
        let name = text(&entry["manager"]);
        !managers::is_manual(name)
            && !managers::is_terraform(name)
            && !managers::is_helm(name)
            && entry["fieldsV1"].to_string().contains(r#""f:caBundle""#)
    };
    let bundles = ca_bundles(configured);
    if !bundles.is_empty() && managers::entries(live).iter().any(is_injector) {
        paths.extend(bundles);
    }
    let is_autoscaler =
        |entry: &Json| entry["subresource"] == "scale" && !managers::is_manual(text(&entry["manager"]));
    if managers::entries(live).iter().any(is_autoscaler) {
        paths.push(vec!["spec".into(), "replicas".into()]);
    }
    paths
}

/// Whether objects of this kind choose a workload's replicas: Kubernetes' own autoscaler, or KEDA's.
pub fn is_autoscaler(kind: GroupKind<'_>) -> bool {
    matches!(kind, GroupKind("autoscaling", "HorizontalPodAutoscaler") | GroupKind("keda.sh", "ScaledObject"))
}

/// Whether an autoscaler is for this workload of its namespace. KEDA's default kind is Deployment.
pub fn scales(autoscaler: &Json, workload: &Json) -> bool {
    let target = &autoscaler["spec"]["scaleTargetRef"];
    target["name"] == name(workload) && workload["kind"] == target["kind"].as_str().unwrap_or("Deployment")
}

/// The paths at which an injector writes a CA into the object.
fn ca_bundles(object: &Json) -> Vec<Vec<String>> {
    match GroupKind::of(object) {
        GroupKind::CRD => expand(object, &["spec", "conversion", "webhook", "clientConfig", "caBundle"]),
        GroupKind("admissionregistration.k8s.io", _) => {
            expand(object, &["webhooks", "clientConfig", "caBundle"])
        }
        GroupKind("apiregistration.k8s.io", _) => expand(object, &["spec", "caBundle"]),
        _ => Vec::new(),
    }
}
