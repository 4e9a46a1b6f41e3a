//! Random edits, applied through a faulty network, with SIGTERM and a second writer. One clean apply must then put
//! everything right, and each Job must have run once.
//!
//! `WINDLASS_CHAOS_ROUNDS` and `WINDLASS_CHAOS_SEED` choose another run. The seed fixes the edits, but not the timing.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use testbed::{Cli, Cluster, Namespace, Workspace, eventually, setting};

use crate::gateway::{Fault, Gateway, Request};
use crate::pairs::{CONFIG_MAPS, COUNT_RUNS, DEPLOYMENTS, JOBS, NAMES, both, runs};
use crate::support::scenario;

#[test]
fn one_clean_apply_repairs_any_disturbed_one() {
    let Some(_) = Cluster::with_pods() else { return };
    let seed = setting("WINDLASS_CHAOS_SEED", 1);
    let mut rng = Rng::with_seed(seed);
    let configuration = [
        &CONFIG_MAPS.replace(r#""kubernetes_manifest" "it""#, r#""kubernetes_manifest" "settings""#),
        &DEPLOYMENTS.replace(r#"variable "timeout" { default = "3m" }"#, ""),
        JOBS,
    ];
    let cli = if seed % 2 == 1 { Cli::Terraform } else { Cli::OpenTofu };
    let (mut workspace, namespace) = scenario(cli, &configuration.concat());
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    // A disturbed apply may warn of anything. The plan that follows the repair is checked below.
    workspace.expect_warning("");

    let mut job_versions = 0;
    for round in 0..setting("WINDLASS_CHAOS_ROUNDS", 3) {
        println!("seed {seed}, round {round}");
        job_versions += usize::from(round == 0 || rng.bool());
        let (data, env) = (random_entries(&mut rng), random_entries(&mut rng));
        let data: Json = data.into_iter().collect();
        workspace
            .var("data", data.to_string())
            .var("env", json!(env).to_string())
            .var("script", format!("{COUNT_RUNS} # {job_versions}"));

        disturbed_apply(&workspace, &namespace, &gateway, &mut rng);
        gateway.set_rule(|_| Fault::None);
        workspace.apply();

        assert_eq!(runs(&workspace), [job_versions; 2]);
        assert_eq!(both(&namespace, "configmap", "/data"), [data.clone(), data]);
        let env: Json = env.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        assert_eq!(
            both(&namespace, "deployment", "/spec/template/spec/containers/0/env"),
            [env.clone(), env]
        );
        let plan = workspace.assert_empty_plan();
        assert!(!plan.text().contains("Warning:"), "{plan}");
    }
    workspace.destroy();
    assert_eq!(namespace.run(&["get", "deployments,jobs,pods", "--output=name"]).trim(), "");
}

/// One to three entries, in any order.
fn random_entries(rng: &mut Rng) -> Vec<(&'static str, String)> {
    let mut names = ["A", "B", "C"];
    rng.shuffle(&mut names);
    names[..rng.usize(1..=3)].iter().map(|name| (*name, format!("v{}", rng.u8(..3)))).collect()
}

fn disturbed_apply(workspace: &Workspace, namespace: &Namespace, gateway: &Gateway, rng: &mut Rng) {
    let mut network = rng.fork();
    gateway.set_rule(move |request| Fault::random(request, &mut network));
    let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
    let mut has_reached = |count: usize, is_counted: fn(&Request) -> bool| {
        eventually("the apply gets on", || {
            apply.has_ended() || gateway.requests().into_iter().filter(is_counted).count() >= count
        });
        !apply.has_ended()
    };
    has_reached(rng.usize(1..25), |_| true);
    edit_from_outside(namespace, rng);
    let (terminates, writes) = (rng.bool(), rng.usize(1..7));
    if terminates && has_reached(writes, Request::is_write) {
        apply.terminate();
    } else {
        apply.finish();
    }
}

/// The object may not exist yet, so kubectl may fail.
fn edit_from_outside(namespace: &Namespace, rng: &mut Rng) {
    let name = NAMES[rng.usize(..2)];
    let (config_map, deployment) = (format!("configmap/{name}"), format!("deployment/{name}"));
    let edits: [&[&str]; 5] = [
        &["patch", &config_map, "--patch", r#"{"data": {"A": "theirs", "added": "theirs"}}"#],
        &["delete", &config_map],
        &["set", "env", &deployment, "B=theirs"],
        &["rollout", "undo", &deployment],
        &["delete", &deployment],
    ];
    namespace.try_run(edits[rng.usize(..edits.len())]);
}
