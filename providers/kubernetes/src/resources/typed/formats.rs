//! The formats that the API server demands of names, labels, ports and enumerations.

use tfplugin::Value;

/// Holds a value to the rule that its row names. Unknown parts pass.
pub(super) fn check(rule: &str, value: &Value) -> Result<(), String> {
    let text = value.as_str().unwrap_or_default();
    match rule {
        "dns_label" => demand(
            is_dns_label(text),
            text,
            "at most 63 lowercase letters, digits and `-`, with a letter or digit at each end",
        ),
        "dns_subdomain" => demand(
            is_dns_subdomain(text),
            text,
            "at most 253 lowercase letters, digits, `-` and `.`, with a letter or digit at each end",
        ),
        "path_segment" => demand(
            !matches!(text, "." | "..") && !text.contains(['/', '%']),
            text,
            "a name without `/` or `%`, other than `.` and `..`",
        ),
        "protocol" => demand(matches!(text, "TCP" | "UDP" | "SCTP"), text, "TCP, UDP or SCTP"),
        "port_name" => port_name(text),
        "port" | "port_or_name" => match value.as_i64().or(text.parse().ok()) {
            Some(number) if (1..=65535).contains(&number) => Ok(()),
            // The server takes a zero target port as unset.
            Some(0) if text == "0" => Ok(()),
            Some(number) => Err(format!("A port is from 1 to 65535, not {number}.")),
            None if rule == "port" => Ok(()),
            None => port_name(text),
        },
        "annotations" => value.entries().keys().try_for_each(|key| qualified_name(key, &key.to_lowercase())),
        "labels" => value.entries().iter().try_for_each(|(key, value)| label(key, value)),
        "data_keys" => value.entries().keys().try_for_each(|key| {
            let is_valid = (1..=253).contains(&key.len())
                && key.chars().all(is_name_character)
                && key != "."
                && !key.starts_with("..");
            demand(is_valid, key, "a key of at most 253 letters, digits, `-`, `_` and `.`")
        }),
        _ => rule.strip_prefix("one_of ").map_or(Ok(()), |choices| one_of(choices, value)),
    }
}

/// For a string, or a list of them.
fn one_of(choices: &str, value: &Value) -> Result<(), String> {
    let choices: Vec<_> = choices.split(' ').collect();
    let wanted = format!("one of {}", choices.join(", "));
    value
        .as_text()
        .into_iter()
        .chain(value.strings())
        .try_for_each(|text| demand(choices.contains(&text), text, &wanted))
}

fn demand(holds: bool, text: &str, wanted: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(format!("{text:?} must be {wanted}.")) }
}

fn port_name(text: &str) -> Result<(), String> {
    let is_valid = text.len() <= 15
        && is_dns_label(text)
        && !text.contains("--")
        && text.contains(|it: char| it.is_ascii_lowercase());
    demand(
        is_valid,
        text,
        "a port's name: at most 15 lowercase letters, digits and single inner `-`, with at least one letter",
    )
}

fn qualified_name(key: &str, normalised: &str) -> Result<(), String> {
    let (prefix, name) = normalised.split_once('/').unwrap_or(("a", normalised));
    let wanted = "a key such as `tier` or `example.com/tier`, whose last part is at most 63 letters, digits, `-`, `_` and `.`";
    demand(is_dns_subdomain(prefix) && is_word(name, 63, is_name_character), key, wanted)
}

/// The value may be sensitive, so the error names its key.
fn label(key: &str, value: &Value) -> Result<(), String> {
    qualified_name(key, key)?;
    let is_valid = value.as_text().is_none_or(|text| is_word(text, 63, is_name_character));
    demand(
        is_valid,
        key,
        "given a value of at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    )
}

fn is_dns_label(text: &str) -> bool {
    is_word(text, 63, is_dns_character)
}

fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(|label| is_word(label, 253, is_dns_character))
}

fn is_word(text: &str, longest: usize, allows: fn(char) -> bool) -> bool {
    let is_edge = |character: char| character.is_ascii_alphanumeric();
    text.len() <= longest && text.chars().all(allows) && text.starts_with(is_edge) && text.ends_with(is_edge)
}

fn is_dns_character(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-')
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_rule_takes_what_the_server_takes() {
        for (rule, good, bad) in [
            ("dns_label", json!("web-1"), json!("web.1")),
            ("dns_subdomain", json!("web.1"), json!("Web")),
            ("dns_subdomain", json!("a".repeat(253)), json!("a..b")),
            ("path_segment", json!("system:Node"), json!("a/b")),
            ("port", json!(65535), json!(65536)),
            ("port_or_name", json!("http-alt"), json!("-80")),
            ("port_or_name", json!("8080"), json!("a-very-long-port-name")),
            ("labels", json!({"example.com/a_b": ""}), json!({"a": "two words"})),
            ("labels", json!({"A": "B"}), json!({"Example.com/a": "b"})),
            ("annotations", json!({"Example.com/a": "two words"}), json!({"a/b/c": ""})),
            ("one_of Ingress Egress", json!(["Egress"]), json!(["Ingress", "egress"])),
            ("data_keys", json!({".env": ""}), json!({"not a key": ""})),
        ] {
            assert_eq!(check(rule, &Value::from_json(&good)), Ok(()), "{rule} {good}");
            assert!(check(rule, &Value::from_json(&bad)).is_err(), "{rule} {bad}");
        }
    }
}
