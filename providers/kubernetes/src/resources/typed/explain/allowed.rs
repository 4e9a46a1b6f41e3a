//! The tables' checks in words.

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
