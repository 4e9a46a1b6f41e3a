//! `default_labels`.

use serde_json::json;

use crate::cloud::{execution, job, on_stand_in};

#[test]
fn default_labels_reach_the_job_alone_and_run_nothing_again() {
    on_stand_in(|scene| {
        let arguments = "labels = { team = \"data\" }\nrun_execution_token = \"v1\"";
        let resources = job("report", "echo", arguments) + &execution("run", "report", "");
        // The value of `env` is unknown during the first plan.
        let configure = |labels: &str| {
            scene.configure(&format!(
                "resource \"terraform_data\" \"env\" {{ input = \"prod\" }}\n\
                 provider \"cloudrun\" {{ default_labels = {{ team = \"platform\", {labels} }} }}\n{resources}"
            ));
        };
        let labels = || scene.job("report")["labels"].take();
        configure("env = terraform_data.env.output, old = \"yes\"");
        scene.apply();
        assert_eq!(
            labels(),
            json!({"env": "prod", "old": "yes", "team": "data", "goog-terraform-provisioned": "true"})
        );
        assert_eq!(scene.attributes("cloudrun_job.report")["terraform_labels"], labels());

        scene.edit_job("report", |job| job["labels"]["theirs"] = json!("kept"));
        configure("env = \"test\"");
        scene.apply().assert_says("\"prod\" -> \"test\"").assert_says("0 added, 1 changed, 0 destroyed");
        let expected =
            json!({"env": "test", "team": "data", "theirs": "kept", "goog-terraform-provisioned": "true"});
        assert_eq!(labels(), expected);

        scene.edit_job("report", |job| {
            job["labels"]["env"] = json!("drifted");
            job["labels"].as_object_mut().unwrap().remove("theirs");
        });
        scene.apply().assert_says("\"drifted\" -> \"test\"");
        assert_eq!(scene.job("report")["template"]["labels"], json!(null));
        let state = scene.attributes("cloudrun_job.report");
        assert_eq!((&state["execution_count"], &state["labels"]), (&json!(2), &json!({"team": "data"})));
        assert_eq!(
            state["latest_created_execution"][0]["name"],
            scene.attributes("cloudrun_job_execution.run")["name"]
        );

        scene.run(&["state", "rm", "cloudrun_job.report"]).assert_success();
        scene.import("cloudrun_job.report", "report");
        let generation = scene.job("report")["generation"].take();
        scene.apply();
        assert_eq!(scene.job("report")["generation"], generation);

        configure("");
        scene.apply();
        assert_eq!(labels(), json!({"team": "data", "goog-terraform-provisioned": "true"}));
        assert_eq!(scene.google().world().started.len(), 2);
    });
}
