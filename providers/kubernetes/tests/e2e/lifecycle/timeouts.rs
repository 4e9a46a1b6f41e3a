//! A run that outlasts its wait is found by the next apply, and runs once.

use serde_json::json;
use testbed::{Cli, Cluster, IMAGE, Namespace, Workspace, on_both_clis};

use crate::gateway::{Fault, Gateway};
use crate::pairs::{COUNT_RUNS, JOB_ADDRESSES, JOBS, both, runs};
use crate::support::scenario;

const CREATE_FIRST: &str = "lifecycle { create_before_destroy = true }";

/// [`JOBS`], which run until the test writes the file `go`. Both resources get `more`.
fn held_jobs(cli: Cli, more: &str) -> (Workspace, Namespace) {
    let (mut workspace, namespace) =
        scenario(cli, &JOBS.replace("rerun = var.rerun", &format!("rerun = var.rerun\n{more}")));
    workspace
        .var("script", format!("{COUNT_RUNS}; until [ -e /module/go ]; do sleep 0.2; done"))
        .var("timeout", "5s");
    (workspace, namespace)
}

fn uids(namespace: &Namespace) -> String {
    namespace.run(&["get", "jobs", "--output=jsonpath={.items[*].metadata.uid}"])
}

#[test]
fn a_job_that_ends_after_the_timeout_is_not_lost_to_its_ttl() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let (mut workspace, namespace) = held_jobs(cli, "");
        workspace.var("ttl", "0").apply_fails().assert_says("this same run");
        workspace.write("go", "");
        namespace.run(&["wait", "jobs", "--all", "--for=condition=Complete", "--timeout=3m"]);
        workspace.var("timeout", "3m").var("rerun", "never").apply();
        assert_eq!(runs(&workspace), [1, 1]);
        testbed::eventually("the TTL counts again", || !namespace.exists("jobs"));
        workspace.assert_empty_plan();
    });
}

#[test]
fn two_timeouts_under_create_before_destroy_leave_one_run() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let (mut workspace, namespace) = held_jobs(cli, CREATE_FIRST);
        workspace.edit("main.tf", r#"name      = "typed""#, r#"generate_name = "typed-""#);
        workspace.apply_fails();
        let first = uids(&namespace);
        workspace.apply_fails().assert_says("Timed out");
        workspace.write("go", "");
        workspace.var("timeout", "3m").apply();
        assert_eq!((uids(&namespace), runs(&workspace)), (first, [1, 1]));
        workspace.assert_empty_plan();
        workspace.destroy();
        assert!(!namespace.exists("jobs"));
    });
}

#[test]
fn a_run_is_found_though_its_successors_create_came_an_apply_later() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = held_jobs(Cli::OpenTofu, "depends_on = [terraform_data.gate]");
    let gate = r#"variable "gate" { default = "true" }
        resource "terraform_data" "gate" {
          triggers_replace = var.gate
          provisioner "local-exec" { command = var.gate }
        }"#;
    workspace.write("gate.tf", gate);
    workspace.apply_fails();
    let first = uids(&namespace);
    workspace.var("gate", "false").apply_fails();
    assert!(JOB_ADDRESSES.iter().all(|address| workspace.instance(address).is_none()));
    workspace.write("go", "");
    workspace.var("gate", "true").var("timeout", "3m").apply();
    assert_eq!((uids(&namespace), runs(&workspace)), (first, [1, 1]));
    assert_eq!(
        both(&namespace, "job", "/metadata/annotations/windlass~1handover"),
        [json!(null), json!(null)]
    );
}

#[test]
fn an_edit_runs_a_timed_out_job_anew_and_untaint_or_destroy_ends_the_offer() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = held_jobs(Cli::Terraform, "");
    workspace.var("ttl", "600").apply_fails();
    let first = uids(&namespace);
    workspace.var("script", "until [ -e /module/go ]; do sleep 0.2; done").apply_fails();
    let second = uids(&namespace);
    assert!(second.split(' ').all(|uid| !first.contains(uid)));

    workspace.run(&["destroy", "-auto-approve", "-target=kubernetes_manifest.job"]).assert_success();
    workspace.expect_warning("Resource targeting").expect_warning("may be incomplete");
    assert!(!namespace.exists("job/manifest"));
    workspace.run(&["untaint", "kubernetes_job_v1.it"]).assert_success();
    workspace.write("go", "");
    workspace.var("timeout", "3m").apply();
    let job = namespace.get("job/typed");
    assert!(second.contains(job["metadata"]["uid"].as_str().unwrap()));
    assert_eq!(
        json!([job["spec"]["ttlSecondsAfterFinished"], job["metadata"]["annotations"]]),
        json!([600, null])
    );
    workspace.assert_empty_plan();
}

#[test]
fn twin_runs_of_a_cron_job_that_got_no_reply_each_find_one_job() {
    let Some(_) = Cluster::with_pods() else { return };
    let configuration = format!(
        r#"variable "timeout" {{ default = "8s" }}
        resource "kubernetes_cron_job_run" "it" {{
          count     = 2
          cron_job  = "report"
          namespace = var.namespace
          timeouts {{ create = var.timeout }}
          {CREATE_FIRST}
        }}"#
    );
    let (mut workspace, namespace) = scenario(Cli::Terraform, &configuration);
    namespace.run(&["create", "cronjob", "report", "--image", IMAGE, "--schedule=0 0 29 2 *", "--", "true"]);
    let gateway = Gateway::start(super::doubt::cut_off_after_a_write());
    gateway.route(&mut workspace);
    workspace.apply_fails().assert_says("Cannot tell whether");
    let first = uids(&namespace);
    assert_eq!(first.split(' ').count(), 2);

    // One replacement is over before the other's create looks for a Job. Half the time it has taken the other's.
    let mut lists = 0;
    gateway.set_rule(move |request| {
        let is_list = request.target.contains("/jobs?limit=");
        lists += usize::from(is_list);
        match is_list && lists == 2 {
            true => Fault::Delay(std::time::Duration::from_secs(3)),
            false => Fault::None,
        }
    });
    workspace.var("timeout", "3m").apply();
    assert_eq!(uids(&namespace), first);
    let [one, other] = [0, 1]
        .map(|index| workspace.attributes(&format!("kubernetes_cron_job_run.it[{index}]"))["uid"].take());
    assert_ne!(one, other);
    workspace.assert_empty_plan();
}
