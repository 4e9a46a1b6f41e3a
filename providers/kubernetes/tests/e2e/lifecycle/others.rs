//! Someone else acts on an object between the plan and the end of the apply.

use serde_json::json;
use testbed::{Cli, Cluster, eventually};

use crate::gateway::{Fault, Gateway};
use crate::pairs::{CONFIG_MAPS, DEPLOYMENTS, JOBS, NAMES, both, for_both};
use crate::support::scenario;

#[test]
fn an_update_refuses_a_namesake_and_a_delete_spares_it() {
    let (workspace, namespace) = scenario(Cli::Terraform, CONFIG_MAPS);
    workspace.apply();
    workspace.run(&["plan", "-var", r#"data={a="2"}"#, "-out=saved"]).assert_success();
    for_both(&namespace, &["delete"], "configmap", &[]);
    NAMES
        .into_iter()
        .for_each(|name| drop(namespace.run(&["create", "configmap", name, "--from-literal=theirs=1"])));

    let refused = workspace.run(&["apply", "saved"]).assert_failure();
    assert_eq!(refused.text().matches("was deleted and made again").count(), 2, "{refused}");
    workspace.run(&["destroy", "-auto-approve", "-refresh=false"]).assert_success();
    assert_eq!(both(&namespace, "configmap", "/data"), [json!({"theirs": "1"}), json!({"theirs": "1"})]);
}

#[test]
fn an_object_that_is_being_deleted_is_reported_and_a_create_waits_for_it_to_go() {
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, CONFIG_MAPS);
    workspace.apply();
    let finalize = |finalizers: &str| {
        let patch = format!(r#"{{"metadata": {{"finalizers": {finalizers}}}}}"#);
        for_both(&namespace, &["patch"], "configmap", &["--type=merge", "--patch", &patch]);
    };
    finalize(r#"["example.com/hold"]"#);
    for_both(&namespace, &["delete"], "configmap", &["--wait=false"]);
    let planned = workspace.assert_empty_plan();
    planned
        .assert_says("typed\" is being deleted")
        .assert_says("manifest\" is being deleted")
        .assert_says("example.com/hold");

    workspace.remove("terraform.tfstate");
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
    let watches = || gateway.requests().iter().filter(|request| request.target.contains("watch=")).count();
    apply.wait_until("both creates wait", || watches() >= 2);
    finalize("null");
    apply.finish().assert_success();
    assert_eq!(both(&namespace, "configmap", "/metadata/deletionTimestamp"), [json!(null), json!(null)]);
}

#[test]
fn a_rollback_during_the_wait_fails_the_apply_and_says_who_did_it() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, DEPLOYMENTS);
    workspace.apply();
    let mut apply =
        workspace.var("replicas", "1").var("image", "lab.test/absent:1").spawn(&["apply", "-auto-approve"]);
    apply.wait_until("both are written", || both(&namespace, "deployment", "/spec/replicas") == [1, 1]);
    for_both(&namespace, &["set", "image"], "deployment", &["main=lab.test/other:1"]);
    for_both(&namespace, &["scale"], "deployment", &["--replicas=0"]);

    let failed = apply.finish().assert_failure();
    assert_eq!(failed.text().matches("containers[0].image, by \"kubectl-set\"").count(), 2, "{failed}");
    failed.assert_lacks("spec.replicas");
}

#[test]
fn replicas_that_a_person_edits_back_during_the_wait_fail_the_apply() {
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, DEPLOYMENTS);
    workspace.var("image", "lab.test/absent:1").apply();
    let mut apply = workspace.var("replicas", "1").spawn(&["apply", "-auto-approve"]);
    apply.wait_until("both are written", || both(&namespace, "deployment", "/spec/replicas") == [1, 1]);
    for_both(&namespace, &["patch"], "deployment", &["--patch", r#"{"spec": {"replicas": 0}}"#]);
    let failed = apply.finish().assert_failure();
    assert_eq!(failed.text().matches("spec.replicas, by \"kubectl-patch\"").count(), 2, "{failed}");
}

#[test]
fn the_pods_of_a_job_are_gone_before_its_successor_starts() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, JOBS);
    let pods = || namespace.get("pods")["items"].as_array().unwrap().clone();
    let running = || pods().into_iter().filter(|pod| pod["status"]["phase"] == "Running").collect::<Vec<_>>();
    workspace.expect_warning("Stopped waiting").expect_warning("will be replaced");
    let mut apply = workspace.var("script", "trap '' TERM; sleep 600").spawn(&["apply", "-auto-approve"]);
    apply.wait_until("both run", || running().len() == 2);
    apply.interrupt();
    // One Job is replaced, and someone has deleted the other without waiting for its pods.
    let old: Vec<_> = running().iter().map(|pod| pod["metadata"]["uid"].clone()).collect();
    let uid = namespace.get("job/manifest")["metadata"]["uid"].take();
    workspace.run(&["state", "rm", "kubernetes_job_v1.it"]).assert_success();
    let apply = workspace.var("script", "true").spawn(&["apply", "-auto-approve"]);
    namespace.run(&["delete", "job/typed", "--wait=false"]);

    let has_successors = || {
        let jobs = namespace.get("jobs");
        jobs["items"].as_array().unwrap().iter().filter(|job| job["metadata"]["uid"] != uid).count() == 2
    };
    eventually("both have successors", has_successors);
    assert!(!running().iter().any(|pod| old.contains(&pod["metadata"]["uid"])));
    apply.finish().assert_success();
}

#[test]
fn a_dead_webhook_fails_the_apply_by_name_within_a_minute() {
    let (workspace, namespace) = scenario(Cli::Terraform, CONFIG_MAPS);
    let name = namespace.name();
    namespace.apply(format!(
        "{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: {name}}}, \
          webhooks: [{{name: gate.example.com, admissionReviewVersions: [v1], sideEffects: None, \
            clientConfig: {{service: {{name: absent, namespace: {name}}}}}, \
            namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {name}}}}}, \
            rules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]}}]}}"
    ));
    eventually("it is in force", || {
        !namespace.try_run(&["create", "configmap", "a", "--dry-run=server"]).succeeded()
    });
    // The manifest's limit is the user's own, and the typed resource has the default of 20 minutes.
    workspace.edit("main.tf", "  manifest = {", "  timeouts { create = \"2s\" }\n  manifest = {");
    let failed = workspace.spawn(&["apply", "-auto-approve"]).finish().assert_failure();
    namespace.run(&["delete", "validatingwebhookconfiguration", name]);
    assert_eq!(failed.text().matches("webhook \"gate.example.com\" does not answer").count(), 2, "{failed}");
    assert!(workspace.instance("kubernetes_config_map_v1.it").is_none());
}
