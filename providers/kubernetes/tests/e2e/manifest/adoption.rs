//! Objects that something else made: import, and the switch from hashicorp/kubernetes and back.

use serde_json::json;
use testbed::{Cli, IMAGE, on_both_clis};

use super::{OBJECTS, address, edit, stack, stack_with};
use crate::support::{peer, provider, scenario};

const SHOP: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NS, labels: {spare: "1", tier: gold}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: main
        image: IMAGE
        ports: [{containerPort: 80}]
        resources: {requests: {cpu: 500m}}
        livenessProbe: {exec: {command: ["true"]}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: NS}
spec: {ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: NS}
data: {user: aGVyb24=, spare: ZWdyZXQ=}
"#;

#[test]
fn an_import_plans_nothing_and_later_edits_take_fields_from_their_old_holders() {
    on_both_clis(|cli| {
        let (workspace, namespace) = stack(
            cli,
            &SHOP
                .replace("500m", "0.5")
                .replace("data: {user: aGVyb24=,", "stringData: {user: heron}\ndata: {"),
        );
        let made = SHOP
            .replace("NS", namespace.name())
            .replace("IMAGE", IMAGE)
            .replace("replicas: 0", "replicas: 0\n  minReadySeconds: 7");
        namespace.run_with_input(&["apply", "--field-manager=helm", "--filename=-"], &made);
        // Some tools wipe the record of who holds what.
        namespace.patch("service/web", &json!({"metadata": {"managedFields": [{}]}}));
        workspace.apply_fails().assert_says("already exists");
        let import = |version: &str, object: &str| {
            let (kind, name) = object.split_once('/').unwrap();
            let id = format!("apiVersion={version},kind={kind},namespace={},name={name}", namespace.name());
            format!("import {{\n  to = {}\n  id = {id:?}\n}}\n", address(object))
        };
        workspace.write(
            "import.tf",
            import("apps/v1", "Deployment/web")
                + &import("v1", "Service/web")
                + &import("v1", "Secret/login"),
        );
        let imported = workspace.apply();
        imported
            .assert_says("3 imported, 0 added, 0 changed")
            .assert_says("as they are: spec.minReadySeconds To manage");
        imported.assert_lacks("similar warning").assert_lacks("aGVyb24");
        workspace.assert_empty_plan();

        let template = namespace.get("deployment/web")["spec"]["template"].clone();
        edit(&workspace, &[("tier: gold", "tier: tin"), ("8080", "8081"), ("heron", "stork")]);
        workspace.apply().assert_says("0 added, 3 changed, 0 destroyed");
        assert_eq!(namespace.get("deployment/web")["spec"]["template"], template);

        edit(
            &workspace,
            &[
                ("spare: \"1\", ", ""),
                ("livenessProbe: {exec: {command: [\"true\"]}}", ""),
                ("0.5", "1"),
                ("spare: ZWdyZXQ=", ""),
            ],
        );
        edit(
            &workspace,
            &[("port: 80,", "port: 81,"), ("replicas: 0", "replicas: 0\n  revisionHistoryLimit: 3")],
        );
        workspace.apply().assert_lacks("Warning");
        let live = namespace.get("deployment/web");
        assert_eq!(
            (&live["metadata"]["labels"], &live["spec"]["minReadySeconds"]),
            (&json!({"tier": "tin"}), &json!(7))
        );
        assert_eq!(live["spec"]["template"]["spec"]["containers"][0]["livenessProbe"], json!(null));
        assert_eq!(
            namespace.get("service/web")["spec"]["ports"],
            json!([{"port": 81, "protocol": "TCP", "targetPort": 8081}])
        );
        assert_eq!(namespace.get("secret/login")["data"], json!({"user": "c3Rvcms="}));
        workspace.assert_empty_plan();
    });
}

const DEPENDENT: &str = r#"
resource "terraform_data" "dependent" {
  triggers_replace = [
    kubernetes_manifest.all["Deployment/web"].object.spec.selector.matchLabels,
    kubernetes_manifest.all["Service/web"].object.spec.ports[0].targetPort,
  ]
}

output "yaml" {
  value = provider::kubernetes::manifest_encode(values(local.objects))
}
"#;

#[test]
fn the_switch_and_the_way_back_plan_nothing() {
    if !testbed::needs_clis(8, 7) {
        return;
    }
    let (mut workspace, namespace) = stack_with(Cli::Terraform, &peer(), SHOP);
    workspace.write("dependent.tf", DEPENDENT);
    workspace.apply();
    let template = namespace.get("deployment/web")["spec"]["template"].clone();

    workspace.switch_to(&provider()).env("KUBE_CONFIG_PATH", "/nowhere");
    workspace.run(&["plan", "-refresh=false", "-detailed-exitcode"]).assert_success();
    // Early 2.x releases wrote version 0, with fewer attributes.
    let mut old = workspace.state();
    let resources = old["resources"].as_array_mut().unwrap().iter_mut();
    for resource in resources.filter(|resource| resource["type"] == "kubernetes_manifest") {
        for instance in resource["instances"].as_array_mut().unwrap() {
            instance["schema_version"] = 0.into();
            instance.as_object_mut().unwrap().retain(|name, _| !name.starts_with("identity"));
            instance["attributes"]
                .as_object_mut()
                .unwrap()
                .retain(|name, _| ["manifest", "object", "wait_for"].contains(&name.as_str()));
        }
    }
    workspace.write("old.tfstate", old.to_string());
    workspace.run(&["plan", "-state=old.tfstate", "-refresh=false", "-detailed-exitcode"]).assert_success();
    workspace.env("KUBE_CONFIG_PATH", testbed::Cluster::shared().kubeconfig());
    workspace.assert_empty_plan();
    edit(&workspace, &[("spare: \"1\", ", ""), (", spare: ZWdyZXQ=", "")]);
    workspace.write(
        OBJECTS,
        workspace.read(OBJECTS)
            + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: new, namespace: NS}, data: {a: b}}",
    );
    workspace.apply().assert_says("1 added, 2 changed, 0 destroyed");
    let live = namespace.get("deployment/web");
    assert_eq!(
        (&live["spec"]["template"], &live["metadata"]["labels"]),
        (&template, &json!({"tier": "gold"}))
    );
    assert_eq!(namespace.get("secret/login")["data"], json!({"user": "aGVyb24="}));

    workspace.switch_to(&peer());
    workspace.assert_empty_plan();
}

const TYPED: &str = r#"
resource "kubernetes_secret_v1" "login" {
  metadata {
    name      = "login"
    namespace = var.namespace
  }
  data = { user = "heron", spare = "egret" }
}
"#;

const MOVED: &str = r#"
moved {
  from = kubernetes_secret_v1.login
  to   = kubernetes_manifest.login
}

resource "kubernetes_manifest" "login" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "login", namespace = var.namespace }
    stringData = { user = "heron", spare = "egret" }
  }
}
"#;

#[test]
fn a_typed_resource_moves_to_a_manifest_untouched() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    let (workspace, namespace) = scenario(Cli::Terraform, TYPED);
    workspace.apply();
    let before = namespace.get("secret/login");
    workspace.write("main.tf", MOVED);
    workspace.run(&["plan", "-refresh=false"]).assert_says("0 to add, 0 to change, 0 to destroy");
    workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");
    // An argument that exists only in Terraform costs an update that touches only the state.
    workspace.edit("main.tf", "manifest = {", "timeouts { delete = \"1m\" }\n  manifest = {");
    workspace.apply().assert_says("1 changed");
    assert_eq!(namespace.get("secret/login"), before);

    workspace.edit("main.tf", "\"heron\", spare = \"egret\"", "\"stork\"");
    workspace.apply();
    assert_eq!(namespace.get("secret/login")["data"], json!({"user": "c3Rvcms="}));
    workspace.assert_empty_plan();
}
