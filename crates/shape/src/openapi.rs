//! What a value's OpenAPI schema says of it: see [`Field::schema`](crate::Field::schema).

use regex_lite::Regex;
use serde_json::Value as Json;
use tfplugin::{Path, Value};

/// Gives a value the defaults that a server would, which takes a null field as unset.
pub fn fill_defaults(value: &mut Json, schema: &Json) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| fill_defaults(item, &schema["items"])),
        Json::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                if !property["default"].is_null() {
                    fields.entry(name).or_insert_with(|| property["default"].clone());
                }
            }
            fields.iter_mut().for_each(|(name, field)| fill_defaults(field, field_schema(schema, name)));
        }
        _ => {}
    }
}

/// A sentence for each part of a value that its schema refuses. None quotes a value, which may be sensitive.
pub(crate) fn faults(value: &Json, schema: &Json) -> Vec<String> {
    let mut found = Vec::new();
    visit(value, schema, &Path::default(), &mut found);
    found
}

fn visit(value: &Json, schema: &Json, at: &Path, found: &mut Vec<String>) {
    if value.is_null() || schema.is_null() {
        return;
    }
    if let Some(demand) = wrong_type(value, schema).or_else(|| broken_constraint(value, schema)) {
        let subject = if at.steps().is_empty() { "It".to_owned() } else { format!("`{at}` in it") };
        return found.push(format!("{subject} must {demand}."));
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        visit(item, &schema["items"], &at.index(index), found);
    }
    for (name, field) in value.as_object().into_iter().flatten() {
        if refuses(schema, name) && !field.is_null() {
            found.push(format!("The API has no field `{}` in it.", at.attribute(name)));
        } else {
            visit(field, field_schema(schema, name), &at.attribute(name), found);
        }
    }
}

fn field_schema<'s>(schema: &'s Json, name: &str) -> &'s Json {
    schema["properties"].get(name).unwrap_or(&schema["additionalProperties"])
}

fn refuses(schema: &Json, name: &str) -> bool {
    schema["properties"].as_object().is_some_and(|known| !known.contains_key(name))
        && schema["additionalProperties"].is_null()
}

fn wrong_type(value: &Json, schema: &Json) -> Option<String> {
    let wanted = match schema["type"].as_str()? {
        "array" if !value.is_array() => "a list",
        "boolean" if !value.is_boolean() => "a bool",
        "integer" | "number" if !value.is_number() => "a number",
        "object" if !value.is_object() => "an object",
        "string" if !value.is_string() => "a string",
        _ => return None,
    };
    Some(format!("be {wanted}"))
}

fn broken_constraint(value: &Json, schema: &Json) -> Option<String> {
    let is_value = |choice: &Json| Value::from_json(choice) == Value::from_json(value);
    if let Some(choices) =
        schema["enum"].as_array().filter(|all| !all.is_empty() && !all.iter().any(is_value))
    {
        let choices: Vec<_> = choices.iter().map(Json::to_string).collect();
        return Some(format!("be one of {}", choices.join(", ")));
    }
    let (size, [least, most], unit) = match value {
        Json::String(text) => (text.chars().count() as f64, ["minLength", "maxLength"], " characters long"),
        _ => (value.as_f64()?, ["minimum", "maximum"], ""),
    };
    if schema[least].as_f64().is_some_and(|least| size < least) {
        return Some(format!("be at least {}{unit}", schema[least]));
    }
    if schema[most].as_f64().is_some_and(|most| size > most) {
        return Some(format!("be at most {}{unit}", schema[most]));
    }
    let (text, pattern) = value.as_str().zip(schema["pattern"].as_str())?;
    // The server judges what this engine lacks, such as Unicode classes, or reads otherwise than Go's.
    let is_read_alike = text.is_ascii() && !pattern.contains(r"\<") && !pattern.contains(r"\>");
    (is_read_alike && !Regex::new(pattern).ok()?.is_match(text))
        .then(|| format!("match the pattern {pattern}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_constraint_refuses_what_a_server_would() {
        let routes = json!({"additionalProperties": {"properties": {"weight": {"type": "integer"}}}});
        for (schema, good, bad, words) in [
            (json!({"enum": ["a b", ""]}), json!(""), json!("a"), r#"It must be one of "a b", ""."#),
            (json!({"minimum": 1}), json!(1), json!(0.5), "It must be at least 1."),
            (json!({"maxLength": 1}), json!("é"), json!("ab"), "It must be at most 1 characters long."),
            (json!({"pattern": "^a+$"}), json!(1), json!("ab"), "It must match the pattern ^a+$."),
            (
                routes.clone(),
                json!({"a": {}}),
                json!({"a": {"wieght": 1}}),
                "The API has no field `a.wieght` in it.",
            ),
            (routes, json!({"a": null}), json!({"a": {"weight": "1"}}), "`a.weight` in it must be a number."),
        ] {
            assert_eq!(faults(&good, &schema), [""; 0]);
            assert_eq!(faults(&bad, &schema), [words]);
        }
        assert_eq!(faults(&json!("1"), &json!({"pattern": r"^\pL$"})), [""; 0]);
    }

    #[test]
    fn a_default_gets_the_defaults_inside_it() {
        let inner = json!({"default": {}, "properties": {"b": {"default": 1}, "c": {}}});
        let mut value = json!([{"a": null}, {"a": {"b": 0}}]);
        fill_defaults(&mut value, &json!({"items": {"properties": {"a": inner}}}));
        assert_eq!(value, json!([{"a": {"b": 1}}, {"a": {"b": 0}}]));
    }
}
