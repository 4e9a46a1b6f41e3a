//! Finds the fields of a live object that its configuration lacks.

use base::Path;
use serde_json::Value as Json;

use super::differences::{Difference, pairs};
use super::policy::Policy;
use crate::core::body::{CHANGED_SECRET, is_never_written, is_secret_data};
use crate::core::field_path::is_within;
use crate::core::field_set::{FieldSet, field_step, item_step};
use crate::core::json::{entries, items};
use crate::core::pairing::{key_of, pair, pair_with_altered_keys, reversed};
use crate::core::schema::FieldSchema;
use crate::core::{GroupKind, quirks};

/// A field, or an item of a list, that someone added.
#[derive(Clone, Debug, PartialEq)]
pub struct Addition {
    /// Where it would be in the configuration. A new item comes after the configured ones.
    pub path: Path,
    /// Where it is in the live object.
    pub live_path: Path,
    /// Its value. A Secret's is never given.
    pub value: Json,
}

/// What was added to one object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Additions {
    /// Each addition, in the live object's order.
    pub found: Vec<Addition>,
    /// The same as a set, for the write that removes them.
    pub fields: FieldSet,
    /// Where the live object has configured items under another key. They are changes, not additions.
    pub altered_items: Vec<Path>,
}

impl Additions {
    /// As differences to lay over a manifest, less those that lie within one of `others`.
    pub fn as_differences(&self, others: &[Difference]) -> Vec<Difference> {
        let is_covered = |addition: &&Addition| {
            others.iter().any(|other| addition.path.steps().starts_with(other.path.steps()))
        };
        // Reversed, because `with_live_values` takes differences last to first and appends each new item.
        let found = self.found.iter().rev().filter(|addition| !is_covered(addition));
        found
            .map(|addition| Difference { path: addition.path.clone(), live: addition.value.clone() })
            .collect()
    }
}

/// The parts of `live` that are in `fields` and not `configured`. Defaults, Kubernetes' own labels and annotations,
/// those that the policy ignores and `computed` paths do not count.
pub fn additions(
    configured: &Json,
    live: &Json,
    fields: &FieldSet,
    schema: FieldSchema<'_>,
    (policy, computed): (&Policy, &[Vec<String>]),
) -> Additions {
    let owned = FieldSet::of_all(live);
    let mut search = Search { policy, computed, owned, steps: Vec::new(), additions: Additions::default() };
    let root = Place { path: Path::default(), live_path: Path::default(), schema, is_within_atomic: false };
    search.visit(configured, live, fields, &root);
    if GroupKind::of(live) == GroupKind::SECRET {
        for addition in search.additions.found.iter_mut().filter(|addition| is_secret_data(&addition.path)) {
            addition.value = CHANGED_SECRET.into();
        }
    }
    search.additions
}

struct Search<'a> {
    policy: &'a Policy,
    computed: &'a [Vec<String>],
    /// The fields that have any owner.
    owned: FieldSet,
    /// The steps to the current field, or to the atomic one that it is within.
    steps: Vec<String>,
    additions: Additions,
}

struct Place<'a> {
    path: Path,
    live_path: Path,
    schema: FieldSchema<'a>,
    is_within_atomic: bool,
}

impl<'a> Place<'a> {
    fn field(&self, name: &'a str, is_within_atomic: bool) -> Self {
        let (path, live_path) = (self.path.attribute(name), self.live_path.attribute(name));
        Self { path, live_path, schema: self.schema.field(name), is_within_atomic }
    }

    fn item(&self, index: usize, live_index: usize, is_within_atomic: bool) -> Self {
        let (path, live_path) = (self.path.index(index), self.live_path.index(live_index));
        Self { path, live_path, schema: self.schema.item(), is_within_atomic }
    }
}

impl Search<'_> {
    /// Within an atomic map or list, `fields` stays the leaf that stands for all of it.
    fn visit(&mut self, configured: &Json, live: &Json, fields: &FieldSet, place: &Place<'_>) {
        if fields.is_empty() || configured == live || is_within(&place.path, self.computed) {
            return;
        }
        match live {
            Json::Object(map) if map.is_empty() && !place.schema.is_kept_when_empty() => {}
            Json::Object(_) if configured.is_null() && self.is_added_block(fields, place) => {
                self.visit_added_block(live, fields, place);
            }
            Json::Object(map) if !map.is_empty() => self.visit_fields(configured, live, fields, place),
            Json::Array(live) => self.visit_items(items(configured), live, fields, place),
            _ if configured.is_null() && !live.is_null() => self.add(live, fields, place),
            _ => {}
        }
    }

    /// Whether `fields` has an unconfigured block itself, and all in it that has an owner.
    fn is_added_block(&self, fields: &FieldSet, place: &Place<'_>) -> bool {
        let is_within_block = |computed: &Vec<String>| {
            computed
                .get(..place.path.steps().len())
                .is_some_and(|start| is_within(&place.path, &[start.to_vec()]))
        };
        fields.is_member
            && place.schema.is_kept_when_empty()
            // Some of their keys are never drift.
            && !matches!(place.schema.name(), "" | "annotations" | "labels" | "metadata")
            && (place.is_within_atomic || self.owned.at(&self.steps).difference(fields).is_empty())
            && !self.computed.iter().any(is_within_block)
    }

    /// The block goes with its fields. Left empty, it would be given defaults, or select everything.
    fn visit_added_block(&mut self, live: &Json, fields: &FieldSet, place: &Place<'_>) {
        let known = self.additions.found.len();
        self.visit_fields(&Json::Null, live, fields, place);
        if self.additions.found.len() > known {
            self.additions.fields.insert_all(&self.steps, fields);
        } else {
            self.add(live, fields, place);
        }
    }

    fn visit_fields(&mut self, configured: &Json, live: &Json, fields: &FieldSet, place: &Place<'_>) {
        let is_atomic = fields.is_leaf();
        for (name, value) in entries(live) {
            let step = field_step(name);
            let below = if is_atomic { fields } else { fields.at(&[&step]) };
            if below.is_empty() || (configured[name].is_null() && self.is_exempt(name, live, place)) {
                continue;
            }
            self.steps.extend((!is_atomic).then_some(step));
            self.visit(&configured[name], value, below, &place.field(name, is_atomic));
            self.steps.truncate(self.steps.len() - usize::from(!is_atomic));
        }
    }

    fn is_exempt(&self, name: &str, live: &Json, place: &Place<'_>) -> bool {
        let parent = place.schema.name();
        match parent {
            "labels" | "annotations" | "matchLabels" => {
                (quirks::is_system_key(name) && !quirks::holds_fields_of_another_version(name))
                    || self.policy.ignores_key(parent, name)
            }
            "metadata" => !matches!(name, "labels" | "annotations"),
            // Removing it would scale the workload to 1, whatever an autoscaler wants.
            "spec" if name == "replicas" => true,
            _ => {
                is_never_written(&place.path, name)
                    || place.schema.default_of(name, live).as_ref() == Some(&live[name])
            }
        }
    }

    fn visit_items(&mut self, configured: &[Json], live: &[Json], fields: &FieldSet, place: &Place<'_>) {
        let keys = fields.list_keys();
        let pairs = match (&keys, quirks::shared_list_keys(place.schema.name())) {
            (Some(keys), _) => pair_with_altered_keys(configured, live, keys),
            (None, Some(keys)) => pair(configured, live, &keys),
            (None, None) if configured.is_empty() && !live.is_empty() => {
                return self.add(&live.into(), fields, place);
            }
            (None, None) if configured.len() == live.len() => (0..live.len()).map(Some).collect(),
            // An atomic list of another length differs as a configured field.
            (None, None) => return,
        };
        for (live_index, (item, index)) in live.iter().zip(reversed(&pairs, live.len())).enumerate() {
            let step = keys.as_ref().map(|keys| item_step(item, keys));
            let below = step.as_ref().map_or(fields, |step| fields.at(&[step]));
            let place =
                place.item(index.unwrap_or(configured.len() + live_index), live_index, keys.is_none());
            self.steps.extend(step);
            let is_altered =
                |(index, keys): (usize, _)| key_of(&configured[index], keys) != key_of(item, keys);
            if below.is_member && index.zip(keys.as_ref()).is_some_and(is_altered) {
                self.additions.altered_items.push(place.live_path.clone());
            }
            match index {
                Some(index) => self.visit(&configured[index], item, below, &place),
                None if below.is_member && !quirks::is_appended(item) => self.add(item, below, &place),
                None => {}
            }
            self.steps.truncate(self.steps.len() - usize::from(keys.is_some()));
        }
    }

    fn add(&mut self, value: &Json, fields: &FieldSet, place: &Place<'_>) {
        if place.is_within_atomic {
            self.additions.fields.insert(&self.steps);
        } else {
            self.additions.fields.insert_all(&self.steps, fields);
        }
        let Place { path, live_path, .. } = place;
        self.additions.found.push(Addition {
            path: path.clone(),
            live_path: live_path.clone(),
            value: value.clone(),
        });
    }
}

/// The fields of `live` that the manifest does not mention and that somebody must have written, whoever it was.
pub fn unconfigured(manifest: &Json, live: &Json, schema: FieldSchema<'_>, path: &Path) -> Vec<Path> {
    match (manifest, live) {
        (Json::Object(_) | Json::Null, Json::Object(fields)) => {
            let is_the_servers = |name: &str| match schema.is_map() {
                true => quirks::is_system_key(name),
                false => {
                    quirks::is_assigned(name) || schema.default_of(name, live).as_ref() == Some(&live[name])
                }
            };
            let is_written = |name: &&String| {
                !is_never_written(path, name) && (!manifest[*name].is_null() || !is_the_servers(name))
            };
            let below = |name: &String| {
                let path = if schema.is_map() { path.key(name) } else { path.attribute(name) };
                unconfigured(&manifest[name], &live[name], schema.field(name), &path)
            };
            fields.keys().filter(is_written).flat_map(below).collect()
        }
        (Json::Array(wanted), Json::Array(live)) => {
            // An atomic list of another length is a change, which the plan shows.
            let Some(pairs) = pairs(wanted, live, schema) else { return Vec::new() };
            let below = |(index, position): (usize, Option<usize>)| match position {
                Some(position) => {
                    unconfigured(&wanted[position], &live[index], schema.item(), &path.index(index))
                }
                None => vec![path.index(index)],
            };
            reversed(&pairs, live.len()).into_iter().enumerate().flat_map(below).collect()
        }
        (Json::Null, live) if !live.is_null() => {
            vec![path.clone()]
        }
        _ => Vec::new(),
    }
}
