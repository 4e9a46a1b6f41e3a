//! `kubernetes_restart` and `kubernetes_run_cron_job`.

use std::time::Duration;

use serde_json::json;
use testbed::{Cli, Cluster};

use super::{cron_job, deployment, has_terraform};
use crate::gateway::{Fault, Gateway, Request, once};
use crate::support::scenario;

const RESTART: &str = r#"
resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name      = "settings"
    namespace = var.namespace
  }
  data = { colour = "teal" }

  lifecycle {
    action_trigger {
      events  = [after_update]
      actions = [action.kubernetes_restart.web]
    }
  }
}

action "kubernetes_restart" "web" {
  config {
    kind      = "Deployment"
    name      = "web"
    namespace = var.namespace
  }
}
"#;

#[test]
fn a_changed_config_map_restarts_a_deployment_and_leaves_no_drift() {
    let (Some(_), true) = (Cluster::with_pods(), has_terraform(14)) else { return };
    let (workspace, namespace) = scenario(Cli::Terraform, &(deployment("web", "sleep 3600") + RESTART));
    workspace.apply();
    workspace.edit("main.tf", "teal", "plum");
    workspace
        .apply()
        .assert_says("/web\": restarting")
        .assert_says("/web\": rolled out")
        .assert_lacks("exited with code");
    let web = namespace.get("deployment/web");
    assert_eq!(web["metadata"]["annotations"]["deployment.kubernetes.io/revision"], "2");
    assert_eq!([&web["status"]["updatedReplicas"], &web["status"]["availableReplicas"]], [1, 1]);
    workspace.assert_empty_plan();

    namespace.patch("deployment/web", &json!({"spec": {"paused": true}}));
    let invoke = ["apply", "-auto-approve", "-invoke=action.kubernetes_restart.web"];
    workspace.run(&invoke).assert_failure().assert_says("Its rollouts are paused");
    workspace.edit("main.tf", "\"Deployment\"", "\"Job\"");
    workspace.plan_fails().assert_says("Invalid kind");
}

const RUN: &str = r#"
action "kubernetes_run_cron_job" "report" {
  config {
    cron_job  = "report"
    namespace = var.namespace
  }
}
"#;

#[test]
fn running_a_cron_job_tells_its_progress_and_explains_a_failure() {
    let (Some(_), true) = (Cluster::with_pods(), has_terraform(14)) else { return };
    let (workspace, namespace) = scenario(Cli::Terraform, RUN);
    let invoke = ["apply", "-auto-approve", "-invoke=action.kubernetes_run_cron_job.report"];
    namespace.apply(cron_job(&workspace, "report", "true"));
    workspace
        .run(&invoke)
        .assert_success()
        .assert_says("0 of 1 pods have succeeded")
        .assert_says("\": succeeded");
    let jobs = namespace.get("jobs")["items"].take();
    assert_eq!(
        (jobs.as_array().unwrap().len(), &jobs[0]["metadata"]["ownerReferences"][0]["name"]),
        (1, &json!("report"))
    );

    let mut failing = cron_job(&workspace, "report", "echo table is locked; exit 7");
    failing["spec"]["failedJobsHistoryLimit"] = 0.into();
    namespace.apply(failing);
    workspace.run(&invoke).assert_failure().assert_says("exited with code 7").assert_says("table is locked");
}

#[test]
fn neither_a_timeout_nor_a_lost_reply_runs_a_cron_job_twice_whatever_its_history_limit() {
    let (Some(_), true) = (Cluster::with_pods(), has_terraform(14)) else { return };
    let impatient = RUN.replace("cron_job  =", "timeouts { invoke = \"4s\" }\n cron_job =");
    let (mut workspace, namespace) = scenario(Cli::Terraform, &impatient);
    let mut report = cron_job(
        &workspace,
        "report",
        "echo ran >>/module/runs; until [ -e /module/go ]; do sleep 0.2; done",
    );
    report["spec"]["successfulJobsHistoryLimit"] = 0.into();
    namespace.apply(report);
    let invoke = ["apply", "-auto-approve", "-invoke=action.kubernetes_run_cron_job.report"];
    workspace.run(&invoke).assert_failure().assert_says("this same run");
    workspace.write("go", "");
    namespace.run(&["wait", "jobs", "--all", "--for=condition=Complete", "--timeout=3m"]);
    workspace.write("main.tf", RUN);
    workspace.run(&invoke).assert_success().assert_says("Resumed Job");
    assert_eq!(workspace.read("runs"), "ran\n");

    let gateway = Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(12))));
    gateway.route(&mut workspace);
    workspace.run(&invoke).assert_success();
    assert_eq!(workspace.read("runs"), "ran\nran\n");
}

#[test]
fn a_slow_network_is_not_taken_for_a_job_that_was_never_made() {
    let (Some(_), true) = (Cluster::with_pods(), has_terraform(14)) else { return };
    let (mut workspace, namespace) = scenario(Cli::Terraform, RUN);
    let mut report = cron_job(&workspace, "report", "true");
    report["spec"]["successfulJobsHistoryLimit"] = 0.into();
    report["spec"]["jobTemplate"]["spec"]["completions"] = 0.into();
    namespace.apply(report);
    let sends_the_job = |request: &Request| request.is_write() && request.body.contains("containers");
    let mut is_lost = false;
    let gateway = Gateway::start(move |request| {
        if is_lost {
            return Fault::Delay(Duration::from_secs(4));
        }
        is_lost = sends_the_job(request);
        if is_lost { Fault::LoseReply } else { Fault::None }
    });
    gateway.route(&mut workspace);
    workspace.run(&["apply", "-auto-approve", "-invoke=action.kubernetes_run_cron_job.report"]);
    assert_eq!(gateway.requests().into_iter().filter(sends_the_job).count(), 1);
}
