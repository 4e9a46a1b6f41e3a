//! Defaults that the server filled in for one value of a field, and that are wrong once that field changes.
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
    // A volume with no source gets this one, and may have only one.
    Leftover { within: "volumes", field: "emptyDir", when: gains_a_source },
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

/// Whether `field` has to leave the map called `within`, although the configuration did not touch it.
pub(super) fn must_go(within: &str, field: &str, before: &Json, after: &Json) -> bool {
    LEFTOVERS.iter().any(|row| row.within == within && row.field == field && (row.when)(before, after))
        && before[field] == after[field]
}

fn becomes(before: &Json, after: &Json, field: &str, value: &str) -> bool {
    before[field] != value && after[field] == value
}

fn gains_a_source(before: &Json, after: &Json) -> bool {
    after["emptyDir"].is_null()
        && after
            .as_object()
            .into_iter()
            .flatten()
            .any(|(name, source)| source.is_object() && before[name].is_null())
}

fn alias_is_stale(before: &Json, after: &Json, field: &str, alias: &str) -> bool {
    before["containers"].is_array() && before[field] != after[field] && after[alias].is_null()
}
