//! Finds the live item that each configured item of a list stands for.

use std::collections::BTreeSet;

use serde_json::Value as Json;

/// For each configured item, the index of the live one with the same `keys`. With no keys, the whole item counts.
///
/// A key that is not written has a default. A port's `protocol` is TCP; any other matches whatever is left over.
pub fn pair(configured: &[Json], live: &[Json], keys: &BTreeSet<String>) -> Vec<Option<usize>> {
    let mut pairs = vec![None; configured.len()];
    let mut is_taken = vec![false; live.len()];
    for guess_defaults in [false, true] {
        for (item, pair) in configured.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            *pair = (0..live.len())
                .find(|&index| !is_taken[index] && is_same(item, &live[index], keys, guess_defaults));
            if let Some(index) = *pair {
                is_taken[index] = true;
            }
        }
    }
    pairs
}

fn is_same(configured: &Json, live: &Json, keys: &BTreeSet<String>, guess_defaults: bool) -> bool {
    if keys.is_empty() {
        return configured == live;
    }
    keys.iter().all(|key| match (&configured[key], &live[key]) {
        (Json::Null, live) if key == "protocol" => live.is_null() || live == "TCP",
        (Json::Null, live) => live.is_null() || guess_defaults,
        (configured, live) => configured == live || is_spelling_of(configured, live),
    })
}

/// Terraform turns `80` into `"80"` wherever it has to unify types.
fn is_spelling_of(configured: &Json, live: &Json) -> bool {
    match (configured, live) {
        (Json::String(text), Json::Number(number)) | (Json::Number(number), Json::String(text)) => {
            text == number.as_str()
        }
        _ => false,
    }
}
