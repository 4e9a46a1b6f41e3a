//! `kubernetes_bundle`.

mod convergence;
mod faults;
mod hooks;
mod input;
mod ownership;
mod plans;
mod record;
mod released;
mod upgrades;
mod waits;

use serde_json::Value as Json;
use testbed::{Cli, IMAGE, Namespace, Workspace};

use crate::gateway::{Gateway, Request};
use crate::support::scenario;

const ADDRESS: &str = "kubernetes_bundle.shop";

/// A bundle of `shop.yaml`, with further `arguments`.
fn configuration(arguments: &str) -> String {
    format!(
        "resource \"kubernetes_bundle\" \"shop\" {{\nname = \"shop\"\nnamespace = var.namespace\n\
         path = \"${{path.module}}/shop.yaml\"\n{arguments}\n}}\n"
    )
}

fn bundle(cli: Cli, arguments: &str, documents: &[String]) -> (Workspace, Namespace) {
    let (workspace, namespace) = scenario(cli, &configuration(arguments));
    write(&workspace, &namespace, documents);
    (workspace, namespace)
}

/// Writes `shop.yaml`, with the namespace's name for each `$NS`.
fn write(workspace: &Workspace, namespace: &Namespace, documents: &[String]) {
    workspace.write("shop.yaml", documents.join("\n---\n").replace("$NS", namespace.name()));
}

fn config_map(name: &str, colour: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{colour: {colour}}}}}")
}

fn annotated(document: &str, annotations: &str) -> String {
    document.replacen("metadata: {", &format!("metadata: {{annotations: {{{annotations}}}, "), 1)
}

fn helm_hook(document: &str, events: &str) -> String {
    annotated(document, &format!("helm.sh/hook: '{events}'"))
}

/// A Job that succeeds at once, with no pod.
fn empty_job(name: &str) -> String {
    job(name, "true").replace("backoffLimit: 0", "completions: 0")
}

/// `more` goes into its container.
fn workload(kind: &str, name: &str, spec: &str, more: &str) -> String {
    format!(
        "{{apiVersion: apps/v1, kind: {kind}, metadata: {{name: {name}}}, spec: {{{spec} selector: {{matchLabels: {{app: {name}}}}}, \
         template: {{metadata: {{labels: {{app: {name}}}}}, spec: {{terminationGracePeriodSeconds: 0, \
         containers: [{{name: main, image: '{IMAGE}', {more}}}]}}}}}}}}"
    )
}

const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: \
                     [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}";

fn job(name: &str, script: &str) -> String {
    format!(
        "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {name}}}, spec: {{backoffLimit: 0, template: {{spec: \
         {{restartPolicy: Never, containers: [{{name: main, image: '{IMAGE}', command: [sh, -c, '{script}']}}]}}}}}}}}"
    )
}

/// The CRD of `Lamp`, whose objects are expected to get a `Ready` condition.
fn lamp_definition() -> String {
    r#"apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.$NS.test}
spec:
  group: $NS.test
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]
    schema: {openAPIV3Schema: {type: object, description: verbose, required: [], x-kubernetes-preserve-unknown-fields: true}}"#
        .into()
}

fn lamp(name: &str) -> String {
    format!("{{apiVersion: $NS.test/v1, kind: Lamp, metadata: {{name: {name}}}, spec: {{watts: 40}}}}")
}

fn metadata(namespace: &Namespace, object: &str, field: &str) -> Json {
    namespace.get(object)["metadata"][field].clone()
}

fn uid(namespace: &Namespace, object: &str) -> Json {
    metadata(namespace, object, "uid")
}

/// Each write to an object that the gateway has seen, as its method and the end of its path.
fn writes(gateway: &Gateway) -> Vec<String> {
    let describe = |request: Request| {
        let path: Vec<_> = request.target.split('?').next().unwrap().rsplit('/').collect();
        format!("{} {}/{}", request.method, path[1], path[0])
    };
    gateway.requests().into_iter().filter(is_object_write).map(describe).collect()
}

/// The record is made by a POST, and objects by an apply.
fn is_object_write(request: &Request) -> bool {
    request.is_write() && request.method != "POST" && !request.target.contains("/windlass.bundle.")
}
