//! YAML of the size and shape of a big operator's release.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde_json::{Value as Json, json};

const GROUP: &str = "bench.windlass.test";
const DEFINITIONS: u32 = 10;
const COMPONENTS: u32 = 20;

/// Writes it to a file in `folder`. `scale` multiplies all but the CRDs.
pub fn write(folder: &Path, scale: u32) -> Result<PathBuf> {
    let objects = (0..DEFINITIONS).map(definition).chain((0..COMPONENTS * scale).flat_map(component));
    let path = folder.join("vendor.yaml");
    fs::write(&path, objects.map(|object| format!("---\n{}", kubeyaml::write(&object))).collect::<String>())?;
    Ok(path)
}

/// About 400 kB, as when a CRD embeds a pod template.
fn definition(index: u32) -> Json {
    let root = json!({"type": "object", "properties": {"spec": schema(4)}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widget{index}s.{GROUP}")},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": format!("Widget{index}"), "plural": format!("widget{index}s")},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}}],
        },
    })
}

fn schema(depth: u32) -> Json {
    let description =
        "Says how this part of the widget behaves, and what happens if it is left out. ".repeat(2);
    let Some(below) = depth.checked_sub(1) else {
        return json!({"type": "string", "description": description});
    };
    let properties: Json = (0..6).map(|index| (format!("field{index}"), schema(below))).collect();
    json!({"type": "object", "description": description, "properties": properties})
}

fn component(index: u32) -> [Json; 5] {
    let name = format!("component-{index}");
    let labels = json!({"app": name});
    let object = |api_version: &str, kind: &str, mut fields: Json| {
        (fields["apiVersion"], fields["kind"]) = (api_version.into(), kind.into());
        fields["metadata"] = json!({"name": name, "labels": labels});
        fields
    };
    let container =
        json!({"name": "main", "image": "example.test/widget:1", "ports": [{"containerPort": 80}]});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [container]}});
    let deployment = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": template});
    [
        object("v1", "ServiceAccount", json!({})),
        object("v1", "ConfigMap", json!({"data": {"settings": "level: info\n".repeat(20)}})),
        object(
            "v1",
            "Service",
            json!({"spec": {"clusterIP": "None", "selector": labels, "ports": [{"port": 80}]}}),
        ),
        object("apps/v1", "Deployment", json!({"spec": deployment})),
        object(
            &format!("{GROUP}/v1"),
            &format!("Widget{}", index % DEFINITIONS),
            json!({"spec": {"field0": {}}}),
        ),
    ]
}
