//! Import and `moved`. Both give only the object's name, and leave the rest to the refresh that follows.

use k8s::core::ObjectId;
use tfplugin::{Diagnostic, Import, Moved, Value};

use crate::resources::typed;

pub(super) fn imported_id(import: &Import) -> Result<ObjectId, Diagnostic> {
    let id = match import {
        Import::Identity(identity) => ObjectId::from_parts(identity.string_entries()),
        Import::Id(id) => ObjectId::parse(id),
    };
    id.map_err(|error| Diagnostic::error("Invalid import id", error.to_string()))
}

pub(super) fn moved_id(source: &Moved) -> Result<ObjectId, Diagnostic> {
    typed::moved_object(source).as_ref().map(ObjectId::from).ok_or_else(|| source.refusal())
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
