//! Reads replies whose types and capitals differ between clouds and versions.

use serde_json::Value as Json;

/// Field access that takes `"3"` for `3`, `GroupName` for `groupName`, and `""` for nothing.
pub trait Lenient {
    fn field(&self, name: &str) -> &Json;

    fn text(&self, name: &str) -> Option<String> {
        match self.field(name) {
            Json::String(text) if !text.is_empty() => Some(text.clone()),
            Json::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    fn number(&self, name: &str) -> Option<i64> {
        self.text(name)?.trim().parse().ok()
    }

    fn items(&self, name: &str) -> &[Json] {
        self.field(name).as_array().map_or(&[], Vec::as_slice)
    }
}

impl Lenient for Json {
    fn field(&self, name: &str) -> &Json {
        let any_case = || Some(self.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1);
        self.get(name).or_else(any_case).unwrap_or(&Json::Null)
    }
}
