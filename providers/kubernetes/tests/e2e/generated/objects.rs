//! Comparing objects that were made at different times, under different names.

use k8s::core::json::{entries, items, text};
use regex_lite::Regex;
use serde_json::{Value as Json, json};

/// Stands for a value that the server allocated.
const ALLOCATED: &str = "ALLOCATED";
const TOKEN_VOLUME: &str = "kube-api-access-00000";

/// Annotations in which controllers keep their status.
const STATUS_ANNOTATIONS: [&str; 7] = [
    "autoscaling.alpha.kubernetes.io/conditions",
    "autoscaling.alpha.kubernetes.io/current-metrics",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.",
    "endpoints.kubernetes.io/",
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
];

fn replaced(object: &Json, replacements: &[(&str, &str)]) -> Json {
    let text = replacements.iter().fold(object.to_string(), |text, (from, to)| text.replace(from, to));
    serde_json::from_str(&text).unwrap()
}

pub fn named(object: &Json, name: &str) -> Json {
    replaced(object, &[("NAME", name)])
}

/// Admission gives each Pod a volume with a random name.
fn token_volume(object: &Json) -> &str {
    let mut names = items(&object["spec"]["volumes"]).iter().map(|volume| text(&volume["name"]));
    names.find(|name| name.starts_with("kube-api-access-")).unwrap_or(TOKEN_VOLUME)
}

/// What a user decides of a live object: no status, identity or allocation that the `manifest` does not ask for.
pub fn content(live: &Json, name: &str, manifest: &Json) -> Json {
    let uid = text(&live["metadata"]["uid"]);
    let mut object = replaced(live, &[(name, "NAME"), (uid, "OWN-UID"), (token_volume(live), TOKEN_VOLUME)]);
    let is_configured = |key: &String| !STATUS_ANNOTATIONS.iter().any(|start| key.starts_with(start));
    let map = |name: &str| -> Json {
        let kept = entries(&object["metadata"][name]).filter(|(key, _)| is_configured(key));
        kept.map(|(key, value)| (key.clone(), value.clone())).collect()
    };
    object["metadata"] = json!({"labels": map("labels"), "annotations": map("annotations")});
    object.as_object_mut().unwrap().remove("status");
    if object["kind"] == "Service" {
        hide_allocations(&mut object["spec"], &manifest["spec"]);
    }
    if object["aggregationRule"].is_object() {
        object["rules"] = ALLOCATED.into();
    }
    object
}

fn hide_allocations(spec: &mut Json, configured: &Json) {
    let is_unset = |value: &Json| value.is_null() || *value == "" || *value == 0 || *value == json!([]);
    let hide =
        |map: &mut Json, name: &str| map.get_mut(name).into_iter().for_each(|it| *it = ALLOCATED.into());
    if is_unset(&configured["clusterIP"]) && spec["clusterIP"] != "None" {
        hide(spec, "clusterIP");
        hide(spec, "clusterIPs");
    }
    if is_unset(&configured["healthCheckNodePort"]) {
        hide(spec, "healthCheckNodePort");
    }
    for (index, port) in spec.get_mut("ports").and_then(Json::as_array_mut).into_iter().flatten().enumerate()
    {
        if is_unset(&configured["ports"][index]["nodePort"]) {
            hide(port, "nodePort");
        }
    }
}

/// The update that gives `live` this [`content`]. The server keeps allocations that are left out.
pub fn update_to(content: &Json, live: &Json, name: &str) -> Json {
    let uid = text(&live["metadata"]["uid"]);
    let mut object =
        replaced(content, &[("NAME", name), ("OWN-UID", uid), (TOKEN_VOLUME, token_volume(live))]);
    drop_allocations(&mut object);
    for field in ["name", "namespace", "uid", "resourceVersion", "finalizers"] {
        object["metadata"][field] = live["metadata"][field].clone();
    }
    for (key, value) in entries(&live["metadata"]["annotations"]) {
        if STATUS_ANNOTATIONS.iter().any(|start| key.starts_with(start)) {
            object["metadata"]["annotations"][key] = value.clone();
        }
    }
    object
}

fn drop_allocations(value: &mut Json) {
    match value {
        Json::Object(fields) => {
            fields.retain(|_, field| field != ALLOCATED);
            fields.values_mut().for_each(drop_allocations);
        }
        Json::Array(items) => items.iter_mut().for_each(drop_allocations),
        _ => {}
    }
}

/// A place where two objects differ.
#[derive(Clone)]
pub struct Difference {
    /// A JSON pointer.
    pub path: String,
    pub from: Json,
    pub to: Json,
}

impl Difference {
    /// Whether a regular expression matches the end of its path.
    pub fn is_at(&self, pattern: &str) -> bool {
        Regex::new(&format!("({pattern})$")).unwrap().is_match(&self.path)
    }
}

pub fn differences(from: &Json, to: &Json) -> Vec<Difference> {
    fn visit(from: &Json, to: &Json, path: &str, found: &mut Vec<Difference>) {
        match (from, to) {
            _ if from == to => {}
            (Json::Object(old), Json::Object(new)) => {
                for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
                    visit(&from[name], &to[name], &format!("{path}/{name}"), found);
                }
            }
            (Json::Array(old), Json::Array(new)) if old.len() == new.len() => {
                (0..old.len())
                    .for_each(|index| visit(&old[index], &new[index], &format!("{path}/{index}"), found));
            }
            _ => found.push(Difference { path: path.into(), from: from.clone(), to: to.clone() }),
        }
    }
    let mut found = Vec::new();
    visit(from, to, "", &mut found);
    found
}

pub fn describe(differences: &[Difference]) -> String {
    let each = differences.iter().map(|Difference { path, from, to }| format!("{path}: {from} -> {to}"));
    each.collect::<Vec<_>>().join("; ")
}
