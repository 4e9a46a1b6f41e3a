//! An object as plans and state show it: with secrets masked, and CRD schemas and long values summarised.
//!
//! A masked value shows a revision number, which goes up when the value changes. A digest in its place would let a
//! reader test guesses.

use std::collections::{BTreeMap, BTreeSet};

use k8s::applier::{Key, digest};
use k8s::core::GroupKind;
use k8s::core::body::{CHANGED_SECRET, PUBLIC_IN_SECRET};
use k8s::core::json::{entries, items, text, to_text};
use k8s::core::pairing::counterpart;
use k8s::core::quirks::is_user_map;
use net::Redactor;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Field;

/// A longer string is summarised.
const LONGEST_SHOWN: usize = 4096;
/// Shorter text that is hidden only for being text stays in errors. It is as likely to be a word of the message.
const SHORTEST_REDACTED: usize = 6;

const MASK_START: &str = "(sensitive value, revision ";

/// The fields whose text is shown even where text is hidden, and the maps whose values are.
const PUBLIC_FIELDS: [&str; 6] = ["apiVersion", "generateName", "image", "kind", "name", "namespace"];
const PUBLIC_MAPS: [&str; 3] = ["labels", "matchLabels", "selector"];

/// What is masked, besides the values of a Secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Masking {
    /// Paths, each as a [`Field`].
    pub fields: BTreeSet<String>,
    /// Whether every text is, but for names, kinds, labels and images.
    pub hides_text: bool,
    /// Single places, by object. A map or a list in such a place is masked as one value, keys and all.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub places: BTreeMap<Key, BTreeSet<Vec<String>>>,
    /// Whether a value that was masked stays so until it changes, so that a plan does not show it as changing.
    #[serde(skip)]
    pub keeps_masks: bool,
    /// Texts that no error may quote, whichever object it is about.
    #[serde(skip)]
    pub quoted: BTreeSet<String>,
}

/// An earlier version of an object.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    /// Its real fields; null if they are not known.
    pub body: &'a Json,
    /// Its view; null if it has none.
    pub view: &'a Json,
}

/// What stands for a masked value that is not the earlier one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnChange {
    /// The next revision, for an edit.
    NextRevision,
    /// A note that someone changed it, for drift.
    MarkAsDrift,
}

impl Masking {
    /// What either of the two masks.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        let mut places = self.places.clone();
        for (key, paths) in &other.places {
            places.entry(key.clone()).or_default().extend(paths.iter().cloned());
        }
        Self {
            fields: &self.fields | &other.fields,
            hides_text: self.hides_text || other.hides_text,
            places,
            keeps_masks: self.keeps_masks || other.keeps_masks,
            quoted: &self.quoted | &other.quoted,
        }
    }

    /// The view of an object.
    pub fn view(&self, key: &Key, body: &Json, earlier: Earlier<'_>, on_change: OnChange) -> Json {
        let next = last_revision(earlier.view).saturating_add(1);
        self.walk(key, body, earlier, &mut |value, earlier, _| match revision_of(earlier.view) {
            Some(_) if value == earlier.body => earlier.view.clone(),
            _ if value != earlier.body && on_change == OnChange::MarkAsDrift => CHANGED_SECRET.into(),
            _ => format!("{MASK_START}{next})").into(),
        })
    }

    /// `message` without the masked values of `body`. The client has masked a Secret's already.
    pub fn redact(&self, key: &Key, body: &Json, message: &str) -> String {
        let mut secrets = Redactor::from_iter(&self.quoted);
        if key.group_kind() != GroupKind::SECRET {
            self.walk(key, body, Earlier::NONE, &mut |value, _, is_listed| {
                if is_listed || text(value).len() >= SHORTEST_REDACTED {
                    secrets.add(&to_text(value));
                }
                Json::Null
            });
        }
        secrets.redact(message)
    }

    fn walk(&self, key: &Key, body: &Json, earlier: Earlier<'_>, mask: &mut Mask<'_>) -> Json {
        let fields = self.fields.iter().filter_map(|field| Field::parse(field));
        let mut listed: BTreeSet<_> = fields.flat_map(|field| field.paths(key, body)).collect();
        if key.group_kind() == GroupKind::SECRET {
            let names =
                entries(body).map(|(name, _)| name).filter(|name| !PUBLIC_IN_SECRET.contains(&name.as_str()));
            listed.extend(names.map(|name| vec![name.clone()]));
        }
        let is_crd = key.group_kind() == GroupKind::CRD;
        let places = self.places.get(key);
        Walk {
            listed,
            places,
            keeps_masks: self.keeps_masks,
            hides_text: self.hides_text,
            is_crd,
            path: Vec::new(),
            mask,
        }
        .visit(body, earlier, false)
    }
}

/// Gives what stands for a masked value. It is also told whether the value's path is listed.
type Mask<'a> = dyn FnMut(&Json, Earlier<'_>, bool) -> Json + 'a;

struct Walk<'a, 'b> {
    listed: BTreeSet<Vec<String>>,
    places: Option<&'a BTreeSet<Vec<String>>>,
    keeps_masks: bool,
    hides_text: bool,
    is_crd: bool,
    path: Vec<String>,
    mask: &'a mut Mask<'b>,
}

impl Walk<'_, '_> {
    fn visit(&mut self, value: &Json, earlier: Earlier<'_>, is_within_listed: bool) -> Json {
        let is_listed = is_within_listed || self.listed.contains(&self.path);
        match value {
            _ if self.is_hidden_place(value, earlier) => (self.mask)(value, earlier, true),
            _ if self.is_schema() && !is_listed && !self.has_listed_below() => match value {
                Json::String(_) => value.clone(),
                _ => summary_of("a schema", &value.to_string()),
            },
            Json::Object(fields) => {
                let field = |(name, field): (&String, &Json)| {
                    let earlier = Earlier { body: &earlier.body[name], view: &earlier.view[name] };
                    (name.clone(), self.child(name.clone(), field, earlier, is_listed))
                };
                let view: Json = fields.iter().map(field).collect();
                if self.step(0) == "valueFrom" && !is_masked(&view) {
                    on_one_line(&view).into()
                } else {
                    view
                }
            }
            Json::Array(list) => {
                let item = |(index, item): (usize, &Json)| {
                    let [body, view] = [earlier.body, earlier.view].map(|list| {
                        counterpart(items(list), item, index).map_or(&Json::Null, |found| &list[found])
                    });
                    self.child(index.to_string(), item, Earlier { body, view }, is_listed)
                };
                list.iter().enumerate().map(item).collect()
            }
            _ if value.is_null() || value == "" => value.clone(),
            // Without their names, a reader could not tell which item of a list has changed.
            _ if is_listed && (!self.is_item_name() || self.listed.contains(&self.path)) => {
                (self.mask)(value, earlier, true)
            }
            Json::String(_) if self.hides_text && !is_public(&self.path) => {
                (self.mask)(value, earlier, false)
            }
            Json::String(text) if text.len() > LONGEST_SHOWN => summary_of("text", text),
            _ => value.clone(),
        }
    }

    fn child(&mut self, step: String, value: &Json, earlier: Earlier<'_>, is_listed: bool) -> Json {
        self.path.push(step);
        let view = self.visit(value, earlier, is_listed);
        self.path.pop();
        view
    }

    /// The name of the current field, or of one that many levels above it.
    fn step(&self, up: usize) -> &str {
        self.path.iter().rev().nth(up).map_or("", String::as_str)
    }

    fn is_hidden_place(&self, value: &Json, earlier: Earlier<'_>) -> bool {
        let was_masked = || self.keeps_masks && revision_of(earlier.view).is_some() && value == earlier.body;
        !value.is_null() && (self.places.is_some_and(|places| places.contains(&self.path)) || was_masked())
    }

    fn is_schema(&self) -> bool {
        self.is_crd && self.path.len() == 4 && self.step(0) == "schema" && self.step(2) == "versions"
    }

    fn has_listed_below(&self) -> bool {
        self.listed.iter().any(|path| path.starts_with(&self.path))
    }

    fn is_item_name(&self) -> bool {
        self.step(0) == "name" && self.step(1).parse::<usize>().is_ok()
    }
}

impl Earlier<'_> {
    /// For a new object.
    pub const NONE: Self = Self { body: &Json::Null, view: &Json::Null };
}

/// Whether the text at this path is a name, a kind, a label or an image.
pub fn is_public(path: &[String]) -> bool {
    let step = |up| path.iter().rev().nth(up).map_or("", String::as_str);
    PUBLIC_MAPS.contains(&step(1)) || (PUBLIC_FIELDS.contains(&step(0)) && !is_user_map(step(1)))
}

/// The number in what stands for a masked value.
pub fn revision_of(view: &Json) -> Option<u32> {
    view.as_str()?.strip_prefix(MASK_START)?.strip_suffix(')')?.parse().ok()
}

/// Whether any value of a view is masked.
pub fn is_masked(view: &Json) -> bool {
    match view {
        Json::Object(fields) => fields.values().any(is_masked),
        Json::Array(list) => list.iter().any(is_masked),
        _ => view == CHANGED_SECRET || revision_of(view).is_some(),
    }
}

fn last_revision(view: &Json) -> u32 {
    let below = entries(view).map(|(_, field)| field).chain(items(view));
    below.map(last_revision).chain(revision_of(view)).max().unwrap_or_default()
}

/// What stands for a long value. `what` is `text` or `a schema`.
pub fn summary_of(what: &str, text: &str) -> Json {
    format!("({what} of {} bytes, digest {})", text.len(), digest(&[text])).into()
}

/// A map as YAML's flow style has it. Vendors' pods have hundreds of references, each of which would take seven lines.
fn on_one_line(value: &Json) -> String {
    match value {
        Json::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(name, field)| format!("{name}: {}", on_one_line(field))).collect();
            format!("{{{}}}", fields.join(", "))
        }
        _ => to_text(value),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn mask(revision: u32) -> String {
        format!("{MASK_START}{revision})")
    }

    /// The view of `after`, once `before` has been shown.
    fn edited(masking: &Masking, key: &str, before: &Json, after: &Json, on_change: OnChange) -> Json {
        let view = &masking.view(&key.into(), before, Earlier::NONE, OnChange::NextRevision);
        masking.view(&key.into(), after, Earlier { body: before, view }, on_change)
    }

    #[test]
    fn only_a_changed_secret_value_gets_a_new_revision() {
        let secret =
            |b: &str| json!({"type": "Opaque", "data": {"a": "one", "b": b}, "stringdata": {"c": 7}});
        let view =
            |on_change| edited(&Masking::default(), "Secret/a/b", &secret("two"), &secret("one"), on_change);
        let expected =
            json!({"type": "Opaque", "data": {"a": mask(1), "b": mask(2)}, "stringdata": {"c": mask(1)}});
        assert_eq!(view(OnChange::NextRevision), expected);
        assert_eq!(view(OnChange::MarkAsDrift)["data"], json!({"a": mask(1), "b": CHANGED_SECRET}));
    }

    #[test]
    fn the_items_of_a_masked_list_keep_their_names_and_their_own_revisions() {
        let masking = Masking { fields: ["env".into()].into(), ..Masking::default() };
        let pod = |variables: &[(&str, &str)]| json!({"env": variables.iter().map(|(name, value)| json!({"name": name, "value": value})).collect::<Json>()});
        let (before, after) =
            (pod(&[("A", "on"), ("B", "on"), ("C", "off")]), pod(&[("B", "off"), ("C", "off")]));
        assert_eq!(
            edited(&masking, "Pod/a/b", &before, &after, OnChange::NextRevision),
            pod(&[("B", &mask(2)), ("C", &mask(1))])
        );
        let redacted =
            masking.redact(&"Pod/a/b".into(), &pod(&[("A", "hunter\"2")]), r#"A: "hunter\"2" is bad"#);
        assert_eq!(redacted, r#"A: "(sensitive value)" is bad"#);
    }

    #[test]
    fn hidden_text_spares_names_kinds_labels_and_images() {
        let object = |text: &str| {
            json!({"kind": "A", "metadata": {"name": "a", "labels": {"b": "c"}, "annotations": {"name": text}},
                   "data": {"image": text}, "spec": {"replicas": 2, "containers": [{"image": "d", "args": [text]}]}})
        };
        let masking = Masking { hides_text: true, ..Masking::default() };
        assert_eq!(
            masking.view(&"A/a".into(), &object("otter"), Earlier::NONE, OnChange::NextRevision),
            object(&mask(1))
        );
    }

    #[test]
    fn a_summary_is_short_and_changes_with_its_value() {
        let view = |filler: &str| {
            let body = json!({"note": filler.repeat(5000), "spec": {"versions": [{"name": "v1", "schema": {"a": filler}}]}});
            Masking::default().view(
                &"CustomResourceDefinition.apiextensions.k8s.io/a".into(),
                &body,
                Earlier::NONE,
                OnChange::NextRevision,
            )
        };
        let (one, other) = (view("a"), view("b"));
        assert!(one.to_string().len() < 200 && one["spec"]["versions"][0]["name"] == "v1", "{one}");
        assert!(one["note"] != other["note"] && one["spec"] != other["spec"]);
    }
}
