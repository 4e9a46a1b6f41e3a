//! Fills the user's values with the defaults of a chart and its subcharts.
//!
//! Maps are shared rather than copied wherever Helm shares them, since a template can change a map that another sees.

use gotemplate::{Map, Value};

use super::deep_copy;
use crate::subcharts::Node;

const GLOBAL: &str = "global";

/// What a null does to the default with the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nulls {
    /// Both are removed.
    Delete,
    /// The null stays, so that it can delete a default in a later pass.
    Keep,
}

/// A copy of `values` with the defaults of `chart`, and each subchart's values under its name.
pub fn with_defaults(chart: &Node<'_>, values: &Map, nulls: Nulls) -> Result<Map, String> {
    let values = deep_copy(values)?;
    fill_tree(chart, &values, nulls).map(|()| values)
}

fn fill_tree(chart: &Node<'_>, values: &Map, nulls: Nulls) -> Result<(), String> {
    for (key, default) in deep_copy(&chart.defaults)?.entries() {
        let is_subchart = chart.children.iter().any(|child| child.name.as_bytes() == &*key);
        match (values.get(&key), default) {
            (Some(Value::Map(given)), Value::Map(default)) if is_subchart => {
                fill(&given, &default, Nulls::Keep)
            }
            (_, default) => fill_entry(values, key, default, nulls),
        }
    }
    for child in &chart.children {
        let own = match values.get(&child.name) {
            None => Map::new(),
            Some(Value::Map(own)) => own,
            Some(_) => {
                return Err(format!("`{}` holds the values of a subchart, so it must be a map", child.name));
            }
        };
        values.insert(child.name.as_str(), own.clone());
        inherit_globals(&own, values);
        fill_tree(child, &own, nulls)?;
    }
    Ok(())
}

/// Adds to `values` what only `defaults` has, at every level.
pub fn fill(values: &Map, defaults: &Map, nulls: Nulls) {
    for (key, default) in defaults.entries() {
        fill_entry(values, key, default, nulls);
    }
}

fn fill_entry(values: &Map, key: gotemplate::Str, default: Value, nulls: Nulls) {
    match (values.get(&key), default) {
        (None, default) => values.insert(key, default),
        (Some(Value::Nil), _) if nulls == Nulls::Delete => _ = values.remove(&key),
        (Some(Value::Map(given)), Value::Map(default)) if !given.is_same(&default) => {
            fill(&given, &default, nulls)
        }
        _ => {}
    }
}

/// A parent's globals win, except where only one of the two has a map.
fn inherit_globals(child: &Map, parent: &Map) {
    let globals =
        |values: &Map| values.get(GLOBAL).map_or(Some(Map::new()), |globals| globals.as_map().cloned());
    let (Some(own), Some(inherited)) = (globals(child), globals(parent)) else { return };
    for (key, value) in inherited.entries() {
        match (own.get(&key), value) {
            (existing @ (None | Some(Value::Map(_))), Value::Map(map)) => {
                let shallow_copy: Map = map.entries().into_iter().collect();
                if let Some(Value::Map(existing)) = existing {
                    fill(&shallow_copy, &existing, Nulls::Keep);
                }
                own.insert(key, shallow_copy);
            }
            (Some(Value::Map(_)), _) | (_, Value::Map(_)) => {}
            (_, value) => own.insert(key, value),
        }
    }
    child.insert(GLOBAL, own);
}
