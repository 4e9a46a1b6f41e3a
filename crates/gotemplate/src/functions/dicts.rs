//! Sprig's functions for maps. `set`, `unset` and the merges change the map that they are given.

use super::Table;
use crate::error::Result;
use crate::format;
use crate::limits::{self, Depth};
use crate::value::{List, Map, MapType, Str, Value};

pub(super) fn add_to(table: &mut Table) {
    table.add("dict", |values: Vec<Value>| -> Result<Map> {
        let entry = |pair: &[Value]| {
            Ok((format::to_string(&pair[0])?, pair.get(1).cloned().unwrap_or_else(|| "".into())))
        };
        values.chunks(2).map(entry).collect()
    });
    table.add("get", |map: Map, key: Str| map.get(key).unwrap_or_else(|| "".into()));
    table.add("hasKey", |map: Map, key: Str| map.contains_key(key));
    table.add("dig", dig);
    table.add("set", |map: Map, key: Str, value: Value| -> Result<Map> {
        if map.is_nil() {
            return Err("assignment to entry in nil map".into());
        }
        map.insert(key, value);
        Ok(map)
    });
    table.add("unset", |map: Map, key: Str| {
        map.remove(key);
        map
    });

    table.add("keys", |maps: Vec<Map>| {
        limits::check_items(maps.iter().map(Map::len).sum())
            .map(|()| List::strings(maps.iter().flat_map(Map::entries).map(|(key, _)| key)))
    });
    table.add("values", |map: Map| List::from_iter(map.borrow().values().cloned()));
    table.add("pluck", |key: Str, maps: Vec<Map>| {
        List::from_iter(maps.iter().filter_map(|map| map.get(&key)))
    });
    table.add("pick", |map: Map, keys: Vec<Str>| {
        Map::from_iter(keys.into_iter().filter_map(|key| map.get(&key).map(|value| (key, value))))
    });
    table.add("omit", |map: Map, keys: Vec<Str>| {
        let rest = Map::from_iter(map.entries());
        keys.iter().for_each(|key| drop(rest.remove(key)));
        rest
    });
    table.add("merge mustMerge", |target: Map, sources: Vec<Map>| merge_all(target, &sources, false));
    table.add("mergeOverwrite mustMergeOverwrite", |target: Map, sources: Vec<Map>| {
        merge_all(target, &sources, true)
    });
}

/// The arguments are keys, then a default, then the map.
fn dig(arguments: Vec<Value>) -> Result<Value> {
    let [keys @ .., default, start] = &arguments[..] else {
        return Err("expected keys, a default and a map".into());
    };
    if keys.is_empty() || keys.iter().any(|key| !matches!(key, Value::String(_))) {
        return Err("expected one or more keys that are strings, then a default and a map".into());
    }
    let mut current = start.clone();
    for key in keys.iter().filter_map(Value::as_bytes) {
        let map = current.as_map().filter(|map| map.map_type() == MapType::Any);
        let map =
            map.ok_or_else(|| format!("expected {}; got {}", MapType::Any.name(), current.type_name()))?;
        let Some(next) = map.get(key) else { return Ok(default.clone()) };
        current = next;
    }
    Ok(current)
}

fn merge_all(mut target: Map, sources: &[Map], overwrites: bool) -> Result<Map> {
    for source in sources.iter().filter(|source| !source.is_nil()) {
        if target.is_nil() {
            target = Map::new();
        }
        merge(&target, source, overwrites, Depth::TOP)?;
    }
    Ok(target)
}

/// Follows mergo. Maps merge, and are shared rather than copied. An empty value, even `false`, counts as missing.
fn merge(target: &Map, source: &Map, overwrites: bool, depth: Depth) -> Result<()> {
    let inner = depth.inner()?;
    limits::spend(source.len())?;
    for (key, new) in source.entries() {
        let old = target.get(&key).unwrap_or_default();
        let replaces = match (&old, &new) {
            (_, Value::Nil) => overwrites,
            (Value::Map(old), Value::Map(new)) if !old.is_nil() => {
                merge(old, new, overwrites, inner)?;
                old.is_empty()
            }
            (Value::Object(_), Value::Map(_)) if old.kind() == "struct" => {
                return Err(format!("cannot merge a map into {}", old.type_name()).into());
            }
            _ => overwrites || !old.is_true(),
        };
        if replaces {
            if target.map_type() == MapType::Strings && source.map_type() != MapType::Strings {
                return Err("cannot merge a map of any values into a map of strings".into());
            }
            target.insert(key, new);
        }
    }
    Ok(())
}
