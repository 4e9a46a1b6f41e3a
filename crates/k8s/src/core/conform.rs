//! Checks a manifest against its kind's schema.

use base::{Path, UNKNOWN};
use serde_json::Value as Json;

use super::json::{entries, items, quantity};
use super::schema::FieldSchema;

/// Converts values as Terraform would, such as `"3"` to a number, and describes what does not fit even so.
///
/// HCL turns numbers into strings wherever it unifies types, and hashicorp/kubernetes converts them back.
/// No description quotes a value.
pub fn conform(manifest: &mut Json, schema: FieldSchema<'_>) -> Vec<String> {
    let mut problems = Vec::new();
    visit(manifest, schema, &Path::default(), converted, &mut problems);
    problems
}

/// The same for an object that is sent as it is, so that nothing is converted.
pub(crate) fn faults(object: &mut Json, schema: FieldSchema<'_>) -> Vec<String> {
    let mut problems = Vec::new();
    visit(object, schema, &Path::default(), |_, _| None, &mut problems);
    problems
}

/// The paths of the fields that the kind does not have.
pub fn unknown_fields(value: &Json, schema: FieldSchema<'_>) -> Vec<Path> {
    let mut found = Vec::new();
    find_unknown(value, schema, &Path::default(), &mut found);
    found
}

fn find_unknown(value: &Json, schema: FieldSchema<'_>, path: &Path, found: &mut Vec<Path>) {
    for (name, field) in entries(value) {
        match schema.refuses(name) {
            true => found.push(path.attribute(name)),
            false => find_unknown(field, schema.field(name), &path.attribute(name), found),
        }
    }
    for (index, item) in items(value).iter().enumerate() {
        find_unknown(item, schema.item(), &path.index(index), found);
    }
}

/// Whether [`conform`] might convert a string in the manifest, so that it cannot be sent without its schema.
pub fn has_convertible_text(manifest: &Json) -> bool {
    match manifest {
        Json::String(text) => text.parse::<bool>().is_ok() || text.parse::<serde_json::Number>().is_ok(),
        Json::Array(items) => items.iter().any(has_convertible_text),
        Json::Object(fields) => {
            fields.iter().any(|(name, field)| name != "metadata" && has_convertible_text(field))
        }
        _ => false,
    }
}

type Convert = fn(&Json, FieldSchema<'_>) -> Option<Json>;

fn visit(
    value: &mut Json,
    schema: FieldSchema<'_>,
    path: &Path,
    convert: Convert,
    problems: &mut Vec<String>,
) {
    if value.is_null() || *value == UNKNOWN {
        return;
    }
    if let Some(converted) = convert(value, schema) {
        *value = converted;
    }
    if let Some(wanted) = type_error(value, schema) {
        problems.push(format!("{path}: {wanted}"));
        return;
    }
    match value {
        Json::Object(fields) => fields.iter_mut().for_each(|(name, field)| {
            if schema.refuses(name) {
                problems.push(format!("{}: unknown field{}", path.attribute(name), suggestion(name, schema)));
            } else {
                let path = if schema.is_map() { path.key(name) } else { path.attribute(name) };
                visit(field, schema.field(name), &path, convert, problems);
            }
        }),
        Json::Array(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| visit(item, schema.item(), &path.index(index), convert, problems));
        }
        _ => {}
    }
}

fn converted(value: &Json, schema: FieldSchema<'_>) -> Option<Json> {
    match (value, schema.json_type()) {
        (Json::Bool(_) | Json::Number(_), "string") => Some(value.to_string().into()),
        (Json::String(text), "boolean") => text.parse().ok().map(Json::Bool),
        (Json::String(text), "integer" | "number") => text.parse().ok().map(Json::Number),
        (Json::String(text), _) if schema.is_int_or_string() => text.parse::<i32>().ok().map(Json::from),
        // A CRD takes a fractional quantity only as a string.
        (Json::Number(number), _)
            if schema.is_int_or_string() && schema.may_be_quantity() && !number.is_i64() =>
        {
            Some(number.to_string().into())
        }
        _ => None,
    }
}

fn type_error(value: &Json, schema: FieldSchema<'_>) -> Option<String> {
    if schema.is_quantity() {
        return quantity(value).is_none().then(|| "expected a quantity, such as 2, 500m or 128Mi".into());
    }
    let is_integer = value.is_i64() || value.is_u64();
    let wanted = match schema.json_type() {
        "string" if !value.is_string() => "a string",
        "integer" if !is_integer => "an integer",
        "number" if !value.is_number() => "a number",
        "boolean" if !value.is_boolean() => "a boolean",
        "array" if !value.is_array() => "a list",
        "object" if !value.is_object() => "a map",
        "" if schema.is_int_or_string() && !is_integer && !value.is_string() => "an integer or a string",
        _ => return None,
    };
    let found = match value {
        Json::String(_) => "a string",
        Json::Array(_) => "a list",
        Json::Object(_) => "a map",
        Json::Bool(_) => "a boolean",
        _ => "a number",
    };
    Some(format!("expected {wanted}, but got {found}"))
}

fn suggestion(name: &str, schema: FieldSchema<'_>) -> String {
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let distances =
        schema.field_names().map(|known| (strsim::osa_distance(&plain(name), &plain(known)), known));
    let closest = distances.min().filter(|(distance, _)| *distance <= 2.min(name.len() / 3));
    closest.map(|(_, known)| format!("; did you mean {known}?")).unwrap_or_default()
}
