//! Several schedules, and the changes to a schedule that could start or lose runs.

use std::time::{Duration, Instant};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};

use crate::cloud::{Scene, job, on_stand_in, schedule};
use crate::stand_in::Fault;

const FULL: &str = "overrides {\ncontainer_overrides { args = [\"echo full\"] }\n}";

/// Fires a trigger, and gives the arguments of the run that it starts.
fn fire(scene: &Scene, trigger: &str) -> Value {
    let before = scene.google().world().executions.len();
    scene.scheduler("POST", &format!("{}:run", scene.id(trigger)), json!({}));
    scene.google().world().executions[before].object["template"]["containers"][0]["args"].clone()
}

fn triggers(scene: &Scene) -> Vec<String> {
    scene.google().world().triggers.keys().map(|id| id.rsplit('/').next().unwrap().to_owned()).collect()
}

#[test]
fn each_schedule_has_its_own_trigger_and_overrides_and_grants_are_shared() {
    on_stand_in(|scene| {
        let configure = |blocks: &[&String]| {
            scene.configure(&job(
                "sync",
                "echo",
                &blocks.iter().map(|block| format!("{block}\n")).collect::<String>(),
            ));
        };
        let (plain, minutely) = (schedule(""), schedule("").replace("0 3 1 1 *", "every minute"));
        let weekly = schedule(&format!("name = \"weekly\"\n{FULL}"));
        configure(&[&plain]);
        scene.apply();
        configure(&[&weekly, &plain, &minutely]);
        scene.apply();
        assert_eq!(triggers(scene), ["sync", "sync-2", "weekly"]);
        assert_eq!(scene.trigger("sync-2")["schedule"], "every minute");
        assert_eq!(["sync", "weekly"].map(|name| fire(scene, name)), [json!(["echo"]), json!(["echo full"])]);
        assert!(scene.google().requests("PATCH cloudscheduler /sync").is_empty());
        scene.assert_empty_plan();

        scene.google().world().triggers.remove(&scene.id("weekly"));
        configure(&[&plain, &weekly]);
        scene.apply();
        assert_eq!(triggers(scene), ["sync", "weekly"]);
        assert_eq!(fire(scene, "sync"), json!(["echo"]), "the grant that it shared is still there");

        configure(&[&plain, &schedule("name = \"sync\"")]);
        scene.plan_fails().assert_says("Another `schedule` block is named sync too");
        configure(&[&weekly]);
        scene.apply();
        assert_eq!(scene.policy("sync")["bindings"], json!([scene.binding("jobsExecutorWithOverrides")]));
        scene.assert_empty_plan();
        scene.destroy();
        assert_eq!(triggers(scene), [""; 0]);
    });
}

#[test]
fn an_adoption_shows_the_old_values_and_drops_none_that_the_block_leaves_out() {
    on_stand_in(|scene| {
        let configure =
            |more: &str| scene.configure(&job("purge", "echo", &schedule(&format!("adopt = true\n{more}"))));
        scene.configure(&job("purge", "echo", ""));
        scene.apply();
        let container = json!({"args": ["--dry-run"], "env": [{"name": "KEY", "value": "hunter2"}]});
        let theirs = json!({
            "name": scene.id("purge"), "schedule": "0 4 * * *", "timeZone": "Asia/Tokyo", "state": "PAUSED",
            "httpTarget": {
                "uri": format!("https://run.googleapis.com/v2/{}:run", scene.id("purge")), "httpMethod": "POST",
                "body": STANDARD.encode(json!({"overrides": {"containerOverrides": [container]}}).to_string()),
                "oauthToken": {"serviceAccountEmail": scene.account},
            },
        });

        // The trigger appears after the plan, so the apply has to notice.
        configure("");
        scene.run(&["plan", "-out=early"]).assert_success();
        scene.google().world().triggers.insert(scene.id("purge"), theirs.clone());
        for outcome in [scene.run(&["apply", "early"]).assert_failure(), scene.plan_fails()] {
            outcome.assert_says("would be lost: time_zone: \"Asia/Tokyo\" paused: true overrides:");
            outcome.assert_says("--dry-run").assert_says("KEY").assert_lacks("hunter2");
        }
        assert_eq!(scene.trigger("purge"), theirs);

        configure("time_zone = \"Asia/Tokyo\"\npaused = false\noverrides {}");
        let adopted = scene.apply();
        adopted
            .assert_says("cron: \"0 4 * * *\" -> \"0 3 1 1 *\" paused: true -> false")
            .assert_says("--dry-run");
        assert_eq!(scene.trigger("purge")["timeZone"], "Asia/Tokyo");
        assert_eq!(fire(scene, "purge"), json!(["echo"]));
        scene.assert_empty_plan();
    });
}

#[test]
fn turning_grant_invoker_off_leaves_the_policy_alone() {
    on_stand_in(|scene| {
        scene.configure(&job("handed", "echo", &schedule("")));
        scene.apply();
        scene.configure(&job("handed", "echo", &schedule("grant_invoker = false")));
        scene.apply();
        assert_eq!(fire(scene, "handed"), json!(["echo"]));
        scene.assert_empty_plan();
        scene.configure(&job("handed", "echo", ""));
        scene.apply();
        assert_eq!(scene.google().requests("POST :setIamPolicy").len(), 1);
    });
}

#[test]
fn a_paused_schedule_is_paused_again_however_long_scheduler_is_busy() {
    on_stand_in(|scene| {
        let google = scene.google();
        scene.configure(&job(
            "held",
            "echo",
            &(schedule("paused = true") + "\ntimeouts { update = \"10s\" }"),
        ));
        scene.apply();
        scene.change("0 3 1", "0 4 1");
        let refusals = [Fault::Refuse(400, "FAILED_PRECONDITION"), Fault::Refuse(400, "INVALID_ARGUMENT")];
        google.inject("PATCH cloudscheduler /held", &refusals);
        let busy =
            Fault::Race(|world| world.scheduler_busy_until = Some(Instant::now() + Duration::from_secs(21)));
        google.inject("POST :pause", &[busy]);
        scene.apply_fails().assert_says("INVALID_ARGUMENT");
        assert_eq!(scene.trigger("held")["state"], "PAUSED");

        google.inject("PATCH cloudscheduler /held", &refusals);
        google.inject("POST :pause", &[Fault::Refuse(403, "PERMISSION_DENIED")]);
        scene.apply_fails().assert_says("IT IS ENABLED");
        scene.apply().assert_says("paused = false -> true");
        assert_eq!(scene.trigger("held")["state"], "PAUSED");
    });
}
