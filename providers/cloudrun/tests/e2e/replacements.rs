//! What a failed create leaves is tainted. Its replacement keeps whatever did not fail, even across two applies.

use serde_json::{Value, json};

use crate::cloud::{Scene, execution, job, on_stand_in, schedule};
use crate::stand_in::Fault;

const IMPATIENT: &str = "timeouts { create = \"5s\" }";
const GATED: &str = "depends_on = [terraform_data.gate]";
/// A dependency that can be made to fail between the two halves of a replacement.
const GATE: &str = r#"
    resource "terraform_data" "gate" {
      triggers_replace = "exit 0"
      provisioner "local-exec" { command = "exit 0" }
    }
"#;

fn runs(scene: &Scene) -> usize {
    scene.google().world().started.len()
}

/// Applies with the gate failing, so that the delete half runs and the create half does not.
fn apply_only_the_deletes(scene: &Scene, address: &str) {
    scene.write("gate.tf", GATE.replace("exit 0", "exit 1"));
    scene.apply_fails().assert_says("local-exec provisioner error");
    assert_eq!(scene.instance(address), None);
    scene.write("gate.tf", GATE);
}

#[test]
fn a_run_that_outlasts_its_timeout_is_taken_over_unless_it_failed_or_was_edited() {
    on_stand_in(|scene| {
        let configure = |timeouts: &str, version: &str| {
            let runs = [
                ("twins", "slow", format!("count = 2\n{GATED}")),
                (
                    "early",
                    "slow",
                    "triggers = { a = 1 }\nlifecycle { create_before_destroy = true }".to_owned(),
                ),
                ("untainted", "slow", "triggers = { b = 1 }".to_owned()),
                ("edited", "slow", format!("triggers = {{ version = {version} }}")),
                ("broken", "broken", "triggers = { c = 1 }".to_owned()),
            ];
            let runs = runs.map(|(name, job, more)| execution(name, job, &format!("{more}\n{timeouts}")));
            let broken = if version == "1" { "sleep 900; exit 3" } else { "exit 0" };
            scene.configure(&(job("slow", "sleep 900", "") + &job("broken", broken, "") + &runs.concat()));
        };
        scene.write("gate.tf", GATE);
        configure(IMPATIENT, "1");
        scene.apply_fails().assert_says("timed out after 5s").assert_says("finds this run and waits for it");
        let id = |name: &str| scene.attributes(&format!("cloudrun_job_execution.{name}"))["id"].to_string();
        let kept = || {
            let mut ids = ["twins[0]", "twins[1]", "early", "untainted"].map(id);
            ids[..2].sort();
            ids
        };
        let before = kept();
        assert_eq!(runs(scene), 6);

        scene.google().world().wake();
        scene.run(&["untaint", "cloudrun_job_execution.untainted"]).assert_success();
        configure("", "2");
        scene.change("sleep 900", "echo");
        apply_only_the_deletes(scene, "cloudrun_job_execution.twins[0]");
        scene.apply();
        assert_eq!((kept(), runs(scene)), (before, 8), "only `edited` and `broken` ran again");
        assert_eq!(scene.attributes("cloudrun_job_execution.twins[1]")["status"], "SUCCEEDED");
        assert_eq!(
            ["slow", "broken"].map(|name| scene.job(name)["annotations"].take()),
            [Value::Null, Value::Null]
        );
        scene.assert_empty_plan();

        scene.run(&["apply", "-auto-approve", "-replace=cloudrun_job_execution.twins[0]"]).assert_success();
        assert_eq!(runs(scene), 9);
    });
}

#[test]
fn marking_a_run_does_not_set_off_a_trigger_on_the_jobs_generation() {
    on_stand_in(|scene| {
        let triggers =
            "triggers = { generation = cloudrun_job.slow.generation, etag = cloudrun_job.slow.etag }";
        scene.configure(
            &(job("slow", "sleep 900", "") + &execution("run", "slow", &format!("{triggers}\n{IMPATIENT}"))),
        );
        scene.apply_fails().assert_says("timed out after 5s");
        scene.google().world().wake();
        scene.change(IMPATIENT, "");
        scene.apply();
        scene.assert_empty_plan();
        assert_eq!(runs(scene), 1);

        scene.edit_job("slow", |job| job["template"]["labels"] = json!({"client.knative.dev/nonce": "abc"}));
        scene.plan().assert_changes(&[("cloudrun_job_execution.run", "replace")]);
    });
}

#[test]
fn a_run_that_cannot_be_marked_is_neither_cancelled_nor_repeated() {
    on_stand_in(|scene| {
        let denied = Fault::Refuse(403, "PERMISSION_DENIED");
        scene.configure(&(job("slow", "sleep 900", "") + &execution("run", "slow", IMPATIENT)));
        scene.google().inject("PATCH run/ /slow", &[denied, denied]);
        scene.apply_fails().assert_says("If it has `create_before_destroy`");
        scene.apply_fails().assert_says("Cannot keep execution").assert_says("`untaint`");
        assert_eq!((runs(scene), scene.google().requests("POST :cancel").len()), (1, 0));

        // The failed delete left its successor's note in state, and this is no replacement.
        scene.destroy();
        assert_eq!(scene.google().requests("POST :cancel").len(), 1);
    });
}

#[test]
fn a_refused_grant_fails_the_apply_and_the_job_and_its_run_are_kept() {
    on_stand_in(|scene| {
        let more = format!("run_execution_token = \"v1\"\n{GATED}\n{}", schedule(""));
        scene.configure(&job("nightly", "echo", &more));
        scene.write("gate.tf", GATE);
        scene.google().world().denies_grants = true;
        scene.apply_fails().assert_says("run.jobs.setIamPolicy").assert_says("IT IS NOT SCHEDULED");
        let uid = scene.job("nightly")["uid"].take();
        scene.apply_fails().assert_says("Job nightly is kept").assert_says("IT IS NOT SCHEDULED");

        scene.google().world().denies_grants = false;
        apply_only_the_deletes(scene, "cloudrun_job.nightly");
        scene.change("\"echo\"", "\"echo edited\"");
        scene.apply();
        let job = scene.job("nightly");
        assert_eq!((&job["uid"], &job["annotations"], runs(scene)), (&uid, &Value::Null, 1));
        assert_eq!(job["template"]["template"]["containers"][0]["args"], json!(["echo edited"]));
        assert_eq!(scene.policy("nightly")["bindings"], json!([scene.binding("invoker")]));
        assert_eq!(scene.trigger("nightly")["state"], "ENABLED");
        scene.assert_empty_plan();

        let replace = "-replace=cloudrun_job.nightly";
        scene.run(&["plan", replace, "-out=saved"]).assert_success();
        scene.google().world().denies_grants = true;
        let assert_refused = |arguments: &[&str]| {
            let outcome = scene.run(arguments).assert_failure();
            outcome.assert_says("Cannot replace job nightly").assert_says("run.jobs.setIamPolicy");
        };
        assert_refused(&["plan", replace]);
        assert_refused(&["apply", "saved"]);
        scene.change("= \"nightly\"", "= \"renamed\"");
        assert_refused(&["plan"]);
        scene.change("= \"renamed\"", "= \"nightly\"");
        assert_eq!(
            (&scene.job("nightly")["uid"], &scene.trigger("nightly")["state"]),
            (&uid, &json!("ENABLED"))
        );
        scene.destroy();
        assert!(scene.google().world().jobs.is_empty() && scene.google().world().triggers.is_empty());
    });
}

#[test]
fn the_plan_refuses_to_replace_a_protected_job() {
    on_stand_in(|scene| {
        let protected = job("guarded", "sleep 900", "").replace("deletion_protection = false", "");
        scene.configure(&(protected + &execution("run", "guarded", "wait = false")));
        scene.apply();
        let assert_refused = |arguments: &[&str]| {
            let outcome = scene.run(&[&["apply", "-auto-approve"], arguments].concat()).assert_failure();
            outcome.assert_says("Job guarded is protected from deletion").assert_lacks("Destroying");
        };
        assert_refused(&["-replace=cloudrun_job.guarded", "-refresh=false"]);
        scene.change("= \"guarded\"", "= \"renamed\"");
        assert_refused(&[]);
        scene.change("= \"renamed\"", "= \"guarded\"");
        scene.run(&["taint", "cloudrun_job.guarded"]).assert_success();
        assert_refused(&[]);
        assert!(scene.google().requests("POST :cancel").is_empty());
    });
}
