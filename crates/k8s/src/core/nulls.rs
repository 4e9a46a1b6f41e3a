//! Nulls that mean something, such as one in a Helm release's values that removes a default of its chart.
//!
//! To the other rules a null is an absent field. So these nulls pass through them as a marker, and are restored just
//! before a request is sent.

use serde_json::Value as Json;

use super::GroupKind;
use super::schema::FieldSchema;

/// It has a character that Unicode reserves for a program's own use.
const MARKER: &str = "null\u{fdd0}";

/// Whether this is a custom resource with a null outside its metadata and status.
pub fn has_any(object: &Json) -> bool {
    fn has_null(value: &Json) -> bool {
        match value {
            Json::Array(items) => items.iter().any(has_null),
            Json::Object(fields) => fields.values().any(has_null),
            _ => value.is_null(),
        }
    }
    !GroupKind::of(object).is_built_in()
        && super::json::entries(object).any(|(name, field)| is_content(name) && has_null(field))
}

/// Marks the nulls of a custom resource that the server stores: those in a free-form part or a nullable field.
pub fn mark(object: &mut Json, schema: FieldSchema<'_>) {
    fn visit(value: &mut Json, schema: FieldSchema<'_>) {
        match value {
            Json::Null if schema.takes_null() => *value = MARKER.into(),
            Json::Array(items) => items.iter_mut().for_each(|item| visit(item, schema.item())),
            Json::Object(fields) => {
                let known = fields.iter_mut().filter(|(name, _)| !schema.refuses(name));
                known.for_each(|(name, field)| visit(field, schema.field(name)));
            }
            _ => {}
        }
    }
    for (name, field) in object.as_object_mut().into_iter().flatten().filter(|(name, _)| is_content(name)) {
        if !field.is_null() {
            visit(field, schema.field(name));
        }
    }
}

/// Makes a null of each marker.
pub fn restore(value: &mut Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(restore),
        Json::Object(fields) => fields.values_mut().for_each(restore),
        _ if *value == MARKER => *value = Json::Null,
        _ => {}
    }
}

fn is_content(name: &str) -> bool {
    !matches!(name, "metadata" | "status")
}
