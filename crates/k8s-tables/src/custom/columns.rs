//! The columns that only a user's type has. A built-in type gets the like from its exceptions and its hover text.

use serde_json::{Map, Value as Json, json};
use shape::{Cardinality, Field, Mode, Type, ValueType, fill_defaults};

use crate::api::{Property, is_open};

/// The keywords that [`Field::schema`] keeps of a scalar.
const CONSTRAINTS: [&str; 6] = ["enum", "maximum", "maxLength", "minimum", "minLength", "pattern"];
const RULES: &str = "x-kubernetes-validations";

/// `is_of_crd` says that a CRD defines the field, and not the API server itself.
pub(crate) fn complete_field(field: &mut Field, property: &Property<'_>, is_of_crd: bool) {
    let schema = property.schema;
    field.description = schema["description"].as_str().unwrap_or_default().trim().to_owned();
    field.has_dotted_key = property.json.contains('.');
    field.schema = value_schema(field, schema);
    field.server_default = match property.default.clone() {
        // Kubernetes' own documents give Go's zero as the default of every field that is no pointer.
        Some(default) if !is_of_crd && [json!(""), json!(0), json!(false), json!({})].contains(&default) => {
            None
        }
        Some(default) if field.shape().is_some() => is_of_crd.then_some(default),
        Some(default) => Some(spelt(field, default)),
        None => None,
    };
    // No block stands for a list of none, which the server may well take.
    let may_be_empty = is_of_crd && schema["minItems"].as_u64().unwrap_or_default() == 0;
    if field.mode == Mode::Required && field.shape().is_some() && field.is_array() && may_be_empty {
        (field.mode, field.default) = (Mode::Optional, Some(json!([])));
    }
}

/// A default as Terraform holds it.
fn spelt(field: &Field, default: Json) -> Json {
    let scalar = |mut value: Json| {
        fill_defaults(&mut value, field.schema.as_ref().unwrap_or(&Json::Null));
        let is_text = field.value_type.scalar_type() == Type::String;
        if field.value_type == ValueType::Json || is_text && !value.is_string() {
            value.to_string().into()
        } else {
            value
        }
    };
    match (field.cardinality, default) {
        (Cardinality::List, Json::Array(items)) => items.into_iter().map(scalar).collect(),
        (Cardinality::Map, Json::Object(entries)) => {
            entries.into_iter().map(|(key, value)| (key, scalar(value))).collect()
        }
        (_, default) => scalar(default),
    }
}

/// What [`Field::schema`] holds, if anything.
fn value_schema(field: &Field, schema: &Json) -> Option<Json> {
    let value = match field.cardinality {
        Cardinality::List => &schema["items"],
        Cardinality::Map => &schema["additionalProperties"],
        _ => schema,
    };
    let mut kept = match field.value_type {
        ValueType::Shape(_) | ValueType::Quantity => Map::new(),
        ValueType::Json => structure(value),
        _ => keywords(value, &CONSTRAINTS),
    };
    kept.remove("default");
    let is_about_changes = |rule: &&str| rule.contains("oldSelf");
    let rules = schema[RULES].as_array().into_iter().flatten().filter_map(|rule| rule["rule"].as_str());
    let rules: Vec<_> = rules.filter(is_about_changes).map(|rule| json!({"rule": rule})).collect();
    kept.extend((!rules.is_empty()).then(|| (RULES.to_owned(), rules.into())));
    (!kept.is_empty()).then(|| kept.into())
}

/// A schema with only what the engine reads.
fn structure(schema: &Json) -> Map<String, Json> {
    let mut kept = keywords(schema, &CONSTRAINTS);
    kept.extend(keywords(schema, &["default", "type"]));
    for part in ["additionalProperties", "items"].into_iter().filter(|part| schema[part].is_object()) {
        kept.insert(part.into(), structure(&schema[part]).into());
    }
    if let Some(properties) = schema["properties"].as_object().filter(|all| !all.is_empty()) {
        let properties = properties.iter().map(|(name, inner)| (name, structure(inner)));
        kept.insert("properties".into(), properties.collect());
        if is_open(schema) {
            kept.entry("additionalProperties").or_insert(true.into());
        }
    }
    kept
}

fn keywords(schema: &Json, names: &[&str]) -> Map<String, Json> {
    names.iter().filter_map(|name| Some(((*name).to_owned(), schema.get(name)?.clone()))).collect()
}
