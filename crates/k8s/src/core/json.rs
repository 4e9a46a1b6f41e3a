//! Reading and writing parts of an object, whatever shape it turns out to have.

use base::UNKNOWN;
use quantity::Quantity;
use serde_json::{Value as Json, json};

/// A string's text, or nothing for any other value.
pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// A string's text, or any other value as JSON.
pub fn to_text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// An array's items, or none for any other value.
pub fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object's entries, or none for any other value.
pub fn entries(value: &Json) -> impl Iterator<Item = (&String, &Json)> {
    value.as_object().into_iter().flatten()
}

/// A counter, which the server leaves out when it is zero.
pub fn count(value: &Json) -> i64 {
    value.as_i64().unwrap_or(0)
}

/// The amount that a string or number stands for.
pub fn quantity(value: &Json) -> Option<Quantity> {
    value.as_str().or_else(|| Some(value.as_number()?.as_str()))?.trim().parse().ok()
}

/// An object's `metadata.name`.
pub fn name(object: &Json) -> &str {
    text(&object["metadata"]["name"])
}

/// An object's `metadata.uid`.
pub fn uid(object: &Json) -> Option<&str> {
    object["metadata"]["uid"].as_str()
}

/// Whether someone has deleted the object, and finalizers or a grace period still hold it.
pub fn is_terminating(object: &Json) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// Whether any part of the value is known only after apply.
pub fn has_unknown(value: &Json) -> bool {
    match value {
        Json::Array(items) => items.iter().any(has_unknown),
        Json::Object(fields) => fields.values().any(has_unknown),
        _ => value == UNKNOWN,
    }
}

/// The field at `path`.
pub fn at<'a>(object: &'a Json, path: &[&str]) -> &'a Json {
    path.iter().fold(object, |object, name| &object[name])
}

/// Sets the field at `path`, with a map for each step on the way.
pub fn put(object: &mut Json, path: &[&str], value: Json) {
    let field = path.iter().fold(object, |object, name| {
        if !object.is_object() {
            *object = json!({});
        }
        &mut object[name]
    });
    *field = value;
}

/// JSON text with every other character than ASCII escaped.
pub fn to_ascii(json: &Json) -> String {
    let escape = |unit| match u8::try_from(unit).ok().filter(u8::is_ascii) {
        Some(ascii) => char::from(ascii).to_string(),
        None => format!("\\u{unit:04x}"),
    };
    json.to_string().encode_utf16().map(escape).collect()
}
