//! Which object an inherited partial resource is about, and where in it things are.

use k8s::core::{GroupKind, ObjectId};
use tfplugin::Value;

/// From a `metadata` block. The namespace may be empty.
pub(super) fn named(api_version: &str, kind: &str, metadata: &Value) -> ObjectId {
    let (namespace, name) = (text(&metadata["namespace"]).into(), text(&metadata["name"]).into());
    ObjectId { api_version: api_version.into(), kind: kind.into(), namespace, name }
}

/// From the arguments `api_version`, `kind` and `metadata`.
pub(super) fn of(resource: &Value) -> ObjectId {
    named(text(&resource["api_version"]), text(&resource["kind"]), &resource["metadata"][0])
}

/// As in hashicorp/kubernetes, no namespace means `default`, whatever the context's is.
pub(super) fn with_default_namespace(id: ObjectId) -> ObjectId {
    if id.namespace.is_empty() { ObjectId { namespace: "default".into(), ..id } } else { id }
}

/// The path to an object's pod template.
pub(super) fn template(id: &ObjectId) -> &'static [&'static str] {
    match id.group_kind() {
        GroupKind("batch", "CronJob") => &["spec", "jobTemplate", "spec", "template"],
        _ => &["spec", "template"],
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
