//! The examples, as they are committed.

use serde_json::{Value, json};
use testbed::{Peer, Provider, Workspace, eventually};

use crate::cloud::{job, on_stand_in};

#[test]
fn the_examples_apply() {
    let examples = [
        include_str!("../../../../examples/cloud-run-scheduled-job/main.tf"),
        include_str!("../../../../examples/cloud-run-migration/main.tf"),
    ];
    on_stand_in(|scene| {
        let (project, account) = (scene.project.clone(), scene.account.clone());
        scene.var("project", project).var("service_account", account).var("image", "app:1");
        scene.remove(Workspace::REQUIRED_PROVIDERS);
        for (name, example) in ["scheduled-job", "migration"].into_iter().zip(examples) {
            scene.write("main.tf", example);
            scene.apply();
            scene.assert_empty_plan();
            scene.keep_for_later_releases("cloudrun", name);
            if let Some(volumes) = scene.job("nightly-report").pointer("/template/template/volumes/0/secret")
            {
                assert_eq!(volumes["items"], json!([{"path": "api-key", "version": "latest"}]));
            }
        }
        assert_eq!(scene.output("migration"), "SUCCEEDED");
        assert!(scene.google().world().triggers.is_empty());
    });
}

#[test]
fn the_alert_example_fires_only_when_its_own_job_fails() {
    on_stand_in(|scene| {
        let (project, account) = (scene.project.clone(), scene.account.clone());
        scene.var("project", project).var("service_account", account).var("image", "app:1");
        scene.var("notification_channels", "[]").require(&Provider::peer(Peer::Google));
        scene.remove(Workspace::REQUIRED_PROVIDERS);
        scene.write("alert.tf", include_str!("../../../../examples/cloud-run-alert/main.tf"));
        scene.configure(&job("other", "echo", ""));
        scene.apply();
        scene.assert_empty_plan();

        for (job, script, is_alerting) in
            [("sync", "exit 0", false), ("other", "exit 1", false), ("sync", "exit 1", true)]
        {
            let run = json!({"overrides": {"containerOverrides": [{"args": [script]}]}});
            let started = scene.cloud_run("POST", &format!("{}:run", scene.id(job)), run);
            let execution = started["metadata"]["name"].as_str().unwrap();
            eventually("it ends", || {
                !scene.cloud_run("GET", execution, Value::Null)["completionTime"].is_null()
            });
            assert_eq!(scene.google().world().is_alerting(), is_alerting, "{job}: {script}");
        }
    });
}
