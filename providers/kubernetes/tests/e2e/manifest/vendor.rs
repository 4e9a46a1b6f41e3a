//! YAML as its makers ship it, and configurations that cannot be known in full at plan time.

use serde_json::json;
use testbed::{Cli, Cluster, on_both_clis};

use crate::support::scenario;

const RELEASE: &str = r#"# A comment, then an empty document.
---
---
apiVersion: v1
kind: Namespace
metadata: {name: NS-app, labels: {}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kites.NS.test, creationTimestamp: null}
spec:
  group: NS.test
  scope: Namespaced
  preserveUnknownFields: false
  names: {plural: kites, kind: Kite, shortNames: []}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: &schema
      openAPIV3Schema:
        type: object
        required: []
        properties:
          spec:
            type: object
            description: ""
            properties:
              tails: {type: integer, nullable: false, minimum: 0}
              lift: {type: number}
              line: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
              settings: {type: object, x-kubernetes-preserve-unknown-fields: true}
              # more properties
  # more versions
status: {acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: []}
---
apiVersion: NS.test/v1
kind: Kite
metadata: {name: red, namespace: NS-app}
spec: {tails: 2, lift: 0.1, line: silk, settings: {wind: low}}
---
apiVersion: v1
kind: List
items:
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: NS, namespace: ignored}
  aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
  rules: []
- apiVersion: v1
  kind: Service
  metadata: {name: web, namespace: NS-app, uid: 0-0, resourceVersion: "7", annotations: null}
  spec:
    clusterIP: ""
    publishNotReadyAddresses: false
    ports: [{name: a, port: 80, targetPort: 0}, {name: b, port: "81", targetPort: "8081"}]
  status: {loadBalancer: {}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: homeless}
data: {empty: "", number: 1, accent: "e\u0301"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: NS-app}
spec:
  replicas: 0
  minReadySeconds: 0
  strategy: {}
  selector: {matchLabels: &labels {app: web}}
  template:
    metadata: {creationTimestamp: null, labels: *labels}
    spec:
      hostNetwork: no
      nodeSelector: {}
      tolerations: []
      containers:
      - name: main
        image: IMAGE
        imagePullPolicy: ""
        env: [{name: EMPTY, value: ""}]
        ports: [{containerPort: 80}]
        resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 2000m, memory: 1.5Gi}}
      volumes: [{name: notes, configMap: {name: notes, defaultMode: 0644}}, {name: bare}]
"#;

const TWO_STAGES: &str = r#"
locals {
  text    = replace(replace(file("release.yaml"), "/\\bNS\\b/", var.namespace), "IMAGE", var.image)
  objects = { for object in provider::kubernetes::manifest_decode_multi(local.text) : object.kind => object }
  first   = toset(["Namespace", "CustomResourceDefinition"])
}

resource "kubernetes_manifest" "first" {
  for_each = local.first
  manifest = local.objects[each.key]
}

resource "kubernetes_manifest" "rest" {
  for_each   = setsubtract(keys(local.objects), local.first)
  manifest   = local.objects[each.key]
  depends_on = [kubernetes_manifest.first]
}
"#;

#[test]
fn a_release_applies_in_one_run_and_upgrades_with_its_definition() {
    if !testbed::needs_clis(8, 7) {
        return;
    }
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, TWO_STAGES);
        workspace.expect_warning("deletes its objects").expect_warning("will be replaced");
        let context_in = |name: &str| {
            let path = Cluster::shared().kubeconfig();
            let mut config = kubeyaml::read_bytes(&std::fs::read(path).unwrap()).unwrap().remove(0).value;
            config["contexts"][0]["context"]["namespace"] = name.into();
            config.to_string()
        };
        let kubeconfig = workspace.write("kubeconfig", context_in(namespace.name()));
        workspace.env("KUBE_CONFIG_PATH", kubeconfig);
        workspace.write("release.yaml", format!("\u{feff}{}", RELEASE.replace('\n', "\r\n")));
        workspace.apply().assert_lacks("differs from its manifest");

        let app = namespace.within(&format!("{}-app", namespace.name()));
        let pod = &app.get("deployment/web")["spec"]["template"]["spec"];
        assert_eq!(pod["volumes"][0]["configMap"]["defaultMode"], 0o644);
        assert_eq!(app.get("service/web")["spec"]["ports"][1]["targetPort"], 8081);
        assert_eq!(namespace.get("configmap/homeless")["data"]["number"], "1");
        // An absent namespace was settled at creation.
        workspace.write("kubeconfig", context_in("default"));
        workspace.assert_empty_plan();
        workspace.keep_for_later_releases("kubernetes", "manifests");

        let kite = format!("kites.{}.test/red", namespace.name());
        let uid = app.get(&kite)["metadata"]["uid"].clone();
        workspace.edit("release.yaml", "# more properties", "colour: {type: string}");
        workspace.edit("release.yaml", "{wind: low}", "{height: 30}, colour: red");
        workspace.apply();
        workspace.edit(
            "release.yaml",
            "# more versions",
            "- {name: v2, served: true, storage: false, schema: *schema}",
        );
        workspace.edit("release.yaml", "NS.test/v1", "NS.test/v2");
        workspace.apply();
        let live = app.get(&kite);
        assert_eq!(live["metadata"]["uid"], uid);
        assert_eq!(
            live["spec"],
            json!({"tails": 2, "lift": 0.1, "line": "silk", "colour": "red", "settings": {"height": 30}})
        );
        workspace.assert_empty_plan();

        workspace.edit("release.yaml", "line: silk", "line: nylon");
        workspace.plan().assert_changes(&[("kubernetes_manifest.rest[\"Kite\"]", "replace")]);
        // A namespace takes its controller five seconds to empty.
        workspace.run(&["state", "rm", "kubernetes_manifest.first[\"Namespace\"]"]).assert_success();
        workspace.destroy();
        assert!(!app.exists("deployment/web") && !namespace.exists("configmap/homeless"));
        namespace.run(&["delete", "namespace", &format!("{}-app", namespace.name()), "--wait=false"]);
    });
}

const LATE_VALUES: &str = r#"
variable "round" { default = 1 }
variable "kubeconfig" {}

resource "terraform_data" "cluster" { input = var.kubeconfig }
resource "terraform_data" "late" { input = { round = var.round, same = "same", none = null } }

provider "kubernetes" { config_path = terraform_data.cluster.output }

resource "kubernetes_manifest" "parts" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { generateName = "parts-", namespace = var.namespace, labels = terraform_data.late.output.none }
    data       = terraform_data.late.output
  }
}

resource "kubernetes_manifest" "same" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "same", namespace = var.namespace }
    data       = { same = terraform_data.late.output.same, none = terraform_data.late.output.none }
  }
}

resource "kubernetes_manifest" "whole" {
  manifest = yamldecode(<<-YAML
    {apiVersion: v1, kind: ConfigMap, metadata: {name: whole, namespace: ${var.namespace}}, data: {round: r${terraform_data.late.output.round}}}
  YAML
  )
}
"#;

#[test]
fn the_cluster_and_any_part_of_a_manifest_may_be_unknown() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, LATE_VALUES);
    workspace.var("kubeconfig", Cluster::shared().kubeconfig()).env("KUBE_CONFIG_PATH", "/nowhere");
    workspace.apply();
    workspace.var("round", "2");
    workspace.apply().assert_says("0 destroyed");
    let name =
        workspace.attributes("kubernetes_manifest.parts")["object"]["value"]["metadata"]["name"].clone();
    assert_eq!(
        namespace.get(&format!("configmap/{}", name.as_str().unwrap()))["data"],
        json!({"round": "2", "same": "same"})
    );
    assert_eq!(namespace.get("configmap/whole")["data"]["round"], "r2");
    workspace.assert_empty_plan();
}
