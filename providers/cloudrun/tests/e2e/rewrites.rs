//! What Google fills in, rewrites or knows by two names.

use serde_json::json;

use crate::cloud::{anywhere, execution, job, on_stand_in, schedule};
use crate::stand_in::{PROJECT, PROJECT_NUMBER, REGION};

fn with_cloud_sql(name: &str, mounts: &str) -> String {
    let volumes = r#"
        volumes {
          name = "cloudsql"
          cloud_sql_instance { instances = ["windlass-test:europe-west1:db"] }
        }
        volumes {
          name = "scratch"
          empty_dir {}
        }"#;
    let scratch = "volume_mounts {\nname = \"scratch\"\nmount_path = \"/scratch\"\n}";
    job(name, "echo one", "")
        .replace("deletion_protection = false", "")
        .replace("max_retries = 0", volumes)
        .replace("@shell", &format!("@shell\n{mounts}\n{scratch}"))
}

#[test]
fn a_rewritten_cloud_sql_volume_is_no_change() {
    on_stand_in(|scene| {
        let elsewhere = "volume_mounts {\nname = \"cloudsql\"\nmount_path = \"/db\"\n}";
        scene.configure(&(with_cloud_sql("moved", elsewhere) + &with_cloud_sql("added", "")));
        scene.apply().assert_says("Cloud Run ignores \"/db\"").assert_lacks("did not keep");
        for name in ["moved", "added"] {
            let task = &scene.job(name)["template"]["template"];
            assert_eq!(task["volumes"][1]["name"], "cloudsql");
            assert_eq!(task["containers"][0]["volumeMounts"][1]["mountPath"], "/cloudsql");
        }
        scene.assert_empty_plan();

        scene.remove("terraform.tfstate");
        let imports = ["moved", "added"]
            .map(|name| format!("import {{\nto = cloudrun_job.{name}\nid = \"{name}\"\n}}\n"));
        scene.write("imports.tf", imports.concat());
        scene.apply().assert_says("2 imported, 0 added, 0 changed");

        scene.edit_job("moved", |job| {
            job["template"]["template"]["volumes"][1]["cloudSqlInstance"]["instances"] = json!(["p:r:other"]);
        });
        scene.apply().assert_says("p:r:other").assert_says("0 added, 1 changed");
        scene.assert_empty_plan();
    });
}

#[test]
fn anywhere_a_limit_that_was_set_elsewhere_survives_an_update() {
    anywhere(|scene| {
        let container = |name: &str| {
            format!(
                "containers {{\nname = \"{name}\"\n@shell\nresources {{ limits = {{ cpu = \"1\" }} }}\n}}\n"
            )
        };
        scene.configure(
            &job("pair", "echo one", "").replace("max_retries = 0", &(container("a") + &container("b"))),
        );
        scene.change("containers {\n                image", "containers {\nname = \"main\"\nimage");
        scene.apply();
        let memory = |index: usize| {
            scene.job("pair")["template"]["template"]["containers"][index]["resources"]["limits"]["memory"]
                .take()
        };
        assert_eq!(memory(2), "256Mi");
        scene.edit_job("pair", |job| {
            for index in [1, 2] {
                job["template"]["template"]["containers"][index]["resources"]["limits"]["memory"] =
                    json!("512Mi");
            }
        });
        scene.change("echo one", "echo two");
        scene.apply();
        assert_eq!([memory(1), memory(2)], ["512Mi", "512Mi"]);
    });
}

#[test]
fn a_projects_number_and_its_id_name_one_project() {
    on_stand_in(|scene| {
        let by_name = format!(
            "resource \"cloudrun_job_execution\" \"by_name\" {{\njob = cloudrun_job.nightly.name\n}}\n\
             resource \"cloudrun_job_execution\" \"by_both\" {{\njob = cloudrun_job.nightly.id\n\
             project = \"{PROJECT_NUMBER}\"\n}}\n"
        );
        scene.configure(
            &[job("nightly", "echo", &schedule("")), execution("run", "nightly", ""), by_name].concat(),
        );
        scene.apply();
        let uid = scene.job("nightly")["uid"].take();

        scene.env("GOOGLE_PROJECT", PROJECT_NUMBER).apply().assert_says("0 added, 1 changed, 0 destroyed");

        scene.run(&["state", "rm", "cloudrun_job.nightly"]).assert_success();
        scene.env("GOOGLE_PROJECT", PROJECT);
        scene.import("cloudrun_job.nightly", &format!("{PROJECT_NUMBER}/{REGION}/nightly"));
        scene.apply().assert_says("0 added").assert_says("0 destroyed");
        scene.assert_empty_plan();
        assert_eq!(scene.job("nightly")["uid"], uid);
        assert_eq!(scene.google().world().started.len(), 3);
        assert!(scene.google().requests("DELETE nightly").is_empty());

        let plan =
            scene.env("GOOGLE_PROJECT", "another-project").run(&["plan", "-target=cloudrun_job.nightly"]);
        plan.assert_success().assert_says("cloudrun_job.nightly must be replaced");
    });
}

#[test]
fn a_bare_precondition_failure_suggests_a_launch_stage() {
    on_stand_in(|scene| {
        let disk = "volumes {\nname = \"disk\"\nempty_dir { medium = \"DISK\" }\n}";
        scene.configure(&job("preview", "echo", "# stage").replace("max_retries = 0", disk));
        scene.apply_fails().assert_says("Precondition check failed").assert_says("launch_stage = \"BETA\"");
        scene.change("# stage", "launch_stage = \"BETA\"");
        scene.apply();
    });
}
