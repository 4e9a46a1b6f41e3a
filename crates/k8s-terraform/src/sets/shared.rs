//! The views of a set in state. A label or an annotation that many objects share is kept apart from them, so that a
//! plan shows its change once.

use std::collections::BTreeMap;

use k8s::core::deep_json;
use k8s::core::json::{at, entries, put, to_ascii};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfplugin::{Value, nfc};

/// How many objects have to share a value.
const MANY: usize = 5;

const MAPS: [&[&str]; 4] = [
    &["metadata", "labels"],
    &["metadata", "annotations"],
    &["spec", "template", "metadata", "labels"],
    &["spec", "template", "metadata", "annotations"],
];

/// The whole view of each object, by its name in a plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Views(pub BTreeMap<String, Json>);

/// A label or an annotation that is left out of the objects that have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedField {
    path: Vec<String>,
    value: String,
    /// The positions of those objects, in the order of their names.
    objects: Vec<usize>,
}

impl Views {
    /// From the attribute that has each object as JSON, and the fields that it leaves out.
    pub fn load(objects: &Value, shared: &[SharedField]) -> Self {
        let parse = |(name, json): (&str, &str)| {
            (name.to_owned(), deep_json::parse(json.as_bytes()).unwrap_or_default())
        };
        let mut views: Vec<_> = objects.string_entries().map(parse).collect();
        for SharedField { path, value, objects } in shared {
            for position in objects {
                if let Some((_, view)) = views.get_mut(*position) {
                    put(view, &steps(path), value.as_str().into());
                }
            }
        }
        Self(views.into_iter().collect())
    }

    /// The view of an object; null if there is none.
    pub fn get(&self, name: &str) -> &Json {
        self.0.get(name).unwrap_or(&Json::Null)
    }

    /// The attribute, and the fields that it leaves out. A field that the `prior` attribute shows stays, since the CLI
    /// would show it as removed.
    pub fn store(&self, prior: &Value) -> (Value, Vec<SharedField>) {
        let mut holders = BTreeMap::<_, Vec<_>>::new();
        for (position, view) in self.0.values().enumerate() {
            metadata_fields(view).for_each(|field| holders.entry(field).or_default().push(position));
        }
        let shown = Self::load(prior, &[]);
        let (mut views, mut shared) = (self.0.clone().into_iter().collect::<Vec<_>>(), Vec::new());
        for ((path, value), mut objects) in holders.into_iter().filter(|(_, objects)| objects.len() >= MANY) {
            objects.retain(|position| at(shown.get(&views[*position].0), &steps(&path)).is_null());
            objects.iter().for_each(|position| remove(&mut views[*position].1, &steps(&path)));
            shared.extend((!objects.is_empty()).then(|| SharedField { path, value: value.into(), objects }));
        }
        (Value::object(views.iter().map(|(name, view)| (name.as_str(), to_attribute(view)))), shared)
    }

    /// One line for each change from `prior` to a field that either side leaves out, with the objects that have it.
    pub(super) fn shared_changes(
        &self,
        shared: &[SharedField],
        prior: &Self,
        prior_shared: &[SharedField],
    ) -> Vec<(String, Vec<String>)> {
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (views, shared) in [(self, shared), (prior, prior_shared)] {
            let names: Vec<_> = views.0.keys().collect();
            for field in shared {
                fields
                    .entry(&field.path)
                    .or_default()
                    .extend(field.objects.iter().filter_map(|position| names.get(*position).copied()));
            }
        }
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for (path, mut names) in fields {
            names.sort();
            names.dedup();
            for name in names.into_iter().filter(|name| self.0.contains_key(*name)) {
                let [old, new] = [prior, self].map(|views| at(views.get(name), &steps(path)));
                let change = match (old, new) {
                    _ if old == new => continue,
                    (Json::Null, _) => format!("+ {} = {new}", display(path)),
                    (_, Json::Null) => format!("- {} = {old}", display(path)),
                    _ => format!("~ {} = {old} -> {new}", display(path)),
                };
                changes.entry(change).or_default().push(name.clone());
            }
        }
        changes.into_iter().collect()
    }
}

fn metadata_fields(view: &Json) -> impl Iterator<Item = (Vec<String>, &str)> {
    MAPS.into_iter().flat_map(move |map| {
        let path = move |key: &str| map.iter().copied().chain([key]).map(str::to_owned).collect();
        entries(at(view, map)).filter_map(move |(key, value)| Some((path(key), value.as_str()?)))
    })
}

fn steps(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}

fn display(path: &[String]) -> String {
    path.split_last().map(|(key, map)| format!("{}[{key:?}]", map.join("."))).unwrap_or_default()
}

/// Removes a field, and each map that this leaves empty.
fn remove(view: &mut Json, path: &[&str]) {
    let Some(((step, rest), fields)) = path.split_first().zip(view.as_object_mut()) else { return };
    let Some(below) = fields.get_mut(*step) else { return };
    remove(below, rest);
    if rest.is_empty() || below.as_object().is_some_and(|map| map.is_empty()) {
        fields.remove(*step);
    }
}

/// The CLI puts every string into one Unicode normal form, and so would hide an edit that changes only that.
fn to_attribute(view: &Json) -> String {
    let json = view.to_string();
    if nfc(&json) == json { json } else { to_ascii(view) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn views(versions: &[&str]) -> Views {
        let view = |(index, version)| {
            (format!("A/{index}"), json!({"metadata": {"name": "a", "labels": {"version": version}}}))
        };
        Views(versions.iter().enumerate().map(view).collect())
    }

    #[test]
    fn a_change_that_many_share_is_in_no_object_and_is_listed_once() {
        let (old, new) = (views(&["1"; 7]), views(&["2", "2", "2", "2", "2", "2", "odd"]));
        let (prior, prior_shared) = old.store(&Value::Null);
        let (planned, shared) = new.store(&prior);
        let differing: Vec<_> =
            planned.entries().keys().filter(|name| planned[name.as_str()] != prior[name.as_str()]).collect();
        assert_eq!(differing, ["A/6"]);
        let changes: Vec<_> = new
            .shared_changes(&shared, &old, &prior_shared)
            .into_iter()
            .map(|(line, names)| (line, names.len()))
            .collect();
        let line = |to| format!(r#"~ metadata.labels["version"] = "1" -> "{to}""#);
        assert_eq!(changes, [(line("2"), 6), (line("odd"), 1)]);
    }

    #[test]
    fn stored_views_load_whole() {
        let (mut random, mut prior) = (fastrand::Rng::with_seed(1), Value::Null);
        for _ in 0..200 {
            let versions: Vec<_> =
                (0..random.usize(..20)).map(|_| ["1", "2", "cafe\u{301}"][random.usize(..3)]).collect();
            let (stored, shared) = views(&versions).store(&prior);
            assert_eq!(Views::load(&stored, &shared), views(&versions));
            assert!(stored.string_entries().all(|(_, json)| nfc(json) == json));
            prior = stored;
        }
    }
}
