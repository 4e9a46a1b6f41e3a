//! Values to and from JSON, YAML and TOML, as Helm's libraries convert them.

pub(crate) mod json_reader;
pub(crate) mod json_writer;
pub(crate) mod toml;
pub(crate) mod yaml;

use kubeyaml::Layout;
use serde_json::Value as Json;

use crate::value::{Data, Map, Str, Value};

/// The type that JSON's numbers get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// All are floats, as in a values file.
    Float,
    /// Whole numbers are `int64`, as in an object from the cluster.
    Int64,
}

impl Value {
    /// Reads YAML as Helm reads values: only the first document, by YAML 1.1, with floats for all numbers.
    pub fn from_yaml(text: &[u8]) -> Result<Self, String> {
        yaml::read(text).map_err(|error| error.message)
    }

    /// The same value as the JSON.
    pub fn from_json(json: &Json, numbers: Numbers) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => match number.as_i64() {
                Some(integer) if numbers == Numbers::Int64 => Self::Int64(integer),
                _ => Self::Float(number.as_f64().unwrap_or(f64::INFINITY)),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                Self::List(items.iter().map(|item| Self::from_json(item, numbers)).collect())
            }
            Json::Object(entries) => {
                let entries =
                    entries.iter().map(|(key, item)| (key.as_str(), Self::from_json(item, numbers)));
                Self::Map(entries.collect::<Map>())
            }
        }
    }

    /// The JSON that Go makes of it.
    pub fn to_json(&self) -> Result<Json, String> {
        yaml::Tree::build(self, None).map_err(|error| error.message)
    }

    /// What `toJson` gives.
    pub fn to_json_text(&self) -> Result<String, String> {
        json_writer::write(self, json_writer::Style::Compact).map_err(|error| error.message)
    }

    /// What `toYaml` gives, but with the last line ended.
    pub fn to_yaml(&self) -> Result<String, String> {
        yaml::write(self, Layout::Helm).map_err(|error| error.message)
    }

    /// What an encoder sees in its place.
    fn marshaled(&self) -> Self {
        match self {
            Self::Object(object) => object.marshal().unwrap_or_else(|| self.underlying().clone()),
            _ => self.clone(),
        }
    }

    /// The entries of a map, or a struct's fields under their JSON keys.
    fn json_entries(&self) -> Option<Vec<(Str, Self)>> {
        match self {
            Self::Object(object) if let Data::Struct(fields) = object.data() => Some(fields.json_fields()),
            _ => self.as_map().map(Map::entries),
        }
    }

    /// The entries of a map, or a struct's fields under their names as `rename` spells them.
    fn named_entries(&self, rename: fn(&str) -> String) -> Option<Vec<(Str, Self)>> {
        match self {
            Self::Object(object) if let Data::Struct(fields) = object.data() => Some(
                fields.exported_fields().map(|(name, item)| (rename(name).into(), item.clone())).collect(),
            ),
            _ => self.as_map().map(Map::entries),
        }
    }
}
