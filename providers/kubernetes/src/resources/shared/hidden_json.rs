//! A computed attribute in which a resource keeps a part of an object, where no plan shows it.
//!
//! Private data would not do: it does not reach the delete half of a replacement.

use k8s::core::deep_json;
use k8s::core::json::to_ascii;
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Nested, Type, Value};

/// It is nested because a new sensitive attribute at the top would give earlier states an update to plan.
pub fn attribute(description: &'static str) -> Attribute {
    let json = Attribute::computed(Type::String, "The values, as a partial object in JSON.").sensitive();
    let nested = Nested::single(Block::default().attribute("json", json));
    Attribute { nested: Some(nested.clone()), ..Attribute::computed(nested.implied_type(), description) }
}

/// The CLI would normalise other characters than ASCII, and so change the values.
pub fn encode(values: &Json) -> Value {
    (!values.is_null()).then(|| Value::object([("json", to_ascii(values))])).into()
}

/// Null if the attribute is.
pub fn decode(attribute: &Value) -> Json {
    deep_json::parse(attribute["json"].as_str().unwrap_or_default().as_bytes()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_come_back_whatever_their_depth_and_characters() {
        let deep = (0..150).fold(json!("cafe\u{301}"), |inner, _| json!({"a": inner}));
        for values in [Json::Null, deep] {
            assert_eq!(decode(&encode(&values)), values);
        }
    }
}
