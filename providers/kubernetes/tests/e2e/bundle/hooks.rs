//! Hooks, waves and waits.

use serde_json::json;
use testbed::{Cli, Cluster};

use super::{
    annotated, bundle, config_map, empty_job, helm_hook, job, lamp, lamp_definition, uid, write, writes,
};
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

    // A retry repeats only the hook that failed. Changed YAML runs them all.
    workspace.apply_fails();
    assert_eq!(take_writes(), ["DELETE jobs/announce", "PATCH jobs/announce"]);
    workspace.edit("shop.yaml", "exit 1", "exit 0");
    workspace.apply();
    assert_eq!(take_writes(), [&before[..3], &["DELETE jobs/announce", "PATCH jobs/announce"]].concat());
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
    workspace
        .expect_warning("deletes their objects")
        .expect_warning("first apply did not finish")
        .expect_warning("objects stay");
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

#[test]
fn helms_hooks_go_one_by_one_and_may_share_names_and_run_at_destroy() {
    let account = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}";
    let documents = [
        helm_hook(&empty_job("second"), "Pre-Install"),
        helm_hook(&config_map("third", "grey"), "pre-install"),
        helm_hook(&empty_job("first"), "pre-install"),
        annotated(
            account,
            "helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: Hook-Succeeded",
        ),
        account.into(),
        helm_hook(&empty_job("before"), "pre-delete"),
        helm_hook(&empty_job("after"), "post-delete"),
        helm_hook(&empty_job("never"), "pre-instal"),
    ];
    let (mut workspace, namespace) = bundle(Cli::OpenTofu, "", &documents);
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.apply().assert_says("Unknown hook").assert_says("\"pre-instal\", in");
    let account = "serviceaccounts/app";
    let expected = [
        ("PATCH", account),
        ("PATCH", "jobs/first"),
        ("PATCH", "jobs/second"),
        ("PATCH", "configmaps/third"),
        ("DELETE", account),
        ("PATCH", account),
    ];
    assert_eq!(writes(&gateway), expected.map(|(method, object)| format!("{method} {object}")));
    workspace.assert_empty_plan();

    let first = uid(&namespace, account);
    write(&workspace, &namespace, &documents[..7]);
    workspace.edit("shop.yaml", "grey", "teal");
    workspace.apply();
    assert_eq!(uid(&namespace, account), first);

    gateway.set_rule(|_| Fault::None);
    workspace.destroy();
    let position = |write: &str| writes(&gateway).iter().position(|each| each == write).unwrap();
    assert!(
        ["PATCH jobs/before", "DELETE serviceaccounts/app", "PATCH jobs/after", "DELETE jobs/after"]
            .map(position)
            .is_sorted()
    );
    assert_eq!(namespace.run(&["get", "jobs,secrets", "--output=name"]), "");
}

#[test]
fn argo_cds_hooks_outlive_their_phase_and_a_skipped_object_stays() {
    let argo = |document: &str, hook: &str, more: &str| {
        annotated(document, &format!("argocd.argoproj.io/hook: {hook}, {more}"))
    };
    let long_name = format!("generateName: {}-", "migrate".repeat(10));
    let mut documents = vec![
        argo(&config_map("key", "grey"), "PreSync", "argocd.argoproj.io/hook-delete-policy: HookSucceeded"),
        argo(&empty_job("x").replace("name: x", &long_name), "PostSync", ""),
        argo(&config_map("alarm", "red"), "SyncFail", ""),
        config_map("look", "teal"),
        config_map("frozen", "grey"),
    ];
    let (mut workspace, namespace) = bundle(Cli::Terraform, "", &documents);
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.apply();
    assert_eq!(writes(&gateway).last().unwrap(), "DELETE configmaps/key");
    let jobs = || namespace.run(&["get", "jobs", "--output=name"]);
    let first = jobs();

    documents[4] = argo(&config_map("frozen", "amber"), "Skip", "");
    write(&workspace, &namespace, &documents);
    workspace.apply().assert_says("Leave in the cluster (1): ConfigMap/frozen");
    assert!(jobs() != first && jobs().lines().count() == 1 && !namespace.exists("configmap/alarm"));
    assert_eq!(namespace.get("configmap/frozen")["data"]["colour"], "grey");

    workspace.edit("shop.yaml", "teal", "amber");
    gateway.set_rule(|request| {
        if request.is_write() && request.target.contains("/look") { Fault::status(403) } else { Fault::None }
    });
    workspace.apply_fails();
    assert!(namespace.exists("configmap/alarm") && namespace.exists("configmap/key"));
}

#[test]
fn a_failed_hook_takes_the_earlier_ones_with_it_and_a_retry_makes_them_again() {
    if Cluster::with_pods().is_none() {
        return;
    }
    let hook = |document: String| {
        annotated(&document, "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded")
    };
    let documents = [
        hook(config_map("a-rights", "grey")),
        hook(empty_job("b-done")),
        hook(job("c-fails", "exit 1")),
        config_map("look", "teal"),
    ];
    let (mut workspace, namespace) = bundle(Cli::OpenTofu, "", &documents);
    workspace.expect_warning("first apply did not finish").expect_warning("objects stay");
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.apply_fails().assert_says("exited with code 1");
    assert!(!namespace.exists("configmap/a-rights") && namespace.exists("job/c-fails"));

    gateway.set_rule(|_| Fault::None);
    workspace.edit("shop.yaml", "exit 1", "exit 0");
    workspace.apply();
    let written = writes(&gateway);
    assert!(
        written[0] == "PATCH configmaps/a-rights" && !written.contains(&"PATCH jobs/b-done".into()),
        "{written:?}"
    );
}
