//! What whole and partial manifests have in common.

use k8s::core::{GroupKind, ObjectId};
use serde_json::json;
use tfplugin::{Diagnostic, Value};

/// The object that a manifest names.
pub fn id_of(manifest: &Value) -> ObjectId {
    let [api_version, kind, name, namespace] = naming(manifest).map(Value::to_json);
    ObjectId::of(
        &json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}}),
    )
}

/// A manifest's API version, kind, name and namespace.
pub fn naming(manifest: &Value) -> [&Value; 4] {
    let metadata = field(manifest, "metadata");
    [
        field(manifest, "apiVersion"),
        field(manifest, "kind"),
        field(metadata, "name"),
        field(metadata, "namespace"),
    ]
}

/// What lies in an unknown is unknown.
pub fn field<'a>(value: &'a Value, name: &str) -> &'a Value {
    if value.is_unknown() { value } else { &value[name] }
}

/// Says so if a manifest has a namespace that names none. It must not pass for the default one.
pub fn namespace_problem(manifest: &Value) -> Option<String> {
    let found = match manifest["metadata"]["namespace"].untyped() {
        Value::Bool(_) => "a boolean. YAML reads an unquoted `no`, `on` or `y` as one, so put it in quotes",
        Value::List(_) => "a list",
        Value::Object(_) => "a map",
        _ => return None,
    };
    Some(format!("`metadata.namespace` must be text, but is {found}."))
}

/// Points a diagnostic at the `manifest` argument. Not at a Secret's, since the CLI would print its source.
pub fn at_manifest(id: &ObjectId, diagnostic: Diagnostic) -> Diagnostic {
    if id.kind == GroupKind::SECRET.1 { diagnostic } else { diagnostic.at("manifest") }
}
