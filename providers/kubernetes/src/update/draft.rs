//! Works out, with no I/O, the apply that makes one change to an object and no other.
//!
//! An apply removes every field that its manager holds and leaves out. So the body has the changed fields as
//! they are wanted, and all else that we hold as it is now.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value as Json, json};

use super::ownership::{Claims, FieldSet, Holders, Managers, Role, item_step};
use super::pairing::pair;
use super::{Change, Removal, leftovers, quantity};

/// Maps whose keys have nothing to do with each other, so that removing ours must spare the rest.
const SHARED_MAPS: [&str; 5] = ["metadata", "labels", "annotations", "data", "binaryData"];

#[derive(Debug)]
pub(super) struct Draft {
    pub body: Json,
    /// What `metadata.managedFields` has to be before the body is applied.
    pub managed_fields: Option<Json>,
    /// Removed fields that stay, each with the manager that keeps it.
    pub kept: Vec<(String, String)>,
}

pub(super) fn draft(live: &Json, change: &Change<'_>) -> Draft {
    let managers = Managers::of(live, &change.writer);
    let mut walk =
        Walk { removal: change.removal, path: Vec::new(), claims: Claims::default(), kept: Vec::new() };
    let (before, after) = (super::writable(change.before), super::writable(change.after));
    let mut body =
        Json::Object(walk.map(Versions { before: &before, after: &after, live }, &managers.holders()));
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
    let managed_fields = managers.after(&walk.claims, change.writer.manager, &live["apiVersion"]);
    Draft { body, managed_fields, kept: walk.kept }
}

/// One field in its three versions. Null means absent.
#[derive(Clone, Copy)]
struct Versions<'a> {
    before: &'a Json,
    after: &'a Json,
    live: &'a Json,
}

impl Versions<'_> {
    fn is_removed(self) -> bool {
        !self.before.is_null() && self.after.is_null()
    }

    /// A new spelling counts as a change only while nobody else has changed the amount.
    fn is_changed(self) -> bool {
        let is_respelt =
            || quantity(self.before).is_some_and(|old| Some(&old) == quantity(self.after).as_ref());
        self.before != self.after && !(is_respelt() && quantity(self.live) != quantity(self.before))
    }
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

struct Walk {
    removal: Removal,
    path: Vec<String>,
    claims: Claims,
    kept: Vec<(String, String)>,
}

impl Walk {
    /// The name of the current field, or of the list that it is an item of.
    fn name(&self) -> &str {
        self.path.iter().rev().find_map(|step| step.strip_prefix("f:")).unwrap_or_default()
    }

    fn child(&mut self, step: String, field: Versions<'_>, parent: &Holders<'_>) -> Option<Json> {
        let holders = parent.below(&step);
        self.path.push(step);
        let sent = self.field(field, &holders);
        self.path.pop();
        sent
    }

    /// What to send for one field.
    fn field(&mut self, field: Versions<'_>, holders: &Holders<'_>) -> Option<Json> {
        let Versions { before, after, live } = field;
        if live.is_null() {
            return (before != after && !after.is_null()).then(|| after.clone());
        }
        if before.is_null() && after.is_null() && !holders.include(Role::Us) {
            return None;
        }
        let keys = holders.list_keys().filter(|_| live.is_array() && (after.is_array() || after.is_null()));
        let is_map = live.is_object() && (after.is_object() || after.is_null());
        let has_parts = keys.is_some() || (is_map && !holders.hold_it_whole());
        if field.is_removed() && !(has_parts && self.removes_by_parts(field, holders)) {
            self.remove(before, holders);
            return None;
        }
        if let Some(keys) = keys {
            let sent = self.list(field, &keys, holders);
            return (!sent.is_empty() || (before.is_null() && after.is_array())).then(|| sent.into());
        }
        if is_map && (has_parts || field.is_changed()) {
            let sent = self.map(field, holders);
            // Without `{}`, the server would drop the map with our last field, and all that nobody holds in it.
            let needs_place = match self.removal {
                _ if !after.is_null() => holders.include(Role::Us) || field.is_changed(),
                Removal::Delete => self.path.last().is_some_and(|step| step.starts_with("f:")),
                Removal::Release => false,
            };
            return (!sent.is_empty() || needs_place).then(|| sent.into());
        }
        if field.is_changed() { Some(after.clone()) } else { self.unchanged(field, holders) }
    }

    fn unchanged(&mut self, field: Versions<'_>, holders: &Holders<'_>) -> Option<Json> {
        let inherits = holders.include(Role::Predecessor) && !field.after.is_null();
        if inherits {
            self.claims.from_predecessors.push(self.path.clone());
        }
        (inherits || holders.is_empty() || holders.include(Role::Us)).then(|| field.live.clone())
    }

    fn map(
        &mut self,
        Versions { before, after, live }: Versions<'_>,
        holders: &Holders<'_>,
    ) -> Map<String, Json> {
        let names: BTreeSet<_> =
            [after, live].into_iter().filter_map(Json::as_object).flat_map(Map::keys).collect();
        let mut sent = Map::new();
        for name in names {
            let mut field = Versions { before: &before[name], after: &after[name], live: &live[name] };
            if leftovers::must_go(self.name(), name, before, after) {
                field = Versions { before: field.live, after: &Json::Null, live: field.live };
            }
            sent.extend(self.child(format!("f:{name}"), field, holders).map(|value| (name.clone(), value)));
        }
        sent
    }

    fn list(&mut self, list: Versions<'_>, keys: &BTreeSet<String>, holders: &Holders<'_>) -> Vec<Json> {
        let (before, after, live) = (items(list.before), items(list.after), items(list.live));
        let (before_pairs, after_pairs) = (pair(before, live, keys), pair(after, live, keys));
        let steps: Vec<_> = live.iter().map(|item| item_step(item, keys)).collect();
        let mut groups = HashMap::<_, Vec<_>>::new();
        steps.iter().enumerate().for_each(|(index, step)| groups.entry(step).or_default().push(index));
        let versions = |index: usize| {
            let position = |pairs: &[Option<usize>]| pairs.iter().position(|pair| *pair == Some(index));
            Versions {
                before: position(&before_pairs).map_or(&Json::Null, |position| &before[position]),
                after: position(&after_pairs).map_or(&Json::Null, |position| &after[position]),
                live: &live[index],
            }
        };
        let mut sent: Vec<_> = (0..live.len())
            .map(|index| match groups[&steps[index]].as_slice() {
                [_] => self.item(steps[index].clone(), versions(index), keys, holders),
                // An apply cannot name one of two items with the same key. It leaves both, or replaces both.
                twins if twins.iter().all(|twin| !versions(*twin).is_changed()) => None,
                twins if twins.iter().any(|twin| !versions(*twin).after.is_null()) => {
                    Some(versions(index).after.clone()).filter(|item| !item.is_null())
                }
                _ => self.child(steps[index].clone(), versions(index), holders),
            })
            .collect();

        // The server orders items as they are sent, so the live order stands unless the configured one changed.
        let is_new = |item: &Json| !before.contains(item);
        let has_new = after.iter().zip(&after_pairs).any(|(item, pair)| pair.is_none() && is_new(item));
        let old_order = before_pairs.iter().flatten().filter(|index| after_pairs.contains(&Some(**index)));
        let mut ordered = Vec::new();
        if has_new || !old_order.eq(after_pairs.iter().flatten()) {
            ordered.extend(after.iter().zip(&after_pairs).filter_map(|(item, pair)| match pair {
                Some(index) => sent[*index].take(),
                None => is_new(item).then(|| item.clone()),
            }));
        }
        ordered.extend(sent.into_iter().flatten());
        ordered
    }

    /// A configured item is always named, even if others hold all of it, so that it has a place in the order.
    fn item(
        &mut self,
        step: String,
        item: Versions<'_>,
        keys: &BTreeSet<String>,
        list: &Holders<'_>,
    ) -> Option<Json> {
        let sent = self.child(step, item, list);
        let mut sent = match sent {
            None if item.after.is_null() => return None,
            // A defaulted key, which we hold only because we had to name the item, is no reason to keep it.
            Some(Json::Object(sent)) if item.is_removed() && sent.keys().all(|name| keys.contains(name)) => {
                return None;
            }
            _ if keys.is_empty() => return Some(item.live.clone()),
            Some(Json::Object(sent)) => sent,
            _ => Map::new(),
        };
        sent.extend(keys.iter().filter_map(|key| Some((key.clone(), item.live.get(key)?.clone()))));
        Some(sent.into())
    }

    /// Whether a removed map or list has content that stays. If not it goes whole, with its defaults.
    fn removes_by_parts(&self, Versions { before, live, .. }: Versions<'_>, holders: &Holders<'_>) -> bool {
        if self.removal == Removal::Release {
            return true;
        }
        if self.path.last().is_some_and(|step| !step.starts_with("f:")) {
            return false;
        }
        let has_more = match live {
            Json::Array(live) => {
                pair(items(before), live, &holders.list_keys().unwrap_or_default()).iter().flatten().count()
                    < live.len()
            }
            _ => SHARED_MAPS.contains(&self.name()) && live != before,
        };
        // Whoever made the map also holds the defaults that came with it.
        let added_later = |fields: &FieldSet| !fields.is_member && exceeds(fields, before);
        has_more
            || holders.iter().any(|holder| match holder.role {
                Role::Us | Role::Predecessor => false,
                Role::Yields => added_later(holder.fields),
                Role::Keeps => added_later(holder.fields) || overlaps(holder.fields, before),
            })
    }

    fn remove(&mut self, before: &Json, holders: &Holders<'_>) {
        if self.removal == Removal::Release {
            return;
        }
        let mut keepers =
            holders.iter().filter(|holder| holder.role == Role::Keeps && holder.fields.is_member);
        if let Some(keeper) = keepers.find(|keeper| overlaps(keeper.fields, before)) {
            self.kept.push((display(&self.path), keeper.name.to_owned()));
        } else if holders.is_empty()
            || holders.is_part_of_whole
            || holders.iter().any(|holder| holder.role != Role::Us)
        {
            self.claims.from_everyone.push(self.path.clone());
        }
    }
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

fn display(path: &[String]) -> String {
    let step = |step: &String| match step.strip_prefix("f:") {
        Some(name) => format!(".{name}"),
        None => format!("[{}]", step.get(2..).unwrap_or_default()),
    };
    path.iter().map(step).collect()
}
