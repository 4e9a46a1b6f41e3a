//! An object as the configuration of a resource.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::core::json::{entries, items, text, to_text};
use k8s_tables::custom::TypesFile;
use serde_json::{Value as Json, json};
use shape::{Cardinality, Condition, Field, Mode, Shape, Table, ValueType};
use tfplugin::{Type, Value};

use super::pairs::Object;

/// Nothing that is generated ever becomes ready.
const WAITS: [&str; 4] =
    ["wait_for_completion", "wait_for_load_balancer", "wait_for_rollout", "wait_until_bound"];

/// The typed resources' tables.
pub struct Tables {
    types: Json,
    shapes: Table,
}

impl Tables {
    pub fn load() -> Self {
        let types: Json = serde_json::from_str(include_str!("../../../tables/types.json")).unwrap();
        let shapes = serde_json::from_str(include_str!("../../../tables/shapes.json")).unwrap();
        Self { types: types["resources"].clone(), shapes }
    }

    /// Those in a file that `types add` has written, whose kinds all differ.
    pub fn of_added_types(file: &Path) -> Self {
        let (built_in, mut added) = (Self::load(), Self { types: json!({}), shapes: Table::default() });
        let metadata = built_in.shapes.shape("ConfigMap").field("metadata").unwrap().shape().unwrap();
        for (name, mut ty) in TypesFile::parse(&std::fs::read_to_string(file).unwrap()).unwrap().types {
            added.shapes.0.extend(ty.take_tables(built_in.shapes.shape(metadata)).unwrap().shapes.0);
            added.types[name] = json!({"api_version": ty.api_version, "kind": ty.kind, "shape": ty.kind});
        }
        added
    }

    /// The name, API version and kind of each type that is not deprecated and keeps an object of its own.
    pub fn types(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let is_stored = |name: &str| !["_request_", "_default_"].iter().any(|part| name.contains(part));
        entries(&self.types)
            .filter(move |(name, row)| row["successor"].is_null() && is_stored(name))
            .map(|(name, row)| (name.as_str(), text(&row["api_version"]), text(&row["kind"])))
    }

    /// The type that can hold both objects, if there is one.
    pub fn type_of(&self, [a, b]: &[Object<'_>; 2]) -> Option<&str> {
        if a.kind.api_version() != b.kind.api_version() {
            return (a.kind.name() == "HorizontalPodAutoscaler")
                .then_some("kubernetes_horizontal_pod_autoscaler");
        }
        self.types().find(|row| (row.1, row.2) == (a.kind.api_version(), a.kind.name())).map(|row| row.0)
    }

    /// The arguments for an object. Fields that the type has no argument for are left out. `None` if the type demands
    /// one that the object lacks, or would ignore one that it has.
    pub fn arguments(&self, type_name: &str, object: &Json) -> Option<Value> {
        let mut config = self.block(self.shapes.shape(text(&self.types[type_name]["shape"])), object)?;
        WAITS.into_iter().for_each(|wait| config.set(wait, false));
        Some(config.with("target_state", Value::list(["Pending"])))
    }

    fn block(&self, shape: &Shape, object: &Json) -> Option<Value> {
        let mut block = Value::object::<&str, Value>([]);
        for field in shape.fields.iter().filter(|field| field.mode != Mode::Computed) {
            let value = match (field.json.as_deref(), field.shape()) {
                // A Secret has two arguments for one field.
                (Some("data"), _) if field.name == "binary_data" => Value::Null,
                (Some(_), _) => {
                    self.argument(field, field.json_keys().fold(object, |json, key| &json[key]))?
                }
                (None, Some(level)) => self.level(self.shapes.shape(level), object)?,
                (None, None) => Value::Null,
            };
            if field.mode == Mode::Required && value.is_null() {
                return None;
            }
            block.set(&field.name, value);
        }
        let is_ignored = |field: &Field| {
            let Some(Condition(sibling, wanted)) = &field.only_if else { return false };
            !block[field.name.as_str()].is_null()
                && block[sibling.as_str()].as_str().is_some_and(|is| is != wanted)
        };
        (!shape.fields.iter().any(is_ignored)).then_some(block)
    }

    /// A block that the API lacks.
    fn level(&self, shape: &Shape, object: &Json) -> Option<Value> {
        let is_used =
            shape.fields.iter().filter_map(|field| field.json.as_ref()).any(|name| !object[name].is_null());
        Some(if is_used { Value::list([self.block(shape, object)?]) } else { Value::Null })
    }

    fn argument(&self, field: &Field, json: &Json) -> Option<Value> {
        let one = |json: &Json| match field.shape() {
            Some(shape) => self.block(self.shapes.shape(shape), json),
            None => Some(scalar(&field.value_type, json)),
        };
        let is_required_block = field.mode == Mode::Required && field.shape().is_some();
        Some(match field.cardinality {
            Cardinality::List | Cardinality::Set if is_required_block && items(json).is_empty() => {
                return None;
            }
            // hashicorp/kubernetes demands it even of an item that has another source.
            _ if json.is_null() && is_required_block && field.name == "field_ref" => return None,
            _ if json.is_null() && !is_required_block => Value::Null,
            Cardinality::List => Value::List(items(json).iter().map(one).collect::<Option<_>>()?),
            Cardinality::Set => {
                let set: std::collections::BTreeSet<_> =
                    items(json).iter().map(one).collect::<Option<_>>()?;
                Value::list(set)
            }
            Cardinality::Map => {
                Value::object(entries(json).map(|(key, value)| (key, scalar(&field.value_type, value))))
            }
            Cardinality::One | Cardinality::First if field.shape().is_some() => Value::list([one(json)?]),
            _ => one(json)?,
        })
    }
}

fn scalar(value_type: &ValueType, json: &Json) -> Value {
    match value_type {
        ValueType::Octal => format!("0{:o}", json.as_i64().unwrap()).into(),
        ValueType::Base64 => String::from_utf8(BASE64_STANDARD.decode(text(json)).unwrap()).unwrap().into(),
        ValueType::Json => json.to_string().into(),
        _ if value_type.scalar_type() == Type::String => to_text(json).into(),
        _ => Value::from_json(json),
    }
}
