//! Keeps a dynamic value's Terraform types while its content changes.
//!
//! A map that became an object would count as changed wherever it is used, and lose its sensitivity marks.

use serde_json::Value as Json;
use tfplugin::{Type, Value};

/// `content` as a value with the types of `model`, wherever they still fit.
pub fn typed_like(model: &Value, content: &Json) -> Value {
    let value = Value::from_json(content);
    Value::Dynamic(Box::new(fitted(&Type::of(model), &value)), Box::new(value))
}

fn fitted(old: &Type, value: &Value) -> Type {
    match value {
        Value::Null => old.clone(),
        Value::List(items) => {
            let item_type = |(index, item)| fitted(old.item(index).unwrap_or(&Type::Dynamic), item);
            let types: Vec<_> = items.iter().enumerate().map(item_type).collect();
            match (old, shared(old.item(0), &types)) {
                (Type::List(_), Some(element)) => Type::list(element),
                (Type::Set(old_element), Some(element)) if **old_element == element => old.clone(),
                _ => Type::Tuple(types),
            }
        }
        Value::Object(entries) => {
            let entry_type =
                |(key, entry): (&String, _)| fitted(old.entry(key).unwrap_or(&Type::Dynamic), entry);
            let types: Vec<_> = entries.iter().map(entry_type).collect();
            match (old, shared(old.entry(""), &types)) {
                (Type::Map(_), Some(element)) => Type::map(element),
                _ => Type::object(entries.keys().zip(types)),
            }
        }
        _ => Type::of(value),
    }
}

/// The one type of a collection's elements, if they have one and it is certain.
fn shared(old: Option<&Type>, types: &[Type]) -> Option<Type> {
    let first = types.first().or(old)?;
    (types.iter().all(|ty| ty == first) && (types.is_empty() || is_certain(first))).then(|| first.clone())
}

fn is_certain(ty: &Type) -> bool {
    match ty {
        Type::Dynamic => false,
        Type::List(element) | Type::Set(element) | Type::Map(element) => is_certain(element),
        Type::Tuple(items) => items.iter().all(is_certain),
        Type::Object(attributes) => attributes.values().all(is_certain),
        Type::Bool | Type::Number | Type::String => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn collections_stay_collections_until_their_elements_differ() {
        let ty = Type::object([
            ("labels", Type::map(Type::String)),
            ("ports", Type::list(Type::Number)),
            ("unset", Type::Bool),
        ]);
        let model = Value::Dynamic(Box::new(ty.clone()), Box::default());
        let type_of = |content| Type::of(&typed_like(&model, &content));
        assert_eq!(type_of(json!({"labels": {"a": "b"}, "ports": [], "unset": null})), ty);
        assert_eq!(
            type_of(json!({"labels": {"a": tfplugin::UNKNOWN}, "ports": [1, "web"]})),
            Type::object([
                ("labels", Type::object([("a", Type::Dynamic)])),
                ("ports", Type::Tuple(vec![Type::Number, Type::String]))
            ])
        );
    }
}
