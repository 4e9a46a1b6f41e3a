//! Applies that fail, are interrupted, or get no reply.

use std::time::Duration;

use testbed::{Cli, Cluster, on_both_clis};

use super::{
    ADDRESS, annotated, bundle, config_map, configuration, is_object_write, job, metadata, write, writes,
};
use crate::gateway::{Fault, Gateway, Request, once};

fn in_second_wave(document: &str) -> String {
    annotated(document, "argocd.argoproj.io/sync-wave: '1'")
}

fn refuse_late(request: &Request) -> Fault {
    if request.is_write() && request.target.contains("/late") { Fault::status(403) } else { Fault::None }
}

#[test]
fn a_failed_first_apply_is_resumed_by_an_apply_and_undone_by_a_destroy() {
    on_both_clis(|cli| {
        let documents = [
            config_map("look", "teal"),
            config_map("old", "grey"),
            in_second_wave(&config_map("late", "grey")),
        ];
        let (mut workspace, namespace) = bundle(cli, "", &documents);
        let gateway = Gateway::start(refuse_late);
        gateway.route(&mut workspace);
        workspace.apply_fails().assert_says("Cannot apply ConfigMap");
        workspace.destroy();
        assert!(!namespace.exists("configmap/look"));

        workspace.apply_fails();
        assert!(workspace.is_tainted(ADDRESS));
        write(&workspace, &namespace, &[documents[0].clone(), documents[2].clone()]);
        gateway.set_rule(|_| Fault::None);
        workspace.apply().assert_says("first apply did not finish").assert_says("objects stay");
        assert_eq!(writes(&gateway), ["PATCH configmaps/late", "DELETE configmaps/old"]);
        workspace.assert_empty_plan();

        let uid = metadata(&namespace, "configmap/look", "uid");
        workspace.run(&["apply", "-auto-approve", "-replace", ADDRESS]).assert_success();
        assert_ne!(metadata(&namespace, "configmap/look", "uid"), uid);
    });
}

#[test]
fn an_interruption_taints_nothing_and_no_job_runs_twice() {
    if Cluster::with_pods().is_none() {
        return;
    }
    // It runs until the test has made the ConfigMap that it reads.
    let gated =
        job("seed", "true").replace("name: main,", "name: main, envFrom: [{configMapRef: {name: gate}}],");
    let (mut workspace, namespace) =
        bundle(Cli::Terraform, "", &[gated, in_second_wave(&config_map("late", "grey"))]);
    workspace.expect_warning("first apply did not finish");
    let gateway = Gateway::start(once(is_object_write, Fault::LoseReply));
    gateway.route(&mut workspace);
    let mut running = workspace.spawn(&["apply", "-auto-approve"]);
    running.wait_until("the wait has begun", || {
        gateway.requests().iter().any(|request| request.target.contains("watch="))
    });
    running.interrupt().assert_says("Stopped applying the bundle");
    assert!(!workspace.is_tainted(ADDRESS) && !namespace.exists("configmap/late"));

    namespace.run(&["create", "configmap", "gate"]);
    gateway.set_rule(|_| Fault::None);
    workspace.apply();
    assert_eq!(writes(&gateway), ["PATCH configmaps/late"]);
    assert_eq!(namespace.get("job/seed")["status"]["succeeded"], 1);
    workspace.assert_empty_plan();
}

#[test]
fn writes_in_doubt_leave_no_orphan() {
    let (mut workspace, namespace) = bundle(Cli::OpenTofu, "", &[config_map("look", "teal")]);
    workspace.expect_warning("exist already");
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.apply();

    let with_more = config_map("look", "teal").replace("colour:", "size: large, colour:");
    for documents in [vec![with_more], vec![config_map("look", "teal"), config_map("new", "grey")]] {
        // The write is carried out, and from then on nothing is answered.
        let mut has_written = false;
        gateway.set_rule(move |request| match has_written {
            true => Fault::Delay(Duration::from_secs(600)),
            false if is_object_write(request) => {
                has_written = true;
                Fault::LoseReply
            }
            false => Fault::None,
        });
        write(&workspace, &namespace, &documents);
        workspace.write("main.tf", configuration("timeouts { update = \"4s\" }"));
        workspace.apply_fails();
        assert!(
            namespace.exists("configmap/new") || namespace.get("configmap/look")["data"]["size"] == "large"
        );

        gateway.set_rule(|_| Fault::None);
        write(&workspace, &namespace, &[config_map("look", "teal")]);
        workspace.write("main.tf", configuration(""));
        workspace.apply();
        assert!(
            !namespace.exists("configmap/new") && namespace.get("configmap/look")["data"]["size"].is_null()
        );
    }
}
