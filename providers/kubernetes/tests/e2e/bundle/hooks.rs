//! Hooks, waves and waits.

use serde_json::json;
use testbed::{Cli, Cluster};

use super::{annotated, bundle, config_map, job, lamp, lamp_definition, writes};
use crate::gateway::{Fault, Gateway};

#[test]
fn hooks_run_once_for_each_release_and_a_finished_job_never_again() {
    if Cluster::with_pods().is_none() {
        return;
    }
    let hook = |document: String, events: &str, more: &str| {
        annotated(&document, &format!("helm.sh/hook: '{events}', {more}"))
    };
    let deleted = "helm.sh/hook-delete-policy: hook-succeeded";
    let documents = [
        hook(job("announce", "exit 1"), "post-upgrade", ""),
        hook(job("migrate", "true"), "pre-install,pre-upgrade", deleted),
        hook(
            config_map("script", "grey"),
            "pre-install,pre-upgrade",
            &format!("helm.sh/hook-weight: '-1', {deleted}"),
        ),
        hook(job("test", "true"), "test", ""),
        job("seed", "true").replace("backoffLimit", "ttlSecondsAfterFinished"),
        config_map("look", "teal"),
    ];
    let (mut workspace, namespace) = bundle(Cli::Terraform, "", &documents);
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    let take_writes = || {
        let mut written = writes(&gateway);
        gateway.set_rule(|_| Fault::None);
        // The hooks of one phase are deleted at once, in no order.
        written.retain(|write| write != "DELETE configmaps/script");
        written.dedup();
        written
    };
    let before =
        ["PATCH configmaps/script", "PATCH jobs/migrate", "DELETE jobs/migrate", "PATCH configmaps/look"];
    workspace.apply();
    assert_eq!(take_writes(), [&before[..], &["PATCH jobs/seed"]].concat());
    assert!(!namespace.exists("configmap/script"));
    testbed::eventually("the TTL has passed", || !namespace.exists("job/seed"));

    namespace.run(&["delete", "configmap/look"]);
    workspace.apply();
    assert_eq!(take_writes(), ["PATCH configmaps/look"]);

    workspace.edit("shop.yaml", "teal", "amber");
    workspace.apply_fails().assert_says("announce\" failed");
    assert_eq!(take_writes(), [&before[..], &["PATCH jobs/announce"]].concat());

    workspace.edit("shop.yaml", "exit 1", "exit 0");
    workspace.apply();
    assert_eq!(take_writes(), ["PATCH configmaps/script", "DELETE jobs/announce", "PATCH jobs/announce"]);
    workspace.assert_empty_plan();
    workspace.keep_for_later_releases("kubernetes", "bundle-hooks");
    workspace.destroy();
    assert!(!namespace.exists("job/announce"));
}

#[test]
fn a_wave_waits_for_the_conditions_of_the_one_before_and_each_failure_is_reported() {
    let late = annotated(&config_map("late", "grey"), "argocd.argoproj.io/sync-wave: '1'");
    let (workspace, namespace) =
        bundle(Cli::OpenTofu, "", &[late, lamp("desk"), lamp("hall"), lamp_definition()]);
    workspace.expect_warning("deletes their objects").expect_warning("first apply did not finish");
    let object = |name: &str| format!("lamps.{}.test/{name}", namespace.name());
    let set_condition = |name: &str, kind: &str| {
        let status = json!({"status": {"conditions": [{"type": kind, "status": "True", "reason": format!("{name}-bulb")}]}});
        namespace.run(&[
            "patch",
            &object(name),
            "--subresource=status",
            "--type=merge",
            "--patch",
            &status.to_string(),
        ]);
    };
    let mut running = workspace.spawn(&["apply", "-auto-approve"]);
    running.wait_until("the lamps exist", || {
        namespace.try_run(&["get", &object("desk"), &object("hall")]).succeeded()
    });
    set_condition("desk", "Stalled");
    set_condition("hall", "Stalled");
    running.finish().assert_failure().assert_says("desk-bulb").assert_says("hall-bulb");
    assert!(!namespace.exists("configmap/late"));

    set_condition("desk", "Ready");
    set_condition("hall", "Ready");
    workspace.apply();
    assert!(namespace.exists("configmap/late"));
    workspace.assert_empty_plan();
    workspace.destroy();
}

#[test]
fn an_adoption_runs_no_install_hook_and_upgrade_hooks_only_for_newer_yaml() {
    let hook = |name, event| annotated(&config_map(name, "grey"), &format!("helm.sh/hook: {event}"));
    let installed = [config_map("look", "teal"), config_map("feel", "teal")];
    for is_newer in [false, true] {
        let mut documents =
            [&installed[..], &[hook("install", "pre-install"), hook("upgrade", "pre-upgrade")]].concat();
        documents.extend(is_newer.then(|| config_map("extra", "teal")));
        let (workspace, namespace) = bundle(Cli::Terraform, "adopt = true", &documents);
        namespace.apply(installed.join("\n---\n").replace("teal", "teal, dropped: x"));
        workspace.apply().assert_says("added earlier stay").assert_says("data.dropped");
        assert_eq!(
            ["configmap/install", "configmap/upgrade"].map(|hook| namespace.exists(hook)),
            [false, is_newer]
        );
        workspace.assert_empty_plan();
    }
}
