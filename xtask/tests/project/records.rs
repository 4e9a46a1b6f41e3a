//! The records that earlier releases kept in a cluster still serve. A sample has them, and its objects, in `cluster.json`.

use std::{fs, path::Path};

use serde_json::{Value, json};
use testbed::{Cli, Cluster, Kubectl, Workspace, on_both_clis};

use crate::releases::{copy_sample, recorded};
use crate::{name, provider};

const SAMPLE: &str = "record";

const OBJECTS: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: look}, data: {colour: teal}}
---
{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: migrated, annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {helm.sh/hook: pre-delete, helm.sh/resource-policy: keep}}}
";

const BUNDLE: &str = r#"variable "namespace" {}

resource "kubernetes_bundle" "shop" {
  name      = "shop"
  namespace = var.namespace
  yaml      = [file("chart/templates/objects.yaml")]
}
"#;

const RELEASE: &str = r#"variable "namespace" {}

resource "helm_release" "shop" {
  name      = "shop"
  namespace = var.namespace
  chart     = "./chart"
}
"#;

#[test]
fn a_bundles_record_opens() {
    assert_records_open("kubernetes", BUNDLE);
}

#[test]
fn a_helm_releases_record_opens() {
    assert_records_open("helm", RELEASE);
}

fn assert_records_open(provider_name: &str, configuration: &str) {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    if let Some(folder) = testbed::release_folder(provider_name) {
        record(provider_name, configuration, &folder.join(SAMPLE));
    }
    let folders = recorded().into_iter().filter(|(name, _)| name == provider_name);
    let samples: Vec<_> =
        folders.map(|(_, folder)| folder.join(SAMPLE)).filter(|path| path.exists()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        on_both_clis(|cli| {
            let workspace = connected(cli, provider_name);
            copy_sample(&sample, &workspace);
            let namespace = restore(&sample);
            workspace.assert_empty_plan();

            // Only the record knows that the hook has run, and what the Secret should hold.
            namespace.run(&["delete", "configmap/migrated"]);
            namespace.patch("secret/login", &json!({"stringData": {"password": "other"}}));
            workspace.apply().assert_says("1 changed").assert_lacks("hunter2");
            assert_eq!(namespace.get("secret/login")["data"]["password"], "aHVudGVyMg==");
            assert!(!namespace.exists("configmap/migrated"));

            workspace.destroy();
            assert!(!namespace.exists("configmap/look") && !namespace.exists("secrets"));
            namespace.run(&["delete", "configmap/farewell"]);
        });
    }
}

fn connected(cli: Cli, provider_name: &str) -> Workspace {
    let mut workspace = Workspace::new(cli, &provider(provider_name));
    workspace.env("KUBE_CONFIG_PATH", Cluster::shared().kubeconfig());
    workspace
}

/// A sample's namespace has a fixed name, since its state and its record hold that name.
fn namespace_of(sample: &Path) -> (String, Kubectl) {
    let parts: Vec<_> = sample.ancestors().skip(1).take(2).map(name).collect();
    let namespace = parts.join("-").replace('.', "-");
    let kubectl = Cluster::shared().kubectl();
    kubectl.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}));
    (namespace.clone(), kubectl.within(&namespace))
}

fn record(provider_name: &str, configuration: &str, sample: &Path) {
    if sample.exists() {
        return;
    }
    let (namespace_name, namespace) = namespace_of(sample);
    let mut workspace = connected(Cli::Terraform, provider_name);
    workspace.var("namespace", namespace_name).write("main.tf", configuration);
    workspace.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}\n");
    workspace.write("chart/templates/objects.yaml", OBJECTS);
    workspace.apply();
    workspace.keep_for_later_releases(provider_name, SAMPLE);

    let mut objects: Vec<Value> =
        serde_json::from_value(namespace.get("configmaps,secrets")["items"].take()).unwrap();
    objects.retain(|object| object["metadata"]["name"] != "kube-root-ca.crt");
    fs::write(sample.join("cluster.json"), format!("{:#}\n", json!(objects))).unwrap();
    namespace.run(&["delete", "configmaps,secrets", "--all"]);
}

/// Makes the sample's objects again, as a restore from a backup would: all but their uids are the same.
fn restore(sample: &Path) -> Kubectl {
    let (_, namespace) = namespace_of(sample);
    let objects: Vec<Value> =
        serde_json::from_slice(&fs::read(sample.join("cluster.json")).unwrap()).unwrap();
    for mut object in objects {
        let metadata = object["metadata"].as_object_mut().unwrap();
        metadata.retain(|field, _| field != "uid" && field != "resourceVersion");
        let managers = json!({"metadata": {"managedFields": metadata["managedFields"]}});
        let made =
            namespace.run_with_input(&["create", "--filename=-", "--output=name"], &object.to_string());
        // A create makes its own manager the owner of every field.
        namespace.patch(&made, &managers);
    }
    namespace
}
