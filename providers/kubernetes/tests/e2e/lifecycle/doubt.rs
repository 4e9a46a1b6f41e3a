//! Writes whose outcome nobody saw: after a lost reply, an outage, SIGTERM or `kill -9`.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;
use testbed::{Cli, Cluster, on_both_clis};

use crate::gateway::{Fault, Gateway, Request, once};
use crate::pairs::{COUNT_RUNS, DEPLOYMENTS, JOB_ADDRESSES, JOBS, both, runs};
use crate::support::scenario;

/// A rule that carries out the first write to each object, and from then on answers nothing about that object.
pub(super) fn cut_off_after_a_write() -> impl FnMut(&Request) -> Fault + Send {
    let mut written = HashSet::new();
    move |request| {
        let path = request.target.split('?').next().unwrap().to_owned();
        match written.contains(&path) {
            true => Fault::Reset,
            false if request.is_write() && written.insert(path) => Fault::LoseReply,
            false => Fault::None,
        }
    }
}

#[test]
fn a_job_whose_create_got_no_reply_is_found_by_the_next_apply_and_runs_once() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let generated = JOBS.replace("name      = \"typed\"", "generate_name = \"typed-\"");
        let (mut workspace, namespace) = scenario(cli, &generated);
        let gateway = Gateway::start(cut_off_after_a_write());
        gateway.route(&mut workspace);
        workspace
            .var("script", COUNT_RUNS)
            .var("timeout", "4s")
            .apply_fails()
            .assert_says("the object may exist");
        assert!(JOB_ADDRESSES.iter().all(|address| workspace.is_tainted(address)));
        let uids = || namespace.run(&["get", "jobs", "--output=jsonpath={.items[*].metadata.uid}"]);
        let made = uids();

        gateway.set_rule(|_| Fault::None);
        workspace.var("timeout", "3m").apply();
        assert_eq!((uids(), runs(&workspace)), (made, [1, 1]));
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_fixed_name_whose_create_got_no_reply_is_kept_under_create_before_destroy() {
    let configuration = r#"
        variable "timeout" { default = "3s" }
        resource "kubernetes_config_map_v1" "it" {
          metadata {
            name      = "typed"
            namespace = var.namespace
          }
          timeouts { create = var.timeout }
          lifecycle { create_before_destroy = true }
        }
        resource "kubernetes_manifest" "it" {
          manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "manifest", namespace = var.namespace } }
          timeouts { create = var.timeout }
          lifecycle { create_before_destroy = true }
        }"#;
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, configuration);
        let gateway = Gateway::start(cut_off_after_a_write());
        gateway.route(&mut workspace);
        workspace.apply_fails().assert_says("the object may exist");
        let made = both(&namespace, "configmap", "/metadata/uid");

        gateway.set_rule(|_| Fault::None);
        workspace.var("timeout", "3m").apply().assert_says("2 added, 0 changed, 2 destroyed");
        assert_eq!(both(&namespace, "configmap", "/metadata/uid"), made);
        workspace.assert_empty_plan();
        workspace.destroy();
        assert!(!namespace.exists("configmap/typed") && !namespace.exists("configmap/manifest"));
    });
}

#[test]
fn a_job_that_comes_and_goes_within_one_outage_runs_once() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, _namespace) = scenario(Cli::Terraform, JOBS);
    let gateway = Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(12))));
    gateway.route(&mut workspace);
    workspace.var("script", COUNT_RUNS).var("ttl", "0").var("rerun", "never").apply();
    assert_eq!(runs(&workspace), [1, 1]);
    workspace.assert_empty_plan();
    workspace
        .var("rerun", "when_deleted")
        .plan()
        .assert_changes(&JOB_ADDRESSES.map(|address| (address, "replace")));
}

#[test]
fn an_update_that_got_no_reply_is_still_waited_for_and_can_be_taken_back() {
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, DEPLOYMENTS);
    workspace.apply();
    let gateway = Gateway::start(cut_off_after_a_write());
    gateway.route(&mut workspace);
    workspace
        .var("timeout", "3s")
        .var("replicas", "1")
        .var("image", "lab.test/absent:1")
        .var("env", r#"[["A", "1"]]"#);
    workspace.apply_fails().assert_says("The change may have been made");
    assert_eq!(both(&namespace, "deployment", "/spec/replicas"), [1, 1]);

    gateway.set_rule(|_| Fault::None);
    workspace.var("env", "[]");
    assert_eq!(workspace.apply_fails().text().matches("Timed out waiting").count(), 2);
    assert_eq!(
        both(&namespace, "deployment", "/spec/template/spec/containers/0/env"),
        [json!(null), json!(null)]
    );
}

#[test]
fn sigterm_taints_nothing_and_after_a_kill_the_error_gives_the_import_block() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = scenario(Cli::Terraform, JOBS);
    workspace.var("script", "until [ -e /module/go ]; do sleep 0.2; done; false");
    let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
    apply.wait_until("both run", || namespace.run(&["get", "pods", "--output=name"]).lines().count() == 2);
    apply.terminate().assert_says("Stopped waiting for Job");
    assert!(!JOB_ADDRESSES.iter().any(|address| workspace.is_tainted(address)));
    workspace.plan().assert_changes(&JOB_ADDRESSES.map(|address| (address, "update")));

    // A killed apply saves nothing.
    workspace.remove("terraform.tfstate");
    workspace.write("go", "");
    let ids = [
        format!("{}/typed", namespace.name()),
        format!("apiVersion=batch/v1,kind=Job,name=manifest,namespace={}", namespace.name()),
    ];
    let refused = workspace.apply_fails();
    namespace.run(&["wait", "jobs", "--all", "--for=condition=Failed", "--timeout=3m"]);
    for (address, id) in JOB_ADDRESSES.iter().zip(&ids) {
        refused.assert_says("an apply that was killed may have made it").assert_says(&format!("id = {id:?}"));
        workspace.import(address, id);
    }
    workspace.expect_warning("has fields that its manifest lacks");
    workspace.plan().outcome.assert_says("typed\" has failed").assert_says("manifest\" has failed");
}
