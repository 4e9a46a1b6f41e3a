//! The `object` attribute: what it shows of a live object, and how much of it an edit leaves known.
//!
//! The CLI plans twice, the second time with unknowns resolved, and the second plan must fit within the first.
//! So which keys and items the planned value has never depends on a value that may be unknown.

use k8s::core::body::{is_never_written, visible};
use k8s::core::pairing::counterpart;
use k8s::core::{GroupKind, credentials, quirks};
use serde_json::{Map, Value as Json};
use tfplugin::{Path, Step, UNKNOWN, Value};

use crate::resources::shared::dynamic::typed_like;

/// The attribute after a refresh.
pub(super) fn refreshed(prior: &Value, live: &Json) -> Value {
    let mut object = shown(live);
    keep_spelling(prior, &mut object);
    typed_like(prior, &object)
}

/// A provider cannot see which values of a manifest are marked sensitive, so it repeats none that are likely to be.
fn shown(live: &Json) -> Json {
    let mut object = visible(live);
    credentials::remove(&mut object);
    object
}

/// hashicorp/kubernetes holds a port that may also be a name as a string, and a switch must not change it.
fn keep_spelling(prior: &Value, value: &mut Json) {
    match value {
        Json::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| keep_spelling(&prior[name.as_str()], field))
        }
        Json::Array(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| keep_spelling(&prior[index], item))
        }
        Json::Number(number) if prior.as_str() == Some(number.as_str()) => *value = number.to_string().into(),
        _ => {}
    }
}

/// The attribute when the manifest goes from `before` to `after`: unknown wherever they differ.
pub(super) fn planned(prior: &Value, before: &Json, after: &Json) -> Value {
    let object = prior.to_json();
    let mut planned = plan(&object, before, after, &Path::default());
    if let Some(fields) = planned.as_object_mut() {
        if GroupKind::of(&object) == GroupKind::SECRET {
            fields.retain(|name, _| name != "data" && name != "stringData");
        }
        // The server allocates or clears addresses and node ports.
        let changes_type =
            GroupKind::of(&object) == GroupKind::SERVICE && before["spec"]["type"] != after["spec"]["type"];
        if changes_type {
            fields.insert("spec".into(), UNKNOWN.into());
        }
        if object["apiVersion"] != after["apiVersion"] {
            fields.insert("apiVersion".into(), UNKNOWN.into());
        }
    }
    typed_like(prior, &planned)
}

fn plan(object: &Json, before: &Json, after: &Json, path: &Path) -> Json {
    match (object, before, after) {
        _ if before == after => object.clone(),
        (Json::Object(fields), Json::Object(_) | Json::Null, Json::Object(wanted)) => {
            let mut planned = fields.clone();
            for (name, field) in wanted.iter().filter(|(name, _)| !is_never_written(path, name)) {
                // A field that was configured and yet is absent, as null or as empty, may well stay absent.
                if fields.contains_key(name) || before.get(name).is_none() {
                    let is_new = before.get(name).is_none() && !fields.contains_key(name);
                    let value = if is_new {
                        UNKNOWN.into()
                    } else {
                        plan(&object[name], &before[name], field, &path.attribute(name))
                    };
                    planned.insert(name.clone(), value);
                }
            }
            let holds_plain_keys =
                matches!(path.steps().last(), Some(Step::Attribute(name)) if quirks::is_user_map(name));
            let removed =
                before.as_object().into_iter().flat_map(Map::keys).filter(|name| !wanted.contains_key(*name));
            for name in removed.filter(|name| !is_never_written(path, name)) {
                // Any other field may get a default in its place.
                if planned.remove(name).is_some() && !holds_plain_keys {
                    planned.insert(name.clone(), UNKNOWN.into());
                }
            }
            planned.into()
        }
        (Json::Array(items), Json::Array(before), Json::Array(after)) => {
            plan_items(items, before, after, path).map_or_else(|| UNKNOWN.into(), Json::Array)
        }
        _ => UNKNOWN.into(),
    }
}

/// Items are followed by name where they have one, else by position.
fn plan_items(items: &[Json], before: &[Json], after: &[Json], path: &Path) -> Option<Vec<Json>> {
    // An item that turns out to be null takes no place in the object.
    if after.iter().chain(before).any(|item| item.is_null() || item == UNKNOWN) {
        return None;
    }
    if items.len() == before.len() {
        let planned = after.iter().enumerate().map(|(index, item)| {
            match (counterpart(before, item, index), counterpart(items, item, index)) {
                (Some(old), Some(live)) => plan(&items[live], &before[old], item, &path.index(index)),
                _ => UNKNOWN.into(),
            }
        });
        return Some(planned.collect());
    }
    // Others have added items, so the new order is certain only if ours stay the same ones.
    let is_same_item = |(old, new): (&Json, &Json)| old["name"].is_string() && old["name"] == new["name"];
    (before.len() == after.len() && before.iter().zip(after).all(is_same_item)).then(|| {
        let planned =
            items.iter().enumerate().map(|(index, item)| match counterpart(after, item, usize::MAX) {
                Some(ours) => plan(item, &before[ours], &after[ours], &path.index(index)),
                None => item.clone(),
            });
        planned.collect()
    })
}

/// The plan with its unknowns filled from the written object. The next refresh brings in anything else.
pub(super) fn filled(planned: &Value, live: &Json) -> Value {
    fn fill(planned: &mut Json, live: &Json) {
        match planned {
            Json::Object(fields) => fields.iter_mut().for_each(|(name, field)| fill(field, &live[name])),
            Json::Array(items) => {
                items.iter_mut().enumerate().for_each(|(index, item)| fill(item, &live[index]))
            }
            Json::String(text) if text == UNKNOWN => *planned = live.clone(),
            _ => {}
        }
    }
    let mut object = planned.to_json();
    fill(&mut object, &shown(live));
    typed_like(planned, &object)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn spec_plan(object: Json, before: Json, after: Json) -> Json {
        let [object, before, after] = [object, before, after].map(|spec| json!({"spec": spec}));
        planned(&Value::from_json(&object), &before, &after).to_json()["spec"].take()
    }

    #[test]
    fn only_what_is_edited_becomes_unknown() {
        let planned = spec_plan(
            json!({"ip": "a", "size": 1, "gone": 1, "labels": {"x": "1", "theirs": "1"}, "ports": [{"name": "a", "port": 1, "node": 9}]}),
            json!({"size": 1, "gone": 1, "labels": {"x": "1"}, "ports": [{"name": "a", "port": 1}]}),
            json!({"size": 2, "new": 1, "labels": {}, "ports": [{"name": "b"}, {"name": "a", "port": 2}]}),
        );
        let ports = json!([UNKNOWN, {"name": "a", "port": UNKNOWN, "node": 9}]);
        assert_eq!(
            planned,
            json!({"ip": "a", "size": UNKNOWN, "gone": UNKNOWN, "new": UNKNOWN, "labels": {"theirs": "1"}, "ports": ports})
        );
    }

    #[test]
    fn removed_labels_may_leave_one_that_the_server_keeps() {
        let labelled = json!({"metadata": {"name": "a", "labels": {"tier": "gold"}}});
        let planned = planned(&Value::from_json(&labelled), &labelled, &json!({"metadata": {"name": "a"}}));
        assert!(planned["metadata"]["labels"].is_unknown());
    }

    #[test]
    fn an_injected_item_keeps_its_place() {
        let ours = |image| json!([{"name": "app", "image": image}]);
        let planned =
            spec_plan(json!([{"name": "proxy"}, {"name": "app", "image": "1"}]), ours("1"), ours("2"));
        assert_eq!(planned, json!([{"name": "proxy"}, {"name": "app", "image": UNKNOWN}]));
    }

    #[test]
    fn an_unknown_that_turns_out_null_leaves_the_same_keys() {
        for before in [json!({"a": null}), json!({})] {
            let plan = |value| spec_plan(json!({}), before.clone(), json!({"a": value}));
            assert_eq!(plan(json!(UNKNOWN)), plan(json!(null)));
        }
    }
}
