//! The part of an object that can be written, and the part that can be shown.

use base::{Path, Step, UNKNOWN};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value as Json};

use super::json::entries;
use super::quirks::LAST_APPLIED;
use super::{GroupKind, ObjectRef, handover};

/// Stands in state for a Secret's value that someone changed, which no sensitivity mark would cover.
pub const CHANGED_SECRET: &str = "(changed outside Terraform)";

/// Any other field of a Secret holds data, even under a misspelt name.
pub const PUBLIC_IN_SECRET: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// Metadata that only the server sets. YAML copied from a cluster has it all.
const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The object without nulls, `status` and the server's metadata, and with a Secret's `stringData` as `data`.
///
/// The server never records who wrote a key through `stringData`, so it could not be removed later.
pub fn writable(object: &Json) -> Json {
    let mut object = without_nulls(object);
    let is_secret = GroupKind::of(&object) == GroupKind::SECRET;
    let Some(fields) = object.as_object_mut() else { return object };
    fields.remove("status");
    if let Some(metadata) = fields.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.retain(|name, _| !SERVER_METADATA.contains(&name.as_str()));
    }
    if is_secret && fields.get("data").is_none_or(Json::is_object) {
        let texts = fields.get("stringData").and_then(Json::as_object).map(|texts| {
            texts.iter().map(|(key, text)| Some((key.clone(), encoded(text)?))).collect::<Option<Vec<_>>>()
        });
        // What cannot be encoded stays as it is, to be refused by name.
        if let Some(texts) = texts.flatten() {
            fields.remove("stringData");
            texts.into_iter().for_each(|(key, text)| object["data"][key] = text);
        }
    }
    object
}

/// Whether a manifest may hold this field of `parent`, but never writes it. `namespace` and `apiVersion` only
/// choose the request's URL.
pub fn is_never_written(parent: &Path, name: &str) -> bool {
    match parent.steps() {
        [] => matches!(name, "status" | "apiVersion"),
        [Step::Attribute(first)] if first == "metadata" => {
            name == "namespace" || SERVER_METADATA.contains(&name)
        }
        _ => false,
    }
}

/// Makes a body that is only a name own something. The server records no field managers for an object that starts
/// without any, and nobody could then tell who has added what to it.
pub fn ensure_tracked(body: &mut Json) {
    if body["metadata"].is_object()
        && has_only(body, &["apiVersion", "kind", "metadata"])
        && has_only(&body["metadata"], &["name", "namespace", "resourceVersion", "uid"])
    {
        body["metadata"]["annotations"] = Map::new().into();
    }
}

/// Whether every field of `map` is one of these, null or an empty map.
pub(crate) fn has_only(map: &Json, names: &[&str]) -> bool {
    entries(map).all(|(name, value)| {
        names.contains(&name.as_str()) || value.is_null() || value.as_object().is_some_and(Map::is_empty)
    })
}

/// Gives a body the namespace that it goes in, or none if its kind is cluster-wide.
pub fn set_namespace(body: &mut Json, object: &ObjectRef) {
    if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.remove("namespace");
        metadata.extend(object.namespace.as_deref().map(|namespace| ("namespace".into(), namespace.into())));
    }
}

/// The live object, less what changes by itself and what is secret.
pub fn visible(live: &Json) -> Json {
    let is_secret = GroupKind::of(live) == GroupKind::SECRET;
    let is_hidden = |name: &str| matches!(name, "metadata" | "status") || (is_secret && name == "data");
    let copy = |map: &Json, is_hidden: &dyn Fn(&str) -> bool| -> Map<_, _> {
        entries(map)
            .filter(|(name, _)| !is_hidden(name))
            .map(|(name, field)| (name.clone(), field.clone()))
            .collect()
    };
    let mut metadata =
        copy(&live["metadata"], &|name| SERVER_METADATA.contains(&name) && !name.starts_with("deletion"));
    if let Some(Json::Object(annotations)) = metadata.get_mut("annotations") {
        annotations.remove(LAST_APPLIED);
        annotations.remove(handover::ANNOTATION);
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
    let mut object = copy(live, &is_hidden);
    object.insert("metadata".into(), metadata.into());
    object.into()
}

/// Removes the annotation in which `kubectl apply` repeats a Secret's values.
pub fn hide_last_applied_secret(live: &mut Json) {
    if GroupKind::of(live) == GroupKind::SECRET
        && let Some(Json::Object(annotations)) = live.pointer_mut("/metadata/annotations")
    {
        annotations.remove(LAST_APPLIED);
    }
}

/// Whether a path in a Secret leads to its values.
pub fn is_secret_data(path: &Path) -> bool {
    matches!(path.steps().first(), Some(Step::Attribute(name)) if name == "data" || name == "stringData")
}

fn encoded(value: &Json) -> Option<Json> {
    match value {
        Json::String(text) if text == UNKNOWN => Some(value.clone()),
        Json::String(text) => Some(BASE64_STANDARD.encode(text).into()),
        Json::Bool(_) | Json::Number(_) => Some(BASE64_STANDARD.encode(value.to_string()).into()),
        _ => None,
    }
}

fn without_nulls(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().filter(|item| !item.is_null()).map(without_nulls).collect(),
        Json::Object(fields) => {
            let set = fields.iter().filter(|(_, field)| !field.is_null());
            // In a CRD's `enum`, null is one of the values.
            set.map(|(name, field)| {
                (name, if name == "enum" && field.is_array() { field.clone() } else { without_nulls(field) })
            })
            .collect()
        }
        _ => value.clone(),
    }
}
