//! Reading `status.conditions`.

use serde_json::Value as Json;

use super::json::{items, text};

/// The entry of `status.conditions` with this type.
pub(crate) fn condition<'a>(object: &'a Json, kind: &str) -> Option<&'a Json> {
    items(&object["status"]["conditions"]).iter().find(|each| each["type"] == kind)
}

/// That entry, if its status is `True`.
pub(crate) fn true_condition<'a>(object: &'a Json, kind: &str) -> Option<&'a Json> {
    condition(object, kind).filter(|found| status(found) == "True")
}

/// A condition's status. A CRD that does not say otherwise lets its controller write a bool.
pub(crate) fn status(condition: &Json) -> &str {
    match &condition["status"] {
        Json::Bool(true) => "True",
        Json::Bool(false) => "False",
        other => text(other),
    }
}

/// The `reason` and `message` of a condition, a status or an event.
pub(crate) fn explain(part: &Json) -> String {
    join([text(&part["reason"]), text(&part["message"])])
}

/// Joins those of `parts` that are not empty, each explaining the one before.
pub(crate) fn join<const N: usize>(parts: [&str; N]) -> String {
    parts.into_iter().map(str::trim).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
