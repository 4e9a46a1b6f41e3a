//! The `schedule` block: a job, its trigger and its grant.

use serde_json::{Value, json};
use testbed::eventually;

use crate::cloud::{Scene, anywhere, job, on_stand_in, schedule};
use crate::stand_in::Fault;

/// Fires the trigger until it starts a run, since a new grant takes a while on Google.
fn fire(scene: &Scene, name: &str) -> Value {
    let count = || scene.job(name)["executionCount"].clone();
    let before = count();
    eventually("the schedule starts a run", || {
        scene.scheduler("POST", &format!("{}:run", scene.id(name)), json!({}));
        count() != before || {
            std::thread::sleep(std::time::Duration::from_secs(10));
            count() != before
        }
    });
    let latest = scene.job(name)["latestCreatedExecution"]["name"].as_str().unwrap().to_owned();
    scene.cloud_run("GET", &format!("{}/executions/{latest}", scene.id(name)), Value::Null)
}

#[test]
fn anywhere_a_schedule_runs_the_job_shows_drift_and_removes_what_it_made() {
    anywhere(|scene| {
        let configure = |block: &str| scene.configure(&job("nightly", "echo", block));
        configure(&schedule("time_zone = \"Europe/Paris\"\nretry_config { retry_count = 2 }"));
        scene.apply();
        assert_eq!(scene.policy("nightly")["bindings"], json!([scene.binding("invoker")]));
        assert_eq!(scene.trigger("nightly")["retryConfig"]["retryCount"], 2);
        assert_eq!(fire(scene, "nightly")["creator"], scene.account);
        scene.assert_empty_plan();

        let mut others = scene.binding("viewer");
        others["condition"] =
            json!({"title": "never", "expression": "request.time < timestamp('2001-01-01T00:00:00Z')"});
        scene.set_bindings("nightly", json!([others]));
        let id = scene.id("nightly");
        scene.scheduler("PATCH", &format!("{id}?updateMask=schedule"), json!({"schedule": "0 4 1 1 *"}));
        scene.scheduler("POST", &format!("{id}:pause"), json!({}));
        let repair = scene.apply();
        repair.assert_says("\"0 4 1 1 *\" -> \"0 3 1 1 *\"").assert_says("paused = true -> false");
        repair.assert_says("grant_invoker = false -> true");
        assert_eq!(scene.trigger("nightly")["state"], "ENABLED");
        assert_eq!(scene.job("nightly")["generation"], "1");

        configure(&schedule("overrides {\ncontainer_overrides { args = [\"echo other\"] }\n}"));
        scene.apply();
        let bindings = scene.policy("nightly")["bindings"].as_array().unwrap().clone();
        assert!(
            bindings.len() == 2 && bindings.contains(&scene.binding("jobsExecutorWithOverrides")),
            "{bindings:?}"
        );
        assert_eq!(fire(scene, "nightly")["template"]["containers"][0]["args"], json!(["echo other"]));
        scene.assert_empty_plan();

        configure("");
        scene.apply();
        assert_eq!(scene.trigger("nightly"), Value::Null);
        assert_eq!(scene.policy("nightly")["bindings"], json!([others]));
    });
}

#[test]
fn what_others_made_is_left_alone() {
    on_stand_in(|scene| {
        let configure = |shared: &str, taken: &str| {
            scene.configure(&[job("shared", "echo", shared), job("taken", "echo", taken)].concat());
        };
        configure("", "");
        scene.apply();
        scene.set_bindings("shared", json!([scene.binding("invoker")]));
        let theirs = json!({"name": scene.id("taken"), "schedule": "* * * * *", "state": "ENABLED"});
        scene.google().world().triggers.insert(scene.id("taken"), theirs.clone());

        // A Scheduler job that runs something else is not adopted, even when asked.
        configure(&schedule("paused = true"), &schedule("grant_invoker = false\nadopt = true"));
        scene.configure(&(scene.read("main.tf") + &job("new", "echo", &schedule("name = \"taken\""))));
        let failure = scene.apply_fails();
        failure.assert_says("give the schedule another `name`").assert_says("It does not run this job");
        assert_eq!((scene.instance("cloudrun_job.new"), scene.job("new")), (None, Value::Null));
        assert_eq!(scene.trigger("shared")["state"], "PAUSED");

        let elsewhere = schedule("grant_invoker = false\nregion = \"us-central1\"");
        configure(&schedule("paused = true\ntime_zone = \"Asia/Tokyo\""), &elsewhere);
        scene.apply();
        let paused = scene.trigger("shared");
        assert_eq!((&paused["state"], &paused["timeZone"]), (&json!("PAUSED"), &json!("Asia/Tokyo")));
        assert_eq!(scene.google().requests("POST us-central1/jobs").len(), 1);
        assert!(scene.google().requests("GET taken:getIamPolicy").is_empty());
        scene.assert_empty_plan();

        configure("", "");
        scene.apply();
        assert_eq!(scene.policy("shared")["bindings"], json!([scene.binding("invoker")]));
        assert_eq!(scene.google().world().triggers.values().collect::<Vec<_>>(), [&theirs]);
    });
}

#[test]
fn a_half_finished_apply_converges() {
    on_stand_in(|scene| {
        let (google, denied) = (scene.google(), [Fault::Refuse(403, "PERMISSION_DENIED")]);
        let protected = job("half", "echo", &schedule("")).replace("deletion_protection = false", "");
        scene.configure(&protected);
        google.inject("POST cloudscheduler /jobs", &denied);
        scene.apply_fails().assert_says("Cannot write Cloud Scheduler job half").assert_says("NOT SCHEDULED");
        scene.run(&["untaint", "cloudrun_job.half"]).assert_success();
        google.inject("POST cloudscheduler /jobs", &denied);
        scene.apply_fails().assert_says("Cannot write Cloud Scheduler job half");
        scene.apply().assert_says("0 added, 1 changed, 0 destroyed");
        assert_eq!(scene.trigger("half")["state"], "ENABLED");

        google.world().triggers.values_mut().for_each(|trigger| trigger["state"] = json!("UPDATE_FAILED"));
        scene.change("cron@", "other@");
        google.inject("PATCH cloudscheduler /half", &denied);
        scene.apply_fails();
        scene.change("other@", "third@");
        scene.apply();
        let bindings = scene.policy("half")["bindings"].to_string();
        assert!(
            bindings.contains("third@") && !bindings.contains("other@") && !bindings.contains("cron@"),
            "{bindings}"
        );
        assert_eq!(scene.trigger("half")["state"], "ENABLED");

        google.world().jobs.clear();
        scene.configure("");
        scene.apply();
        assert_eq!(scene.trigger("half"), Value::Null, "the trigger of a job that was deleted elsewhere");
    });
}

#[test]
fn a_busy_scheduler_is_waited_for_and_a_deleted_job_comes_back_without_a_replacement() {
    on_stand_in(|scene| {
        let google = scene.google();
        let more = "run_execution_token = \"v1\"\nlifecycle { prevent_destroy = true }";
        let block = schedule("description = \"Monthly\"").replace("0 3 1 1 *", "1st monday 09:00");
        scene.configure(&job("busy", "echo", &format!("{block}\n{more}")));
        google.world().scheduler_busy_for = 2;
        scene.apply().assert_lacks("Warning");
        assert_eq!(google.requests("POST cloudscheduler /jobs").len(), 3);
        assert_eq!(scene.trigger("busy")["schedule"], "1st monday 09:00");

        scene.change("Monthly", "Each month");
        google.world().scheduler_fails_updates = 2;
        scene.apply();
        let trigger = scene.trigger("busy");
        assert_eq!((&trigger["state"], &trigger["description"]), (&json!("ENABLED"), &json!("Each month")));
        assert_eq!(google.requests("PATCH cloudscheduler /busy").len(), 3);

        scene.cloud_run("DELETE", &scene.id("busy"), Value::Null);
        eventually("the job is gone", || scene.job("busy").is_null());
        scene.apply().assert_says("was deleted elsewhere").assert_says("0 added, 1 changed, 0 destroyed");
        assert_eq!(google.world().started.len(), 1, "the token stays spent");
        assert_eq!(fire(scene, "busy")["creator"], scene.account);
        assert!(google.requests("DELETE cloudscheduler /busy").is_empty());
        scene.assert_empty_plan();
    });
}
