//! Drift, and updates that change what the plan showed and nothing else.

use serde_json::json;
use testbed::{Cli, on_both_clis};

use super::{OBJECTS, assert_plans, edit, stack};
use crate::support::scenario;

const SHOP: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NS, labels: {tier: gold}}
spec:
  replicas: 0
  # strategy
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {ours: "1"}}
    spec:
      serviceAccountName: shop
      containers:
      - name: main
        image: IMAGE
        args: [one]
        env: [{name: A, value: a}, {name: C, value: c}]
        ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
        livenessProbe: {httpGet: {port: 80}}
      volumes: [{name: bare}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: NS}
spec: {type: NodePort, selector: {app: web, track: old}, ports: [{name: web, port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: notes, namespace: NS}
data: {amount: 1000m, empty: ""}
"#;

#[test]
fn what_others_add_is_no_drift_and_survives_every_edit() {
    let (workspace, namespace) = stack(Cli::Terraform, SHOP);
    workspace.apply();
    let injected = json!({"spec": {"template": {
        "metadata": {"annotations": {"theirs": "1"}},
        "spec": {"containers": [{"name": "proxy", "image": "proxy"}]},
    }}});
    namespace.run(&["patch", "deployment/web", "--field-manager=injector", "--patch", &injected.to_string()]);
    workspace.assert_empty_plan();

    let template = namespace.get("deployment/web")["spec"]["template"].clone();
    edit(&workspace, &[(", labels: {tier: gold}", "")]);
    workspace.apply();
    let live = namespace.get("deployment/web");
    assert_eq!((&live["spec"]["template"], &live["metadata"]["labels"]), (&template, &json!(null)));

    edit(
        &workspace,
        &[
            ("# strategy", "strategy: {type: Recreate}"),
            (", annotations: {ours: \"1\"}", ""),
            ("serviceAccountName: shop", ""),
            ("{name: C,", "{name: B, value: b}, {name: C,"),
            ("{containerPort: 53}, ", ""),
            ("httpGet: {port: 80}", "tcpSocket: {port: 80}"),
            ("{name: bare}", "{name: bare, configMap: {name: notes}}"),
            ("type: NodePort, selector: {app: web, track: old}", "selector: {app: web}"),
        ],
    );
    workspace.apply().assert_lacks("Warning");
    let spec = namespace.get("deployment/web")["spec"].clone();
    let (pod, main) = (&spec["template"]["spec"], &spec["template"]["spec"]["containers"][1]);
    assert_eq!(spec["strategy"], json!({"type": "Recreate"}));
    assert_eq!(spec["template"]["metadata"]["annotations"], json!({"theirs": "1"}));
    assert_eq!((&pod["containers"][0]["name"], &pod["serviceAccountName"]), (&json!("proxy"), &json!(null)));
    assert_eq!([0, 1, 2].map(|index| main["env"][index]["name"].clone()), ["A", "B", "C"]);
    assert_eq!(main["ports"], json!([{"containerPort": 53, "protocol": "UDP"}]));
    assert!(main["livenessProbe"]["httpGet"].is_null() && pod["volumes"][0]["emptyDir"].is_null());
    let service = namespace.get("service/web")["spec"].clone();
    assert_eq!(
        (&service["selector"], &service["ports"][0]["nodePort"]),
        (&json!({"app": "web"}), &json!(null))
    );
    workspace.assert_empty_plan();
}

#[test]
fn an_edit_by_hand_is_undone_and_a_controller_is_overruled_only_when_asked() {
    let (mut workspace, namespace) = stack(Cli::OpenTofu, SHOP);
    workspace.apply();
    let template = namespace.get("deployment/web")["spec"]["template"].clone();
    namespace.run(&["set", "env", "deployment/web", "A-", "C=changed"]);
    let append = r#"[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "two"}]"#;
    namespace.run(&["patch", "deployment/web", "--type=json", "--patch", append]);
    namespace.patch("configmap/notes", &json!({"data": {"amount": "1", "empty": null}}));
    assert_plans(&workspace, "update", &["ConfigMap/notes", "Deployment/web"]);
    workspace.apply();
    assert_eq!(namespace.get("deployment/web")["spec"]["template"], template);
    assert_eq!(namespace.get("configmap/notes")["data"], json!({"amount": "1000m", "empty": ""}));

    namespace.run(&["label", "--overwrite", "--field-manager=operator", "deployment/web", "tier=tin"]);
    workspace
        .apply_fails()
        .assert_says(r#".metadata.labels.tier is held by "operator""#)
        .assert_says("force_conflicts");
    workspace.var("force", "true").edit("main.tf", "default = false", "type = bool");
    workspace.apply();
    assert_eq!(namespace.get("deployment/web")["metadata"]["labels"]["tier"], "gold");

    namespace.run(&["delete", "configmap/notes"]);
    assert_plans(&workspace, "create", &["ConfigMap/notes"]);
    workspace.write(OBJECTS, SHOP.rsplit_once("---").unwrap().0);
    workspace.assert_empty_plan();
}

const SHARED_FIELDS: &str = r#"
resource "kubernetes_manifest" "notes" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "notes", namespace = var.namespace }
    data       = tomap({ ignored = "1", "computed.key" = "1", edited = "1" })
  }
  # arguments
  lifecycle { ignore_changes = [manifest.data["ignored"]] }
}

resource "kubernetes_manifest" "door" {
  manifest = {
    apiVersion = "v1"
    kind       = "Service"
    metadata   = { name = "door", namespace = var.namespace }
    spec       = { selector = { colour = "teal" }, ports = [{ name = "web", port = 80 }] }
  }
}

resource "terraform_data" "dependent" {
  triggers_replace = [
    kubernetes_manifest.notes.object.metadata.name,
    kubernetes_manifest.door.object.spec.clusterIP,
    kubernetes_manifest.door.object.spec.ports[0].targetPort,
  ]
}
"#;

#[test]
fn computed_and_ignored_fields_and_dependents_are_left_alone() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, SHARED_FIELDS);
        workspace.apply();
        let theirs = json!({"data": {"ignored": "2", "computed.key": "2"}}).to_string();
        namespace.run(&["patch", "configmap/notes", "--field-manager=operator", "--patch", &theirs]);
        let arguments =
            "computed_fields = [\"data[\\\"computed.key\\\"]\"]\n  field_manager { name = \"shop\" }";
        workspace.edit("main.tf", "# arguments", arguments);
        workspace.edit("main.tf", "edited = \"1\"", "edited = \"3\"");
        workspace.edit("main.tf", "port = 80 }", "port = 80 }, { name = \"tls\", port = 443 }");
        workspace.apply().assert_says("0 added, 2 changed, 0 destroyed");
        let live = namespace.get("configmap/notes");
        assert_eq!(live["data"], json!({"ignored": "2", "computed.key": "2", "edited": "3"}));
        workspace.assert_empty_plan();
    });
}
