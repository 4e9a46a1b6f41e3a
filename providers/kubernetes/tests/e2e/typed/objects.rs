//! The objects behind a state, in a form that can be compared.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use testbed::{Namespace, Workspace};

/// A resource whose object the cluster keeps.
pub struct Managed {
    pub address: String,
    pub id: String,
    /// Its type's row in the provider's table.
    pub row: Value,
}

pub fn managed(workspace: &Workspace) -> Vec<Managed> {
    let types: Value = serde_json::from_str(include_str!("../../../tables/types.json")).unwrap();
    let state = workspace.state();
    let resources =
        state["resources"].as_array().unwrap().iter().filter(|resource| resource["mode"] == "managed");
    let all = resources.map(|resource| {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        Managed {
            address: format!("{}.{}", text(&resource["type"]), text(&resource["name"])),
            id: text(&resource["instances"][0]["attributes"]["id"]),
            row: types["resources"][text(&resource["type"])].clone(),
        }
    });
    all.filter(|each| each.row["kind"] != "TokenRequest" && each.row["kind"] != "CertificateSigningRequest")
        .collect()
}

/// Each resource's object by its address, less what changes by itself.
pub fn objects(workspace: &Workspace, namespace: &Namespace) -> BTreeMap<String, Value> {
    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for each in managed(workspace) {
        let (namespace, name) = each.id.split_once('/').unwrap_or((namespace.name(), &each.id));
        let stub = json!({"apiVersion": each.row["api_version"], "kind": each.row["kind"], "metadata": {"name": name}});
        by_namespace.entry(namespace.to_owned()).or_default().push((each.address, stub));
    }
    let mut objects = BTreeMap::new();
    for (name, stubs) in by_namespace {
        let (addresses, stubs): (Vec<_>, Vec<_>) = stubs.into_iter().unzip();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": stubs}).to_string();
        let found = namespace.within(&name).run_with_input(&["get", "--filename=-", "--output=json"], &list);
        let mut found: Value = serde_json::from_str(&found).unwrap();
        remove(
            &mut found,
            &["status", "resourceVersion", "finalizers", "autoscaling.alpha.kubernetes.io/conditions"],
        );
        objects.extend(addresses.into_iter().zip(found["items"].as_array().cloned().unwrap_or(vec![found])));
    }
    objects
}

/// Removes these keys at every level, and then any annotations that are left empty.
pub fn remove(value: &mut Value, keys: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| remove(item, keys)),
        Value::Object(entries) => {
            entries.values_mut().for_each(|item| remove(item, keys));
            entries.retain(|key, item| {
                !keys.contains(&key.as_str()) && (key != "annotations" || *item != json!({}))
            });
        }
        _ => {}
    }
}

/// Each place where two values differ, with both sides.
pub fn differences(path: &str, one: &Value, other: &Value) -> Vec<(String, Value, Value)> {
    match (one, other) {
        (Value::Object(left), Value::Object(right)) => {
            let keys = left.keys().chain(right.keys().filter(|key| !left.contains_key(*key)));
            keys.flat_map(|key| differences(&format!("{path}.{key}"), &one[key], &other[key])).collect()
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => (0..left.len())
            .flat_map(|index| differences(&format!("{path}[{index}]"), &one[index], &other[index]))
            .collect(),
        _ if one == other => Vec::new(),
        _ => vec![(path.to_owned(), one.clone(), other.clone())],
    }
}
