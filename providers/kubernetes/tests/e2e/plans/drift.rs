//! What others do to an object, and what admission does to our own write.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use testbed::{Cli, Cluster, Namespace, eventually, on_both_clis};

use crate::gateway::{Fault, Gateway};
use crate::pairs::{COUNT_RUNS, DEPLOYMENTS, JOB_ADDRESSES, JOBS, both, for_both, runs};
use crate::support::{peer, provider, scenario, scenario_with};

const POD: &str = "/spec/template/spec";
const BOTH_UPDATED: [(&str, &str); 2] =
    [("kubernetes_deployment_v1.it", "update"), ("kubernetes_manifest.it", "update")];

fn patch_pods(namespace: &Namespace, manager: &str, pod: Json) {
    let patch = json!({"spec": {"template": {"spec": pod}}}).to_string();
    for_both(namespace, &["patch"], "deployment", &["--field-manager", manager, "--patch", &patch]);
}

#[test]
fn what_a_person_adds_is_shown_and_removed_and_what_a_controller_adds_only_when_asked() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, DEPLOYMENTS);
        workspace.apply();
        let configured = both(&namespace, "deployment", POD);
        let main = json!({
            "name": "main",
            "imagePullPolicy": "Always",
            "env": [{"name": "DEBUG", "value": "1"}],
            "resources": {"limits": {"cpu": "1"}},
            "securityContext": {"privileged": true},
        });
        patch_pods(
            &namespace,
            "kubectl-edit",
            json!({"hostNetwork": true, "containers": [main], "tolerations": [{"key": "gpu", "operator": "Exists"}]}),
        );
        patch_pods(&namespace, "mesh", json!({"containers": [{"name": "proxy", "image": "proxy:1"}]}));
        for_both(&namespace, &["rollout", "restart"], "deployment", &[]);
        for_both(&namespace, &["label"], "deployment", &["note=yes"]);
        workspace.write("provider.tf", r#"provider "kubernetes" { drift = "configured" }"#);
        workspace.assert_empty_plan();

        workspace.remove("provider.tf");
        let applied = workspace.apply();
        for word in ["\"Always\"", "DEBUG", "limits", "privileged", "gpu"] {
            assert!(applied.stdout.matches(word).count() >= 2, "{word}: {applied}");
        }
        assert_eq!(both(&namespace, "deployment", &format!("{POD}/containers/0/name")), ["proxy", "proxy"]);

        workspace.write(
            "provider.tf",
            "provider \"kubernetes\" {\n  drift = \"all\"\n  ignore_labels = [\"^note$\"]\n}",
        );
        workspace.apply();
        let mut repaired = both(&namespace, "deployment", POD);
        for pod in &mut repaired {
            pod["containers"][0]
                .as_object_mut()
                .unwrap()
                .retain(|name, value| name != "securityContext" || *value != json!({}));
        }
        assert_eq!(repaired, configured);
        assert_eq!(both(&namespace, "deployment", "/metadata/labels/note"), ["yes", "yes"]);
        assert!(
            both(&namespace, "deployment", "/spec/template/metadata/annotations").iter().all(Json::is_object)
        );
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_key_that_is_added_to_an_atomic_map_follows_the_same_rule() {
    let configuration = DEPLOYMENTS
        .replace("termination_grace_period_seconds = 0", r#"node_selector = { a = "1" }"#)
        .replace("terminationGracePeriodSeconds = 0", r#"nodeSelector = { a = "1" }"#);
    let (workspace, namespace) = scenario(Cli::OpenTofu, &configuration);
    workspace.apply();
    patch_pods(&namespace, "scheduler", json!({"nodeSelector": {"pool": "1"}}));
    workspace.assert_empty_plan();
    patch_pods(&namespace, "kubectl-edit", json!({"nodeSelector": {"pool": "2"}}));
    workspace.apply();
    assert_eq!(
        both(&namespace, "deployment", &format!("{POD}/nodeSelector")),
        [json!({"a": "1"}), json!({"a": "1"})]
    );
}

#[test]
fn ignore_changes_and_computed_fields_exempt_an_addition() {
    let (workspace, namespace) = scenario(Cli::Terraform, DEPLOYMENTS);
    workspace.apply();
    patch_pods(&namespace, "k9s", json!({"hostname": "a"}));
    workspace.plan().assert_changes(&BOTH_UPDATED);
    workspace.edit(
        "main.tf",
        "# typed",
        "lifecycle { ignore_changes = [spec[0].template[0].spec[0].hostname] }",
    );
    workspace.edit("main.tf", "# manifest", r#"computed_fields = ["spec.template.spec.hostname"]"#);
    workspace.apply();
    workspace.assert_empty_plan();
    assert_eq!(both(&namespace, "deployment", &format!("{POD}/hostname")), ["a", "a"]);
}

#[test]
fn a_switch_shows_what_hashicorp_would_have_shown_and_keeps_what_it_could_not_see() {
    let (mut workspace, namespace) = scenario_with(Cli::Terraform, &peer(), DEPLOYMENTS);
    workspace.var("env", r#"[["A", "1"]]"#).apply();
    patch_pods(&namespace, "kubectl-edit", json!({"subdomain": "a", "setHostnameAsFQDN": true}));
    workspace.switch_to(&provider());
    workspace.apply().assert_says("1 changed").assert_says("added earlier stay");
    assert_eq!(both(&namespace, "deployment", &format!("{POD}/subdomain")), [json!(null), json!("a")]);
    assert_eq!(both(&namespace, "deployment", &format!("{POD}/setHostnameAsFQDN")), [true, true]);
    workspace.assert_empty_plan().assert_lacks("Warning");
}

#[test]
fn after_an_import_only_what_is_added_later_is_drift() {
    let (workspace, namespace) = scenario(Cli::OpenTofu, DEPLOYMENTS);
    workspace.apply();
    for name in ["typed", "manifest"] {
        let mut object = namespace.get(&format!("deployment/{name}"));
        object["metadata"] = json!({"name": name});
        namespace.run_with_input(&["replace", "--force", "--filename=-"], &object.to_string());
    }
    workspace.remove("terraform.tfstate");
    workspace.import("kubernetes_deployment_v1.it", &format!("{}/typed", namespace.name()));
    workspace.import(
        "kubernetes_manifest.it",
        &format!("apiVersion=apps/v1,kind=Deployment,namespace={},name=manifest", namespace.name()),
    );
    let imported = both(&namespace, "deployment", POD);

    patch_pods(&namespace, "kubectl-edit", json!({"hostPID": true}));
    workspace.apply();
    assert_eq!(both(&namespace, "deployment", POD), imported);
    workspace.assert_empty_plan();

    // kubectl owned this default at the import.
    patch_pods(&namespace, "kubectl-edit", json!({"dnsPolicy": "Default"}));
    workspace.apply();
    assert_eq!(both(&namespace, "deployment", POD), imported);
}

#[test]
fn a_job_that_admission_adjusts_warns_once_and_runs_once() {
    let Some(cluster) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = scenario(Cli::Terraform, JOBS);
    let webhook = Gateway::start(|request| {
        let review: Json = serde_json::from_str(&request.body).unwrap();
        let patch = json!([{"op": "add", "path": "/spec/template/spec/containers/0/resources/requests", "value": {"cpu": "2m"}}]);
        let patch = BASE64_STANDARD.encode(patch.to_string());
        let response = json!({"uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
        Fault::json(json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}))
    });
    let hook = json!({
        "name": "raise.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 30,
        "clientConfig": {"url": webhook.url(), "caBundle": BASE64_STANDARD.encode(cluster.read("ca.crt"))},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name()}},
        "rules": [{"operations": ["CREATE"], "apiGroups": ["batch"], "apiVersions": ["v1"], "resources": ["jobs"]}],
    });
    let (kind, metadata) = ("MutatingWebhookConfiguration", json!({"name": namespace.name()}));
    namespace.apply(json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": metadata, "webhooks": [hook]}));
    eventually("it is in force", || {
        namespace
            .run(&["create", "job", "probe", "--image=a", "--dry-run=server", "--output=json"])
            .contains("2m")
    });

    workspace.var("script", COUNT_RUNS).apply().assert_says("The cluster adjusted configured values");
    workspace.assert_empty_plan().assert_lacks("Warning");
    workspace.edit("main.tf", "\"1m\"", "\"2m\"");
    workspace.plan().assert_changes(&JOB_ADDRESSES.map(|address| (address, "update")));
    workspace.edit("main.tf", "\"2m\"", "\"3m\"");
    workspace
        .expect_warning("will be replaced")
        .plan()
        .assert_changes(&JOB_ADDRESSES.map(|address| (address, "replace")));
    assert_eq!(runs(&workspace), [1, 1]);
    namespace.run(&["delete", kind, namespace.name()]);
}

#[test]
fn an_object_that_is_only_a_name_tells_a_persons_addition_from_a_controllers() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, crate::pairs::CONFIG_MAPS);
    workspace.var("data", "{}").apply();
    for (manager, patch) in
        [("kubectl-edit", r#"{"data": {"debug": "on"}}"#), ("operator", r#"{"data": {"ca": "x"}}"#)]
    {
        crate::pairs::for_both(
            &namespace,
            &["patch"],
            "configmap",
            &["--field-manager", manager, "--patch", patch],
        );
    }
    workspace.apply().assert_says("2 changed");
    assert_eq!(
        crate::pairs::both(&namespace, "configmap", "/data"),
        [json!({"ca": "x"}), json!({"ca": "x"})]
    );
    workspace.assert_empty_plan();
}
