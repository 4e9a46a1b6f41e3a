//! Schemas that cannot be fetched, and CRDs that change under their objects.

use serde_json::{Value as Json, json};
use testbed::{Cli, Namespace, eventually};

use crate::gateway::{Fault, Gateway};
use crate::pairs::{CONFIG_MAPS, for_both};
use crate::support::scenario;

#[test]
fn a_failed_fetch_of_the_schema_is_tried_again_and_never_hides_drift() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, CONFIG_MAPS);
    workspace.apply();
    for_both(&namespace, &["patch"], "configmap", &["--patch", r#"{"data": {"a": "1.1"}}"#]);
    let no_route = || Fault::Answer(404, "no such route".into());
    let gateway = Gateway::start(
        move |request| if request.target.contains("/openapi/") { no_route() } else { Fault::None },
    );
    gateway.route(&mut workspace);
    workspace.plan_fails().assert_says("for drift").assert_says("no such route");

    let mut faults = vec![no_route(), no_route(), Fault::status(503)];
    gateway.set_rule(move |request| {
        faults.pop_if(|_| request.target.contains("/openapi/")).unwrap_or(Fault::None)
    });
    workspace
        .plan()
        .assert_changes(&[("kubernetes_config_map_v1.it", "update"), ("kubernetes_manifest.it", "update")]);
}

const KITE: &str = r#"
variable "spec" {
  type    = any
  default = { tails = 1 }
}
variable "kubectl" {}

# Stands for another provider, such as Helm's.
resource "terraform_data" "definition" {
  triggers_replace = file("crd.json")
  provisioner "local-exec" { command = "${var.kubectl} --kubeconfig $KUBE_CONFIG_PATH apply --filename crd.json" }
}

resource "kubernetes_manifest" "kite" {
  manifest = {
    apiVersion = "${var.namespace}.test/v1"
    kind       = "Kite"
    metadata   = { name = "red", namespace = var.namespace }
    spec       = var.spec
  }
  depends_on = [terraform_data.definition]
}
"#;

fn definition(namespace: &Namespace, versions: &[&str], fields: &[&str]) -> String {
    let spec: Json = fields.iter().map(|name| (*name, json!({"type": "integer"}))).collect();
    let schema = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": spec}}});
    let version = |name: &&str| json!({"name": name, "served": true, "storage": *name == "v1", "schema": {"openAPIV3Schema": schema}});
    let (group, versions) =
        (format!("{}.test", namespace.name()), versions.iter().map(version).collect::<Json>());
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": "Kite", "plural": "kites"}, "versions": versions});
    let metadata = json!({"name": format!("kites.{group}")});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec}).to_string()
}

#[test]
fn an_object_is_updated_while_another_provider_adds_a_field_to_its_crd_and_retires_a_version() {
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, KITE);
    let group = format!("{}.test", namespace.name());
    workspace.var("kubectl", testbed::Tool::KUBECTL.path());
    workspace.write("crd.json", definition(&namespace, &["v1", "v1beta1"], &["tails"]));
    workspace.apply();
    let annotate =
        ["annotate", &format!("kites.v1beta1.{group}"), "red", "seen=yes", "--field-manager=controller"];
    eventually("the old version is served", || namespace.try_run(&annotate).succeeded());

    workspace.write("crd.json", definition(&namespace, &["v1"], &["tails", "bows"]));
    workspace.var("spec", "{ tails = 2, bows = 5 }").apply().assert_says("as things stand");
    let kite = namespace.get(&format!("kites.v1.{group}/red"));
    assert_eq!(
        (&kite["spec"], &kite["metadata"]["annotations"]),
        (&json!({"tails": 2, "bows": 5}), &json!({"seen": "yes"}))
    );
    workspace.assert_empty_plan();
    namespace.run(&["delete", "customresourcedefinition", &format!("kites.{group}"), "--wait=false"]);
}
