//! Which parts of a revision's objects, values and notes are masked.

use std::collections::{BTreeMap, BTreeSet};

use k8s::applier::{Content, Drift, Key, Object, Set};
use k8s::core::GroupKind;
use k8s::core::compare::decoded;
use k8s::core::credentials;
use k8s::core::field_path::pointer;
use k8s::core::json::{entries, items, text};
use k8s_terraform::sets::{Masking, is_public};
use net::{MASK, Redactor};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Secrets, spellings};

type Place = Vec<String>;

/// What a chart has rendered.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub set: &'a Set,
    pub notes: &'a str,
}

/// What plans and state may show of one revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shown {
    pub masking: Masking,
    /// The attribute `metadata.values`.
    pub values: String,
    /// The attribute `metadata.notes`.
    pub notes: String,
}

impl Shown {
    /// Without a `probe`, nothing tells what was generated, so all text is hidden.
    pub fn of(output: Output<'_>, probe: Option<Output<'_>>, secrets: &Secrets, config: &Json) -> Self {
        let mut places = probe.map(|probe| varying_places(output.set, probe.set)).unwrap_or_default();
        let (declared, credentials, given) =
            (spellings(&secrets.declared), spellings(&secrets.credentials), spellings(&secrets.given));
        let mut hidden = BTreeSet::new();
        for object in output.set.all() {
            let (body, places) = (object.body(), places.entry(object.key.clone()).or_default());
            places.extend(credentials::paths(&body, &|value| has_any(value, &given)));
            visit_texts(&body, &mut Vec::new(), &mut |path, value| {
                let is_credential = !is_public(path) && !is_reference(path) && has_any(value, &credentials);
                places.extend(
                    (is_credential || has_any(value, &declared) || is_checksum(path, value))
                        .then(|| path.to_vec()),
                );
            });
            hidden.extend(hidden_texts(object, &body, places));
        }
        places.retain(|_, places| !places.is_empty());
        Self {
            masking: Masking { places, hides_text: probe.is_none(), ..Masking::default() },
            values: if secrets.has_write_only {
                "{}".into()
            } else {
                masked_values(config, secrets, &hidden)
            },
            notes: masked_notes(output.notes, probe.map(|probe| probe.notes), &secrets.redactor()),
        }
    }

    /// The same with all the text in its values hidden, for a release whose arguments are not known.
    pub fn without_arguments(self, config: &Json) -> Self {
        let mut values = config.clone();
        mask_where(&mut values, &|value| value.is_string());
        Self { values: values.to_string(), ..self }
    }

    /// `masking`, with the places in drifted objects that must be hidden too. What someone has put into a variable by
    /// hand may be a secret, and a masked value may have moved in its list.
    pub fn masking_for_drift(
        masking: &Masking,
        recorded: &Content,
        drifted: &BTreeMap<Key, Drift>,
    ) -> Masking {
        let mut extended = masking.clone();
        for (key, drift) in drifted {
            let (Drift::Changed(live), Some(applied)) = (drift, recorded.objects.get(key)) else { continue };
            let (body, places) = (applied.object.body(), extended.places.entry(key.clone()).or_default());
            let (hidden, mut known) = (hidden_texts(&applied.object, &body, places), BTreeSet::new());
            visit_texts(&body, &mut Vec::new(), &mut |_, value| _ = known.insert(value.to_owned()));
            places.extend(credentials::paths(live, &|value| !known.contains(value)));
            visit_texts(live, &mut Vec::new(), &mut |path, value| {
                let has_moved = hidden.contains(value)
                    && body.pointer(&pointer(path)).is_none_or(|recorded| recorded != value);
                places.extend(has_moved.then(|| path.to_vec()));
            });
        }
        extended
    }
}

/// The places in each object that are otherwise in the probe. All text counts in an object that the probe lacks.
pub fn varying_places(set: &Set, probe: &Set) -> BTreeMap<Key, BTreeSet<Place>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for object in set.all() {
        let other = counterpart(object, set, probe);
        if other.is_none_or(|other| other.json != object.json) {
            let (body, places) = (object.body(), all.entry(object.key.clone()).or_default());
            match other {
                Some(other) => find_differences(&body, &other.body(), &mut Vec::new(), places),
                None => visit_texts(&body, &mut Vec::new(), &mut |path, _| {
                    places.extend((!is_public(path)).then(|| path.to_vec()))
                }),
            }
        }
    }
    all
}

/// Whether `stored` is as a chart renders, apart from the places in which that `rendering` differs from its `probe`.
pub fn is_rendered_alike(stored: &Set, rendering: &Set, probe: &Set) -> bool {
    let varying = varying_places(rendering, probe);
    let is_alike = |object: &Object| {
        let Some(other) = counterpart(object, rendering, stored) else { return false };
        let (body, other, mut differing) = (object.body(), other.body(), BTreeSet::new());
        find_differences(&body, &other, &mut Vec::new(), &mut differing);
        find_differences(&other, &body, &mut Vec::new(), &mut differing);
        let varies = |path: &Place| {
            varying
                .get(&object.key)
                .into_iter()
                .flatten()
                .any(|place| path.starts_with(place) || place.starts_with(path))
        };
        differing.iter().all(varies)
    };
    stored.all().count() == rendering.all().count() && rendering.all().all(is_alike)
}

/// The same object in the probe. One with a generated name is told by its template and its kind.
fn counterpart<'p>(object: &Object, set: &Set, probe: &'p Set) -> Option<&'p Object> {
    let is_alike =
        |other: &&Object| other.key.group_kind() == object.key.group_kind() && other.origin == object.origin;
    match object.hook() {
        None => probe.objects.get(&object.key),
        Some(_) => probe
            .hooks
            .iter()
            .filter(is_alike)
            .find(|other| other.key == object.key && other.placement == object.placement),
    }
    .or_else(|| probe.all().filter(is_alike).find(|other| set.all().all(|own| own.key != other.key)))
}

fn find_differences(value: &Json, other: &Json, path: &mut Place, found: &mut BTreeSet<Place>) {
    let lacks_keys = |one: &Json, other: &Json| entries(one).any(|(key, _)| other.get(key).is_none());
    // A map with other keys has the secret in its keys.
    let has_other_keys = path.len() > 1 && lacks_keys(value, other) && lacks_keys(other, value);
    let mut below = |step: String, value: &Json, other: &Json| {
        path.push(step);
        find_differences(value, other, path, found);
        path.pop();
    };
    match value {
        _ if value == other => {}
        Json::Object(fields) if !has_other_keys => {
            fields.iter().for_each(|(key, field)| below(key.clone(), field, &other[key]))
        }
        Json::Array(list) => {
            list.iter().enumerate().for_each(|(index, item)| below(index.to_string(), item, &other[index]))
        }
        _ => _ = found.insert(path.clone()),
    }
}

fn visit_texts(value: &Json, path: &mut Place, visit: &mut impl FnMut(&[String], &str)) {
    if let Json::String(text) = value {
        visit(path, text);
    }
    let in_items = items(value).iter().enumerate().map(|(index, item)| (index.to_string(), item));
    for (step, below) in in_items.chain(entries(value).map(|(key, field)| (key.clone(), field))) {
        path.push(step);
        visit_texts(below, path, visit);
        path.pop();
    }
}

/// The texts at these places, and all that a Secret holds.
pub(super) fn hidden_texts(object: &Object, body: &Json, places: &BTreeSet<Place>) -> BTreeSet<String> {
    let at_places = places.iter().filter_map(|path| body.pointer(&pointer(path))?.as_str());
    let mut texts: BTreeSet<_> = at_places.map(str::to_owned).collect();
    if object.key.group_kind() == GroupKind::SECRET {
        let data = entries(&body["data"]).filter_map(|(_, value)| String::from_utf8(decoded(value)?).ok());
        texts.extend(data.chain(entries(&body["stringData"]).map(|(_, value)| text(value).into())));
    }
    texts
}

fn has_any(text: &str, parts: &[String]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

fn is_reference(path: &[String]) -> bool {
    path.last().is_some_and(|field| field.ends_with("Name") || field == "key")
}

/// Charts restart pods by a digest of their Secrets, against which a reader could test guesses.
fn is_checksum(path: &[String], value: &str) -> bool {
    path.iter().rev().nth(1).is_some_and(|map| map == "annotations")
        && value.len() >= 32
        && value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A value is masked if it is a secret itself, or has gone into something that is.
fn masked_values(config: &Json, secrets: &Secrets, hidden: &BTreeSet<String>) -> String {
    let (mut values, credentials) =
        (config.clone(), spellings(secrets.declared.iter().chain(&secrets.credentials)));
    mask_where(&mut values, &|value| match value {
        Json::String(text) if !text.is_empty() => {
            let spellings = spellings([text]);
            secrets.declared.contains(text)
                || secrets.credentials.contains(text)
                || has_any(text, &credentials)
                || hidden.iter().any(|hidden| has_any(hidden, &spellings))
        }
        Json::Number(number) => secrets.declared.contains(&number.to_string()),
        _ => false,
    });
    values.to_string()
}

fn mask_where(value: &mut Json, is_secret: &impl Fn(&Json) -> bool) {
    match value {
        Json::Object(fields) => fields.values_mut().for_each(|field| mask_where(field, is_secret)),
        Json::Array(items) => items.iter_mut().for_each(|item| mask_where(item, is_secret)),
        _ if is_secret(value) => *value = MASK.into(),
        _ => {}
    }
}

/// Masks each word that the probe's notes lack, and without a probe all.
fn masked_notes(notes: &str, probe: Option<&str>, redactor: &Redactor) -> String {
    let Some(probe) = probe else { return if notes.is_empty() { String::new() } else { MASK.into() } };
    let words: BTreeSet<_> = probe.split_whitespace().collect();
    let shown = |piece: &str| match piece.trim_end() {
        word if word.is_empty() || words.contains(word) => piece.to_owned(),
        word => format!("{MASK}{}", &piece[word.len()..]),
    };
    redactor.redact(&notes.split_inclusive(char::is_whitespace).map(shown).collect::<String>())
}
