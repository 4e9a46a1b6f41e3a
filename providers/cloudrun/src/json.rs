//! Reading Google's JSON, which leaves out whatever is empty.

use serde_json::Value as Json;

/// A list's items, or none if the list is absent.
pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A string's text, or `""` if the string is absent.
pub fn text(string: &Json) -> &str {
    string.as_str().unwrap_or_default()
}

/// The same container in another version of a job: the one with its name or, if it has none, at its index.
pub fn same_container<'a>(container: &Json, index: usize, others: &'a Json) -> &'a Json {
    match text(&container["name"]) {
        "" => &others[index],
        name => items(others).iter().find(|other| other["name"] == name).unwrap_or(&Json::Null),
    }
}
