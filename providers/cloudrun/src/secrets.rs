//! Keeps a job's literal values out of its log lines and of Google's messages.
//!
//! A provider cannot see which values the configuration marks as sensitive, so it takes every variable for one.

use net::Redactor;
use percent_encoding::percent_decode_str;
use reqwest::Url;
use serde_json::Value as Json;

use crate::json::{items, text};

/// A shorter value is no secret, and masking it would hide exit codes and counts.
const SHORTEST: usize = 4;
const CREDENTIAL_WORDS: [&str; 5] = ["pass", "secret", "token", "key", "credential"];

/// Masks the variables of every container in a job, an execution or a request, and arguments that are credentials.
pub fn of(object: &Json) -> Redactor {
    let mut values = Vec::new();
    collect(object, &mut values);
    let mut redactor = Redactor::default();
    for value in values {
        // Each line of a log is an entry of its own, and drivers quote a URL's password alone.
        let url = Url::parse(value).ok();
        let password = url.as_ref().and_then(Url::password);
        let decoded = password.map(|encoded| percent_decode_str(encoded).decode_utf8_lossy());
        let parts = value.lines().chain(password).chain(decoded.as_deref());
        redactor.extend(parts.chain([value]).filter(|part| part.trim().len() >= SHORTEST));
    }
    redactor
}

fn collect<'a>(json: &'a Json, values: &mut Vec<&'a str>) {
    values.extend(items(&json["env"]).iter().map(|variable| text(&variable["value"])));
    let words: Vec<_> = items(&json["command"]).iter().chain(items(&json["args"])).map(text).collect();
    for (index, word) in words.iter().enumerate() {
        match word.split_once('=') {
            _ if Url::parse(word).is_ok_and(|url| url.password().is_some()) => values.push(word),
            Some((option, value)) if names_a_credential(option) => values.push(value),
            None if names_a_credential(word) => values.extend(words.get(index + 1)),
            _ => {}
        }
    }
    let fields = json.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(items(json)).for_each(|inner| collect(inner, values));
}

fn names_a_credential(option: &str) -> bool {
    option.starts_with('-') && CREDENTIAL_WORDS.iter().any(|word| option.to_lowercase().contains(word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn variables_and_credentials_are_masked_and_other_arguments_are_not() {
        let variables = ["postgres://app:hunter%402@db/shop", "BEGIN KEY\nMIIEvQ\n", "42"];
        let container = json!({
            "env": variables.map(|value| json!({"name": "A", "value": value})),
            "args": ["migrate", "--api-key=k-12345", "--password", "swordfish", "--table=users"],
        });
        let redactor = of(&json!({"template": {"containers": [container]}}));
        assert_eq!(
            redactor
                .redact("migrate users: hunter@2, MIIEvQ, k-12345, swordfish; exit 42")
                .replace(net::MASK, "*"),
            "migrate users: *, *, *, *; exit 42"
        );
    }
}
