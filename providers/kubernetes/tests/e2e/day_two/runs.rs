//! A Job's result, and `kubernetes_cron_job_run`.

use std::time::Duration;

use testbed::{Cli, Cluster, Namespace, eventually, on_both_clis};

use super::cron_job;
use crate::gateway::{Fault, Gateway, Request, once};
use crate::support::scenario;

const RUN: &str = "kubernetes_cron_job_run.report";

const CRON_JOB_RUN: &str = r#"
resource "kubernetes_cron_job_run" "report" {
  cron_job  = "report"
  namespace = var.namespace
  triggers  = { release = "1" }
}
"#;

const JOBS: &str = r#"
resource "kubernetes_job_v1" "task" {
  for_each = { fleeting = "0", unawaited = null }
  metadata {
    name      = each.key
    namespace = var.namespace
  }
  spec {
    ttl_seconds_after_finished = each.value
    template {
      metadata {}
      spec {
        container {
          name    = "main"
          image   = var.image
          command = ["sh", "-c", "printf ${each.key} >/dev/termination-log"]
        }
      }
    }
  }
  rerun               = "never"
  wait_for_completion = each.key == "fleeting"
  timeouts {
    create = "5m"
  }
}
"#;

fn jobs(namespace: &Namespace) -> String {
    namespace.run(&["get", "jobs", "--selector=from=report", "--output=jsonpath={.items[*].metadata.name}"])
}

#[test]
fn a_jobs_termination_message_outlives_it() {
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, namespace) = scenario(Cli::OpenTofu, JOBS);
    workspace.apply();
    namespace.run(&["wait", "job/unawaited", "--for=condition=Complete", "--timeout=180s"]);
    workspace.apply().assert_says("0 added, 0 changed");
    namespace.run(&["delete", "jobs", "--all", "--cascade=foreground"]);
    workspace.apply().assert_says("0 added, 0 changed");
    for name in ["fleeting", "unawaited"] {
        assert_eq!(
            workspace.attributes(&format!("kubernetes_job_v1.task[{name:?}]"))["termination_message"],
            name
        );
    }
}

#[test]
fn a_cron_job_runs_again_only_after_a_failure_or_for_new_triggers() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, CRON_JOB_RUN);
        workspace.apply_fails().assert_says("/report\" does not exist");
        namespace.apply(cron_job(&workspace, "report", "echo table is locked; exit 7"));
        workspace.apply_fails().assert_says("exited with code 7").assert_says("table is locked");
        assert!(workspace.is_tainted(RUN));

        namespace.apply(cron_job(&workspace, "report", "printf 42 >/dev/termination-log"));
        workspace.apply();
        let first = workspace.attributes(RUN);
        assert_eq!([&first["status"], &first["termination_message"]], ["SUCCEEDED", "42"]);
        assert_eq!(first["job_name"], jobs(&namespace));
        namespace.run(&["delete", "job", &jobs(&namespace)]);
        workspace.assert_empty_plan();
        workspace.keep_for_later_releases("kubernetes", "cron-job-run");

        workspace.edit("main.tf", "\"1\"", "\"2\"");
        workspace.apply().assert_says("1 added, 0 changed, 1 destroyed");
        assert_ne!(first["job_name"], jobs(&namespace));
        workspace.destroy();
        assert!(!namespace.exists("jobs") && namespace.exists("cronjob/report"));
    });
}

#[test]
fn an_interrupted_run_is_resumed() {
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, namespace) = scenario(Cli::Terraform, CRON_JOB_RUN);
    namespace.apply(cron_job(&workspace, "report", "until [ -e /module/go ]; do sleep 0.2; done"));
    let mut applying = workspace.spawn(&["apply", "-auto-approve"]);
    applying.wait_until("the run has a pod", || namespace.exists("pods"));
    applying.interrupt().assert_says("Stopped waiting for Job").assert_lacks("inconsistent");
    let started = jobs(&namespace);
    assert!(!workspace.is_tainted(RUN));

    let mut applying = workspace.spawn(&["apply", "-auto-approve"]);
    eventually("the wait is resumed", || applying.so_far().says("Modifying"));
    workspace.write("go", "");
    applying.finish().assert_success();
    assert_eq!((jobs(&namespace), workspace.attributes(RUN)["status"].take()), (started, "SUCCEEDED".into()));
    workspace.assert_empty_plan();
}

#[test]
fn a_run_whose_create_got_no_reply_is_not_repeated() {
    let Some(_) = Cluster::with_pods() else { return };
    let configuration = CRON_JOB_RUN.replace("triggers", "timeouts { create = \"5s\" }\ntriggers");
    let (mut workspace, namespace) = scenario(Cli::Terraform, &configuration);
    namespace.apply(cron_job(&workspace, "report", "true"));
    let gateway =
        Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(600))));
    gateway.route(&mut workspace);
    workspace.apply_fails().assert_says("Cannot tell whether Job");
    let started = jobs(&namespace);

    workspace.edit("main.tf", "5s", "5m");
    workspace.env("KUBE_CONFIG_PATH", Cluster::shared().kubeconfig()).apply();
    assert_eq!((jobs(&namespace), workspace.attributes(RUN)["status"].take()), (started, "SUCCEEDED".into()));
    workspace.assert_empty_plan();
}
