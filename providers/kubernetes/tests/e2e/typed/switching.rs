//! The real hashicorp/kubernetes is the oracle: the same configuration, state and objects.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use testbed::{Cli, Namespace, Peer, Provider, Workspace, dead_end};

use super::{
    MINIMAL, RICH, catalogue,
    objects::{differences, managed, objects, remove},
    relabel,
};
use crate::support::{peer, provider, scenario, scenario_with};

const DATA_SOURCES: &str = include_str!("configurations/data_sources.tf");

/// What the server picks for each object anew.
const CHOSEN: [&str; 12] = [
    "batch.kubernetes.io/controller-uid",
    "clusterIP",
    "clusterIPs",
    "controller-uid",
    "creationTimestamp",
    "deployment.kubernetes.io/revision",
    "generation",
    "healthCheckNodePort",
    "kubernetes.io/service-account.uid",
    "nodePort",
    "token",
    "uid",
];
/// What hashicorp/kubernetes makes up, and we leave to the server.
const MADE_UP: [&str; 8] = [
    "backoffLimitPerIndex",
    "maxFailedIndexes",
    "plain.spec.revisionHistoryLimit",
    "plain.spec.template.spec.terminationGracePeriodSeconds",
    "scaleDown.stabilizationWindowSeconds",
    "subjects[0].namespace",
    "targetRef.namespace",
    "two.spec.behavior",
];
/// Sets of blocks, in Endpoints, whose order we do not reproduce.
const SETS: [&str; 3] = ["addresses", "ports", "subsets"];

/// The objects as they would be in any namespace.
fn comparable(objects: &BTreeMap<String, Value>, namespace: &Namespace) -> Value {
    fn settle(key: &str, value: &mut Value) {
        match value {
            Value::Object(entries) => entries.iter_mut().for_each(|(key, item)| settle(key, item)),
            Value::Array(items) => {
                items.iter_mut().for_each(|item| settle("", item));
                items.sort_by_cached_key(|item| SETS.contains(&key).then(|| item.to_string()));
            }
            Value::String(text) if text.starts_with("kube-api-access-") => text.clear(),
            _ => {}
        }
    }
    let mut all: Value =
        serde_json::from_str(&json!(objects).to_string().replace(namespace.name(), "here")).unwrap();
    remove(&mut all, &CHOSEN);
    remove(&mut all["kubernetes_secret_v1.token"]["data"], &["namespace"]);
    settle("", &mut all);
    all
}

#[test]
fn every_inherited_type_switches_and_makes_the_same_object() {
    if !testbed::needs_kubernetes(30) {
        return;
    }
    let (mut theirs, their_namespace) = catalogue(Cli::Terraform, &peer(), &[MINIMAL, RICH]);
    theirs.apply();
    let before = objects(&theirs, &their_namespace);

    let (mut ours, our_namespace) = catalogue(Cli::OpenTofu, &provider(), &[MINIMAL, RICH]);
    ours.apply();
    ours.assert_empty_plan();
    assert!(
        ours.attributes("kubernetes_certificate_signing_request_v1.plain")["certificate"]
            .as_str()
            .unwrap()
            .starts_with("-----BEGIN")
    );
    let made = comparable(&objects(&ours, &our_namespace), &our_namespace);
    let mut unexplained = differences("", &comparable(&before, &their_namespace), &made);
    unexplained.retain(|(_, theirs, ours)| !(*theirs == false && ours.is_null()));
    unexplained.retain(|(path, ..)| !MADE_UP.iter().any(|end| path.ends_with(end)));
    assert_eq!(unexplained, []);
    // hashicorp/kubernetes insists on a namespace for every subject and target.
    ours.switch_to(&peer()).plan().assert_changes(&[
        ("kubernetes_cluster_role_binding_v1.plain", "update"),
        ("kubernetes_endpoint_slice_v1.rich", "update"),
        ("kubernetes_role_binding_v1.plain", "update"),
        ("kubernetes_role_binding_v1.rich", "update"),
    ]);
    ours.switch_to(&provider()).destroy();

    theirs.switch_to(&provider()).assert_empty_plan();
    relabel(&theirs);
    theirs.apply();
    let mut edits = differences("", &json!(before), &json!(objects(&theirs, &their_namespace)));
    let removed = edits.iter().filter(|(path, ..)| path.ends_with(".metadata.labels.spare")).count();
    assert_eq!(removed, before.len() - 1, "all but the admission policy lose a label");
    edits.retain(|(path, ..)| {
        !path.ends_with(".metadata.labels.spare") && !path.ends_with(".metadata.labels.edited")
    });
    edits.retain(|(path, ..)| {
        !path.contains("deployment.kubernetes.io/revision") && !path.ends_with(".generation")
    });
    assert_eq!(edits, []);
    theirs.switch_to(&peer()).assert_empty_plan();
    theirs.switch_to(&provider()).destroy();
}

#[test]
fn a_map_that_is_written_empty_after_a_switch_is_emptied() {
    let secret = |name: &str, data: &str| {
        format!(
            "resource \"kubernetes_secret_v1\" \"{name}\" {{\n metadata {{\n name = \"{name}\"\n namespace = var.namespace\n }}\n data = {data}\n}}\n"
        )
    };
    let configuration = [
        include_str!("configurations/web.tf").replace("set_hostname", "# set_hostname"),
        secret("full", "{ a = 1 }"),
        secret("empty", "{}"),
    ];
    let (mut workspace, namespace) = scenario_with(Cli::OpenTofu, &peer(), &configuration.concat());
    workspace.apply();
    workspace.switch_to(&provider()).assert_empty_plan();
    workspace.edit("main.tf", "{ a = 1 }", "{}");
    workspace.edit("main.tf", r#"{ cpu = "100m" }"#, "{}");
    workspace.apply().assert_says("0 added, 2 changed");
    assert!(namespace.get("secret/full")["data"].is_null());
    let pod = &namespace.get("deployment/web")["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["resources"], json!({"limits": {"cpu": "500m"}}));
    workspace.assert_empty_plan();
}

#[test]
fn state_from_version_2_opens_without_a_cluster() {
    let manifest = r#"
        resource "kubernetes_manifest" "note" {
          manifest = {
            apiVersion = "v1"
            kind       = "ConfigMap"
            metadata   = { name = "note", namespace = var.namespace }
            data       = { colour = "teal" }
          }
        }"#;
    let (mut workspace, _namespace) =
        catalogue(Cli::Terraform, &Provider::peer(Peer::KubernetesTwo), &[MINIMAL, manifest]);
    workspace.apply();
    workspace.switch_to(&provider()).env("KUBE_HOST", format!("https://{}", dead_end()));
    workspace.run(&["plan", "-refresh=false", "-detailed-exitcode"]).assert_success();
    workspace.unset_env("KUBE_HOST").assert_empty_plan();
    workspace.destroy();
}

#[test]
fn every_inherited_data_source_reads_the_same() {
    let (mut workspace, _namespace) = catalogue(Cli::Terraform, &provider(), &[MINIMAL, DATA_SOURCES]);
    workspace.expect_warning("does not exist");
    let read = |workspace: &Workspace| {
        workspace.run(&["apply", "-refresh-only", "-auto-approve"]).assert_success();
        let mut found = workspace.output("found");
        remove(&mut found, &["resource_version"]);
        found
    };
    workspace.apply();
    let ours = read(&workspace);
    let mut unexplained = differences("", &read(workspace.switch_to(&peer())), &ours);
    // We have more attributes, and give an empty collection where it gives null.
    unexplained.retain(|(_, theirs, _)| !theirs.is_null());
    assert_eq!(unexplained, []);
    workspace.switch_to(&provider()).destroy();
}

/// Names whose API version today's Kubernetes serves, so that hashicorp/kubernetes can still create them.
#[test]
fn deprecated_names_switch_and_then_move_without_a_write() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    let types: Value = serde_json::from_str(include_str!("../../../tables/types.json")).unwrap();
    let served = types["resources"].as_object().unwrap().iter().filter(|(_, row)| row["was"].is_null());
    let renames: BTreeMap<_, _> =
        served.filter_map(|(old, row)| Some((row["successor"].as_str()?, old.as_str()))).collect();
    let deprecated = renames.iter().fold(MINIMAL.to_owned(), |text, (new, old)| text.replace(new, old));
    let (ours, _namespace) = catalogue(Cli::OpenTofu, &provider(), &[&deprecated]);
    ours.apply();
    ours.assert_empty_plan();
    ours.destroy();

    let (mut workspace, namespace) = catalogue(Cli::OpenTofu, &peer(), &[&deprecated]);
    workspace.apply();
    let before =
        objects(&workspace, &namespace).into_values().map(|object| object["metadata"]["uid"].clone());
    let before: std::collections::BTreeSet<_> = before.map(|uid| uid.to_string()).collect();

    workspace.switch_to(&provider()).assert_empty_plan().assert_says("is deprecated");
    let moves = managed(&workspace).into_iter().filter_map(|each| {
        let (_, name) = each.address.split_once('.')?;
        Some(format!(
            "moved {{\n from = {}\n to = {}.{name}\n}}\n",
            each.address,
            each.row["successor"].as_str()?
        ))
    });
    workspace.write("main.tf", moves.collect::<String>() + MINIMAL);
    workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");
    assert!(
        objects(&workspace, &namespace)
            .values()
            .all(|object| before.contains(&object["metadata"]["uid"].to_string()))
    );
    workspace.destroy();
}

#[test]
fn a_type_whose_api_is_gone_opens_its_state_and_says_where_to_go() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    let ingress = |ty: &str, backend: &str| {
        format!(
            "resource \"{ty}\" \"web\" {{\n metadata {{\n name = \"web\"\n namespace = var.namespace\n }}\n spec {{\n {backend}\n }}\n}}\n"
        )
    };
    let current = ingress(
        "kubernetes_ingress_v1",
        "default_backend {\n service {\n name = \"web\"\n port { number = 80 }\n }\n }",
    );
    let (workspace, namespace) = scenario(Cli::Terraform, &current);
    workspace.apply();

    let mut state = workspace.state();
    let attributes = json!({
        "id": format!("{}/web", namespace.name()),
        "metadata": [{"name": "web", "namespace": namespace.name()}],
        "spec": [{"backend": [{"service_name": "web", "service_port": "80"}]}],
    });
    state["resources"][0]["type"] = "kubernetes_ingress".into();
    state["resources"][0]["instances"] = json!([{"schema_version": 1, "attributes": attributes}]);
    workspace.write("terraform.tfstate", state.to_string());
    workspace.write(
        "main.tf",
        ingress("kubernetes_ingress", "backend {\n service_name = \"web\"\n service_port = 80\n }"),
    );
    workspace
        .assert_empty_plan()
        .assert_says("removed extensions/v1beta1")
        .assert_says("Use kubernetes_ingress_v1");
    workspace.edit("main.tf", "80", "81");
    workspace.plan_fails().assert_says("cannot write");

    workspace.write(
        "main.tf",
        current + "moved {\n from = kubernetes_ingress.web\n to = kubernetes_ingress_v1.web\n}",
    );
    workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");
}

#[test]
fn an_object_moves_between_a_typed_resource_and_a_manifest() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    let typed = r#"
        resource "kubernetes_config_map_v1" "note" {
          metadata {
            name      = "note"
            namespace = var.namespace
          }
          data = { kept = "a", spare = "b" }
        }"#;
    let manifest = r#"
        resource "kubernetes_manifest" "note" {
          manifest = {
            apiVersion = "v1"
            kind       = "ConfigMap"
            metadata   = { name = "note", namespace = var.namespace }
            data = { kept = "a", spare = "b" }
          }
        }"#;
    let moved = |from: &str, to: &str| {
        format!("\nmoved {{\n from = kubernetes_{from}.note\n to = kubernetes_{to}.note\n}}")
    };
    testbed::on_both_clis(|cli| {
        let (workspace, namespace) = scenario_with(cli, &provider(), typed);
        workspace.apply();
        let before = namespace.get("configmap/note");
        for configuration in [
            manifest.to_owned() + &moved("config_map_v1", "manifest"),
            typed.to_owned() + &moved("manifest", "config_map_v1"),
        ] {
            workspace.write("main.tf", configuration);
            workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");
            assert_eq!(namespace.get("configmap/note"), before);
        }
        workspace.edit("main.tf", r#", spare = "b""#, "");
        workspace.apply();
        assert_eq!(namespace.get("configmap/note")["data"], json!({"kept": "a"}));
        workspace.assert_empty_plan();
    });
}
