//! A network and a Google that misbehave.

use serde_json::json;

use crate::cloud::{job, on_stand_in, schedule};
use crate::stand_in::Fault::{self, LoseReply, LoseRequest, Page, Race, Refuse};

const BUSY: Fault = Refuse(503, "UNAVAILABLE");

#[test]
fn passing_faults_change_nothing() {
    on_stand_in(|scene| {
        let google = scene.google();
        scene.configure(&job("rough", "echo one", &schedule("paused = true")));
        google.inject("GET run/ /rough", &[Page(502), LoseRequest]);
        google.inject("POST run/ /jobs", &[BUSY, Refuse(409, "ALREADY_EXISTS"), LoseReply]);
        google.inject("POST cloudscheduler /jobs", &[LoseReply]);
        google.inject("POST :pause", &[LoseReply]);
        let rival_grant = Race(|world| {
            let job = world.jobs.keys().next().unwrap().clone();
            world.store_policy(
                &job,
                json!({"bindings": [{"role": "roles/run.viewer", "members": ["user:rival"]}]}),
            );
        });
        google.inject("POST :setIamPolicy", &[rival_grant, LoseReply]);
        scene.apply();
        assert_eq!(scene.policy("rough")["bindings"][1], scene.binding("invoker"));

        let rival_edit = Race(|world| {
            let job = world.jobs.values_mut().next().unwrap();
            job["etag"] = json!("\"rival\"");
            job["annotations"] = json!({"rival": "kept"});
        });
        google.inject("PATCH run/ /rough", &[rival_edit, Refuse(429, "RESOURCE_EXHAUSTED"), LoseReply]);
        google.inject("DELETE cloudscheduler /rough", &[Refuse(409, "ABORTED"), LoseReply]);
        scene.configure(&job("rough", "echo two", ""));
        scene.apply();
        assert_eq!(scene.job("rough")["annotations"]["rival"], "kept");
        assert_eq!(
            scene.policy("rough")["bindings"],
            json!([{"role": "roles/run.viewer", "members": ["user:rival"]}])
        );

        for (fault, words) in [
            (Page(404), "not as Google's API does"),
            (Refuse(403, "PERMISSION_DENIED"), "GOOGLE_OAUTH_ACCESS_TOKEN"),
        ] {
            google.inject("GET run/ /rough", &[fault]);
            scene.apply_fails().assert_says("Cannot read job rough").assert_says(words);
            assert!(scene.instance("cloudrun_job.rough").is_some());
        }

        google.inject("DELETE run/ /rough", &[BUSY, LoseReply]);
        scene.destroy();
        assert!(google.world().jobs.is_empty() && google.world().triggers.is_empty());
    });
}

#[test]
fn a_stray_page_during_a_wait_taints_nothing() {
    on_stand_in(|scene| {
        let run = "resource \"cloudrun_job_execution\" \"once\" { job = cloudrun_job.calm.id }";
        scene.configure(&(job("calm", "echo", "") + run));
        scene.google().inject("GET /operations/ ", &[Page(200)]);
        scene.google().inject("GET /executions/calm- ", &[Page(200), Page(404)]);
        scene.apply();
        assert!(scene.google().requests("GET /executions/calm- ").len() > 2);
        assert_eq!(scene.google().requests("POST :run").len(), 1);
        scene.assert_empty_plan();
    });
}

#[test]
fn ctrl_c_during_a_create_keeps_the_job_and_the_next_apply_finishes() {
    on_stand_in(|scene| {
        scene.configure(&job("cut", "echo", &schedule("")));
        let google = scene.google();
        google.inject("GET :getIamPolicy", &[BUSY; 100]);
        let mut apply = scene.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("the grant is tried", || !google.requests("GET :getIamPolicy").is_empty());
        apply.interrupt().assert_says("Stopped waiting for job cut");
        google.world().faults.clear();
        scene.apply().assert_says("0 added, 1 changed, 0 destroyed");
        assert_eq!(scene.trigger("cut")["state"], "ENABLED");
    });
}

#[test]
fn a_google_that_never_answers_fails_long_before_the_timeout() {
    on_stand_in(|scene| {
        scene.configure(&job("offline", "echo", ""));
        let endpoint = format!("https://{}/run/v2/", testbed::dead_end());
        scene.env("GOOGLE_CLOUD_RUN_V2_CUSTOM_ENDPOINT", endpoint);
        scene.apply_fails().assert_says("No answer from https://127.0.0.1").assert_says("Check the network");
        assert_eq!(scene.instance("cloudrun_job.offline"), None);
    });
}

#[test]
fn an_update_in_doubt_is_checked_by_the_next_apply_and_a_successor_is_spared() {
    on_stand_in(|scene| {
        let google = scene.google();
        scene.configure(&job("doubt", "echo", ""));
        scene.apply();
        scene.change("busybox", "missing");
        google.inject("PATCH run/ /doubt", &[LoseReply, Refuse(403, "PERMISSION_DENIED")]);
        scene.apply_fails().assert_says("may have reached Google");
        scene.apply_fails().assert_says("CONTAINER_MISSING");

        google.world().jobs.values_mut().for_each(|job| job["uid"] = json!("successor"));
        let unrefreshed = |command| scene.run(&[command, "-auto-approve", "-refresh=false"]);
        unrefreshed("apply").assert_failure().assert_says("deleted and created again");
        unrefreshed("destroy").assert_success();
        assert_eq!(scene.job("doubt")["uid"], "successor");
    });
}
