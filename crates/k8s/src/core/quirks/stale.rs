//! Fields that an edit of their siblings makes wrong: defaults that the server filled in for the old value, and
//! alternatives to a field that is now configured.
//!
//! Services need few rows: the server itself clears node ports and addresses when the type changes.

use serde_json::Value as Json;

use super::defaults::dependent_default;
use crate::core::json::{entries, text};

/// The map, a block in it, the sibling that chooses, and the one choice that allows the block. With `true`,
/// that choice is the default.
const ONLY_WITH: &[(&str, &str, &str, &str, bool)] = &[
    ("conversion", "webhook", "strategy", "Webhook", false),
    ("limitResponse", "queuing", "type", "Queue", false),
    ("spec", "exempt", "type", "Exempt", false),
    ("strategy", "rollingUpdate", "type", "RollingUpdate", true),
    ("updateStrategy", "rollingUpdate", "type", "RollingUpdate", true),
];

const HANDLERS: &[&str] = &["exec", "grpc", "httpGet", "sleep", "tcpSocket"];
/// Stands for every field but the name.
const ANY: &[&str] = &[];

/// Maps that may have only one of some fields.
const ONE_OF: &[(&str, &[&str])] = &[
    ("clientConfig", &["service", "url"]),
    ("env", &["value", "valueFrom"]),
    ("livenessProbe", HANDLERS),
    ("postStart", HANDLERS),
    ("preStop", HANDLERS),
    ("readinessProbe", HANDLERS),
    ("spec", &["maxUnavailable", "minAvailable"]),
    ("startupProbe", HANDLERS),
    ("valueFrom", &["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"]),
    ("volumes", ANY),
];

/// Whether the server would refuse the unconfigured field `name` in the map `parent`, once that map goes from
/// `before` to `after`. Such a field has to go, whoever owns it.
pub(crate) fn is_forbidden(parent: &str, name: &str, before: &Json, after: &Json) -> bool {
    let is_ruled_out = |&(map, block, sibling, choice, is_default): &(&str, &str, &str, &str, bool)| {
        let allows = |map: &Json| map[sibling] == choice || (is_default && text(&map[sibling]).is_empty());
        (map, block) == (parent, name) && before[sibling] != after[sibling] && !allows(after)
    };
    let is_displaced = |(map, members): &(&str, &[&str])| {
        let is_member = |name: &str| members.contains(&name) || members.is_empty() && name != "name";
        // A custom resource's `volumes` may be anything, so there only a block is taken for a source.
        let is_gained = |(name, value): (&String, &Json)| {
            is_member(name) && before[name].is_null() && (value.is_object() || !members.is_empty())
        };
        *map == parent && is_member(name) && before[name].is_null() && entries(after).any(is_gained)
    };
    after[name].is_null() && (ONLY_WITH.iter().any(is_ruled_out) || ONE_OF.iter().any(is_displaced))
}

/// Whether the unconfigured field `name` of a built-in `kind` has a value that the server derived from `before`,
/// and would not derive from `after`.
pub(crate) fn is_stale(kind: &str, parent: &str, name: &str, [before, after, live]: [&Json; 3]) -> bool {
    if !before[name].is_null() || !after[name].is_null() || after.is_null() {
        return false;
    }
    // Each of these two is copied from the other, and would bring the old account back.
    let alias = match name {
        "serviceAccount" => "serviceAccountName",
        "serviceAccountName" => "serviceAccount",
        // These belong to the claim that a volume was bound to, and would keep any other from binding.
        "resourceVersion" | "uid" if parent == "claimRef" => {
            return ["name", "namespace"]
                .iter()
                .any(|part| !after[part].is_null() && after[part] != live[part]);
        }
        // A Pod's containers cannot change but for their images, and a Job's `completions` not at all.
        _ if kind == "Pod" || name == "completions" => return false,
        _ => {
            let [old, new] = [before, after].map(|map| dependent_default(kind, parent, name, map));
            return old != new && old.as_ref() == Some(&live[name]);
        }
    };
    before["containers"].is_array() && before[alias] != after[alias]
}
