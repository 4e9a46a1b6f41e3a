//! Bundles that release 0.2.0 applied, with that release's own program.

use serde_json::json;
use testbed::{Cli, Namespace, Provider, Workspace};

use super::{
    annotated, config_map, configuration, empty_job, helm_hook, lamp, lamp_definition, uid, workload, write,
    writes,
};
use crate::gateway::{Fault, Gateway};
use crate::support::{provider, scenario_with};

const SECRET: &str =
    "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {word: otter-1, pin: otter-2}}";

fn with_release(cli: Cli, more: &[String]) -> Option<(Workspace, Namespace, Gateway)> {
    let (mut workspace, namespace) =
        scenario_with(cli, &Provider::released("kubernetes", "69f0eb9")?, &configuration("wait = false"));
    let documents = [
        helm_hook(&empty_job("prepare"), "pre-install"),
        helm_hook(&empty_job("migrate"), "pre-upgrade"),
        helm_hook(&empty_job("farewell"), "pre-delete"),
        empty_job("seed").replace("completions: 0", "completions: 0, ttlSecondsAfterFinished: 0"),
        workload("Deployment", "web", "replicas: 0,", "resources: {requests: {cpu: 0.5}}"),
        config_map("look", "teal"),
        config_map("long", &"x".repeat(5000)),
        SECRET.into(),
        lamp_definition(),
        lamp("desk").replace("watts: 40", "watts: 40, shade: null"),
    ];
    write(&workspace, &namespace, &[&documents, more].concat());
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.expect_warning("deletes their objects");
    Some((workspace, namespace, gateway))
}

#[test]
#[ignore = "builds release 0.2.0, which takes minutes"]
fn a_finished_bundle_plans_nothing_sees_drift_and_gets_its_record_at_its_next_write() {
    let Some((mut workspace, namespace, gateway)) = with_release(Cli::Terraform, &[]) else { return };
    workspace.apply();
    workspace.require(&provider());
    gateway.set_rule(|request| {
        if request.target.contains("/windlass.bundle.") { Fault::status(403) } else { Fault::None }
    });
    workspace.apply().assert_says("0 added, 0 changed");
    assert!(gateway.requests().iter().all(|request| !request.is_write()));

    gateway.set_rule(|_| Fault::None);
    namespace.patch("secret/key", &json!({"stringData": {"pin": "otter-3"}}));
    workspace.apply().assert_says("changed outside Terraform").assert_lacks("otter").assert_lacks("b3R0ZXI");
    assert_eq!(writes(&gateway), ["PATCH secrets/key"]);
    assert_eq!(
        namespace.run(&["get", "secrets", "--selector=windlass/record", "--output=name"]).lines().count(),
        1
    );
    assert!(!workspace.read("terraform.tfstate").contains("salt"));
    workspace.assert_empty_plan();

    gateway.set_rule(|_| Fault::None);
    workspace.edit("shop.yaml", "teal", "amber");
    workspace.apply();
    assert_eq!(writes(&gateway), ["PATCH jobs/migrate", "PATCH configmaps/look"]);
    workspace.destroy();
    assert!(writes(&gateway).contains(&"PATCH jobs/farewell".into()) && !namespace.exists("deployment/web"));
}

#[test]
#[ignore = "builds release 0.2.0, which takes minutes"]
fn an_unfinished_install_goes_on_and_repeats_no_hook() {
    let late = annotated(&config_map("late", "grey"), "argocd.argoproj.io/sync-wave: '1'");
    let Some((mut workspace, namespace, gateway)) = with_release(Cli::OpenTofu, &[late]) else { return };
    gateway.set_rule(|request| {
        if request.is_write() && request.target.contains("/late") { Fault::status(403) } else { Fault::None }
    });
    workspace.apply_fails();
    let uids = || ["job/prepare", "secret/key"].map(|object| uid(&namespace, object));
    let first = uids();

    workspace
        .require(&provider())
        .expect_warning("first apply did not finish")
        .expect_warning("objects stay");
    gateway.set_rule(|_| Fault::None);
    workspace.apply();
    assert_eq!((writes(&gateway), uids()), (vec!["PATCH configmaps/late".into()], first));
    workspace.assert_empty_plan();
    workspace.destroy();
}
