//! Import and `moved`. Both give only the object's name, and leave the rest to the refresh that follows.

use k8s::core::json::items;
use k8s::core::{GroupKind, ObjectId};
use tfplugin::{Diagnostic, Import, Moved, Value};

use super::record::LAST_APPLIED;
use crate::resources::shared::hidden_json;
use crate::resources::typed;

pub(super) fn imported_id(import: &Import) -> Result<ObjectId, Diagnostic> {
    let id = match import {
        Import::Identity(identity) => ObjectId::from_parts(identity.string_entries()),
        Import::Id(id) => ObjectId::parse(id),
    };
    id.map_err(|error| Diagnostic::error("Invalid import id", error.to_string()))
}

/// The state of an object that a `moved` block brings from another type.
pub(super) fn moved(source: &Moved) -> Result<Value, Diagnostic> {
    let id = typed::moved_object(source).as_ref().map(ObjectId::from).ok_or_else(|| source.refusal())?;
    // Only `kubectl_manifest` has it.
    let Some(yaml) = source.stored["yaml_body"].as_str() else { return Ok(state(&id)) };
    if id.group_kind() == GroupKind::SECRET || !items(&source.stored["sensitive_fields"]).is_empty() {
        return Err(Diagnostic::error(
            format!("Moving {id} to a manifest would print its secrets in plans"),
            "kubectl_manifest hides a Secret's values and its `sensitive_fields`, which no provider can do within \
             `manifest`. Move a Secret to kubernetes_secret_v1. Or mark the values with `sensitive()`, and instead of \
             `moved` use an `import` block, and a `removed` block with `destroy = false`.",
        ));
    }
    let applied = kubeyaml::read(yaml).ok().and_then(|documents| documents.into_iter().next());
    Ok(state(&id)
        .with(LAST_APPLIED, hidden_json::encode(&applied.map(|document| document.value).unwrap_or_default())))
}

pub(super) fn state(id: &ObjectId) -> Value {
    let stub = Value::from_json(&id.stub());
    Value::object([("manifest", stub.clone()), ("object", stub), ("imported", true.into())])
}

pub(super) fn identity(id: &ObjectId) -> Value {
    let ObjectId { api_version, kind, namespace, name } = id;
    let parts = [("api_version", api_version), ("kind", kind), ("namespace", namespace), ("name", name)];
    Value::object(parts.map(|(part, text)| (part, Some(text.as_str()).filter(|text| !text.is_empty()))))
}
