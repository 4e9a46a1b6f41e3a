//! Partial objects: some fields of an object that something else made.

use serde_json::{Map, Value as Json, json};

use crate::core::field_set::{FieldSet, field_step};
use crate::core::json::{at, entries, put};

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
}
