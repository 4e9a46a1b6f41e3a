//! The data sources.

use serde_json::{Value as Json, json};
use testbed::Cli;

use crate::support::scenario;

const READERS: &str = r#"
variable "name" { default = "note-7" }

data "kubernetes_resource" "one" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = var.name
    namespace = var.namespace
  }
}

data "kubernetes_resources" "some" {
  for_each       = { all = null, few = 3 }
  api_version    = "v1"
  kind           = "ConfigMap"
  namespace      = var.namespace
  label_selector = "shelf in (top, middle)"
  field_selector = "metadata.name!=note-0"
  limit          = each.value
}

data "kubernetes_resources" "cluster_wide" {
  api_version    = "v1"
  kind           = "Namespace"
  field_selector = "metadata.name=${var.namespace}"
}

output "found" {
  value = [
    data.kubernetes_resource.one.object.data.number,
    length(data.kubernetes_resources.some["all"].objects),
    length(data.kubernetes_resources.some["few"].objects),
    data.kubernetes_resources.cluster_wide.objects[0].status.phase,
  ]
}
"#;

#[test]
fn objects_are_read_by_name_and_by_selector_across_pages() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, READERS);
    let note = |number: usize| {
        let metadata = json!({"name": format!("note-{number}"), "labels": {"shelf": "top"}});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"number": number.to_string()}})
    };
    let list = json!({"apiVersion": "v1", "kind": "List", "items": (0..503).map(note).collect::<Json>()});
    namespace.run_with_input(&["create", "--validate=false", "--filename=-"], &list.to_string());
    workspace.apply();
    assert_eq!(workspace.output("found"), json!(["7", 502, 3, "Active"]));
    workspace.assert_empty_plan();
    workspace.var("name", "absent").plan_fails().assert_says("/absent\" was not found");
}
