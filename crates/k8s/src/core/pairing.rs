//! Finds the live item that each configured item of a list stands for, in linear time.

use std::collections::{BTreeSet, HashMap, VecDeque};

use serde_json::Value as Json;

use super::compare::contains;
use super::json::{entries, to_text};

/// For each configured item, the index of the live one with the same `keys`. With no keys, the whole item counts.
///
/// A key that is not written has a default. A port's `protocol` is TCP; any other matches whatever is left over.
pub(crate) fn pair(configured: &[Json], live: &[Json], keys: &BTreeSet<String>) -> Vec<Option<usize>> {
    let mut unpaired = HashMap::<_, VecDeque<_>>::new();
    for (index, item) in live.iter().enumerate() {
        unpaired.entry(key_of(item, keys)).or_default().push_back(index);
    }
    let mut pairs: Vec<_> =
        configured.iter().map(|item| unpaired.get_mut(&key_of(item, keys))?.pop_front()).collect();

    let mut left_over: BTreeSet<_> = unpaired.into_values().flatten().collect();
    for (item, pair) in configured.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
        let key = key_of(item, keys);
        if key.contains(&None) && !item.is_null() {
            let fits = |index: &usize| {
                key.iter()
                    .zip(key_of(&live[*index], keys))
                    .all(|(ours, theirs)| ours.is_none() || *ours == theirs)
            };
            *pair = left_over.iter().copied().find(fits).inspect(|index| _ = left_over.remove(index));
        }
    }
    pairs
}

/// Like [`pair`], but also finds an item whose key someone has altered, such as a renumbered port: by its name,
/// or else by all its other fields if it is the only one missing.
pub(crate) fn pair_with_altered_keys(
    configured: &[Json],
    live: &[Json],
    keys: &BTreeSet<String>,
) -> Vec<Option<usize>> {
    let mut pairs = pair(configured, live, keys);
    let missing: Vec<_> =
        (0..pairs.len()).filter(|at| pairs[*at].is_none() && configured[*at].is_object()).collect();
    if missing.is_empty() || keys.is_empty() {
        return pairs;
    }
    let positions = reversed(&pairs, live.len());
    let mut left_over: Vec<_> = (0..live.len()).filter(|index| positions[*index].is_none()).collect();
    for &position in &missing {
        let item = &configured[position];
        let others = || entries(item).filter(|(name, _)| !keys.contains(*name));
        let is_same_item = |live: &Json| match &item["name"] {
            name @ Json::String(_) if !keys.contains("name") => live["name"] == *name,
            // A name alone, as of an image pull secret, does not say that another one stands for it.
            _ if keys.contains("name") && others().next().is_none() => false,
            _ => missing.len() == 1 && others().all(|(name, field)| contains(&live[name], field)),
        };
        pairs[position] =
            left_over.iter().position(|index| is_same_item(&live[*index])).map(|at| left_over.remove(at));
    }
    pairs
}

/// Where a list has the `item` that another version of it has at `index`: by its name if it has one, else there.
pub fn counterpart(list: &[Json], item: &Json, index: usize) -> Option<usize> {
    match &item["name"] {
        Json::Null => (index < list.len()).then_some(index),
        name if list.get(index).is_some_and(|other| other["name"] == *name) => Some(index),
        name => list.iter().position(|other| other["name"] == *name),
    }
}

/// The reverse of [`pair`]: for each of `length` live items, the configured one that stands for it.
pub(crate) fn reversed(pairs: &[Option<usize>], length: usize) -> Vec<Option<usize>> {
    let mut positions = vec![None; length];
    for (position, index) in pairs.iter().enumerate().filter_map(|(at, pair)| Some((at, (*pair)?))) {
        positions[index] = Some(position);
    }
    positions
}

/// An item's key. It is text, since Terraform turns `80` into `"80"` wherever it has to unify types.
pub(crate) fn key_of(item: &Json, keys: &BTreeSet<String>) -> Vec<Option<String>> {
    if keys.is_empty() {
        return vec![Some(item.to_string())];
    }
    let part = |key: &String| match &item[key] {
        // The server leaves out an empty string.
        value if value.is_null() || value == "" => (key == "protocol").then(|| "TCP".into()),
        value => Some(to_text(value)),
    };
    keys.iter().map(part).collect()
}
