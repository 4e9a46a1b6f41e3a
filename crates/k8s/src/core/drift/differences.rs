//! Compares a manifest with a live object: on configured fields only, and by meaning.

use std::borrow::Cow;
use std::collections::BTreeSet;

use base::Path;
use serde_json::{Value as Json, json};

use crate::core::body::{CHANGED_SECRET, is_never_written, is_secret_data};
use crate::core::compare::{decoded, is_same_scalar};
use crate::core::field_path::{is_within, set_at};
use crate::core::json::entries;
use crate::core::pairing::pair_with_altered_keys;
use crate::core::schema::FieldSchema;
use crate::core::{GroupKind, quirks};

/// A field that the object does not have as configured.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Where it is in the manifest.
    pub path: Path,
    /// What the object has instead; null if nothing. A Secret's value is never given.
    pub live: Json,
}

/// The differences, in the manifest's order, apart from those at `computed` paths.
pub fn differences(
    manifest: &Json,
    live: &Json,
    schema: FieldSchema<'_>,
    computed: &[Vec<String>],
) -> Vec<Difference> {
    let is_secret = GroupKind::of(live) == GroupKind::SECRET;
    let live = if is_secret { Cow::Owned(with_string_data(live, manifest)) } else { Cow::Borrowed(live) };
    let mut search = Search { computed, found: Vec::new() };
    search.visit(manifest, &live, schema, &Path::default());
    for difference in &mut search.found {
        if is_secret && is_secret_data(&difference.path) && !difference.live.is_null() {
            difference.live = CHANGED_SECRET.into();
        }
    }
    search.found
}

/// The manifest as it would have to be to match the object.
pub fn with_live_values(manifest: &Json, differences: &[Difference]) -> Json {
    let mut manifest = manifest.clone();
    // From the end, so that taking an item out of a list moves none that is still to come.
    for Difference { path, live } in differences.iter().rev() {
        set_at(&mut manifest, path, live.clone());
    }
    manifest
}

/// A Secret with its data in both forms. `stringData` wins where a manifest has a key in both.
fn with_string_data(secret: &Json, manifest: &Json) -> Json {
    let mut both = secret.clone();
    both["data"] = json!({});
    both["stringData"] = json!({});
    for (key, encoded) in entries(&secret["data"]) {
        let is_overridden = !manifest["stringData"][key].is_null();
        both["data"][key] = if is_overridden { manifest["data"][key].clone() } else { encoded.clone() };
        both["stringData"][key] = String::from_utf8_lossy(&decoded(encoded).unwrap_or_default()).into();
    }
    both
}

struct Search<'a> {
    computed: &'a [Vec<String>],
    found: Vec<Difference>,
}

impl Search<'_> {
    fn visit(&mut self, wanted: &Json, live: &Json, schema: FieldSchema<'_>, path: &Path) {
        if wanted.is_null() || wanted == live || is_within(path, self.computed) {
            return;
        }
        let is_same = match (wanted, live) {
            // The server drops a map with no entries, and keeps a struct with no fields.
            (Json::Object(_), Json::Null) if schema.is_struct() => false,
            (Json::Object(fields), Json::Object(_) | Json::Null) => {
                for (name, field) in fields.iter().filter(|(name, _)| !is_never_written(path, name)) {
                    if schema.is_map() || !is_left_to_the_server(name, wanted, live, schema) {
                        self.visit(field, &live[name], schema.field(name), &path.attribute(name));
                    }
                }
                true
            }
            (Json::Array(wanted), Json::Array(live)) => self.visit_items(wanted, live, schema, path),
            (Json::Array(wanted), Json::Null) => wanted.iter().all(Json::is_null),
            _ => is_same_scalar(wanted, live, schema),
        };
        if !is_same {
            self.found.push(Difference { path: path.clone(), live: live.clone() });
        }
    }

    /// False if the lists differ as a whole.
    fn visit_items(&mut self, wanted: &[Json], live: &[Json], schema: FieldSchema<'_>, path: &Path) -> bool {
        let Some(pairs) = pairs(wanted, live, schema) else { return false };
        for (index, (item, pair)) in wanted.iter().zip(pairs).enumerate() {
            match pair {
                Some(pair) => self.visit(item, &live[pair], schema.item(), &path.index(index)),
                None if item.is_null() || is_within(&path.index(index), self.computed) => {}
                None => self.found.push(Difference { path: path.index(index), live: Json::Null }),
            }
        }
        true
    }
}

/// The live index of each wanted item. `None` for an atomic list of another length.
pub(super) fn pairs(wanted: &[Json], live: &[Json], schema: FieldSchema<'_>) -> Option<Vec<Option<usize>>> {
    let are_named = || !wanted.is_empty() && wanted.iter().all(|item| item["name"].is_string());
    let guess = || (!schema.is_published() && are_named()).then(|| BTreeSet::from(["name".to_owned()]));
    // Within an atomic value nobody owns a single item, so an extra one is a change.
    if let Some(keys) = schema.list_keys().filter(|_| !schema.is_within_atomic()).or_else(guess) {
        return Some(pair_with_altered_keys(wanted, live, &keys));
    }
    let mut places = (0..live.len()).filter(|index| !live[*index].is_null());
    let pairs = wanted.iter().map(|item| if item.is_null() { Some(None) } else { places.next().map(Some) });
    let pairs = pairs.collect::<Option<_>>()?;
    places.all(|index| quirks::is_appended(&live[index])).then_some(pairs)
}

/// Whether the server drops or replaces a field's value, as it does with many a zero.
fn is_left_to_the_server(name: &str, wanted: &Json, live: &Json, parent: FieldSchema<'_>) -> bool {
    let is_go_type = parent.is_built_in() || !parent.is_published();
    match (&wanted[name], &live[name]) {
        (_, Json::Null) if is_go_type && quirks::is_discarded(name, wanted) => true,
        (value, _) if !quirks::is_zero(value) => false,
        // A controller's own update drops a custom resource's empty strings too.
        (value, Json::Null) => (is_go_type || value.is_string()) && quirks::is_dropped(name, value),
        (value, found) => {
            let is_filled = quirks::is_filled_when_zero(name, live);
            // Unlike 0 and false, an empty string asks for the default wherever there is one.
            let is_default = |default: Json| default == *found && (is_filled || value == "");
            is_go_type && parent.default_of(name, live).map_or(is_filled, is_default)
        }
    }
}
