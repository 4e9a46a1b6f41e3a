//! Holds a manifest up to its kind's schema.

use serde_json::Value as Json;
use tfplugin::{Path, UNKNOWN};

use super::openapi::Shape;
use crate::immutable::Replacement;
use crate::update::quantity;

/// Converts values as Terraform would, such as `"3"` to a number, and describes what does not fit even so.
///
/// HCL turns numbers into strings wherever it unifies types, and hashicorp/kubernetes converts them back.
/// No description quotes a value.
pub(super) fn conform(manifest: &mut Json, shape: Shape<'_>) -> Vec<String> {
    let mut problems = Vec::new();
    visit(manifest, shape, &Path::default(), &mut problems);
    problems
}

fn visit(value: &mut Json, shape: Shape<'_>, path: &Path, problems: &mut Vec<String>) {
    if value.is_null() || *value == UNKNOWN {
        return;
    }
    if let Some(converted) = converted(value, shape) {
        *value = converted;
    }
    if let Some(wanted) = misfit(value, shape) {
        problems.push(format!("{path}: {wanted}"));
        return;
    }
    match value {
        Json::Object(fields) => fields.iter_mut().for_each(|(name, field)| {
            if shape.refuses(name) {
                problems.push(format!("{}: unknown field{}", path.attribute(name), suggestion(name, shape)));
            } else {
                let path = if shape.is_map() { path.key(name) } else { path.attribute(name) };
                visit(field, shape.field(name), &path, problems);
            }
        }),
        Json::Array(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(index, item)| visit(item, shape.item(), &path.index(index), problems));
        }
        _ => {}
    }
}

fn converted(value: &Json, shape: Shape<'_>) -> Option<Json> {
    match (value, shape.json_type()) {
        (Json::Bool(_) | Json::Number(_), "string") => Some(value.to_string().into()),
        (Json::String(text), "boolean") => text.parse().ok().map(Json::Bool),
        (Json::String(text), "integer" | "number") => text.parse().ok().map(Json::Number),
        (Json::String(text), _) if shape.is_int_or_string() => text.parse::<i32>().ok().map(Json::from),
        // A CRD takes a fractional quantity only as a string.
        (Json::Number(number), _)
            if shape.is_int_or_string() && shape.may_be_quantity() && !number.is_i64() =>
        {
            Some(number.to_string().into())
        }
        _ => None,
    }
}

fn misfit(value: &Json, shape: Shape<'_>) -> Option<String> {
    if shape.is_quantity() {
        return quantity(value).is_none().then(|| "expected a quantity, such as 2, 500m or 128Mi".into());
    }
    let is_integer = value.is_i64() || value.is_u64();
    let wanted = match shape.json_type() {
        "string" if !value.is_string() => "a string",
        "integer" if !is_integer => "an integer",
        "number" if !value.is_number() => "a number",
        "boolean" if !value.is_boolean() => "a boolean",
        "array" if !value.is_array() => "a list",
        "object" if !value.is_object() => "a map",
        "" if shape.is_int_or_string() && !is_integer && !value.is_string() => "an integer or a string",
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

fn suggestion(name: &str, shape: Shape<'_>) -> String {
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let distances =
        shape.field_names().map(|known| (strsim::osa_distance(&plain(name), &plain(known)), known));
    let closest = distances.min().filter(|(distance, _)| *distance <= 2.min(name.len() / 3));
    closest.map(|(_, known)| format!("; did you mean {known}?")).unwrap_or_default()
}

/// The changes that a CRD's own rules forbid. Such a rule speaks only of a field that is set before and after.
pub(super) fn forbidden_changes(
    before: &Json,
    after: &Json,
    shape: Shape<'_>,
    path: &Path,
) -> Vec<Replacement> {
    if before == after || before.is_null() || after.is_null() {
        return Vec::new();
    }
    if shape.is_immutable() && !(after == UNKNOWN && before.is_object()) {
        return vec![Replacement { path: path.clone(), reason: "is immutable by its CRD's rules" }];
    }
    let fields = after.as_object().into_iter().flatten();
    fields
        .flat_map(|(name, field)| {
            forbidden_changes(&before[name], field, shape.field(name), &path.attribute(name))
        })
        .collect()
}
