//! What a plan refuses, and what it must not.

use serde_json::json;
use testbed::{Cli, Cluster};

use super::{OBJECTS, assert_plans, edit, stack};

const NOTES: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: notes, namespace: NS}, data: {a: b}}";

const MISTAKES: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: not-yet}
spec:
  replicas: three
  template: {spec: {containers: [{name: main, imagee: a, resources: {limits: {memory: 1GB}}}]}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: NS}
spec: {type: Balanced, ports: [{port: 80}]}
"#;

#[test]
fn a_bad_field_is_named_at_plan_time_and_the_servers_warnings_are_passed_on() {
    if !testbed::needs_clis(8, 7) {
        return;
    }
    let (workspace, _namespace) = stack(Cli::Terraform, MISTAKES);
    workspace
        .plan_fails()
        .assert_says("spec.replicas: expected an integer, but got a string")
        .assert_says("spec.template.spec.containers[0].imagee: unknown field; did you mean image?")
        .assert_says(r#"resources.limits["memory"]: expected a quantity"#)
        .assert_says(r#"spec.type: Unsupported value: "Balanced""#);

    workspace.write(OBJECTS, "{apiVersion: v1, kind: Service, metadata: {name: a, namespace: NS}, spec: {ports: [{port: 1}], externalIPs: [010.0.0.1]}}");
    workspace.apply().assert_says("Warning").assert_says("spec.externalIPs[0]");
    edit(&workspace, &[("externalIPs", "external_ips")]);
    workspace.plan_fails().assert_says("spec.external_ips: unknown field; did you mean externalIPs?");
    workspace.write(
        OBJECTS,
        "{apiVersion: networking.k8s.io/v1beta1, kind: Ingress, metadata: {name: a, namespace: NS}}",
    );
    workspace.plan().outcome.assert_says("does not serve Ingress in networking.k8s.io/v1beta1");
    workspace.write(OBJECTS, format!("{NOTES}\n---\na: 1\n b: 2\n"));
    workspace.plan_fails().assert_says("document 2, line 4");
}

#[test]
fn rights_to_the_object_suffice_and_a_planner_needs_only_to_read() {
    let (mut workspace, namespace) = stack(Cli::OpenTofu, NOTES);
    let sign_in = |name: &str, verbs: &str| {
        namespace.run(&["create", "serviceaccount", name]);
        namespace.run(&["create", "role", name, "--resource=configmaps", "--verb", verbs]);
        let account = format!("{}:{name}", namespace.name());
        namespace.run(&["create", "rolebinding", name, "--role", name, "--serviceaccount", &account]);
        workspace.write(
            name,
            Cluster::shared().kubeconfig_with_token(namespace.run(&["create", "token", name]).trim()),
        )
    };
    let (writer, reader) = (sign_in("writer", "get,create,patch,delete"), sign_in("reader", "get"));

    workspace.env("KUBE_CONFIG_PATH", &writer).apply();
    edit(&workspace, &[("data: {a: b}", "date: {a: b}")]);
    workspace.env("KUBE_CONFIG_PATH", reader).plan_fails().assert_says("date: unknown field");
    edit(&workspace, &[("date: {a: b}", "data: {a: c}")]);
    assert_plans(&workspace, "update", &["ConfigMap/notes"]).outcome.assert_lacks("Warning");
    workspace.env("KUBE_CONFIG_PATH", writer).apply();
    assert_eq!(namespace.get("configmap/notes")["data"], json!({"a": "c"}));
    workspace.assert_empty_plan();
    workspace.destroy();
}
