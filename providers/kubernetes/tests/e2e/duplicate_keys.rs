//! List items that share a key, which charts and layered modules often produce and an apply refuses.

use serde_json::{Value, json};
use testbed::on_both_clis;

use crate::support::scenario;

const CONFIGURATION: &str = r#"
    locals { env = [["MODE", "usual"], ["LEVEL", "1"], ["MODE", "special"]] }

    resource "kubernetes_manifest" "web" {
      manifest = {
        apiVersion = "v1"
        kind       = "PodTemplate"
        metadata   = { name = "manifest", namespace = var.namespace }
        template = { spec = { containers = [{
          name  = "main"
          image = "web:1"
          env   = [for pair in local.env : { name = pair[0], value = pair[1] }]
          ports = [for name in ["web", "metrics"] : { name = name, containerPort = 80 }]
        }] } }
      }
    }

    resource "kubernetes_pod_template_v1" "web" {
      metadata {
        name      = "typed"
        namespace = var.namespace
      }
      template {
        metadata {}
        spec {
          container {
            name  = "main"
            image = "web:1"
            dynamic "env" {
              for_each = local.env
              content {
                name  = env.value[0]
                value = env.value[1]
              }
            }
            dynamic "port" {
              for_each = ["web", "metrics"]
              content {
                name           = port.value
                container_port = 80
              }
            }
          }
        }
      }
    }"#;

#[test]
fn they_are_created_edited_removed_and_added() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, CONFIGURATION);
        workspace.expect_warning("Warning from Kubernetes");
        for (from, to, values) in [
            ("web:1", "web:1", json!(["usual", "1", "special"])),
            ("web:1", "web:2", json!(["usual", "1", "special"])),
            ("special", "odd", json!(["usual", "1", "odd"])),
            (r#", ["MODE", "odd"]"#, "", json!(["usual", "1"])),
            (r#""1"]"#, r#""1"], ["LEVEL", "2"]"#, json!(["usual", "1", "2"])),
        ] {
            workspace.edit("main.tf", from, to);
            workspace.apply();
            for template in namespace.get("podtemplates")["items"].as_array().unwrap() {
                let all = |list: &str, field: &str| -> Value {
                    let items = template["template"]["spec"]["containers"][0][list].as_array().unwrap();
                    items.iter().map(|item| item[field].clone()).collect()
                };
                assert_eq!(
                    (all("env", "value"), all("ports", "name")),
                    (values.clone(), json!(["web", "metrics"]))
                );
            }
            workspace.assert_empty_plan();
        }
    });
}
