//! `kubernetes_manifest`, its data sources and its functions.

mod adoption;
mod edits;
mod mistakes;
mod reading;
mod replacement;
mod secrets;
mod vendor;
mod waits;

use testbed::{Cli, Namespace, Provider, Workspace};

use crate::support::{provider, scenario_with};

/// Applies each document of objects.yaml, with `NS` as the namespace and `IMAGE` as the image.
const STACK: &str = r#"
variable "force" { default = false }

locals {
  text    = replace(replace(file("objects.yaml"), "/\\bNS\\b/", var.namespace), "IMAGE", var.image)
  objects = { for object in provider::kubernetes::manifest_decode_multi(local.text) :
    "${object.kind}/${replace(object.metadata.name, var.namespace, "NS")}" => object }
}

resource "kubernetes_manifest" "all" {
  for_each = toset(keys(local.objects))
  manifest = local.objects[each.key]
  dynamic "field_manager" {
    for_each = var.force ? [1] : []
    content { force_conflicts = true }
  }
}
"#;

const OBJECTS: &str = "objects.yaml";

fn stack(cli: Cli, yaml: &str) -> (Workspace, Namespace) {
    stack_with(cli, &provider(), yaml)
}

fn stack_with(cli: Cli, provider: &Provider, yaml: &str) -> (Workspace, Namespace) {
    let (workspace, namespace) = scenario_with(cli, provider, STACK);
    if !cli.is_at_least(8) {
        let without_functions = r#"[for document in split("\n---\n", local.text) : yamldecode(document)]"#;
        workspace.edit(
            "main.tf",
            "provider::kubernetes::manifest_decode_multi(local.text)",
            without_functions,
        );
    }
    workspace.write(OBJECTS, yaml);
    (workspace, namespace)
}

/// The address of one of a stack's objects, given as `Kind/name`.
fn address(object: &str) -> String {
    format!("kubernetes_manifest.all[{object:?}]")
}

/// Makes each replacement in a stack's YAML.
fn edit(workspace: &Workspace, replacements: &[(&str, &str)]) {
    for (from, to) in replacements {
        workspace.edit(OBJECTS, from, to);
    }
}

/// Asserts that a stack's plan has this action for these objects, and none for any other.
fn assert_plans(workspace: &Workspace, action: &str, objects: &[&str]) -> testbed::Plan {
    let addresses: Vec<_> = objects.iter().map(|object| address(object)).collect();
    let plan = workspace.plan();
    plan.assert_changes(&addresses.iter().map(|address| (address.as_str(), action)).collect::<Vec<_>>());
    plan
}
