//! Fields and list items that someone else has added to a job. A refresh by `shape` ignores them, but our next
//! write replaces the whole job and would remove them, so the plan must show them.

use shape::{Cardinality, Field, Shape};
use tfplugin::Value;

use super::table::{SHARED_MAPS, TABLE};

/// Brings into `stored` whatever only `live` has.
pub fn add_additions(shape: &Shape, stored: &mut Value, live: &Value) {
    for field in
        shape.fields.iter().filter(|field| !field.input_only && !SHARED_MAPS.contains(&field.name.as_str()))
    {
        let (ours, theirs) = (&stored[field.name.as_str()], &live[field.name.as_str()]);
        let merged = match field.shape() {
            _ if is_blank(theirs) => continue,
            Some(inner) => add_items(field, TABLE.shape(inner), ours.items(), theirs.items()),
            None if is_blank(ours) => theirs.clone(),
            None => continue,
        };
        stored.set(&field.name, merged);
    }
}

fn add_items(field: &Field, shape: &Shape, ours: &[Value], theirs: &[Value]) -> Value {
    let mut unpaired: Vec<_> = ours.iter().collect();
    let mut items = Vec::new();
    for live in theirs {
        let is_partner = |stored: &&Value| {
            field.keys.iter().all(|key| stored[key.as_str()].as_text() == live[key.as_str()].as_text())
        };
        items.push(unpaired.iter().position(is_partner).map_or_else(
            || live.clone(),
            |index| {
                let mut stored = unpaired.remove(index).clone();
                add_additions(shape, &mut stored, live);
                stored
            },
        ));
    }
    if field.cardinality == Cardinality::Set {
        items.sort();
    }
    Value::List(items)
}

/// Whether it holds nothing but zeros, which to Google is the same as absent.
fn is_blank(value: &Value) -> bool {
    let is_zero = value.is_null()
        || value.as_str() == Some("")
        || value.as_i64() == Some(0)
        || value.as_bool() == Some(false);
    match value {
        Value::List(items) => items.iter().all(is_blank),
        Value::Object(entries) => entries.values().all(is_blank),
        _ => is_zero,
    }
}
