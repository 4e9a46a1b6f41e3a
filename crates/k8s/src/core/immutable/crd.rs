//! The changes that a CRD forbids with the rule `self == oldSelf`.

use base::{Path, UNKNOWN};
use serde_json::Value as Json;

use super::Replacement;
use crate::core::compare::{field_names, is_field_stored_alike};
use crate::core::pairing::pair;
use crate::core::schema::FieldSchema;

/// The server holds a field to such a rule only if it is set before and after, and an item only if it has a key.
pub(super) fn find_refusals(
    before: &Json,
    after: &Json,
    schema: FieldSchema<'_>,
    path: &Path,
    found: &mut Vec<Replacement>,
) {
    if before == after || before.is_null() || after.is_null() || !schema.is_published() {
        return;
    }
    if schema.is_immutable() && !(after == UNKNOWN && before.is_object()) {
        found.push(Replacement { path: path.clone(), reason: "is immutable by its CRD's rules" });
    } else if let (Json::Array(before), Json::Array(after), Some(keys)) = (before, after, schema.list_keys())
    {
        for (index, old) in pair(after, before, &keys).into_iter().enumerate() {
            let old = old.map_or(&Json::Null, |old| &before[old]);
            find_refusals(old, &after[index], schema.item(), &path.index(index), found);
        }
    } else if after.is_object() {
        for name in field_names(before, after) {
            if !is_field_stored_alike(before, after, name, schema) {
                let [old, new] = [before, after].map(|map| {
                    map.get(name).cloned().or_else(|| schema.default_of(name, map)).unwrap_or_default()
                });
                find_refusals(&old, &new, schema.field(name), &path.attribute(name), found);
            }
        }
    }
}
