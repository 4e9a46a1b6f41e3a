//! Deletions that hang.

use serde_json::json;
use testbed::{Cli, Cluster, eventually};

use super::error_about;
use crate::support::scenario;

#[test]
fn a_hanging_deletion_names_what_holds_it_and_strips_nothing() {
    let (workspace, namespace) = scenario(
        Cli::Terraform,
        r#"
        resource "kubernetes_manifest" "held" {
          manifest = {
            apiVersion = "v1"
            kind       = "ConfigMap"
            metadata   = { name = "held", namespace = var.namespace, finalizers = ["example.com/keep"] }
          }
          timeouts { delete = "5s" }
        }
        resource "kubernetes_manifest" "full" {
          manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "${var.namespace}-full" } }
          timeouts { delete = "5s" }
        }
        "#,
    );
    workspace.apply();
    let name = format!("{}-full", namespace.name());
    let (full, itself) = (Cluster::shared().kubectl().within(&name), format!("namespace/{name}"));
    let metadata = json!({"name": "content", "finalizers": ["example.com/archive"]});
    full.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}));
    // The controller takes its time to report a namespace's content, so it gets a head start.
    full.run(&["delete", &itself, "--wait=false"]);
    eventually("the content is reported", || full.get(&itself).to_string().contains("example.com/archive"));

    let failed = workspace.run(&["destroy", "-auto-approve"]).assert_failure();
    error_about(&failed, "held").assert_says("example.com/keep");
    error_about(&failed, "full").assert_says("secrets").assert_says("example.com/archive");
    assert_eq!(namespace.get("configmap/held")["metadata"]["finalizers"], json!(["example.com/keep"]));

    let release = json!({"metadata": {"finalizers": null}});
    namespace.patch("configmap/held", &release);
    full.patch("secret/content", &release);
}
