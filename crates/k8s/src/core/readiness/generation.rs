//! Whether a status describes the object as it was last changed.

use std::borrow::Cow;

use serde_json::Value as Json;

use crate::core::json::{count, text};
use crate::core::{GroupKind, managers};

/// The generation that a status or a condition describes. Argo Rollouts and others give it as text.
fn observed(part: &Json) -> Option<i64> {
    let seen = &part["observedGeneration"];
    seen.as_i64().or_else(|| seen.as_str()?.parse().ok())
}

fn generation(object: &Json) -> i64 {
    count(&object["metadata"]["generation"])
}

/// Whether a status or a condition says that it describes an earlier generation of the object.
pub(super) fn is_stale(object: &Json, part: &Json) -> bool {
    observed(part).is_some_and(|seen| seen < generation(object))
}

/// Whether a status or a condition is known to describe this generation. Many do not say.
pub(super) fn is_current(object: &Json, part: &Json) -> bool {
    let seen = observed(part).or(observed(&object["status"]));
    seen.map_or(generation(object) == 1, |seen| seen == generation(object))
}

/// `object`, with the generation that its status has to describe.
///
/// In a kind with no `status` subresource, writing the status raises the generation, so the status always lags.
/// There it has to describe the object as it was `written`.
pub(super) fn without_status_writes<'a>(object: &'a Json, written: &Json) -> Cow<'a, Json> {
    if GroupKind::of(object).is_built_in() || last_write(object, "f:status").is_none() {
        return Cow::Borrowed(object);
    }
    // A wait may start from a read, after the controller has answered the last change.
    let conditions = super::items(&written["status"]["conditions"]).iter().filter_map(observed);
    let answered = observed(&written["status"]).or(conditions.max()).filter(|seen| {
        seen.saturating_add(1) == generation(written)
            || last_write(written, "f:status") > last_write(written, "f:spec")
    });
    let mut object = object.clone();
    object["metadata"]["generation"] = answered.unwrap_or(generation(written)).into();
    Cow::Owned(object)
}

/// When an owner of this field last wrote the object itself, and not a subresource. RFC 3339 sorts as text.
fn last_write<'a>(object: &'a Json, field: &str) -> Option<&'a str> {
    let entries = managers::entries(object).iter().filter(|entry| !managers::is_of_subresource(entry));
    entries.filter(|entry| !entry["fieldsV1"][field].is_null()).map(|entry| text(&entry["time"])).max()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The spec was written at time 5.
    fn broker(generation: i64, seen: i64, status_time: &str, subresource: &str) -> Json {
        let managed = json!([
            {"time": "5", "fieldsV1": {"f:spec": {}}},
            {"time": status_time, "subresource": subresource, "fieldsV1": {"f:status": {}}},
        ]);
        json!({
            "apiVersion": "example.com/v1",
            "metadata": {"generation": generation, "managedFields": managed},
            "status": {"observedGeneration": seen},
        })
    }

    #[test]
    fn only_a_change_to_the_spec_makes_a_status_stale() {
        let lags = |object: &Json, written: &Json| {
            is_stale(&without_status_writes(object, written), &object["status"])
        };
        let edited = broker(3, 1, "4", "");
        assert!(lags(&edited, &edited));
        assert!(lags(&broker(4, 1, "6", ""), &edited));
        assert!(!lags(&broker(6, 3, "6", ""), &edited));
        for read in [broker(2, 1, "5", ""), broker(9, 1, "6", "")] {
            assert!(!lags(&read, &read), "{read}");
        }
        let with_subresource = broker(2, 1, "6", "status");
        assert!(lags(&with_subresource, &with_subresource));
    }
}
