//! `start_execution_token` and `run_execution_token`.

use serde_json::json;

use crate::cloud::{Scene, job, on_stand_in};
use crate::stand_in::Fault;

const JOB: &str = "cloudrun_job.migrate";

/// A job with a run token, and a dependent that records the token that it was deployed after.
fn gated(script: &str, token: &str) -> String {
    job("migrate", script, &format!("run_execution_token = \"{token}\""))
        + &format!("resource \"terraform_data\" \"app\" {{\ninput = \"{token}\"\ndepends_on = [{JOB}]\n}}\n")
}

fn deployed(scene: &Scene) -> serde_json::Value {
    scene.attributes("terraform_data.app")["output"]["value"].take()
}

fn runs(scene: &Scene) -> Vec<String> {
    let world = scene.google().world();
    world.started.iter().map(|name| name.rsplit('/').next().unwrap().to_owned()).collect()
}

#[test]
fn a_run_token_is_spent_only_when_its_run_has_succeeded() {
    on_stand_in(|scene| {
        scene.configure(&gated("echo fine", "v1"));
        scene.apply();
        scene.configure(&gated("echo table is locked; exit 7", "v2"));
        scene.apply_fails().assert_says("exit code 7").assert_says("table is locked");

        // Any other write clears the token, and leaves the job ready.
        scene.edit_job("migrate", |job| job["runExecutionToken"] = json!(null));
        scene.apply_fails().assert_says("was not seen to succeed").assert_says("migrate-v2-retry1 failed");
        assert_eq!(deployed(scene), "v1");

        scene.change("exit 7", "exit 0");
        scene.google().inject("PATCH run/ /migrate", &[Fault::LoseReply]);
        scene.apply();
        assert_eq!(deployed(scene), "v2");

        // A spent token stays spent through a failed update, even when Google has forgotten its run.
        scene.google().world().executions.clear();
        scene.change("busybox", "missing");
        scene.apply_fails();
        scene.change("missing", "busybox");
        scene.apply();
        assert_eq!(runs(scene), ["migrate-v1", "migrate-v2", "migrate-v2-retry1", "migrate-v2-retry2"]);
        scene.assert_empty_plan();
    });
}

#[test]
fn a_tokens_run_is_not_repeated_after_a_timeout_or_ctrl_c() {
    on_stand_in(|scene| {
        let google = scene.google();
        scene.configure(
            &gated("sleep 900", "v1").replace("run_exec", "timeouts { create = \"2s\" }\nrun_exec"),
        );
        scene.apply_fails().assert_says("repeats it only if it failed");
        google.world().wake();
        scene.configure(&gated("sleep 900", "v1"));
        scene.apply();
        assert_eq!(runs(scene), ["migrate-v1"]);

        scene.configure(&gated("sleep 900", "v2"));
        let mut apply = scene.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("the run starts", || runs(scene).len() == 2);
        apply.interrupt().assert_says("Stopped waiting for job migrate");
        assert_eq!(deployed(scene), "v1");

        let mut apply = scene.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("the same run is polled", || google.requests("GET /migrate-v2").len() > 2);
        google.world().wake();
        apply.finish().assert_success();
        assert_eq!(deployed(scene), "v2");
        assert_eq!(runs(scene), ["migrate-v1", "migrate-v2"]);
        scene.assert_empty_plan();
    });
}

#[test]
fn an_imported_job_runs_again_only_for_a_failed_or_a_new_token() {
    on_stand_in(|scene| {
        scene.configure(&gated("exit 7", "v1"));
        scene.apply_fails();
        scene.remove("terraform.tfstate");
        scene.write("import.tf", format!("import {{\nto = {JOB}\nid = \"migrate\"\n}}"));
        scene.apply_fails().assert_says("migrate-v1-retry1 failed");
        assert_eq!(scene.instance("terraform_data.app"), None);
        scene.change("exit 7", "exit 0");
        scene.apply();

        // This run clears the token, so the second import cannot read it.
        scene.cloud_run("POST", &format!("{}:run", scene.id("migrate")), json!({}));
        scene.remove("terraform.tfstate");
        scene.apply();
        assert_eq!(runs(scene).len(), 4);
        scene.change("v1", "v2");
        scene.apply();
        assert_eq!(runs(scene)[4..], ["migrate-v2"]);
    });
}

#[test]
fn a_token_outlives_a_failed_update_and_is_used_once() {
    on_stand_in(|scene| {
        scene.configure(&job("token", "echo one", ""));
        scene.apply();
        scene.configure(&job("token", "echo two", "start_execution_token = \"v2\""));
        scene.change("busybox", "missing");
        scene.apply_fails();
        scene.change("missing", "busybox");
        scene.apply();
        scene.change("echo two", "echo three");
        scene.apply();
        let writes = scene.google().requests("PATCH run/ /token");
        let tokens: Vec<_> = writes.iter().map(|write| write.body["startExecutionToken"].as_str()).collect();
        assert_eq!(tokens, [Some("v2"), Some("v2"), None]);
        scene.assert_empty_plan();
    });
}

#[test]
fn an_execution_token_is_sent_once() {
    on_stand_in(|scene| {
        scene.configure(&job("once", "echo one", "start_execution_token = \"first\""));
        scene.apply();
        scene.cloud_run("POST", &format!("{}:run", scene.id("once")), json!({}));
        scene.assert_empty_plan();
        scene.change("echo one", "echo two");
        scene.apply();
        assert_eq!(scene.job("once")["executionCount"], 2);
    });
}
