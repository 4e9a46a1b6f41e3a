//! State that hashicorp/helm 2 wrote.

use serde_json::{Value as Json, json};

use super::schema::{self, VERSION};

/// In hashicorp/helm 2, blocks were lists and an unset text was often empty. Missing arguments get their defaults.
pub fn upgrade(version: i64, mut stored: Json) -> Json {
    let Some(attributes) = stored.as_object_mut() else { return stored };
    if version < VERSION {
        for name in ["metadata", "postrender"] {
            attributes.entry(name).and_modify(|block| *block = block[0].clone());
        }
        attributes.retain(|_, value| *value != "" && *value != json!([]));
    }
    for (name, default) in schema::defaults()
        .filter(|(name, _)| attributes.get(*name).is_none_or(Json::is_null))
        .collect::<Vec<_>>()
    {
        attributes.insert(name.into(), default.to_json());
    }
    stored
}
