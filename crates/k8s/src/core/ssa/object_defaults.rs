//! A CRD may give a whole object as a field's default. Once that field is configured, a new object would not get the
//! default, so an edit has to take it out.

use serde_json::Value as Json;

use crate::core::json::entries;
use crate::core::pairing::pair;
use crate::core::schema::FieldSchema;

/// Adds to `before` what `live` still has of the default of each object that `after` newly configures.
pub(crate) fn add_object_defaults(before: &mut Json, after: &Json, live: &Json, schema: FieldSchema<'_>) {
    match (before, after, live) {
        (Json::Object(before), Json::Object(fields), Json::Object(_)) => {
            for (name, after) in fields {
                if let Some(before) = before.get_mut(name) {
                    add_object_defaults(before, after, &live[name], schema.field(name));
                } else if let Some(default) = schema.default_of(name, live).filter(|_| after.is_object()) {
                    before.extend(shared(&default, &live[name]).map(|shared| (name.clone(), shared)));
                }
            }
        }
        // Any other list is written whole.
        (Json::Array(before), Json::Array(after), Json::Array(live)) => {
            let Some(keys) = schema.list_keys() else { return };
            let partners = pair(after, before, &keys).into_iter().zip(pair(after, live, &keys));
            for (after, (old, found)) in after.iter().zip(partners) {
                if let Some((old, found)) = old.zip(found) {
                    add_object_defaults(&mut before[old], after, &live[found], schema.item());
                }
            }
        }
        _ => {}
    }
}

/// The part of a default that nobody has changed, if there is any.
fn shared(default: &Json, live: &Json) -> Option<Json> {
    if !default.is_object() {
        return (default == live).then(|| default.clone());
    }
    let field = |(name, default): (&String, &Json)| Some((name.clone(), shared(default, &live[name])?));
    let fields: serde_json::Map<_, _> = entries(default).filter_map(field).collect();
    (!fields.is_empty()).then(|| fields.into())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::core::GroupKind;
    use crate::core::schema::KindSchema;

    #[test]
    fn only_the_unchanged_part_of_a_default_counts_as_configured() {
        let retry = json!({"default": {"tries": 3, "pause": 1}});
        let schema =
            KindSchema::with_rules(GroupKind("a.test", "A"), &json!({"properties": {"retry": retry}}));
        let live = json!({"retry": {"tries": 3, "pause": 9}});
        for (after, expected) in
            [(json!({"retry": {}}), json!({"retry": {"tries": 3}})), (json!({}), json!({}))]
        {
            let mut before = json!({});
            add_object_defaults(&mut before, &after, &live, schema.root());
            assert_eq!(before, expected);
        }
    }
}
