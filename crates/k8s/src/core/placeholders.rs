//! Standing in for values that are unknown in a plan, so that the server can judge the rest of the object.

use base::UNKNOWN;
use serde_json::Value as Json;

use super::json::has_unknown;

/// A built-in object with a valid value for each unknown. `None` if one of them is in a field whose value could
/// decide whether another field is valid.
pub(crate) fn with_placeholders(body: &Json) -> Option<Json> {
    let mut body = body.clone();
    fill(&mut body, "", "");
    (!has_unknown(&body)).then_some(body)
}

fn fill(value: &mut Json, parent: &str, name: &str) {
    match value {
        Json::Object(fields) => fields.iter_mut().for_each(|(key, field)| fill(field, name, key)),
        Json::Array(items) if matches!(name, "args" | "command") => {
            items.iter_mut().for_each(|item| fill(item, name, ""))
        }
        Json::Array(items) => items.iter_mut().for_each(|item| fill(item, parent, name)),
        Json::String(text) if text == UNKNOWN => match (parent, name) {
            ("annotations" | "args" | "command", _)
            | ("env", "value")
            | ("containers" | "initContainers", "image") => {
                *text = "0".into();
            }
            // `{}` in base64, which suits a registry's credentials too.
            ("binaryData" | "data", _) => *text = "e30=".into(),
            _ => {}
        },
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_image_can_be_stood_in_for_but_a_name_that_others_refer_to_cannot() {
        let pod = |image, volume| json!({"containers": [{"image": image, "args": [image]}], "volumes": [{"name": volume}]});
        assert_eq!(with_placeholders(&pod(UNKNOWN, "a")), Some(pod("0", "a")));
        assert_eq!(with_placeholders(&pod("a", UNKNOWN)), None);
    }
}
