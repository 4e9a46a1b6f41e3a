//! Takes secrets out of what servers say, since validators, webhooks and gateways quote what they were sent.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

const MASK: &str = "(sensitive value)";

/// A shorter value is masked only where it stands alone, or it would eat parts of ordinary words.
const DISTINCTIVE_LENGTH: usize = 6;

/// The texts that must not be shown.
#[derive(Default)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    /// Adds the values in a Secret, or in a patch for one.
    pub(super) fn add_values_of(&mut self, secret: &Json) {
        if let Some(operations) = secret.as_array() {
            let of_data =
                |operation: &&Json| !operation["path"].as_str().is_some_and(|p| p.starts_with("/metadata"));
            operations.iter().filter(of_data).for_each(|operation| self.add_leaves(&operation["value"]));
        }
        for (field, value) in secret.as_object().into_iter().flatten() {
            // Any other field holds data, even under a misspelt name.
            if !["apiVersion", "kind", "metadata", "type", "immutable"].contains(&field.as_str()) {
                self.add_leaves(value);
            }
        }
    }

    fn add_leaves(&mut self, value: &Json) {
        match value {
            Json::String(text) => {
                self.add(text);
                self.add(&BASE64_STANDARD.encode(text));
                if let Some(decoded) =
                    BASE64_STANDARD.decode(text).ok().and_then(|b| String::from_utf8(b).ok())
                {
                    self.add(&decoded);
                }
            }
            Json::Number(number) => self.add(&number.to_string()),
            Json::Array(items) => items.iter().for_each(|item| self.add_leaves(item)),
            Json::Object(fields) => fields.values().for_each(|item| self.add_leaves(item)),
            Json::Null | Json::Bool(_) => {}
        }
    }

    /// Adds one text, as it is and as it looks between quotes.
    pub(super) fn add(&mut self, secret: &str) {
        let secret = secret.trim();
        if !secret.is_empty() {
            self.0.push(Json::from(secret).to_string().trim_matches('"').to_owned());
            self.0.push(secret.to_owned());
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        let mut hidden = vec![false; text.len()];
        for secret in &self.0 {
            for (start, _) in text.match_indices(secret.as_str()) {
                let end = start + secret.len();
                let in_a_word = text[..start].ends_with(char::is_alphanumeric)
                    || text[end..].starts_with(char::is_alphanumeric);
                if secret.len() >= DISTINCTIVE_LENGTH || !in_a_word {
                    hidden[start..end].fill(true);
                }
            }
        }
        let mut shown = String::new();
        for (at, character) in text.char_indices() {
            if !hidden[at] {
                shown.push(character);
            } else if at == 0 || !hidden[at - 1] {
                shown.push_str(MASK);
            }
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redact(secret: Json, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add_values_of(&secret);
        secrets.redact(text).replace(MASK, "*")
    }

    #[test]
    fn a_value_is_masked_encoded_decoded_and_quoted() {
        let secret = json!({"metadata": {"name": "db"}, "data": {"a": "aHVudGVyMg=="}, "stringData": {"b": "x\"y\nz"}});
        assert_eq!(redact(secret, r#"db: aHVudGVyMg== is hunter2, not "x\"y\nz""#), r#"db: * is *, not "*""#);
    }

    #[test]
    fn a_short_value_is_masked_only_where_it_stands_alone() {
        let secret = json!({"data": {"a": 1234, "b": {"c": "in"}}});
        assert_eq!(redact(secret, "invalid {Value:1234} \"in\""), "invalid {Value:*} \"*\"");
    }

    #[test]
    fn overlapping_values_leave_no_remnant() {
        assert_eq!(redact(json!({"data": {"a": "abcdef!", "b": "def!ghi"}}), "é abcdef!ghi é"), "é * é");
    }
}
