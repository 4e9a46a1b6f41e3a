//! `cloudrun_job_execution`.

use serde_json::json;
use testbed::{Cli, Outcome, Running};

use crate::cloud::{Scene, anywhere, execution, job, on_stand_in};
use crate::stand_in::{Fault, World};

const RUN: &str = "cloudrun_job_execution.run";
const DEPENDENT: &str = "resource \"terraform_data\" \"app\" { input = cloudrun_job_execution.run.status }\n";

fn runs(scene: &Scene) -> usize {
    scene.google().world().executions.len()
}

fn stop_while_running(scene: &Scene, stop: fn(Running) -> Outcome) {
    let polls =
        || scene.google().world().requests.iter().filter(|it| it.path.contains("/executions/")).count();
    let before = polls();
    let mut apply = scene.spawn(&["apply", "-auto-approve"]);
    apply.wait_until("the run is polled", || polls() > before + 2);
    stop(apply).assert_says("Stopped waiting for Execution");
    assert!(!scene.is_tainted(RUN));
}

#[test]
fn anywhere_a_run_gates_its_dependents_and_a_failure_explains_itself() {
    anywhere(|scene| {
        let arguments = r#"
            triggers = { version = "1" }
            overrides {
              task_count = 3
              container_overrides {
                env {
                  name  = "CODE"
                  value = "42"
                }
              }
            }"#;
        let migrate = job("migrate", "echo connecting; echo table is locked; exit $CODE", "");
        scene.configure(&[&migrate, &execution("run", "migrate", arguments), DEPENDENT].concat());
        let failure = scene.apply_fails();
        failure.assert_says("failed with exit code 42").assert_says("connecting table is locked");
        failure.assert_says("-task").assert_says("the next apply runs it again");
        assert!(failure.text().contains(scene.execution("run")["logUri"].as_str().unwrap()), "{failure}");
        assert!(scene.is_tainted(RUN) && scene.instance("terraform_data.app").is_none());

        scene.change("\"42\"", "\"0\"");
        scene.apply();
        assert_eq!(scene.attributes("terraform_data.app")["output"]["value"], "SUCCEEDED");
        assert_eq!(scene.attributes(RUN)["succeeded_count"], 3);

        scene.change("migrate.id", "migrate.name\ntimeouts { create = \"2h\" }");
        scene.apply();
        assert_eq!(scene.job("migrate")["executionCount"], 2);
        scene.change("version = \"1\"", "version = \"2\"");
        scene.apply();
        assert_eq!(scene.job("migrate")["executionCount"], 3);
        scene.assert_empty_plan();
    });
}

#[test]
fn anywhere_destroy_cancels_a_run_that_is_still_going() {
    anywhere(|scene| {
        let slow = job("slow", "sleep 900", "");
        let impatient = execution("impatient", "slow", "timeouts { create = \"3s\" }");
        scene.configure(&[slow.clone(), execution("run", "slow", "wait = false"), impatient].concat());
        scene.apply_fails().assert_says("timed out after 3s").assert_says("may still be going");
        let ids = ["run", "impatient"].map(|name| scene.execution(name)["name"].as_str().unwrap().to_owned());
        scene.configure(&slow);
        scene.apply();
        for id in ids {
            assert_eq!(scene.cloud_run("GET", &id, json!(null))["cancelledCount"], 1);
        }
    });
}

#[test]
fn after_ctrl_c_or_sigterm_the_next_apply_waits_for_the_same_run() {
    on_stand_in(|scene| {
        scene.configure(
            &[&job("slow", "echo working; sleep 900", ""), &execution("run", "slow", ""), DEPENDENT].concat(),
        );
        stop_while_running(scene, Running::interrupt);

        // It is cancelled elsewhere during the second wait, and its log cannot be read.
        let cancel = Fault::Race(|world| {
            let name = world.executions[0].object["name"].as_str().unwrap().to_owned();
            world.cancel_execution(&name).unwrap();
        });
        let call = format!("GET {}", scene.attributes(RUN)["name"].as_str().unwrap());
        scene.google().inject(&call, &[Fault::Race(|_| ()), cancel]);
        scene.google().inject("POST entries:list", &[Fault::Refuse(403, "PERMISSION_DENIED")]);
        scene.apply_fails().assert_says("was cancelled").assert_says("Its log could not be read");
        assert_eq!(runs(scene), 1);

        stop_while_running(scene, Running::terminate);
        let remembered = std::mem::take(&mut scene.google().world().executions);
        scene.apply_fails().assert_says("has vanished").assert_says("-replace");
        scene.google().world().executions = remembered;
        scene.google().world().wake();
        scene.apply();
        assert_eq!(runs(scene), 2);
        assert_eq!(scene.attributes("terraform_data.app")["output"]["value"], "SUCCEEDED");

        scene.google().world().executions.clear();
        scene.assert_empty_plan();
    });
}

#[test]
fn a_lost_reply_never_runs_a_job_twice() {
    on_stand_in(|scene| {
        let denied = Fault::Refuse(403, "PERMISSION_DENIED");
        let names = ["reply", "request", "plain", "doubt"];
        scene.configure(&names.map(|name| job(name, "echo", "") + &execution(name, name, "")).concat());
        let google = scene.google();
        google.inject("POST reply:run", &[Fault::Refuse(429, "RESOURCE_EXHAUSTED"), Fault::LoseReply]);
        // Someone else's runs bury ours, and must not be taken for it.
        let crowd = Fault::Race(|world| {
            let job = world.jobs.keys().find(|job| job.ends_with("reply")).unwrap().clone();
            for number in 0..3 {
                world
                    .start_execution(&job, &format!("{job}/executions/theirs-{number}"), &json!(null), "them")
                    .unwrap();
            }
        });
        google.inject("GET reply/executions", &[crowd]);
        google.inject("POST request:run", &[Fault::LoseRequest]);
        google.inject("POST plain:run", &[denied, Fault::LoseReply]);
        google.inject("POST doubt:run", &[Fault::LoseReply]);
        google.inject("GET doubt/executions", &[denied]);

        scene.apply_fails().assert_says("Cannot tell whether job doubt was started");
        scene.run(&["untaint", "cloudrun_job_execution.doubt"]).assert_success();
        scene.apply();
        for name in names {
            assert_eq!(scene.execution(name)["creator"], "deployer@example.test");
            assert_eq!(scene.attributes(&format!("cloudrun_job_execution.{name}"))["status"], "SUCCEEDED");
        }
        assert_eq!(runs(scene), names.len() + 3);
    });
}

#[test]
fn a_run_is_found_although_the_list_lags_or_it_has_no_marker() {
    on_stand_in(|scene| {
        let google = scene.google();
        scene.configure(&(job("lag", "echo", "") + &execution("run", "lag", "triggers = { n = 1 }")));
        google.world().lists_lag = true;
        google.inject("POST :run", &[Fault::LoseReply]);
        scene.apply();
        assert_eq!(runs(scene), 1);

        // Now someone else's run is the job's latest, so only its count shows that ours is missing.
        scene.change("n = 1", "n = 2");
        let bury = |world: &mut World| {
            let job = world.jobs.keys().next().unwrap().clone();
            world.start_execution(&job, &format!("{job}/executions/theirs"), &json!(null), "them").unwrap();
        };
        google.inject("POST :run", &[Fault::LoseReplyThen(bury)]);
        scene.apply_fails().assert_says("does not list all new executions yet");
        google.world().lists_lag = false;
        scene.apply();
        assert_eq!(runs(scene), 3);

        scene.change("n = 2", "n = 3");
        google.world().denies_overrides = true;
        google.inject("POST :run", &[Fault::Race(|_| ()), Fault::LoseReply]);
        google.inject("GET /executions", &[Fault::Refuse(403, "PERMISSION_DENIED")]);
        scene.apply_fails().assert_says("saved in state as in doubt");
        scene.apply();
        assert_eq!((runs(scene), scene.attributes(RUN)["status"].take()), (4, json!("SUCCEEDED")));
    });
}

#[test]
fn a_wait_logs_each_change_and_an_outage_during_it_repeats_nothing() {
    on_stand_in(|scene| {
        scene.configure(&[&job("slow", "sleep 900", ""), &execution("run", "slow", ""), DEPENDENT].concat());
        let log = scene.home().join("log");
        scene.env("TF_LOG_PROVIDER", "info").env("TF_LOG_PATH", &log);
        let (google, poll) = (scene.google(), "GET /executions/slow- ");
        let pass = Fault::Race(|_| ());
        google.inject(poll, &[pass, pass, pass, Fault::Refuse(403, "PERMISSION_DENIED")]);
        scene.apply_fails().assert_says("was not seen to finish").assert_says("in doubt");
        let lines = std::fs::read_to_string(&log).unwrap();
        // The job is written twice: when it is created, and when the run in doubt is marked on it.
        for (state, count) in [
            ("Job slow: Cloud Run is applying the change", 2),
            ("Job slow: ready", 2),
            ("running; 0 of 1 tasks succeeded, 1 running", 1),
        ] {
            assert_eq!(lines.matches(state).count(), count, "{state} in {lines}");
        }

        google.inject(poll, &[pass, pass, pass, Fault::Race(World::wake)]);
        scene.apply();
        assert_eq!((runs(scene), google.requests("POST :cancel").len()), (1, 0));
        assert_eq!(scene.attributes("terraform_data.app")["output"]["value"], "SUCCEEDED");

        scene.change("sleep 900", "echo");
        scene.run(&["apply", "-auto-approve", &format!("-replace={RUN}")]).assert_success();
        assert_eq!(runs(scene), 2);
    });
}

#[test]
fn anywhere_the_action_runs_a_job_and_tells_how_it_goes() {
    anywhere(|scene| {
        if scene.cli() != Cli::Terraform || !Cli::Terraform.is_at_least(14) {
            return;
        }
        let action = r#"
            action "cloudrun_run_job" "migrate" {
              config {
                job = cloudrun_job.migrate.name
                overrides {
                  container_overrides { args = ["exit 0"] }
                }
              }
            }"#;
        let trigger = "lifecycle {\naction_trigger {\nevents = [after_create]\nactions = [action.cloudrun_run_job.migrate]\n}\n}";
        let app = format!(
            "resource \"terraform_data\" \"app\" {{\ninput = cloudrun_job.migrate.id\n{trigger}\n}}\n"
        );
        scene.configure(&[&job("migrate", "exit 1", ""), &app, action].concat());
        scene.apply().assert_says(": started").assert_says("1 invoked");
        scene.assert_empty_plan();

        scene.change("exit 0", "echo table is locked; exit 42");
        let invoke = ["apply", "-auto-approve", "-invoke=action.cloudrun_run_job.migrate"];
        scene.run(&invoke).assert_failure().assert_says("exit code 42").assert_says("table is locked");
        assert_eq!(scene.job("migrate")["executionCount"], 2);
    });
}

#[test]
fn a_failure_quotes_no_variable_that_the_job_logged() {
    on_stand_in(|scene| {
        let variable = |name, value| format!("env {{\nname = \"{name}\"\nvalue = \"{value}\"\n}}");
        let leaky = |name, more| {
            let job = job(name, "echo login $DSN with $EXTRA failed; exit 3", more);
            job.replace("@shell", &format!("@shell\n{}", variable("DSN", "db:hunter2")))
        };
        let overrides =
            format!("overrides {{\ncontainer_overrides {{\n{}\n}}\n}}", variable("EXTRA", "swordfish"));
        let token = leaky("token", "run_execution_token = \"v1\"");
        scene.configure(&[leaky("plain", ""), execution("run", "plain", &overrides), token].concat());
        // The plan prints these arguments, as they are not marked sensitive.
        scene.run(&["plan", "-out=plan"]).assert_success();
        let failure = scene.run(&["apply", "plan"]).assert_failure();
        failure.assert_says("login (sensitive value) with (sensitive value) failed");
        failure.assert_says("login (sensitive value) with $EXTRA failed");
        failure.assert_lacks("hunter2").assert_lacks("swordfish");
    });
}
