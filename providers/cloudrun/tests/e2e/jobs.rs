//! The life of a job.

use serde_json::{Value, json};

use crate::cloud::{anywhere, job, on_stand_in, schedule};
use crate::stand_in::{REGION, writable_fields};

const REPORT: &str = r#"
    resource "cloudrun_job" "report" {
      name   = "@report"
      labels = { team = "data", old = "yes" }
      launch_stage = "BETA"
      template {
        template {
          max_retries = 0
          containers {
            @shell
            args = ["echo one"]
            env {
              name  = "B"
              value = ""
            }
            env {
              name  = "A"
              value = "é $HOME"
            }
            resources {
              limits = { cpu = "1" }
            }
          }
        }
      }
    }
    data "cloudrun_job" "report" { name = cloudrun_job.report.name }
"#;

#[test]
fn anywhere_only_real_change_is_planned() {
    anywhere(|scene| {
        scene.configure(REPORT);
        let (id, plan) = (scene.id("report"), scene.plan());
        let planned = &plan.change("cloudrun_job.report")["after"];
        let (project, name) = (&scene.project, planned["name"].as_str().unwrap());
        assert_eq!(planned["run_uri"], format!("https://run.googleapis.com/v2/{id}:run"));
        assert_eq!(
            planned["run_uri_v1"],
            format!(
                "https://{REGION}-run.googleapis.com/apis/run.googleapis.com/v1/namespaces/{project}/jobs/{name}:run"
            )
        );
        assert!(planned["log_filter"].as_str().unwrap().contains(&format!("job_name=\"{name}\"")));
        scene.apply();
        let live = scene.job("report");
        assert_eq!(live["template"]["template"]["maxRetries"], 0);
        assert_eq!(scene.attributes("cloudrun_job.report")["uid"], live["uid"]);
        let read = scene.attributes("data.cloudrun_job.report");
        assert_eq!(read["template"][0]["template"][0]["timeout"], "600s");
        assert_eq!(read["labels"]["team"], "data");

        scene.edit_job("report", |job| {
            job["client"] = json!("gcloud");
            job["clientVersion"] = json!("500.0.0");
            job["template"]["client"] = json!("gcloud");
            job["template"]["labels"] = json!({"client.knative.dev/nonce": "abc"});
            job["annotations"] = json!({"other.example/tool": "kept"});
            job["template"]["template"]["containers"][0]["resources"]["limits"]["cpu"] = json!("1000m");
        });
        scene.cloud_run("POST", &format!("{id}:run"), json!({}));
        scene.assert_empty_plan();

        scene.edit_job("report", |job| {
            let task = &mut job["template"]["template"];
            task["maxRetries"] = json!(5);
            task["containers"][0]["workingDir"] = json!("/tmp");
            task["containers"][0]["env"].as_array_mut().unwrap().push(json!({"name": "EXTRA", "value": "x"}));
        });
        scene.change(", old = \"yes\"", "");
        scene.apply().assert_says("max_retries = 5 -> 0").assert_says("EXTRA").assert_says("working_dir");
        let updated = scene.job("report");
        assert_eq!(updated["template"]["template"]["maxRetries"], 0);
        assert_eq!(updated["template"]["template"]["containers"][0]["env"].as_array().unwrap().len(), 2);
        assert_eq!(updated["labels"], json!({"team": "data", "goog-terraform-provisioned": "true"}));
        assert_eq!(updated["annotations"]["other.example/tool"], "kept");

        scene.run(&["plan", "-destroy"]).assert_failure().assert_says("deletion_protection = false");
        scene.change("launch_stage", "deletion_protection = false\nlaunch_stage");
        scene.apply();
        assert_eq!(scene.job("report")["generation"], updated["generation"]);
        scene.destroy();
        assert!(scene.job("report").is_null() || !scene.job("report")["deleteTime"].is_null());
    });
}

#[test]
fn an_import_plans_nothing_and_a_create_takes_nothing_over() {
    on_stand_in(|scene| {
        let nightly = job("nightly", "echo", &schedule("")).replace("deletion_protection = false", "");
        scene.configure(&format!("{REPORT}{nightly}"));
        scene.apply();
        scene.edit_job("report", |job| job["client"] = json!("gcloud"));
        scene.remove("terraform.tfstate");
        scene.apply_fails().assert_says("Job report exists already").assert_says(&scene.id("report"));
        assert_eq!(scene.instance("cloudrun_job.report"), None);

        let imports = [("report", scene.id("report")), ("nightly", format!("{REGION}/nightly"))]
            .map(|(name, id)| format!("import {{\nto = cloudrun_job.{name}\nid = \"{id}\"\n}}\n"));
        scene.write("imports.tf", imports.concat());
        scene.apply().assert_says("2 imported, 0 added, 0 changed, 0 destroyed");
        scene.assert_empty_plan();
    });
}

#[test]
fn no_plan_prints_a_variable_that_only_google_knows_and_no_write_loses_it() {
    on_stand_in(|scene| {
        let variable = |value: &str| format!("env {{\nname = \"KEY\"\nvalue = \"{value}\"\n}}");
        let overrides = format!("overrides {{\ncontainer_overrides {{\n{}\n}}\n}}", variable("hunter2-run"));
        let written = job("shop", "echo", &schedule(&overrides))
            .replace("@shell", &format!("@shell\n{}", variable("hunter2-job")))
            .replace("deletion_protection = false", "");
        let variables = || scene.job("shop")["template"]["template"]["containers"][0]["env"].take();
        scene.configure(&written);
        scene.apply();
        let trigger = scene.trigger("shop")["httpTarget"].take();
        scene.write("import.tf", "import {\nto = cloudrun_job.shop\nid = \"shop\"\n}");

        scene.remove("terraform.tfstate");
        scene.apply().assert_says("1 imported, 0 added, 0 changed").assert_lacks("hunter2");
        scene.edit_job("shop", |job| {
            let variables = &mut job["template"]["template"]["containers"][0]["env"];
            variables.as_array_mut().unwrap().push(json!({"name": "ADDED", "value": "swordfish"}));
        });
        scene.apply().assert_says("ADDED").assert_lacks("swordfish");
        assert_eq!(variables(), json!([{"name": "KEY", "value": "hunter2-job"}]));
        let saved = scene.attributes("cloudrun_job.shop");
        assert_eq!(saved["template"][0]["template"][0]["containers"][0]["env"][0]["value"], "hunter2-job");

        // Generated configuration has the masks.
        scene.remove("terraform.tfstate");
        scene.change("hunter2-job", "(sensitive value)");
        scene.change("hunter2-run", "(sensitive value)");
        scene.change("\"echo\"", "\"echo edited\"");
        scene.change("0 3 1 1 *", "0 4 1 1 *");
        let data = r#"
            data "cloudrun_job" "shop" { name = "shop" }
            locals { container = data.cloudrun_job.shop.template[0].template[0].containers[0] }
            resource "terraform_data" "copy" { triggers_replace = local.container }
            output "image" { value = local.container.image }
        "#;
        scene.write("data.tf", data);
        scene.apply().assert_says("1 imported, 1 added, 1 changed").assert_lacks("hunter2");
        assert_eq!(variables(), json!([{"name": "KEY", "value": "hunter2-job"}]));
        assert_eq!(scene.trigger("shop")["httpTarget"], trigger);
        assert!(scene.attributes("terraform_data.copy").to_string().contains("hunter2-job"));
        scene.remove("data.tf");
        scene.remove("import.tf");
        scene.change("= \"shop\"", "= \"other\"");
        scene.change("cloudrun_job\" \"shop\"", "cloudrun_job\" \"other\"");
        scene.plan_fails().assert_says("The value of the variable KEY is not known");
    });
}

#[test]
fn a_job_that_fails_late_stays_in_state_until_it_is_ready() {
    on_stand_in(|scene| {
        scene.configure(&job("late", "echo", "").replace("deletion_protection = false", ""));
        scene.change("max_retries = 0", "max_retries = 0\ntimeout = \"5s\"");
        scene.change("busybox", "missing");
        scene.apply_fails().assert_says("CONTAINER_MISSING").assert_says("The image was not found");
        assert!(scene.is_tainted("cloudrun_job.late"));
        scene.change("missing", "busybox");
        scene.apply();

        scene.change("busybox", "missing");
        scene.apply_fails().assert_says("Cannot update job late");
        scene.apply_fails().assert_says("CONTAINER_MISSING");
        scene.change("missing", "busybox");
        scene.change("max_retries = 0\ntimeout = \"5s\"", "max_retries = 11");
        scene.apply_fails().assert_says("max_retries: must be between 0 and 10");
        scene.change("max_retries = 11", "");
        scene.apply();
        let task = &scene.job("late")["template"]["template"];
        assert_eq!((&task["maxRetries"], &task["timeout"]), (&json!(3), &json!("600s")));
    });
}

#[test]
fn values_known_only_after_apply_and_replacements() {
    on_stand_in(|scene| {
        scene.configure(include_str!("unknowns.tf"));
        scene.var("text", "one").apply();
        scene.var("text", "two").apply();
        assert_eq!(scene.job("fixed")["template"]["template"]["containers"][0]["image"], "app:two");
        assert_eq!(scene.policy("fixed")["bindings"][0]["members"].as_array().unwrap().len(), 1);
        assert_eq!(scene.job("job-one"), Value::Null);

        scene.google().world().jobs.remove(&scene.id("fixed"));
        scene.apply().assert_says("0 added, 1 changed, 0 destroyed");
        scene.assert_empty_plan();
        let world = scene.google().world();
        assert_eq!(world.triggers.keys().collect::<Vec<_>>(), [&scene.id("fixed"), &scene.id("job-two")]);
    });
}

#[test]
fn every_writable_field_is_an_argument() {
    fn has(block: &Value, path: &[String]) -> bool {
        match path {
            [] => true,
            [last]
                if block["attributes"][last]["optional"] == true
                    || block["attributes"][last]["required"] == true =>
            {
                true
            }
            [name, rest @ ..] => {
                block["block_types"].get(name).is_some_and(|nested| has(&nested["block"], rest))
            }
        }
    }
    let snake_case = |name: &str| {
        name.chars()
            .map(|c| format!("{}{}", if c.is_uppercase() { "_" } else { "" }, c.to_lowercase()))
            .collect()
    };
    on_stand_in(|scene| {
        let schemas = scene.run(&["providers", "schema", "-json"]).assert_success().json();
        let job = &schemas["provider_schemas"]["terraform.local/windlass/cloudrun"]["resource_schemas"]["cloudrun_job"];
        let mut missing = writable_fields();
        assert!(missing.len() > 150);
        missing.retain(|path| !has(&job["block"], &path.split('.').map(snake_case).collect::<Vec<String>>()));
        assert_eq!(missing, ["etag"], "the provider sends the etag itself");
    });
}
