//! Defaults that the server filled in for one value of a field, and that are wrong once that field changes;
//! and alternatives that someone put in the place of a configured field.
//!
//! Services need no rows: the server itself clears node ports and addresses when the type changes.

use serde_json::Value as Json;

struct Leftover {
    /// The name of the map, or of the list that it is an item of.
    within: &'static str,
    /// The field that has to go.
    field: &'static str,
    /// Whether it has to, given the map before and after.
    when: fn(&Json, &Json) -> bool,
}

const LEFTOVERS: &[Leftover] = &[
    // Forbidden beside Recreate and OnDelete.
    Leftover {
        within: "strategy",
        field: "rollingUpdate",
        when: |old, new| becomes(old, new, "type", "Recreate"),
    },
    Leftover {
        within: "updateStrategy",
        field: "rollingUpdate",
        when: |old, new| becomes(old, new, "type", "OnDelete"),
    },
    // Forbidden for a priority level that does not queue.
    Leftover {
        within: "limitResponse",
        field: "queuing",
        when: |old, new| becomes(old, new, "type", "Reject"),
    },
    // Forbidden without a webhook, and often filled in by a certificate injector.
    Leftover {
        within: "conversion",
        field: "webhook",
        when: |old, new| becomes(old, new, "strategy", "None"),
    },
    // Each of these two is copied from the other, and would bring the old account back.
    Leftover {
        within: "spec",
        field: "serviceAccount",
        when: |old, new| alias_is_stale(old, new, "serviceAccountName", "serviceAccount"),
    },
    Leftover {
        within: "spec",
        field: "serviceAccountName",
        when: |old, new| alias_is_stale(old, new, "serviceAccount", "serviceAccountName"),
    },
];

const HANDLERS: &[&str] = &["exec", "grpc", "httpGet", "sleep", "tcpSocket"];
/// Stands for every field but the name.
const ANY: &[&str] = &[];

/// Maps that may have only one of some fields.
const ALTERNATIVES: &[(&str, &[&str])] = &[
    ("env", &["value", "valueFrom"]),
    ("livenessProbe", HANDLERS),
    ("postStart", HANDLERS),
    ("preStop", HANDLERS),
    ("readinessProbe", HANDLERS),
    ("startupProbe", HANDLERS),
    ("valueFrom", &["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"]),
    ("volumes", ANY),
];

/// Whether `field` has to leave the map called `within`, although the configuration did not touch it.
pub(super) fn must_go(within: &str, field: &str, before: &Json, after: &Json) -> bool {
    let is_left_over =
        |row: &Leftover| row.within == within && row.field == field && (row.when)(before, after);
    let is_displaced = |(map, members): &(&str, &[&str])| {
        let is_member = |name: &str| members.contains(&name) || members.is_empty() && name != "name";
        // A custom resource's `volumes` may be anything, so there only a block is taken for a source.
        let is_gained = |(name, value): (&String, &Json)| {
            is_member(name) && before[name].is_null() && (value.is_object() || !members.is_empty())
        };
        *map == within
            && is_member(field)
            && after[field].is_null()
            && after.as_object().into_iter().flatten().any(is_gained)
    };
    before[field] == after[field]
        && (LEFTOVERS.iter().any(is_left_over) || ALTERNATIVES.iter().any(is_displaced))
}

fn becomes(before: &Json, after: &Json, field: &str, value: &str) -> bool {
    before[field] != value && after[field] == value
}

fn alias_is_stale(before: &Json, after: &Json, field: &str, alias: &str) -> bool {
    before["containers"].is_array() && before[field] != after[field] && after[alias].is_null()
}
