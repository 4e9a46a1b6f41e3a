//! Other secrets of the same form, for a probe.

use base64::prelude::{BASE64_STANDARD, Engine};
use chart::Values;
use k8s::core::GroupKind;
use k8s::core::compare::decoded;
use k8s::core::json::{entries, text};
use serde_json::Value as Json;

use super::Secrets;

impl Secrets {
    /// What scrambles the declared secrets in `config`, when it is merged last.
    pub fn scrambled(&self, config: &Json) -> Values {
        Values::Typed(self.changes(config).unwrap_or_default())
    }

    /// A map has only the entries that change. A list is replaced whole, so it has all its items.
    fn changes(&self, value: &Json) -> Option<Json> {
        let changed = match value {
            Json::Object(_) => {
                let changes = entries(value).filter_map(|(key, field)| Some((key, self.changes(field)?)));
                return Some(changes.collect()).filter(|changes: &Json| entries(changes).next().is_some());
            }
            _ => self.whole(value),
        };
        (changed != *value).then_some(changed)
    }

    fn whole(&self, value: &Json) -> Json {
        match value {
            Json::Object(fields) => fields.iter().map(|(key, field)| (key, self.whole(field))).collect(),
            Json::Array(items) => items.iter().map(|item| self.whole(item)).collect(),
            Json::String(text) if self.declared.contains(text) => scramble(text).into(),
            Json::Number(number) if self.declared.contains(&number.to_string()) => {
                number.as_i64().map_or_else(
                    || (number.as_f64().unwrap_or_default() + 1.0).into(),
                    |whole| whole.wrapping_add(1).into(),
                )
            }
            _ => value.clone(),
        }
    }
}

/// Scrambles what a Secret or a ConfigMap holds, or each in a list. Charts keep what they generate in those.
pub fn scramble_data(found: &mut Json) {
    if let Some(Json::Array(items)) = found.get_mut("items") {
        items.iter_mut().for_each(scramble_data);
    }
    let is_secret = GroupKind::of(found) == GroupKind::SECRET;
    if (is_secret || found["kind"] == "ConfigMap")
        && let Some(Json::Object(data)) = found.get_mut("data")
    {
        for value in data.values_mut() {
            *value = match is_secret {
                true => BASE64_STANDARD
                    .encode(scramble(&String::from_utf8_lossy(&decoded(value).unwrap_or_default()))),
                false => scramble(text(value)),
            }
            .into();
        }
    }
}

/// Keeps the length and the punctuation, which templates may check. A key or a certificate only gains a line after its
/// end, so that a template can still parse it.
fn scramble(text: &str) -> String {
    let extended = |text: &str| text.contains("-----BEGIN ").then(|| format!("{text}\nx\n"));
    let decoded = || String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok();
    if let Some(extended) = extended(text).or_else(|| Some(BASE64_STANDARD.encode(extended(&decoded()?)?))) {
        return extended;
    }
    let next = |character: char| match character {
        'z' => 'a',
        'Z' => 'A',
        '9' => '0',
        _ if character.is_ascii_alphanumeric() => char::from(character as u8 + 1),
        _ if character.is_ascii() => character,
        _ => 'x',
    };
    let scrambled: String = text.chars().map(next).collect();
    if scrambled == text && !text.is_empty() { scrambled + "x" } else { scrambled }
}
