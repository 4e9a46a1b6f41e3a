//! Compares a manifest with a live object: on configured fields only, and by meaning.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};
use tfplugin::{Path, Step, UNKNOWN, nfc};

use super::openapi::Shape;
use super::quirks;
use crate::update::{SERVER_METADATA, pair, quantity, spelling};

/// Stands in state for a Secret's value that someone changed, which no sensitivity mark would cover.
const CHANGED_SECRET: &str = "(changed outside Terraform)";

/// A configured field that the object does not have as configured.
#[derive(Debug, PartialEq)]
pub(super) struct Difference {
    /// Where it is in the manifest.
    pub path: Path,
    /// What the object has instead; null if nothing.
    pub live: Json,
}

/// Whether `live` plainly has all of `wanted`, so that no schema is needed to tell.
pub(super) fn plainly_has(live: &Json, wanted: &Json) -> bool {
    match (wanted, live) {
        (Json::Object(fields), Json::Object(_)) => {
            fields.iter().all(|(name, field)| plainly_has(&live[name], field))
        }
        (Json::Array(wanted), Json::Array(live)) => {
            wanted.len() == live.len()
                && live.iter().zip(wanted).all(|(live, wanted)| plainly_has(live, wanted))
        }
        _ => wanted == live,
    }
}

/// The differences, in the manifest's order, apart from those at `computed` paths.
pub(super) fn differences(
    manifest: &Json,
    live: &Json,
    shape: Shape<'_>,
    computed: &[Vec<String>],
) -> Vec<Difference> {
    let is_secret = is_secret(live);
    let live = if is_secret { Cow::Owned(with_string_data(live, manifest)) } else { Cow::Borrowed(live) };
    let mut search = Search { computed, found: Vec::new() };
    search.visit(manifest, &live, shape, &Path::default());
    for difference in
        search.found.iter_mut().filter(|difference| is_secret && is_secret_data(&difference.path))
    {
        if !difference.live.is_null() {
            difference.live = CHANGED_SECRET.into();
        }
    }
    search.found
}

/// The manifest as it would have to be to match the object.
pub(super) fn with_live_values(manifest: &Json, differences: &[Difference]) -> Json {
    let mut manifest = manifest.clone();
    // From the end, so that taking an item out of a list moves none that is still to come.
    for Difference { path, live } in differences.iter().rev() {
        let Some((last, parents)) = path.steps().split_last() else { continue };
        let parent = parents.iter().try_fold(&mut manifest, |value, step| match step {
            Step::Attribute(name) | Step::Key(name) => value.get_mut(name),
            Step::Index(index) => value.get_mut(index),
        });
        match (parent, last) {
            (Some(Json::Object(fields)), Step::Attribute(name)) if live.is_null() => {
                drop(fields.remove(name))
            }
            (Some(Json::Object(fields)), Step::Attribute(name)) => {
                drop(fields.insert(name.clone(), live.clone()))
            }
            (Some(Json::Array(items)), Step::Index(index)) if *index < items.len() => {
                items.splice(*index..=*index, Some(live.clone()).filter(|live| !live.is_null()));
            }
            _ => {}
        }
    }
    manifest
}

pub(super) fn is_secret(object: &Json) -> bool {
    object["apiVersion"] == "v1" && object["kind"] == "Secret"
}

fn is_secret_data(path: &Path) -> bool {
    matches!(path.steps().first(), Some(Step::Attribute(name)) if name == "data" || name == "stringData")
}

/// A Secret with its data in both forms. `stringData` wins where a manifest has a key in both.
fn with_string_data(secret: &Json, manifest: &Json) -> Json {
    let mut both = secret.clone();
    both["data"] = json!({});
    both["stringData"] = json!({});
    for (key, encoded) in secret["data"].as_object().into_iter().flatten() {
        let is_overridden = !manifest["stringData"][key].is_null();
        both["data"][key] = if is_overridden { manifest["data"][key].clone() } else { encoded.clone() };
        both["stringData"][key] = String::from_utf8_lossy(&decoded(encoded).unwrap_or_default()).into();
    }
    both
}

fn decoded(value: &Json) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(value.as_str()?.replace(['\r', '\n'], "")).ok()
}

/// Whether the path is one of `paths`, or below one.
pub(super) fn is_within(path: &Path, paths: &[Vec<String>]) -> bool {
    let is_step = |(step, text): (&Step, &String)| match step {
        Step::Attribute(name) | Step::Key(name) => name == text,
        Step::Index(index) => text.parse() == Ok(*index),
    };
    paths.iter().any(|steps| steps.len() <= path.steps().len() && path.steps().iter().zip(steps).all(is_step))
}

/// What a manifest may hold but never writes. The namespace and the version say where to look, and no more.
pub(super) fn is_never_written(parent: &Path, name: &str) -> bool {
    match parent.steps() {
        [] => matches!(name, "status" | "apiVersion"),
        [Step::Attribute(first)] if first == "metadata" => {
            name == "namespace" || SERVER_METADATA.contains(&name)
        }
        _ => false,
    }
}

struct Search<'a> {
    computed: &'a [Vec<String>],
    found: Vec<Difference>,
}

impl Search<'_> {
    fn visit(&mut self, wanted: &Json, live: &Json, shape: Shape<'_>, path: &Path) {
        if wanted.is_null() || wanted == live || is_within(path, self.computed) {
            return;
        }
        let is_same = match (wanted, live) {
            // The server drops a map with no entries, and keeps a struct with no fields.
            (Json::Object(_), Json::Null) if shape.is_struct() && !shape.is_unpublished() => false,
            (Json::Object(fields), Json::Object(_) | Json::Null) => {
                for (name, field) in fields.iter().filter(|(name, _)| !is_never_written(path, name)) {
                    if shape.is_map() || !is_left_to_the_server(name, wanted, live, shape) {
                        self.visit(field, &live[name], shape.field(name), &path.attribute(name));
                    }
                }
                true
            }
            (Json::Array(wanted), Json::Array(live)) => self.visit_items(wanted, live, shape, path),
            (Json::Array(wanted), Json::Null) => wanted.iter().all(Json::is_null),
            _ => means_the_same(wanted, live, shape),
        };
        if !is_same {
            self.found.push(Difference { path: path.clone(), live: live.clone() });
        }
    }

    /// False if the lists differ as a whole.
    fn visit_items(&mut self, wanted: &[Json], live: &[Json], shape: Shape<'_>, path: &Path) -> bool {
        let Some(pairs) = pairs(wanted, live, shape) else { return false };
        for (index, (item, pair)) in wanted.iter().zip(pairs).enumerate() {
            match pair {
                Some(pair) => self.visit(item, &live[pair], shape.item(), &path.index(index)),
                None if item.is_null() || is_within(&path.index(index), self.computed) => {}
                None => self.found.push(Difference { path: path.index(index), live: Json::Null }),
            }
        }
        true
    }
}

/// The live index of each wanted item. `None` for an atomic list of another length.
fn pairs(wanted: &[Json], live: &[Json], shape: Shape<'_>) -> Option<Vec<Option<usize>>> {
    let are_named = || !wanted.is_empty() && wanted.iter().all(|item| item["name"].is_string());
    let guess = || (shape.is_unpublished() && are_named()).then(|| ["name".to_owned()].into());
    if let Some(keys) = shape.list_keys().or_else(guess) {
        return Some(pair(wanted, live, &keys));
    }
    let mut places = (0..live.len()).filter(|index| !live[*index].is_null());
    let pairs = wanted.iter().map(|item| if item.is_null() { Some(None) } else { places.next().map(Some) });
    let pairs = pairs.collect::<Option<_>>()?;
    places.all(|index| quirks::is_appended(&live[index])).then_some(pairs)
}

fn is_zero(value: &Json) -> bool {
    *value == "" || *value == false || *value == 0 || value.as_array().is_some_and(Vec::is_empty)
}

/// Whether the server drops or replaces a field's value, as it does with many a zero.
fn is_left_to_the_server(name: &str, wanted: &Json, live: &Json, parent: Shape<'_>) -> bool {
    let is_go_type = parent.is_built_in() || parent.is_unpublished();
    match (&wanted[name], &live[name]) {
        (_, Json::Null) if is_go_type && quirks::is_discarded(name, live) => true,
        (value, _) if !is_zero(value) => false,
        // An empty class means "none", and an absent one "the default".
        (Json::String(_), Json::Null) => name != "storageClassName",
        (_, Json::Null) => is_go_type && quirks::is_omitted_when_zero(name),
        _ => is_go_type && quirks::is_filled_when_zero(name, live),
    }
}

fn means_the_same(wanted: &Json, live: &Json, shape: Shape<'_>) -> bool {
    let is_scalar = |value: &Json| value.is_string() || value.is_number() || value.is_boolean();
    if !is_scalar(wanted) || !is_scalar(live) || wanted == UNKNOWN {
        return false;
    }
    let is_converted = !shape.json_type().is_empty() || shape.is_int_or_string() || shape.is_unpublished();
    let is_same_text =
        spelling(wanted) == nfc(&spelling(live)) && (is_converted || wanted.is_string() == live.is_string());
    let is_same_float = (wanted.is_f64() || live.is_f64()) && wanted.as_f64() == live.as_f64();
    let amounts = || quantity(wanted).zip(quantity(live));
    is_same_text
        || is_same_float
        || (shape.may_be_quantity() && amounts().is_some_and(|(wanted, live)| wanted.is_stored_as(&live)))
        || (shape.is_base64() && decoded(wanted).is_some_and(|bytes| Some(bytes) == decoded(live)))
}

/// The fields of `live` that the manifest does not mention, and that somebody must have written.
pub(super) fn unconfigured(manifest: &Json, live: &Json, shape: Shape<'_>, path: &Path) -> Vec<Path> {
    match (manifest, live) {
        (Json::Object(_) | Json::Null, Json::Object(fields)) => {
            let is_written = |name: &&String| {
                !is_never_written(path, name)
                    && (!manifest[*name].is_null()
                        || !(*shape.field(name).default() == live[*name] || quirks::is_unwritten(name, live)))
            };
            let below = |name: &String| {
                let path = if shape.is_map() { path.key(name) } else { path.attribute(name) };
                unconfigured(&manifest[name], &live[name], shape.field(name), &path)
            };
            fields.keys().filter(is_written).flat_map(below).collect()
        }
        (Json::Array(wanted), Json::Array(live)) => {
            // An atomic list of another length is a change, which the plan shows.
            let Some(pairs) = pairs(wanted, live, shape) else { return Vec::new() };
            let below = |(index, item)| match pairs.iter().position(|pair| *pair == Some(index)) {
                Some(position) => unconfigured(&wanted[position], item, shape.item(), &path.index(index)),
                None => vec![path.index(index)],
            };
            live.iter().enumerate().flat_map(below).collect()
        }
        (Json::Null, live) if !live.is_null() => vec![path.clone()],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests;
