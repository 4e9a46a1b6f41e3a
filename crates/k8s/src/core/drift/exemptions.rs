//! Drift that a plan must not act on: what admission made of our own write, and what only a harmful replacement
//! could undo.
//!
//! Each function compares the `configured` fields with the same fields as they have `drifted`.

use std::collections::BTreeMap;

use base::{Path, Step};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::core::body::CHANGED_SECRET;
use crate::core::compare::field_names;
use crate::core::data;
use crate::core::field_path::{path_of, pointer_to, set_at, value_at};
use crate::core::immutable::{self, Existing, Replacement};
use crate::core::pairing::counterpart;
use crate::core::schema::KindSchema;
use crate::core::{GroupKind, managers, quirks};

/// What admission stored instead of configured values, by JSON pointer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjustments(pub BTreeMap<String, Json>);

impl Adjustments {
    /// The record after a write from `before` to `after`, whose reply had those fields as `stored`. Also gives the
    /// paths that are new in it.
    pub fn after_write(&self, before: &Json, after: &Json, stored: &Json) -> (Self, Vec<Path>) {
        let (mut changes, mut record, mut new) = (Vec::new(), BTreeMap::new(), Vec::new());
        find_changes(after, stored, &Path::default(), &mut changes);
        for path in changes {
            let (pointer, value) = (pointer_to(&path), value_at(stored, &path));
            let is_known = self.0.get(&pointer) == Some(value);
            // A field that this write left alone may have drifted since the plan.
            let is_written = value_at(before, &path) != value_at(after, &path);
            if (is_known || is_written) && !value.is_null() && value != CHANGED_SECRET {
                record.insert(pointer, value.clone());
                new.extend((!is_known).then_some(path));
            }
        }
        (Self(record), new)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the field at `path` is one of them, or within one.
    pub fn covers(&self, path: &Path) -> bool {
        let pointer = pointer_to(path) + "/";
        self.0.keys().any(|known| pointer.starts_with(&format!("{known}/")))
    }

    /// Gives the `configured` value to each field of `drifted` that is as admission made it, and gives their paths.
    pub fn undo(&self, configured: &Json, drifted: &mut Json) -> Vec<Path> {
        let is_as_stored = |(pointer, value): &(&String, &Json)| drifted.pointer(pointer) == Some(value);
        let paths: Vec<_> =
            self.0.iter().filter(is_as_stored).map(|(pointer, _)| path_of(pointer, drifted)).collect();
        paths.iter().for_each(|path| set_at(drifted, path, value_at(configured, path).clone()));
        paths
    }

    /// Puts the stored values into `fields`.
    pub fn apply_to(&self, fields: &mut Json) {
        for (pointer, value) in &self.0 {
            set_at(fields, &path_of(pointer, fields), value.clone());
        }
    }
}

fn find_changes(one: &Json, other: &Json, path: &Path, found: &mut Vec<Path>) {
    match (one, other) {
        _ if one == other => {}
        (Json::Object(_), Json::Object(_)) => {
            for name in field_names(one, other) {
                find_changes(&one[name], &other[name], &path.attribute(name), found);
            }
        }
        (Json::Array(one), Json::Array(other))
            if one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| one["name"] == other["name"]) =>
        {
            for (index, (one, other)) in one.iter().zip(other).enumerate() {
                find_changes(one, other, &path.index(index), found);
            }
        }
        _ => found.push(path.clone()),
    }
}

/// Where state keeps the configured value, though the object has another.
#[derive(Debug, Default)]
pub struct Exemptions {
    /// Fields that are as admission made them.
    pub adjusted: Vec<Path>,
    /// Drift that could be undone only by deleting data, or by running a Job again.
    pub withheld: Vec<Replacement>,
}

impl Exemptions {
    /// All the paths.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.adjusted.iter().chain(self.withheld.iter().map(|replacement| &replacement.path))
    }
}

/// Finds the exemptions, and gives them the configured values in `drifted`.
pub fn exemptions(
    configured: &Json,
    drifted: &mut Json,
    schema: &KindSchema,
    adjustments: &Adjustments,
) -> Exemptions {
    let mut found = Exemptions { adjusted: adjustments.undo(configured, drifted), withheld: Vec::new() };
    if configured != drifted && is_protected(schema) {
        let existing = Existing { schema, live: &Json::Null, least_storage: &Json::Null };
        found.withheld = immutable::replacements(existing, drifted, configured);
        for Replacement { path, .. } in &found.withheld {
            set_at(drifted, path, value_at(configured, path).clone());
        }
    }
    found
}

/// Whether drift alone must never replace an object of this kind.
pub fn is_protected(schema: &KindSchema) -> bool {
    let kind = schema.root().group_kind();
    is_run(kind) || data::may_hold_data(kind)
}

/// Whether a user should hear of withheld drift. A queue such as Kueue is meant to adjust a Job or a Pod before it
/// starts, so for those only a person's change counts.
pub fn is_worth_a_warning(live: &Json) -> bool {
    !is_run(GroupKind::of(live)) || managers::names(live).into_iter().any(managers::is_manual)
}

fn is_run(kind: GroupKind<'_>) -> bool {
    matches!(kind, GroupKind::JOB | GroupKind::POD)
}

/// Makes `live` agree with `configured` at a path in the latter. What else it has there stays, such as defaults.
pub fn reset(live: &mut Json, configured: &Json, path: &Path) {
    let (mut wanted, mut found, mut live_path) = (configured, &*live, Vec::new());
    for step in path.steps() {
        let live_step = match step {
            Step::Index(index) => {
                let items = found.as_array().map_or(&[][..], Vec::as_slice);
                Step::Index(counterpart(items, &wanted[index], *index).unwrap_or(items.len()))
            }
            step => step.clone(),
        };
        wanted = value_at(wanted, &Path::from_iter([step.clone()]));
        found = value_at(found, &Path::from_iter([live_step.clone()]));
        live_path.push(live_step);
    }
    let is_map = matches!(path.steps().last(), Some(Step::Attribute(name)) if quirks::is_user_map(name));
    let value = if is_map { wanted.clone() } else { overlaid(wanted, found) };
    set_at(live, &live_path.into_iter().collect(), value);
}

fn overlaid(configured: &Json, live: &Json) -> Json {
    match (configured, live) {
        (Json::Object(fields), Json::Object(others)) => {
            let mut all = others.clone();
            for (name, field) in fields {
                // A selector with more keys is another selector.
                let value =
                    if quirks::is_user_map(name) { field.clone() } else { overlaid(field, &live[name]) };
                all.insert(name.clone(), value);
            }
            all.into()
        }
        (Json::Array(wanted), Json::Array(live)) => {
            let item = |(index, item)| {
                overlaid(item, counterpart(live, item, index).map_or(&Json::Null, |at| &live[at]))
            };
            wanted.iter().enumerate().map(item).collect()
        }
        _ => configured.clone(),
    }
}
