//! The one rule for whether two values mean the same.

use std::collections::BTreeSet;

use base::{UNKNOWN, nfc};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use super::json::{entries, quantity, to_text};
use super::quirks;
use super::schema::FieldSchema;

/// Whether `live` is what the server makes of the scalar `wanted`.
pub fn is_same_scalar(wanted: &Json, live: &Json, schema: FieldSchema<'_>) -> bool {
    let is_scalar = |value: &Json| value.is_string() || value.is_number() || value.is_boolean();
    if !is_scalar(wanted) || !is_scalar(live) || wanted == UNKNOWN {
        return false;
    }
    let is_converted = !schema.json_type().is_empty() || schema.is_int_or_string() || !schema.is_published();
    let is_same_text =
        to_text(wanted) == nfc(&to_text(live)) && (is_converted || wanted.is_string() == live.is_string());
    let is_same_float = (wanted.is_f64() || live.is_f64()) && wanted.as_f64() == live.as_f64();
    let amounts = || quantity(wanted).zip(quantity(live));
    is_same_text
        || is_same_float
        || (schema.may_be_quantity() && amounts().is_some_and(|(wanted, live)| wanted.is_stored_as(&live)))
        || (schema.is_base64() && decoded(wanted).is_some_and(|bytes| Some(bytes) == decoded(live)))
}

/// Whether the server would store two configured values alike, once it has filled in its defaults.
pub fn is_stored_alike(before: &Json, after: &Json, schema: FieldSchema<'_>) -> bool {
    match (before, after) {
        _ if before == after => true,
        (Json::Object(_), Json::Null) | (Json::Null, Json::Object(_)) if schema.is_kept_when_empty() => false,
        (Json::Object(_) | Json::Null, Json::Object(_) | Json::Null) => field_names(before, after)
            .into_iter()
            .all(|name| is_field_stored_alike(before, after, name, schema)),
        (Json::Array(before), Json::Array(after)) => {
            before.len() == after.len()
                && before.iter().zip(after).all(|(old, new)| is_stored_alike(old, new, schema.item()))
        }
        (Json::Null, value) | (value, Json::Null) => schema.is_dropped(value),
        _ => is_same_scalar(after, before, schema) || is_same_scalar(before, after, schema),
    }
}

/// The same for one field of two maps, which its default may depend on.
pub(crate) fn is_field_stored_alike(
    before: &Json,
    after: &Json,
    name: &str,
    parent: FieldSchema<'_>,
) -> bool {
    let schema = parent.field(name);
    let [old, new] = [before, after].map(|map| {
        let is_unset = map[name].is_null() || schema.is_dropped(&map[name]);
        is_unset.then(|| parent.default_of(name, map)).flatten()
    });
    (old.is_some() && new.is_some())
        || quirks::is_ignored_in(parent.name(), name)
        || is_stored_alike(
            old.as_ref().unwrap_or(&before[name]),
            new.as_ref().unwrap_or(&after[name]),
            schema,
        )
}

/// Whether `live` has all of `wanted` to the letter, so that no schema is needed to tell.
pub fn contains(live: &Json, wanted: &Json) -> bool {
    match (wanted, live) {
        (Json::Object(fields), Json::Object(_)) => {
            fields.iter().all(|(name, field)| contains(&live[name], field))
        }
        (Json::Array(wanted), Json::Array(live)) => {
            wanted.len() == live.len() && live.iter().zip(wanted).all(|(live, wanted)| contains(live, wanted))
        }
        _ => wanted == live,
    }
}

/// The names in either of two maps.
pub(crate) fn field_names<'a>(one: &'a Json, other: &'a Json) -> BTreeSet<&'a str> {
    entries(one).chain(entries(other)).map(|(name, _)| name.as_str()).collect()
}

/// The bytes of a base64 string. Go's decoder skips line breaks.
pub fn decoded(value: &Json) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(value.as_str()?.replace(['\r', '\n'], "")).ok()
}
