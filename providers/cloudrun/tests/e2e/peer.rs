//! The real hashicorp/google, against the same stand-in.

use serde_json::{Value, json};
use testbed::{Peer, Provider};

use crate::cloud::{Scene, job, on_stand_in, schedule};

/// Between them, these jobs set every argument of `google_cloud_run_v2_job`.
const JOBS: &str = include_str!("peer.tf");
const NAMES: [&str; 4] = ["least", "most", "zeros", "probes"];
/// hashicorp/google otherwise waits ten seconds for each operation.
const QUICK_POLLS: &str = "poll_interval = \"100ms\"";

/// The bodies sent since the last call, by job, less what makes no difference to Google.
fn take_bodies(scene: &Scene, method: &str) -> Vec<Value> {
    let requests = std::mem::take(&mut scene.google().world().requests);
    let sent = |name: &str| {
        let is_for_job = |request: &&crate::stand_in::Request| {
            request.method == method
                && (request.path.ends_with(name) || request.query.get("jobId").is_some_and(|id| id == name))
        };
        let mut body = requests.iter().find(is_for_job).unwrap().body.clone();
        body["etag"] = Value::Null;
        normalise(&mut body);
        body
    };
    NAMES.map(sent).into()
}

/// In protobuf's JSON a null, an empty string and an empty list are absent. `env` is a set in both providers.
fn normalise(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null() && value != "" && *value != Value::Array(Vec::new()));
            fields.values_mut().for_each(normalise);
            if let Some(Value::Array(variables)) = fields.get_mut("env") {
                variables.sort_by_key(|variable| variable["name"].to_string());
            }
        }
        _ => {}
    }
}

fn assert_same(ours: &[Value], theirs: &[Value]) {
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert!(ours == theirs, "we sent\n{ours}\nand hashicorp/google sent\n{theirs}");
    }
}

#[test]
fn we_send_what_it_sends_and_a_move_changes_nothing() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    on_stand_in(|scene| {
        let ours = JOBS.replace("google_cloud_run_v2_job", "cloudrun_job");
        let create_then_update = |scene: &Scene, configuration: &str| {
            scene.configure(configuration);
            scene.apply();
            let created = take_bodies(scene, "POST");
            scene.change("app:1", "app:2");
            scene.apply();
            (created, take_bodies(scene, "PATCH"))
        };
        let mut our_bodies = create_then_update(scene, &ours);
        // We also send back a limit that the configuration leaves to the server, since someone may have set it.
        let limits = &mut our_bodies.1[2]["template"]["template"]["containers"][0]["resources"]["limits"];
        limits.as_object_mut().unwrap().remove("cpu");
        scene.assert_empty_plan();
        scene.remove("terraform.tfstate");
        scene.google().world().jobs.clear();
        scene.google().world().requests.clear();

        scene.require(&Provider::peer(Peer::Google));
        let their_bodies =
            create_then_update(scene, &format!("{JOBS}provider \"google\" {{ {QUICK_POLLS} }}"));
        assert_same(&our_bodies.0, &their_bodies.0);
        assert_same(&our_bodies.1, &their_bodies.1);

        let moves = NAMES.map(|name| {
            format!("moved {{\nfrom = google_cloud_run_v2_job.{name}\nto = cloudrun_job.{name}\n}}\n")
        });
        scene.configure(&(ours.replace("app:1", "app:2") + &moves.concat()));
        scene.apply().assert_says("0 added, 0 changed, 0 destroyed");
        scene.assert_empty_plan();
        assert!(scene.google().world().requests.iter().all(|request| request.method == "GET"));
    });
}

const SCHEDULED_BY_GOOGLE: &str = r#"
    resource "google_cloud_scheduler_job" "nightly" {
      name        = "nightly"
      description = "The nightly report"
      schedule    = "0 3 1 1 *"
      http_target {
        http_method = "POST"
        uri         = "https://europe-west1-run.googleapis.com/apis/run.googleapis.com/v1/namespaces/123456789012/jobs/${google_cloud_run_v2_job.nightly.name}:run"
        oauth_token {
          service_account_email = "@account"
        }
      }
    }
    resource "google_cloud_run_v2_job_iam_member" "nightly" {
      name     = google_cloud_run_v2_job.nightly.name
      location = "europe-west1"
      role     = "roles/run.invoker"
      member   = "serviceAccount:@account"
    }
"#;

#[test]
fn a_schedule_moves_over_with_its_scheduler_job_and_its_grant() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    on_stand_in(|scene| {
        let provider = |name| format!("provider \"{name}\" {{\ndefault_labels = {{ env = \"prod\" }}\n}}\n");
        let nightly = |more: &str| job("nightly", "echo", &format!("location = \"europe-west1\"\n{more}"));
        scene.require(&Provider::peer(Peer::Google));
        let theirs = nightly("").replace("cloudrun_job", "google_cloud_run_v2_job");
        scene.configure(
            &[
                &provider("google").replace("\n}", &format!("\n{QUICK_POLLS}\n}}")),
                &theirs,
                SCHEDULED_BY_GOOGLE,
            ]
            .concat(),
        );
        scene.apply();

        let moved = "moved {\nfrom = google_cloud_run_v2_job.nightly\nto = cloudrun_job.nightly\n}\n";
        let ours = nightly(&schedule("description = \"The nightly report\"\n# adopt"));
        scene.configure(&[&provider("cloudrun"), &ours, moved].concat());
        let plan = scene.run(&["plan"]).assert_success();
        plan.assert_says("Cloud Scheduler job nightly is someone else's").assert_says("`adopt = true`");
        plan.assert_says("The grant of roles/run.invoker on job nightly is someone else's");

        scene.change("# adopt", "adopt = true");
        let removed = ["google_cloud_scheduler_job", "google_cloud_run_v2_job_iam_member"]
            .map(|kind| format!("removed {{\nfrom = {kind}.nightly\nlifecycle {{ destroy = false }}\n}}\n"));
        scene.write("removed.tf", removed.concat());
        scene.google().world().requests.clear();
        scene.apply().assert_says("will be adopted").assert_says("0 added, 1 changed, 0 destroyed");
        let mut writes = std::mem::take(&mut scene.google().world().requests);
        writes.retain(|request| request.method != "GET");
        assert!(matches!(&writes[..], [only] if only.is("PATCH cloudscheduler /nightly")), "{writes:?}");
        assert_eq!(scene.trigger("nightly")["description"], "The nightly report");
        scene.scheduler("POST", &format!("{}:run", scene.id("nightly")), json!({}));
        assert_eq!(scene.job("nightly")["executionCount"], 1);
        scene.assert_empty_plan().assert_lacks("Warning");

        // The block now owns both, so removing it removes them.
        scene.remove("removed.tf");
        scene.configure(&(provider("cloudrun") + &nightly("")));
        scene.apply();
        assert_eq!(
            (scene.trigger("nightly"), scene.policy("nightly")["bindings"].take()),
            (Value::Null, Value::Null)
        );
    });
}
