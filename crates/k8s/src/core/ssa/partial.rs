//! Partial objects: some fields of an object that something else made.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};

use crate::core::field_set::{FieldSet, field_step, item_step};
use crate::core::json::{at, entries, items, put};
use crate::core::managers;
use crate::core::pairing::pair;

/// Maps that may have entries with no manager, such as a Secret's that came through `stringData`.
const SHARED_MAPS: [&[&str]; 4] =
    [&["data"], &["binaryData"], &["metadata", "labels"], &["metadata", "annotations"]];

/// The part of `after` that is not in `before`. A list counts as one value.
pub(crate) fn changed(before: &Json, after: &Json) -> Option<Json> {
    let Json::Object(fields) = after else { return (before != after).then(|| after.clone()) };
    let part = |(name, field): (&String, _)| Some((name.clone(), changed(&before[name], field)?));
    let parts: Map<_, _> = fields.iter().filter_map(part).collect();
    (!parts.is_empty()).then(|| parts.into())
}

/// Adds `{}` to `after` for each shared map that it leaves, if that map has entries without an owner. The server
/// would otherwise drop the whole map with our last entry.
pub(crate) fn with_empty_maps(after: &Json, before: &Json, live: &Json) -> Json {
    let (mut after, owned) = (after.clone(), FieldSet::of_all(live));
    for path in SHARED_MAPS {
        let owned = owned.at(&path.iter().map(|name| field_step(name)).collect::<Vec<_>>());
        let has_unowned = entries(at(live, path)).any(|(key, _)| owned.at(&[field_step(key)]).is_empty());
        if has_unowned && at(before, path).is_object() && at(&after, path).is_null() {
            put(&mut after, path, json!({}));
        }
    }
    after
}

/// The part of `fields` that lies on any of `paths`, such as `spec.containers[0].image`. A path passes through
/// every item of a list.
pub(crate) fn select<'a>(fields: &Json, paths: impl IntoIterator<Item = &'a str>) -> Option<Json> {
    let names = |path: &'a str| path.split('.').filter_map(|step| step.split('[').next()).collect::<Vec<_>>();
    let paths: Vec<_> = paths.into_iter().map(names).collect();
    select_below(fields, &paths.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

fn select_below(fields: &Json, paths: &[&[&str]]) -> Option<Json> {
    match fields {
        _ if paths.is_empty() => None,
        _ if paths.iter().any(|path| path.is_empty()) => Some(fields.clone()),
        Json::Array(items) => {
            // An item with no name has other keys, or none, and can only be kept whole.
            let part = |item: &Json| {
                let mut part = select_below(item, paths)?;
                let Some(name) = item.get("name") else { return Some(item.clone()) };
                put(&mut part, &["name"], name.clone());
                Some(part)
            };
            let parts: Vec<_> = items.iter().filter_map(part).collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        Json::Object(entries) => {
            let part = |(name, field): (&String, _)| {
                let below: Vec<_> =
                    paths.iter().filter_map(|path| path.strip_prefix(&[name.as_str()])).collect();
                Some((name.clone(), select_below(field, &below)?))
            };
            let parts: Map<_, _> = entries.iter().filter_map(part).collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        _ => None,
    }
}

/// A patch's fields, and the values that they displaced.
#[derive(Clone, Copy)]
pub(crate) struct Patched<'a> {
    pub fields: &'a Json,
    pub displaced: &'a Json,
    pub manager: &'a str,
}

impl Patched<'_> {
    /// The fields of `live` that the patch's manager still owns. Someone else has changed any other.
    fn owned(&self, live: &Json) -> FieldSet {
        let mut owned = FieldSet::default();
        let ours = managers::entries(live).iter().filter(|entry| entry["manager"] == self.manager);
        ours.for_each(|entry| owned.extend(&FieldSet::of_entry(entry)));
        owned
    }
}

/// The values that will stand displaced once the `old` patch has become `fields`, given the object before that.
pub(crate) fn displaced_by(fields: &Json, old: Patched<'_>, live: &Json) -> Json {
    let pick = |[new, old, displaced, live]: [&Json; 4], owned: &FieldSet| {
        // Someone may have overwritten our value since, and then theirs is the one to go back to.
        let is_theirs = old.is_null() || owned.is_empty();
        Some(if is_theirs && new != live { live } else { displaced }.clone()).filter(|value| !value.is_null())
    };
    let owners = Owners { all: &FieldSet::of_all(live), ours: &old.owned(live) };
    leaves([fields, old.fields, old.displaced, live], owners, &pick).unwrap_or_default()
}

/// The displaced values to write back as the `old` patch becomes `fields`.
pub(crate) fn to_restore(old: Patched<'_>, fields: &Json, live: &Json) -> Option<Json> {
    let pick = |[displaced, new, ..]: [&Json; 4], owned: &FieldSet| {
        (new.is_null() && !displaced.is_null() && !owned.is_empty()).then(|| displaced.clone())
    };
    let ours = &old.owned(live);
    leaves([old.displaced, fields, &Json::Null, live], Owners { all: ours, ours }, &pick)
}

/// Who owns the parts of one value.
#[derive(Clone, Copy)]
struct Owners<'a> {
    /// Says which parts are atomic, and which keys a list has.
    all: &'a FieldSet,
    ours: &'a FieldSet,
}

impl Owners<'_> {
    fn below(self, step: String) -> Self {
        let step = [step];
        Self { all: self.all.at(&step), ours: self.ours.at(&step) }
    }
}

/// Chooses a leaf's value from its versions and what we own of it.
type Pick<'a> = &'a dyn Fn([&Json; 4], &FieldSet) -> Option<Json>;

/// A partial object with what `pick` gives for each leaf of the first of `versions`. The last is the live object.
fn leaves(versions: [&Json; 4], owners: Owners<'_>, pick: Pick<'_>) -> Option<Json> {
    let [guide, .., live] = versions;
    match (guide, owners.all.list_keys()) {
        _ if live.is_null() => None,
        (Json::Object(fields), _) if !owners.all.is_leaf() => {
            let part = |name: &String| {
                Some((
                    name.clone(),
                    leaves(versions.map(|each| &each[name]), owners.below(field_step(name)), pick)?,
                ))
            };
            let parts: Map<_, _> = fields.keys().filter_map(part).collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        (Json::Array(guides), Some(keys)) => {
            let parts: Vec<_> = guides
                .iter()
                .filter_map(|item| leaves_of_item(item, versions, &keys, owners, pick))
                .collect();
            (!parts.is_empty()).then(|| parts.into())
        }
        _ => pick(versions, owners.ours),
    }
}

fn leaves_of_item(
    item: &Json,
    lists: [&Json; 4],
    keys: &BTreeSet<String>,
    owners: Owners<'_>,
    pick: Pick<'_>,
) -> Option<Json> {
    let versions = lists.map(|list| {
        pair(std::slice::from_ref(item), items(list), keys)[0].map_or(&Json::Null, |index| &list[index])
    });
    let live = versions[3];
    let mut part = leaves(versions, owners.below(item_step(live, keys)), pick)?;
    let fields = part.as_object_mut()?;
    fields.retain(|name, _| !keys.contains(name));
    if fields.is_empty() {
        return None;
    }
    fields.extend(keys.iter().filter_map(|key| Some((key.clone(), live.get(key)?.clone()))));
    Some(part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fields_that_the_server_names_are_selected() {
        let containers = json!([{"name": "a", "image": "x", "args": ["y"]}, {"name": "b", "tty": true}]);
        let fields = json!({"spec": {"replicas": 2, "containers": containers}});
        let selected = select(&fields, ["spec.containers[3].image"]);
        assert_eq!(selected, Some(json!({"spec": {"containers": [{"name": "a", "image": "x"}]}})));
        assert_eq!(select(&fields, ["spec.selector"]), None);
    }

    #[test]
    fn our_own_value_is_not_displaced_when_the_server_has_respelt_it() {
        let fields = json!({"cpu": "0.5", "ports": [{"port": 80}]});
        let owned = json!([{"manager": "us", "fieldsV1": {"f:cpu": {}, "f:ports": {}}}]);
        let ports = json!([{"port": 80, "protocol": "TCP"}]);
        let live = json!({"metadata": {"managedFields": owned}, "cpu": "500m", "ports": ports});
        assert_eq!(
            displaced_by(&fields, Patched { fields: &fields, displaced: &Json::Null, manager: "us" }, &live),
            Json::Null
        );
    }

    #[test]
    fn a_displaced_value_comes_back_unless_someone_has_changed_the_field_since() {
        let object = |image: &str, size: u8, owners: Json| {
            let entries: Json =
                entries(&owners).map(|(name, fields)| json!({"manager": name, "fieldsV1": fields})).collect();
            json!({"metadata": {"managedFields": entries}, "containers": [{"name": "a", "image": image}], "size": size})
        };
        let image = json!({r#"k:{"name":"a"}"#: {".": {}, "f:name": {}, "f:image": {}}});
        let fields = json!({"containers": [{"name": "a", "image": "ours"}], "size": 2, "new": 1});
        let before = object("theirs", 1, json!({"helm": {"f:containers": image, "f:size": {}}}));
        let displaced = displaced_by(
            &fields,
            Patched { fields: &Json::Null, displaced: &Json::Null, manager: "us" },
            &before,
        );
        assert_eq!(displaced, json!({"containers": [{"name": "a", "image": "theirs"}], "size": 1}));

        let now = object("ours", 3, json!({"us": {"f:containers": image}, "kubectl": {"f:size": {}}}));
        let old = Patched { fields: &fields, displaced: &displaced, manager: "us" };
        assert_eq!(to_restore(old, &Json::Null, &now), Some(json!({"containers": displaced["containers"]})));
        assert_eq!(to_restore(old, &fields, &now), None);
        assert_eq!(
            displaced_by(&fields, old, &now),
            json!({"containers": displaced["containers"], "size": 3})
        );
    }
}
