//! Running an application after it has shipped: importing, labelling, waiting for others, and one-off runs.

mod actions;
mod default_labels;
mod importing;
mod long_waits;
mod lookups;
mod runs;

use serde_json::{Value, json};
use testbed::{Cli, IMAGE, Workspace};

/// Whether Terraform has `query` and actions. If not, the test is named as skipped and should return.
fn has_terraform(minor: u32) -> bool {
    let is_new_enough = Cli::Terraform.is_at_least(minor);
    if !is_new_enough {
        testbed::skip(format_args!("it needs Terraform 1.{minor}"));
    }
    is_new_enough
}

/// A CronJob that is never due. Its `script` sees the workspace as /module.
fn cron_job(workspace: &Workspace, name: &str, script: &str) -> Value {
    let container = json!({
        "name": "main",
        "image": IMAGE,
        "command": ["sh", "-c", script],
        "volumeMounts": [{"name": "module", "mountPath": "/module"}],
    });
    let pod = json!({
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "containers": [container],
        "volumes": [{"name": "module", "hostPath": {"path": workspace.dir()}}],
    });
    let job = json!({"metadata": {"labels": {"from": name}}, "spec": {"backoffLimit": 0, "template": {"spec": pod}}});
    let spec = json!({"schedule": "0 0 29 2 *", "suspend": true, "jobTemplate": job});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec})
}

/// A Deployment of one pod that runs `script`.
fn deployment(name: &str, script: &str) -> String {
    format!(
        r#"
        resource "kubernetes_deployment_v1" "{name}" {{
          metadata {{
            name      = "{name}"
            namespace = var.namespace
          }}
          spec {{
            selector {{
              match_labels = {{ app = "{name}" }}
            }}
            template {{
              metadata {{
                labels = {{ app = "{name}" }}
              }}
              spec {{
                termination_grace_period_seconds = 1
                container {{
                  name    = "main"
                  image   = var.image
                  command = ["sh", "-c", "{script}"]
                }}
              }}
            }}
          }}
        }}
        "#
    )
}
