//! The tables' checks in words.

use k8s::core::json::{items, to_text};
use shape::Field;

/// The keywords of an OpenAPI schema, each with the words before its value.
const CONSTRAINTS: [(&str, &str); 5] = [
    ("minimum", "at least"),
    ("maximum", "at most"),
    ("minLength", "a length of at least"),
    ("maxLength", "a length of at most"),
    ("pattern", "a match for"),
];

/// What a field may hold, by its check or by its CRD.
pub fn of_field(field: &Field) -> Option<String> {
    let Some(schema) = &field.schema else { return values(field.check.as_deref()?) };
    let choices = items(&schema["enum"]).iter().map(|choice| format!("`{}`", to_text(choice)));
    let bounds =
        CONSTRAINTS.iter().filter_map(|(key, words)| Some(format!("{words} {}", to_text(schema.get(key)?))));
    Some(choices.chain(bounds).collect::<Vec<_>>().join(", "))
}

/// What a field with this check may hold. `formats` does the checking.
pub fn values(check: &str) -> Option<String> {
    let text = match check.strip_prefix("one_of ") {
        Some(choices) => return Some(format!("`{}`", choices.replace(' ', "`, `"))),
        None => match check {
            "annotations" => "keys such as `tier` or `example.com/tier`",
            "data_keys" => "keys of letters, digits, `-`, `_` and `.`",
            "dns_label" => "up to 63 lowercase letters, digits and `-`",
            "dns_subdomain" => "up to 253 lowercase letters, digits, `-` and `.`",
            "labels" => "keys such as `tier` or `example.com/tier`, with values of up to 63 characters",
            "path_segment" => "a name without `/` or `%`",
            "port" => "1 to 65535",
            "port_name" => "up to 15 lowercase letters, digits and `-`",
            "port_or_name" => "1 to 65535, or a port's name",
            "protocol" => "`SCTP`, `TCP`, `UDP`",
            _ => return None,
        },
    };
    Some(text.to_owned())
}
