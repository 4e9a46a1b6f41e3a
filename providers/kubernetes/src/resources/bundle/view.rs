//! An object as plans and state have it: with secrets masked, and CRD schemas and long values summarised.
//!
//! A stand-in changes exactly when its value does, so views can be compared in place of objects. A secret's stand-in
//! has a revision number, since a digest in a plan would let its readers test guesses.

use std::collections::BTreeMap;

use k8s::core::GroupKind;
use k8s::core::body::{CHANGED_SECRET, PUBLIC_IN_SECRET};
use k8s::core::field_path::pointer;
use k8s::core::json::{entries, to_text};
use k8s::core::pairing::counterpart;
use k8s::core::quirks::LAST_APPLIED;
use net::Redactor;
use serde_json::Value as Json;

use super::digest::digest;
use super::key::Key;
use super::selector::Field;

/// A longer string is summarised.
const LONGEST_SHOWN: usize = 4096;

/// The revision of each masked value of one object, by a salted digest of the value and its field's name.
pub(super) type Revisions = BTreeMap<String, u32>;

/// Makes the views of one object.
#[derive(Clone, Copy)]
pub(super) struct Viewer<'a> {
    pub key: &'a Key,
    pub sensitive: &'a [Field],
    pub salt: &'a str,
}

impl Viewer<'_> {
    /// The view of a configured object. Values that are not among the `earlier` ones get the next revision.
    pub fn of_configured(self, mut body: Json, earlier: &Revisions) -> (Json, Revisions) {
        let (next, mut revisions) =
            (earlier.values().max().map_or(1, |last| last.saturating_add(1)), Revisions::new());
        self.mask(&mut body, &mut |name, value| {
            let digest = digest(&[self.salt, name, value]);
            let revision = earlier.get(&digest).copied().unwrap_or(next);
            revisions.insert(digest, revision);
            stand_in(revision)
        });
        summarise(self.key, &mut body);
        (body, revisions)
    }

    /// The view of a live object, whose `managedFields` stay.
    pub fn of_live(self, mut live: Json, known: &Revisions) -> Json {
        if let Some(fields) = live.as_object_mut() {
            fields.remove("status");
        }
        if let Some(Json::Object(annotations)) = live.pointer_mut("/metadata/annotations") {
            annotations.remove(LAST_APPLIED);
        }
        self.mask(&mut live, &mut |name, value| {
            known
                .get(&digest(&[self.salt, name, value]))
                .map_or(CHANGED_SECRET.into(), |found| stand_in(*found))
        });
        summarise(self.key, &mut live);
        live
    }

    /// `message` without the values of `body` that `sensitive_fields` names. The client masks a Secret's.
    pub fn redact(self, mut body: Json, message: &str) -> String {
        let mut secrets = Redactor::default();
        if self.key.group_kind() != GroupKind::SECRET {
            self.mask(&mut body, &mut |_, value| {
                secrets.add(value);
                String::new()
            });
        }
        secrets.redact(message)
    }

    fn mask(self, object: &mut Json, stand_in: &mut impl FnMut(&str, &str) -> String) {
        let mut paths: Vec<_> =
            self.sensitive.iter().flat_map(|field| field.paths(self.key, object)).collect();
        if self.key.group_kind() == GroupKind::SECRET {
            let names = entries(object)
                .map(|(name, _)| name)
                .filter(|name| !PUBLIC_IN_SECRET.contains(&name.as_str()));
            paths.extend(names.map(|name| vec![name.clone()]));
        }
        // A path within another would mask a stand-in.
        paths.sort();
        paths.dedup_by(|path, earlier| path.starts_with(earlier));
        for path in paths {
            if let Some(value) = object.pointer_mut(&pointer(&path)) {
                mask_leaves(path.last().map_or("", String::as_str), value, stand_in);
            }
        }
    }
}

fn mask_leaves(name: &str, value: &mut Json, stand_in: &mut impl FnMut(&str, &str) -> String) {
    match value {
        Json::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| mask_leaves(name, field, stand_in))
        }
        Json::Array(items) => items.iter_mut().for_each(|item| mask_leaves(name, item, stand_in)),
        _ if value.is_null() || *value == "" => {}
        _ => *value = stand_in(name, &to_text(value)).into(),
    }
}

fn stand_in(revision: u32) -> String {
    format!("(sensitive value, revision {revision})")
}

fn summarise(key: &Key, object: &mut Json) {
    if key.group_kind() == GroupKind::CRD
        && let Some(Json::Array(versions)) = object.pointer_mut("/spec/versions")
    {
        for schema in versions.iter_mut().filter_map(|version| version.get_mut("schema")) {
            *schema = summary("a schema", &schema.to_string());
        }
    }
    summarise_long_values(object);
}

fn summarise_long_values(value: &mut Json) {
    match value {
        Json::Object(fields) => fields.values_mut().for_each(summarise_long_values),
        Json::Array(items) => items.iter_mut().for_each(summarise_long_values),
        Json::String(text) if text.len() > LONGEST_SHOWN => *value = summary("text", text),
        _ => {}
    }
}

fn summary(what: &str, text: &str) -> Json {
    format!("({what} of {} bytes, digest {})", text.len(), digest(&[text])).into()
}

pub(super) fn is_schema_summary(text: &str) -> bool {
    text.starts_with("(a schema of ")
}

/// The `earlier` view of an object, with the real values of `body` wherever it agrees with `view`, the view of that.
/// The stand-ins that remain differ from anything in `body`, which is all that an update needs to know of them.
pub(super) fn with_real_values(earlier: &Json, view: &Json, body: &Json) -> Json {
    match (earlier, view) {
        _ if earlier == view => body.clone(),
        (Json::Object(fields), Json::Object(_)) => fields
            .iter()
            .map(|(name, field)| (name, with_real_values(field, &view[name], &body[name])))
            .collect(),
        (Json::Array(earlier), Json::Array(items)) => {
            let item = |(index, item)| match counterpart(items, item, index) {
                Some(found) => with_real_values(item, &view[found], &body[found]),
                None => item.clone(),
            };
            earlier.iter().enumerate().map(item).collect()
        }
        _ => earlier.clone(),
    }
}

#[cfg(test)]
mod tests {
    use k8s::core::ObjectId;
    use serde_json::json;

    use super::*;

    fn key(api_version: &str, kind: &str) -> Key {
        Key::of(&ObjectId { api_version: api_version.into(), kind: kind.into(), ..ObjectId::default() })
    }

    #[test]
    fn only_a_changed_secret_value_gets_a_new_revision() {
        let viewer = Viewer { key: &key("v1", "Secret"), sensitive: &[], salt: "salt" };
        let secret =
            |b: &str| json!({"type": "Opaque", "data": {"a": "one", "b": b}, "stringdata": {"c": 7}});
        let (first, revisions) = viewer.of_configured(secret("two"), &Revisions::new());
        let (second, _) = viewer.of_configured(secret("one"), &revisions);
        assert_eq!(first["data"], json!({"a": stand_in(1), "b": stand_in(1)}));
        assert_eq!(second["data"], json!({"a": stand_in(1), "b": stand_in(2)}));
        assert_eq!((&first["type"], &first["stringdata"]), (&json!("Opaque"), &json!({"c": stand_in(1)})));
        assert_eq!(viewer.of_live(secret("two"), &revisions), first);
        assert_eq!(viewer.of_live(secret("six"), &revisions)["data"]["b"], CHANGED_SECRET);
        assert_eq!(
            with_real_values(&first, &second, &secret("one"))["data"],
            json!({"a": "one", "b": stand_in(1)})
        );
    }

    #[test]
    fn sensitive_fields_are_masked_once_in_views_and_in_errors() {
        let sensitive = ["env.value", "env[0].value"].map(|text| Field::parse(text).unwrap());
        let viewer = Viewer { key: &key("v1", "Pod"), sensitive: &sensitive, salt: "" };
        let pod = json!({"env": [{"name": "A", "value": "hunter\"2"}]});
        let (view, revisions) = viewer.of_configured(pod.clone(), &Revisions::new());
        assert_eq!((view, revisions.len()), (json!({"env": [{"name": "A", "value": stand_in(1)}]}), 1));
        assert_eq!(viewer.redact(pod, r#"A: "hunter\"2" is bad"#), r#"A: "(sensitive value)" is bad"#);
    }

    #[test]
    fn a_summary_is_short_and_changes_with_its_value() {
        let key = key("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let view = |filler: &str| {
            let body = json!({"note": filler.repeat(5000), "spec": {"versions": [{"name": "v1", "schema": {"a": filler}}]}});
            Viewer { key: &key, sensitive: &[], salt: "" }.of_configured(body, &Revisions::new()).0
        };
        let (one, other) = (view("a"), view("b"));
        assert!(one.to_string().len() < 200 && one["spec"]["versions"][0]["name"] == "v1", "{one}");
        assert!(one["note"] != other["note"] && one["spec"] != other["spec"]);
    }
}
