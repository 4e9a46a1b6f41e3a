//! The part of a configured object that can be written, and what its scalars mean.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;
use shape::quantity::Quantity;
use tfplugin::UNKNOWN;

/// Metadata that only the server sets. YAML copied from a cluster has it all.
pub const SERVER_METADATA: [&str; 8] = [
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
    let is_secret = object["kind"] == "Secret" && object["apiVersion"] == "v1";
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

/// A string's text, or any other value as JSON.
pub fn spelling(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The amount that a string or number stands for.
pub fn quantity(value: &Json) -> Option<Quantity> {
    value.as_str().or_else(|| Some(value.as_number()?.as_str()))?.trim().parse().ok()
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
