//! Reads YAML into typed fields as Helm does: a key matches in any case, and a number or boolean counts as text.

use std::collections::BTreeMap;

use gotemplate::{Map, Value};

/// A YAML map. An error names the key, and never quotes a value.
#[derive(Default)]
pub struct Fields(Map);

impl Fields {
    pub fn parse(yaml: &[u8]) -> Result<Self, String> {
        Self::of(&Value::from_yaml(yaml)?).ok_or_else(|| "it is not a YAML map".into())
    }

    /// Null counts as an empty map.
    pub fn of(value: &Value) -> Option<Self> {
        if value.is_nil() { Some(Self::default()) } else { value.as_map().cloned().map(Self) }
    }

    pub fn into_map(self) -> Map {
        self.0
    }

    pub fn get(&self, key: &str) -> Value {
        let in_any_case =
            || self.0.entries().into_iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key.as_bytes()));
        self.0.get(key).or_else(|| Some(in_any_case()?.1)).unwrap_or_default()
    }

    /// `None` unless the key is there in this very case.
    pub fn get_exact(&self, key: &str) -> Option<Value> {
        self.0.get(key)
    }

    pub fn text(&self, key: &str) -> Result<String, String> {
        scalar_text(&self.get(key)).ok_or_else(|| format!("`{key}` must be a string"))
    }

    pub fn flag(&self, key: &str) -> Result<bool, String> {
        let value = self.get(key);
        value
            .as_bool()
            .or(value.is_nil().then_some(false))
            .ok_or_else(|| format!("`{key}` must be true or false"))
    }

    pub fn map(&self, key: &str) -> Result<Self, String> {
        Self::of(&self.get(key)).ok_or_else(|| format!("`{key}` must be a map"))
    }

    /// `read` gives `None` for an item that is not one of `items`.
    pub fn list<T>(
        &self,
        key: &str,
        items: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Vec<T>, String> {
        let list = match self.get(key) {
            Value::Nil => Some(Vec::new()),
            Value::List(list) => list.iter().map(read).collect(),
            _ => None,
        };
        list.ok_or_else(|| format!("`{key}` must be a list of {items}"))
    }

    pub fn texts(&self, key: &str) -> Result<Vec<String>, String> {
        self.list(key, "strings", scalar_text)
    }

    pub fn maps<T>(&self, key: &str, read: impl Fn(&Self) -> Result<T, String>) -> Result<Vec<T>, String> {
        self.list(key, "maps", |item| item.as_map().cloned().map(Self))?.iter().map(read).collect()
    }

    pub fn text_map(&self, key: &str) -> Result<BTreeMap<String, String>, String> {
        let entry = |(name, value)| match scalar_text(&value) {
            Some(text) => Ok((format!("{name}"), text)),
            None => Err(format!("`{name}` in `{key}` must be a string")),
        };
        self.map(key)?.0.entries().into_iter().map(entry).collect()
    }
}

pub fn scalar_text(value: &Value) -> Option<String> {
    Some(match value {
        Value::Nil => String::new(),
        Value::Bool(flag) => flag.to_string(),
        Value::Float(number) => number_text(*number),
        Value::String(text) => text.to_string(),
        _ => return None,
    })
}

/// Helm passes a fraction through 32 bits, so `appVersion: 1.10` is "1.1".
fn number_text(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e19 {
        return number.to_string();
    }
    let short = number as f32;
    let scientific = format!("{short:e}");
    match scientific.split_once('e').map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => short.to_string(),
    }
}
