//! The user's values, and how they meet a chart's.

pub(crate) mod coalesce;
pub(crate) mod schema;
mod set;

use gotemplate::{Map, Numbers, Value};

use crate::fields::Fields;

/// One source of the user's values. It has no `Debug`, since it may hold secrets.
#[derive(Clone)]
pub enum Values {
    /// The text of a values file. Maps merge with those of earlier sources, and anything else replaces.
    Yaml(String),
    /// The same as JSON, such as the values of an earlier release.
    Json(serde_json::Value),
    /// The same with whole numbers kept whole, as `set` keeps them.
    Typed(serde_json::Value),
    /// `NAME=VALUE`, in the grammar of `--set`.
    Set {
        /// A path such as `ports[0].name`.
        name: String,
        /// A comma in it starts another assignment, unless it is escaped.
        value: String,
        /// How the value is read.
        set_type: SetType,
    },
}

/// How the value of [`Values::Set`] is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetType {
    /// Booleans, integers and `null` are typed, and all else is text.
    Auto,
    /// All is text.
    String,
    /// The value is YAML, and the name is one top-level key. This is hashicorp/helm's meaning, not the CLI's.
    Literal,
}

impl Values {
    /// hashicorp/helm's `set_list`, which joins the items and parses them again.
    pub fn set_list<'a>(name: &str, items: impl IntoIterator<Item = &'a str>) -> Self {
        let value = format!("{{{}}}", items.into_iter().collect::<Vec<_>>().join(","));
        Self::Set { name: name.into(), value, set_type: SetType::Auto }
    }

    fn apply(&self, values: &Map) -> Result<(), String> {
        match self {
            Self::Yaml(text) => overlay(values, &Fields::parse(text.as_bytes())?.into_map()),
            Self::Json(json) | Self::Typed(json) => {
                let numbers = if matches!(self, Self::Json(_)) { Numbers::Float } else { Numbers::Int64 };
                let fields = Fields::of(&Value::from_json(json, numbers)).ok_or("it is not a map")?;
                overlay(values, &fields.into_map());
            }
            Self::Set { name, value, set_type: SetType::Literal } => {
                let parsed = Value::from_yaml(format!("{name}: {value}").as_bytes())?;
                let value = parsed.as_map().map_or(parsed.clone(), |map| map.get(name).unwrap_or_default());
                values.insert(name.as_str(), value);
            }
            Self::Set { name, value, set_type } => {
                set::apply(values, &format!("{name}={value}"), *set_type)
                    .map_err(|error| error.to_string())?;
            }
        }
        Ok(())
    }
}

/// Which source of values is wrong, and why. It quotes no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
pub struct ValuesError {
    /// The source's position in the list.
    pub index: usize,
    /// What is wrong with it.
    pub problem: String,
}

/// The user's values as one object, as a release record stores them. Later sources win.
pub fn merge_values(sources: &[Values]) -> Result<serde_json::Value, ValuesError> {
    let index = sources.len().saturating_sub(1);
    Value::from(merge(sources)?).to_json().map_err(|problem| ValuesError { index, problem })
}

pub(crate) fn merge(sources: &[Values]) -> Result<Map, ValuesError> {
    let values = Map::new();
    for (index, source) in sources.iter().enumerate() {
        source.apply(&values).map_err(|problem| ValuesError { index, problem })?;
    }
    Ok(values)
}

fn overlay(values: &Map, later: &Map) {
    for (key, value) in later.entries() {
        match (values.get(&key), value) {
            (Some(Value::Map(earlier)), Value::Map(later)) => overlay(&earlier, &later),
            (_, value) => values.insert(key, value),
        }
    }
}

/// What stands at a dotted path.
pub(crate) fn at_path(values: &Map, path: &str) -> Option<Value> {
    path.split('.').try_fold(Value::from(values.clone()), |value, key| value.as_map()?.get(key))
}

pub(crate) fn map_at_path(values: &Map, path: &str) -> Option<Map> {
    at_path(values, path)?.as_map().cloned()
}

pub(crate) fn deep_copy(values: &Map) -> Result<Map, String> {
    Ok(Value::from(values.clone()).deep_copy()?.as_map().cloned().unwrap_or_default())
}
