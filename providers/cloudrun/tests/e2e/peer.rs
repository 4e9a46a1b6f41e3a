//! The real hashicorp/google, against the same stand-in.

use serde_json::Value;
use testbed::{Peer, Provider};

use crate::cloud::{Scene, on_stand_in};

/// Between them, these jobs set every argument of `google_cloud_run_v2_job`.
const JOBS: &str = include_str!("peer.tf");
const NAMES: [&str; 4] = ["least", "most", "zeros", "probes"];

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
        let our_bodies = create_then_update(scene, &ours);
        scene.assert_empty_plan();
        scene.remove("terraform.tfstate");
        scene.google().world().jobs.clear();
        scene.google().world().requests.clear();

        scene.require(&Provider::peer(Peer::Google));
        let their_bodies = create_then_update(scene, JOBS);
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
