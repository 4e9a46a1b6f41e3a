//! The provider's `default_labels`. A resource keeps those that it has in an attribute, so that a change to them
//! shows in the plan.

use k8s::core::json::put;
use serde_json::Value as Json;
use tfplugin::{Attribute, Type, UNKNOWN, Value};

pub const ATTRIBUTE: &str = "default_labels";

pub fn attribute() -> Attribute {
    Attribute::computed(
        Type::map(Type::String),
        "The provider's `default_labels`, less those that this resource sets itself.",
    )
}

/// The attribute in a plan, for a resource with these labels of its `own`.
pub fn planned(defaults: &Value, own: &Value) -> Value {
    if defaults.has_unknown() || (own.has_unknown() && defaults.string_entries().next().is_some()) {
        return Value::Unknown;
    }
    map(defaults.string_entries().filter(|(key, _)| own[*key].is_null()))
}

/// The attribute of `state`, as `live` has those labels now.
pub fn refreshed(state: &Value, live: &Json) -> Value {
    let labels = &live["metadata"]["labels"];
    map(state[ATTRIBUTE].string_entries().filter_map(|(key, _)| Some((key, labels[key].as_str()?))))
}

/// The attribute for an imported object: the defaults that it has already.
pub fn found(defaults: &Value, live: &Json) -> Value {
    map(defaults.string_entries().filter(|(key, value)| live["metadata"]["labels"][key] == *value))
}

/// `object` with the default labels of a plan or a state, on its own metadata only.
pub fn added_to(mut object: Json, resource: &Value) -> Json {
    let (metadata, labels) = (&object["metadata"], &resource[ATTRIBUTE]);
    if !metadata.is_object() || !(metadata["labels"].is_null() || metadata["labels"].is_object()) {
        return object;
    }
    if labels.is_unknown() {
        object["metadata"]["labels"] = UNKNOWN.into();
    }
    for (key, value) in labels.string_entries() {
        put(&mut object, &["metadata", "labels", key], value.into());
    }
    object
}

fn map<'a>(entries: impl Iterator<Item = (&'a str, &'a str)>) -> Value {
    Some(Value::object(entries)).filter(|map| !map.entries().is_empty()).unwrap_or_default()
}
