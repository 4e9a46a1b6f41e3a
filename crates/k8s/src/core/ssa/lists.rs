//! What an apply sends for a list.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value as Json};

use super::apply_patch::{Versions, Walk};
use super::ownership::{Owners, Role};
use crate::core::field_set::item_step;
use crate::core::json::items;
use crate::core::pairing::{key_of, pair, reversed};
use crate::core::quirks;

impl Walk<'_> {
    /// The items to send for a list with `keys`.
    pub(super) fn list(
        &mut self,
        list: Versions<'_>,
        keys: &BTreeSet<String>,
        owners: &Owners<'_>,
    ) -> Vec<Json> {
        let (before, after, live) = (items(list.before), items(list.after), items(list.live));
        if [before, after, live].into_iter().any(|list| has_duplicate_keys(list, keys)) {
            // An apply that leaves the list out removes nothing from it, unless we own some of it.
            if before != after || owners.include(Role::Us) {
                self.whole_values.push((self.path.clone(), merged(list, keys).into()));
            }
            return Vec::new();
        }
        let (before_pairs, mut after_pairs) = (pair(before, live, keys), pair(after, live, keys));
        let in_before = reversed(&before_pairs, live.len());
        // An item that no longer writes one of its keys gets the default, and so may be another item.
        for (item, pair) in after.iter().zip(&mut after_pairs) {
            pair.take_if(|index| in_before[*index].is_some_and(|old| loses_a_key(&before[old], item, keys)));
        }
        let in_after = reversed(&after_pairs, live.len());
        let versions = |index: usize| Versions {
            before: in_before[index].map_or(&Json::Null, |position| &before[position]),
            after: in_after[index].map_or(&Json::Null, |position| &after[position]),
            live: &live[index],
        };
        let mut sent: Vec<_> =
            (0..live.len()).map(|index| self.item(versions(index), keys, owners)).collect();

        // The server orders items as they are sent, so the live order stands unless the configured one changed.
        let old: HashSet<_> = before.iter().collect();
        let has_new =
            after.iter().zip(&after_pairs).any(|(item, pair)| pair.is_none() && !old.contains(item));
        let old_order = before_pairs.iter().flatten().filter(|index| in_after[**index].is_some());
        let mut ordered = Vec::new();
        if has_new || !old_order.eq(after_pairs.iter().flatten()) {
            ordered.extend(after.iter().zip(&after_pairs).filter_map(|(item, pair)| match pair {
                Some(index) => sent[*index].take(),
                None => (!old.contains(item)).then(|| item.clone()),
            }));
        }
        ordered.extend(sent.into_iter().flatten());
        ordered
    }

    /// A configured item is always named, even if others own all of it, so that it has a place in the order.
    fn item(&mut self, item: Versions<'_>, keys: &BTreeSet<String>, list: &Owners<'_>) -> Option<Json> {
        let mut sent = match self.child(item_step(item.live, keys), item, list) {
            None if item.after.is_null() => return None,
            // A defaulted key, which we own only because we had to name the item, is no reason to keep it.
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

    /// An edited atomic list to which others have appended, with their items. `None` for any other.
    pub(super) fn with_items_of_others(&self, list: Versions<'_>) -> Option<Json> {
        let keys = quirks::shared_list_keys(self.name())
            .filter(|_| list.after.is_array() || list.after.is_null())?;
        let theirs: Vec<_> = items_of_others(list, &keys).collect();
        (!theirs.is_empty()).then(|| items(list.after).iter().chain(theirs).cloned().collect())
    }
}

fn loses_a_key(before: &Json, after: &Json, keys: &BTreeSet<String>) -> bool {
    key_of(before, keys).iter().zip(key_of(after, keys)).any(|(old, new)| old.is_some() && new.is_none())
}

fn has_duplicate_keys(list: &[Json], keys: &BTreeSet<String>) -> bool {
    let mut seen = HashSet::new();
    !list.iter().all(|item| seen.insert(key_of(item, keys)))
}

/// The wanted items in their order, and then those of others. An unchanged one stays as it is in the object.
fn merged(list: Versions<'_>, keys: &BTreeSet<String>) -> Vec<Json> {
    let (before, after, live) = (items(list.before), items(list.after), items(list.live));
    if before == after {
        return live.to_vec();
    }
    let live_of_before = pair(before, live, keys);
    let item = |(item, old): (&Json, Option<usize>)| {
        old.and_then(|old| live_of_before[old]).map_or(item, |index| &live[index]).clone()
    };
    let wanted = after.iter().zip(pair(after, before, &BTreeSet::new())).map(item);
    wanted.chain(items_of_others(list, keys).cloned()).collect()
}

/// The live items that are neither configured nor were.
fn items_of_others<'a>(
    list: Versions<'a>,
    keys: &BTreeSet<String>,
) -> impl Iterator<Item = &'a Json> + use<'a> {
    let live = items(list.live);
    let [old, new] =
        [list.before, list.after].map(|ours| reversed(&pair(items(ours), live, keys), live.len()));
    live.iter()
        .enumerate()
        .filter(move |(index, _)| old[*index].is_none() && new[*index].is_none())
        .map(|(_, item)| item)
}
