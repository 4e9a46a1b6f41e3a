//! What earlier releases wrote, in releases/VERSION/PROVIDER/, still works.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};
use testbed::{SchemaContract, Workspace, dead_end, on_both_clis};

use crate::{PROVIDERS, children, name, provider, root};

/// Each provider's name and folder, for every release.
pub fn recorded() -> Vec<(String, PathBuf)> {
    let folders = children(&root().join("releases")).into_iter().flat_map(|release| children(&release));
    let found: Vec<_> = folders.map(|folder| (name(&folder).to_owned(), folder)).collect();
    assert!(found.len() >= PROVIDERS.len());
    found
}

/// A sample names its providers itself.
pub fn copy_sample(sample: &Path, workspace: &Workspace) {
    workspace.remove(Workspace::REQUIRED_PROVIDERS);
    for file in testbed::files_under(sample) {
        workspace.write(&file, fs::read(sample.join(&file)).unwrap());
    }
}

#[test]
fn schemas_only_grow() {
    if !testbed::needs_clis(12, 0) {
        return;
    }
    let schemas = HashMap::from(PROVIDERS.map(|name| (name, provider(name).schema())));
    for (name, schema) in &schemas {
        if let Some(folder) = testbed::release_folder(name) {
            fs::write(folder.join("schema.jsonl"), fold(schema)).unwrap();
        }
    }
    for (name, folder) in recorded() {
        let released = unfold(&fs::read_to_string(folder.join("schema.jsonl")).unwrap());
        let broken = SchemaContract::of(&released).broken_by(&SchemaContract::of(&schemas[name.as_str()]));
        assert_eq!(broken, [""; 0], "{}", folder.display());
    }
}

#[test]
fn states_open_whole_and_plan_nothing() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    let nowhere = format!("http://{}", dead_end());
    for (provider_name, folder) in recorded() {
        let samples: Vec<_> = children(&folder).into_iter().filter(|path| path.is_dir()).collect();
        assert!(!samples.is_empty(), "{} has no state", folder.display());
        for sample in samples {
            on_both_clis(|cli| {
                let mut workspace = Workspace::new(cli, &provider(&provider_name));
                workspace.env("KUBE_HOST", &nowhere).env("HTTPS_PROXY", &nowhere);
                workspace.env("GOOGLE_OAUTH_ACCESS_TOKEN", "unused").env("HW_AUTH_TOKEN", "unused");
                workspace
                    .env("GOOGLE_PROJECT", "demo")
                    .env("GOOGLE_REGION", "europe-west1")
                    .env("HW_REGION_NAME", "eu-west-0");
                copy_sample(&sample, &workspace);
                // Only the plan to destroy such a bundle does without its record. records.rs plans with one.
                let has_record = workspace.read("terraform.tfstate").contains("\"record_namespace\"");
                let destroy = format!("-destroy={has_record}");
                workspace.run(&["plan", "-refresh=false", &destroy, "-out=plan"]).assert_success();
                let expected = if has_record { "delete" } else { "no-op" };
                let plan = workspace.run(&["show", "-json", "plan"]).assert_success().json();
                let mut outputs = plan["output_changes"].as_object().into_iter().flatten();
                assert_eq!(outputs.find(|(_, change)| change["actions"][0] != expected), None);
                for change in plan["resource_changes"].as_array().unwrap() {
                    let address = change["address"].as_str().unwrap();
                    let (action, before) = (&change["change"]["actions"][0], &change["change"]["before"]);
                    // To the CLI it is an update that `data` has become sensitive, though it calls no provider for it.
                    let is_only_hidden =
                        change["type"] == "kubernetes_secret_v1_data" && *before == change["change"]["after"];
                    assert!(
                        action == expected || action == "update" && is_only_hidden,
                        "{address}: {action}"
                    );
                    let mut stored = workspace.attributes(address);
                    if change["type"] == "kubernetes_bundle" {
                        assert_bundle_migrated(&mut stored, before);
                    }
                    assert_kept(address, &stored, before);
                }
            });
        }
    }
}

/// Asserts that the inventory and the views of 0.2.0 are within today's inventory, and takes them out of `stored`.
fn assert_bundle_migrated(stored: &mut Value, opened: &Value) {
    let parse = |text: &Value| serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap();
    let (mut inventory, legacy) = (parse(&stored["inventory"]), &parse(&opened["inventory"])["legacy"]);
    if !inventory["format"].is_null() {
        return;
    }
    for (key, view) in stored["objects"].as_object().unwrap() {
        assert_eq!(legacy["records"][key]["view"], *view);
        assert_eq!(parse(&opened["objects"][key])["metadata"]["name"], parse(view)["metadata"]["name"]);
        // The cache of the last comparison, and what the YAML says again.
        let record = inventory["records"][key].as_object_mut().unwrap();
        record.remove("checked");
        record.get_mut("run").and_then(|run| run.as_object_mut()?.remove("has_ttl"));
    }
    assert_kept("inventory", &inventory, legacy);
    stored.as_object_mut().unwrap().retain(|name, _| name != "objects" && name != "inventory");
}

/// Asserts that every value in `stored` is in `opened`.
fn assert_kept(path: &str, stored: &Value, opened: &Value) {
    match stored {
        // State has a dynamic value with its type.
        Value::Object(entries) if entries.keys().eq(["type", "value"]) && opened.get("value").is_none() => {
            assert_kept(path, &stored["value"], opened);
        }
        Value::Object(entries) => {
            entries.iter().for_each(|(key, item)| assert_kept(&format!("{path}.{key}"), item, &opened[key]));
        }
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| assert_kept(&format!("{path}[{at}]"), item, &opened[at]));
        }
        _ => assert_eq!(stored, opened, "{path}"),
    }
}

/// A schema without its prose, as JSON lines. A large part is written once, and is `{"line": N}`
/// wherever it is used. The last line is the whole.
fn fold(schema: &Value) -> String {
    fn fold_into(value: &Value, lines: &mut Vec<String>) -> Value {
        let is_prose = |key: &str, item: &Value| {
            ["description", "description_kind", "summary"].contains(&key)
                && item.is_string()
                && value.get("description_kind").or(value.get("summary")).is_some()
        };
        let folded: Value = match value {
            Value::Array(items) => return items.iter().map(|item| fold_into(item, lines)).collect(),
            Value::Object(entries) => (entries.iter().filter(|(key, item)| !is_prose(key, item)))
                .map(|(key, item)| (key, fold_into(item, lines)))
                .collect(),
            _ => return value.clone(),
        };
        let text = folded.to_string();
        if text.len() < 150 {
            return folded;
        }
        let index = lines.iter().position(|line| *line == text).unwrap_or_else(|| {
            lines.push(text);
            lines.len() - 1
        });
        json!({"line": index + 1})
    }
    let mut lines = Vec::new();
    let whole = fold_into(schema, &mut lines);
    format!("{}\n{whole}\n", lines.join("\n"))
}

fn unfold(text: &str) -> Value {
    fn expand(value: Value, lines: &[Value]) -> Value {
        match value {
            _ if value["line"].is_u64() => lines[value["line"].as_u64().unwrap() as usize - 1].clone(),
            Value::Array(items) => items.into_iter().map(|item| expand(item, lines)).collect(),
            Value::Object(entries) => {
                entries.into_iter().map(|(key, item)| (key, expand(item, lines))).collect()
            }
            scalar => scalar,
        }
    }
    let mut lines = Vec::new();
    for line in text.lines() {
        lines.push(expand(serde_json::from_str(line).unwrap(), &lines));
    }
    lines.pop().unwrap()
}
