//! A wait that did not succeed is not forgotten.

use serde_json::json;
use testbed::{Cli, Cluster, on_both_clis};

use crate::support::scenario;

const GATE: &str = r#"
variable "wanted" { default = "1" }

resource "kubernetes_manifest" "gate" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "gate", namespace = var.namespace }
    data       = { wanted = var.wanted }
  }
  wait { fields = { "data.open" = "^${var.wanted}$" } }
  timeouts { update = "2s" }
}
"#;

#[test]
fn an_interrupted_or_failed_wait_is_taken_up_by_the_next_apply() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, GATE);
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("the object exists", || namespace.exists("configmap/gate"));
        apply.interrupt().assert_says("Stopped waiting");
        assert!(!workspace.is_tainted("kubernetes_manifest.gate"));

        workspace.var("wanted", "2").apply_fails().assert_says("data.open is not set");
        namespace.patch("configmap/gate", &json!({"data": {"open": "2"}}));
        workspace.edit("main.tf", "2s", "2m");
        workspace.run(&["plan"]).assert_says("\"pending\" -> (known after apply)");
        workspace.apply();
        // What was well when applied, and is not now, is no drift.
        namespace.patch("configmap/gate", &json!({"data": {"open": "shut"}}));
        workspace.assert_empty_plan();
    });
}

const JOB: &str = r#"
variable "script" { default = "echo no such table; exit 3" }

resource "kubernetes_manifest" "job" {
  manifest = {
    apiVersion = "batch/v1"
    kind       = "Job"
    metadata   = { name = "migrate", namespace = var.namespace }
    spec = {
      backoffLimit = 0
      template     = { spec = { restartPolicy = "Never", containers = [{ name = "main", image = var.image, command = ["sh", "-c", var.script] }] } }
    }
  }
  wait { rollout = true }
}

output "succeeded" { value = kubernetes_manifest.job.status.succeeded }
"#;

#[test]
fn a_job_is_waited_for_and_a_failed_one_runs_again() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, _namespace) = scenario(Cli::Terraform, JOB);
    workspace.apply_fails().assert_says("no such table").assert_lacks("prevent_destroy");
    assert!(workspace.is_tainted("kubernetes_manifest.job"));
    workspace.var("script", "true").apply();
    assert_eq!(workspace.output("succeeded"), 1);
    workspace.assert_empty_plan();
}
