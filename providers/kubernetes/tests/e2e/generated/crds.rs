//! Random CRDs, with the forms of field that real ones have.

use fastrand::Rng;
use serde_json::{Map, Value as Json, json};

/// Among them are names that collide in snake case or in the singular, that HCL reserves, or that are no identifiers.
const NAMES: [&str; 16] = [
    "count",
    "dynamic",
    "for_each",
    "host",
    "hostIP",
    "host_ip",
    "hosts",
    "labels",
    "policies",
    "provider",
    "rule",
    "rules",
    "size",
    "a.b/c",
    "3rd-party",
    "$ref",
];
const DEPTH: usize = 2;

/// A CRD whose `spec` has random fields.
pub fn random(rng: &mut Rng, group: &str, kind: &str) -> Json {
    let mut root = json!({"type": "object", "properties": {"spec": object(rng, 0, 8)}});
    root["properties"][*rng.choice(&["count", "id", "provider", "wait"]).unwrap()] = scalar(rng);
    root["properties"]["status"] = json!({"type": "object", "properties": {"phase": {"type": "string"}}});
    let (plural, status) = (format!("{}s", kind.to_lowercase()), json!({"status": {}}));
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": if rng.u8(..4) == 0 { "Cluster" } else { "Namespaced" },
            "versions": [
                {"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}, "subresources": status},
            ],
        },
    })
}

fn object(rng: &mut Rng, depth: usize, size: usize) -> Json {
    let mut properties = Map::new();
    for name in rng.choose_multiple(NAMES, size) {
        let mut schema = field(rng, depth);
        // The server takes such a rule only where it can tell which old value a new one follows.
        if depth == 0 && matches!(schema["type"].as_str(), Some("boolean" | "integer")) && rng.bool() {
            schema["x-kubernetes-validations"] = json!([{"rule": "self == oldSelf"}]);
        }
        properties.insert(name.into(), schema);
    }
    json!({"type": "object", "properties": properties})
}

fn field(rng: &mut Rng, depth: usize) -> Json {
    let text = json!({"type": "string"});
    let inner = |rng: &mut Rng| object(rng, depth + 1, 3);
    match rng.u8(..if depth < DEPTH { 14 } else { 9 }) {
        0..4 => scalar(rng),
        4 => json!({"type": "array", "items": text}),
        5 => json!({"type": "array", "items": text, "default": ["a"]}),
        6 => json!({"type": "object", "additionalProperties": text}),
        7 => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        8 => json!({"type": "array", "items": text, "x-kubernetes-list-type": "set"}),
        9 => inner(rng),
        10 => {
            let mut schema = inner(rng);
            schema["properties"]["mode"] = text;
            schema["default"] = json!({"mode": "a"});
            schema
        }
        11 => json!({"type": "array", "items": inner(rng)}),
        12 => json!({"type": "object", "additionalProperties": inner(rng)}),
        _ => {
            let mut item = inner(rng);
            item["properties"]["key"] = text;
            item["required"] = json!(["key"]);
            json!({"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["key"]})
        }
    }
}

fn scalar(rng: &mut Rng) -> Json {
    let (mut schema, default) = match rng.u8(..6) {
        0 => (json!({"type": "boolean"}), json!(true)),
        1 => (json!({"type": "integer"}), json!(1)),
        2 => (json!({"type": "number"}), json!(0.5)),
        3 => (json!({"x-kubernetes-int-or-string": true}), json!(2)),
        4 => (json!({"type": "string", "enum": ["a", "b c", ""]}), json!("a")),
        _ => (json!({"type": "string"}), json!("b")),
    };
    if rng.u8(..3) == 0 {
        schema["default"] = default;
    }
    schema
}
