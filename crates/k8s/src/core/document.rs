//! From one object of a set's YAML to the fields that are written.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubeyaml::Node;
use serde_json::Value as Json;

use super::body::writable;
use super::compare::decoded;
use super::controllers::remove_placeholders;
use super::json::{entries, put, text};
use super::quirks::LAST_APPLIED;
use super::{GroupKind, nulls};

/// The API server reads no larger request.
const MAX_BYTES: usize = 3 << 20;

/// The fields of an object that a client may write.
pub fn body(object: &Node) -> Result<Json, String> {
    if object.min_json_len() > MAX_BYTES {
        return Err("the object is over 3 MiB, which Kubernetes does not accept".into());
    }
    Ok(with_nulls_that_count(with_empty_entries(object.to_json())))
}

/// Names an object that has only a `generateName` after it, and gives that prefix.
pub fn name_by_prefix(body: &mut Json) -> Option<String> {
    let metadata = &body["metadata"];
    let prefix = metadata["generateName"].as_str().filter(|_| metadata["name"].is_null())?.to_owned();
    put(body, &["metadata", "name"], prefix.trim_end_matches(['-', '.']).into());
    Some(prefix)
}

/// For a CRD, the group and kind that it defines, and whether that is namespaced.
pub fn defined_kind(body: &Json) -> Option<((String, String), bool)> {
    let spec = &body["spec"];
    let kind = || (text(&spec["group"]).into(), text(&spec["names"]["kind"]).into());
    (GroupKind::of(body) == GroupKind::CRD).then(|| (kind(), spec["scope"] != "Cluster"))
}

/// The writable part of an object. Which of a custom resource's nulls are sent is for its schema to say.
fn with_nulls_that_count(object: Json) -> Json {
    let mut body = writable(&object);
    if nulls::has_any(&object) {
        let content = entries(&object)
            .filter(|(name, field)| *name != "metadata" && *name != "status" && !field.is_null());
        content.for_each(|(name, field)| body[name] = field.clone());
    }
    body
}

/// The server reads `key:` with no value as an empty text. To Terraform's other resources a null is no entry.
fn with_empty_entries(mut object: Json) -> Json {
    if matches!(GroupKind::of(&object), GroupKind::SECRET | GroupKind("", "ConfigMap")) {
        for name in ["binaryData", "data", "stringData"] {
            let entries = object
                .get_mut(name)
                .and_then(Json::as_object_mut)
                .into_iter()
                .flat_map(|map| map.values_mut());
            entries.filter(|value| value.is_null()).for_each(|value| *value = "".into());
        }
    }
    object
}

/// What keeps the object from being named or marked.
pub fn problem(body: &Json) -> Option<String> {
    let metadata = &body["metadata"];
    if text(&metadata["name"]).is_empty() && metadata["generateName"].is_string() {
        return Some("only a hook may have `generateName` in place of `metadata.name`".into());
    }
    let namespace = Some(("metadata.namespace", &metadata["namespace"]));
    let names =
        [("apiVersion", &body["apiVersion"]), ("kind", &body["kind"]), ("metadata.name", &metadata["name"])];
    for (field, value) in
        names.into_iter().chain(namespace.filter(|(_, value)| !value.is_null() && *value != ""))
    {
        let forbidden: &[char] = match field {
            "apiVersion" => &[],
            "kind" => &['/', '.'],
            _ => &['/', '%'],
        };
        match value {
            Json::String(text) if text.contains(forbidden) => {
                return Some(format!("`{field}` may not contain any of {forbidden:?}"));
            }
            Json::String(text) if !text.is_empty() => {}
            Json::String(_) | Json::Null => return Some(format!("it needs `{field}`")),
            _ => return Some(format!("`{field}` must be text, so put it in quotes")),
        }
    }
    let is_no_map = |name: &&str| !metadata[*name].is_null() && !metadata[*name].is_object();
    ["labels", "annotations"]
        .into_iter()
        .find(is_no_map)
        .map(|name| format!("`metadata.{name}` must be a map"))
}

/// Takes out what a tool or a controller writes, which would otherwise be drift in every plan.
pub fn normalize(body: &mut Json) {
    remove_placeholders(body);
    if let Some(Json::Object(annotations)) = body.pointer_mut("/metadata/annotations") {
        annotations.remove(LAST_APPLIED);
    }
    // The server stores the bytes, and so drops the line breaks that `base64` adds.
    if GroupKind::of(body) == GroupKind::SECRET
        && let Some(Json::Object(data)) = body.get_mut("data")
    {
        for value in data.values_mut() {
            if let Some(bytes) = decoded(value) {
                *value = BASE64_STANDARD.encode(bytes).into();
            }
        }
    }
}
