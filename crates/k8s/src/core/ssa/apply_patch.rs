//! Works out the apply that makes one change to an object and no other.
//!
//! An apply removes every field that its manager owns and leaves out. So the body has the changed fields as
//! they are wanted, and all else that we own as it is now.

use serde_json::{Map, Value as Json, json};

use super::edit::{Edit, Removal};
use super::ownership::{Claims, ManagedFields, Owner, Owners, Role};
use crate::core::body::writable;
use crate::core::compare::field_names;
use crate::core::field_set::{FieldSet, at_steps, display, field_step};
use crate::core::json::{entries, items, quantity};
use crate::core::pairing::pair;
use crate::core::{GroupKind, quirks};

/// What to send.
#[derive(Debug)]
pub(crate) struct ApplyPatch {
    pub body: Json,
    /// What `metadata.managedFields` has to be before the body is applied.
    pub managed_fields: Option<Json>,
    /// Whether the body, applied without that, would leave fields that have to go.
    pub claims_removals: bool,
    /// Removed fields that stay, each with the manager that keeps it.
    pub kept: Vec<(String, String)>,
    /// Whether a removed block stays in part, for what others added to it.
    pub spares_parts: bool,
    /// What an apply cannot express, such as a list with duplicate keys: the steps to each, and what it has to be.
    /// Null removes it.
    pub whole_values: Vec<(Vec<String>, Json)>,
}

impl ApplyPatch {
    /// Writes `whole_values` into `merged`, which is what the server has made of the body.
    pub fn write_whole_values(&self, merged: &mut Json) {
        for (steps, value) in &self.whole_values {
            let Some((last, parents)) = steps.split_last() else { continue };
            if !value.is_null() {
                at_steps(merged, steps).into_iter().for_each(|place| *place = value.clone());
            } else if let Some(Json::Object(parent)) = at_steps(merged, parents) {
                parent.remove(last.trim_start_matches("f:"));
            }
        }
    }
}

pub(crate) fn build_apply(live: &Json, edit: &Edit<'_>) -> ApplyPatch {
    let managed = ManagedFields::of(live, &edit.writer);
    let mut walk = Walk {
        kind: GroupKind::of(live),
        removal: edit.removal,
        additions: edit.additions,
        path: Vec::new(),
        claims: Claims::default(),
        kept: Vec::new(),
        spares_parts: false,
        whole_values: Vec::new(),
    };
    let (mut before, after) = (writable(edit.before), writable(edit.after));
    if before["apiVersion"] != after["apiVersion"] {
        quirks::convert(&mut before, live);
    }
    let mut body =
        Json::Object(walk.map(Versions { before: &before, after: &after, live }, &managed.owners()));
    for field in ["apiVersion", "kind"] {
        body[field] = live[field].clone();
    }
    if !body["metadata"].is_object() {
        body["metadata"] = json!({});
    }
    // The uid keeps the apply from creating anything, and the version from overwriting what we have not seen.
    for field in ["name", "namespace", "uid", "resourceVersion"] {
        if let Some(value) = live["metadata"].get(field) {
            body["metadata"][field] = value.clone();
        }
    }
    let Walk { claims, kept, spares_parts, mut whole_values, .. } = walk;
    // An apply would find it again in the other version, under another owner or as a default.
    let is_removed = |path: &Vec<String>| {
        let is_claimed = claims.from_everyone.iter().any(|claimed| path.starts_with(claimed));
        let was_converted =
            before["apiVersion"] != after["apiVersion"] && !at_fields(&before, path).is_null();
        (is_claimed || was_converted) && at_fields(&after, path).is_null()
    };
    whole_values.extend(quirks::versioned_fields(live).filter(is_removed).map(|path| (path, Json::Null)));
    if before["apiVersion"] != after["apiVersion"] {
        // An apply passes through the version of our last one, which cannot express all that these may hold.
        whole_values.extend(
            quirks::versioned_fields(&after).map(|path| (path.clone(), at_fields(&after, &path).clone())),
        );
    }
    let managed_fields = managed.after(&claims, edit.writer.manager, &live["apiVersion"]);
    let claims_removals = !claims.from_everyone.is_empty();
    ApplyPatch { body, managed_fields, claims_removals, kept, spares_parts, whole_values }
}

/// One field in its three versions. Null means absent.
#[derive(Clone, Copy)]
pub(super) struct Versions<'a> {
    pub before: &'a Json,
    pub after: &'a Json,
    pub live: &'a Json,
}

impl Versions<'_> {
    pub fn is_removed(self) -> bool {
        !self.before.is_null() && self.after.is_null()
    }
}

pub(super) struct Walk<'a> {
    kind: GroupKind<'a>,
    removal: Removal,
    additions: &'a FieldSet,
    pub path: Vec<String>,
    claims: Claims,
    kept: Vec<(String, String)>,
    spares_parts: bool,
    pub whole_values: Vec<(Vec<String>, Json)>,
}

impl Walk<'_> {
    /// The name of the current field or of the list that it is an item of, and then of those around it.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.path.iter().rev().filter_map(|step| step.strip_prefix("f:"))
    }

    pub fn name(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    /// A quantity's new spelling counts as a change only while nobody else has changed the amount.
    fn is_changed(&self, Versions { before, after, live }: Versions<'_>) -> bool {
        let is_respelt = || {
            quirks::is_quantity(self.names().nth(1).unwrap_or_default(), self.name())
                && quantity(before).is_some_and(|old| Some(&old) == quantity(after).as_ref())
        };
        before != after && !(is_respelt() && quantity(live) != quantity(before))
    }

    pub fn child(&mut self, step: String, field: Versions<'_>, parent: &Owners<'_>) -> Option<Json> {
        let owners = parent.below(&step);
        self.path.push(step);
        let sent = self.field(field, &owners);
        self.path.pop();
        sent
    }

    /// What to send for one field.
    fn field(&mut self, field: Versions<'_>, owners: &Owners<'_>) -> Option<Json> {
        let Versions { before, after, live } = field;
        if live.is_null() {
            return (before != after && !after.is_null()).then(|| after.clone());
        }
        if before.is_null() && after.is_null() && !owners.include(Role::Us) {
            return None;
        }
        if before != after && self.additions.at(&self.path).is_leaf() {
            self.claims.from_everyone.push(self.path.clone());
        }
        let keys = owners.list_keys().filter(|_| live.is_array() && (after.is_array() || after.is_null()));
        if keys.is_none()
            && before != after
            && self.removal != Removal::Release
            && let Some(list) = self.with_items_of_others(field)
        {
            return Some(list);
        }
        let is_map = live.is_object() && (after.is_object() || after.is_null());
        let has_parts = keys.is_some() || (is_map && !owners.own_it_whole());
        if field.is_removed() && !(has_parts && self.removes_by_parts(field, owners)) {
            return self.remove(field, owners);
        }
        if (has_parts || is_map) && self.is_emptied(field, owners) {
            self.whole_values.push((self.path.clone(), after.clone()));
            return Some(live.clone());
        }
        if let Some(keys) = keys {
            let sent = self.list(field, &keys, owners);
            return (!sent.is_empty() || (before.is_null() && after.is_array())).then(|| sent.into());
        }
        if is_map && (has_parts || self.is_changed(field)) {
            let sent = self.map(field, owners);
            return (!sent.is_empty() || self.needs_empty_map(field, owners)).then(|| sent.into());
        }
        if self.is_changed(field) { Some(after.clone()) } else { self.unchanged(field, owners) }
    }

    /// Whether the edit takes all the content out of a map or list that has to stay. An apply cannot do that: the
    /// server makes it null, which a CRD's schema refuses and a built-in kind reads as unset.
    fn is_emptied(&self, Versions { before, after, live }: Versions<'_>, owners: &Owners<'_>) -> bool {
        let is_empty = |value: &Json| *value == json!({}) || *value == json!([]);
        let is_kept = || match self.kind.is_built_in() {
            true => {
                let parent = self.names().nth(1).unwrap_or_default();
                after.is_object() && quirks::is_kept_when_empty(self.kind.1, parent, self.name())
            }
            false => self.path.first().is_some_and(|step| step != "f:metadata"),
        };
        let is_all_configured = || match owners.iter().all(|owner| owner.role == Role::Us) {
            true => entries(live).all(|(name, _)| !before[name].is_null()),
            false => live == before && !owners.include(Role::Protected),
        };
        self.removal != Removal::Release
            && is_empty(after)
            && !before.is_null()
            && !is_empty(before)
            && !is_empty(live)
            && is_kept()
            && is_all_configured()
    }

    /// Without `{}`, the server would drop the map with our last field, and all in it that has no owner.
    fn needs_empty_map(&self, field: Versions<'_>, owners: &Owners<'_>) -> bool {
        match self.removal {
            _ if !field.after.is_null() => owners.include(Role::Us) || self.is_changed(field),
            Removal::Release => false,
            _ => self.path.last().is_some_and(|step| step.starts_with("f:")),
        }
    }

    fn unchanged(&mut self, field: Versions<'_>, owners: &Owners<'_>) -> Option<Json> {
        let inherits = owners.include(Role::Predecessor) && !field.after.is_null();
        if inherits {
            self.claims.from_predecessors.push(self.path.clone());
        }
        (inherits || owners.is_empty() || owners.include(Role::Us)).then(|| field.live.clone())
    }

    fn map(
        &mut self,
        Versions { before, after, live }: Versions<'_>,
        owners: &Owners<'_>,
    ) -> Map<String, Json> {
        let mut sent = Map::new();
        for name in field_names(after, live) {
            let is_outdated = before != after
                && !live[name].is_null()
                && (quirks::is_forbidden(self.name(), name, before, after)
                    || (self.kind.is_built_in()
                        && quirks::is_stale(self.kind.1, self.name(), name, [before, after, live])));
            if is_outdated {
                self.claims.from_everyone.push([&self.path[..], &[field_step(name)]].concat());
                continue;
            }
            let was_discarded = live[name].is_null()
                && quirks::is_discarded(name, before)
                && !quirks::is_discarded(name, after);
            let before = if was_discarded { &Json::Null } else { &before[name] };
            let field = Versions { before, after: &after[name], live: &live[name] };
            sent.extend(self.child(field_step(name), field, owners).map(|value| (name.to_owned(), value)));
        }
        sent
    }

    /// Whether a removed map or list has content that stays. If not it goes whole, with its defaults.
    fn removes_by_parts(&mut self, Versions { before, live, .. }: Versions<'_>, owners: &Owners<'_>) -> bool {
        if self.removal == Removal::Release {
            return true;
        }
        let added = self.additions.at(&self.path);
        if self.path.last().is_some_and(|step| !step.starts_with("f:")) || added.is_member && live.is_object()
        {
            return false;
        }
        let has_more = match live {
            Json::Array(live) => {
                let pairs = pair(items(before), live, &owners.list_keys().unwrap_or_default());
                pairs.iter().flatten().count() < live.len()
            }
            _ => (self.name() == "metadata" || quirks::is_user_map(self.name())) && live != before,
        };
        // Whoever made the map also owns the defaults that came with it.
        let added_later = |fields: &FieldSet| !fields.is_member && exceeds(fields, before);
        let is_shared = owners.iter().any(|owner| match owner.role {
            Role::Us | Role::Predecessor => false,
            Role::Overridable => added_later(owner.fields),
            Role::Protected => added_later(owner.fields) || overlaps(owner.fields, before),
        });
        let spares = (is_shared || !added.is_empty()) && self.removal != Removal::DeleteWhole;
        self.spares_parts |= spares;
        has_more || spares
    }

    /// Gives the live value of a field that cannot be removed.
    fn remove(&mut self, field: Versions<'_>, owners: &Owners<'_>) -> Option<Json> {
        if self.removal == Removal::Release {
            return None;
        }
        if quirks::is_kept_on_removal(self.kind, self.name()) {
            return Some(field.live.clone());
        }
        let is_keeper = |owner: &&_| self.additions.at(&self.path).is_empty() && keeps(owner, field.before);
        if let Some(keeper) = owners.iter().find(is_keeper) {
            self.kept.push((display(&self.path), keeper.name.to_owned()));
        } else if owners.is_empty()
            || owners.is_part_of_whole
            || owners.iter().any(|owner| owner.role != Role::Us)
        {
            self.claims.from_everyone.push(self.path.clone());
        }
        None
    }
}

fn at_fields<'a>(object: &'a Json, steps: &[String]) -> &'a Json {
    steps.iter().fold(object, |value, step| &value[step.trim_start_matches("f:")])
}

fn keeps(owner: &Owner<'_>, configured: &Json) -> bool {
    owner.role == Role::Protected && owner.fields.is_member && overlaps(owner.fields, configured)
}

/// Whether `fields` has more than was `configured`.
fn exceeds(fields: &FieldSet, configured: &Json) -> bool {
    match configured {
        Json::Null => true,
        Json::Array(items) => fields.children.len() > items.len(),
        _ => fields
            .children
            .iter()
            .any(|(step, below)| exceeds(below, &configured[step.trim_start_matches("f:")])),
    }
}

/// Whether `fields` has any value that was `configured`, and not just the maps around them.
fn overlaps(fields: &FieldSet, configured: &Json) -> bool {
    let below = |(step, below): (&String, &FieldSet)| match step.strip_prefix("f:") {
        Some(name) => overlaps(below, &configured[name]),
        None => items(configured).iter().any(|item| overlaps(below, item)),
    };
    !configured.is_null() && (fields.children.is_empty() || fields.children.iter().any(below))
}
