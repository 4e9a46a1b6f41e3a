//! Nothing is deleted for a successor that is refused, or that would lack its data.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use testbed::{Cli, Cluster, eventually};

use crate::gateway::{Fault, Gateway};
use crate::support::scenario;

const GUARDED_POD: &str = r#"
resource "kubernetes_namespace_v1" "app" {
  metadata {
    name   = "${var.namespace}-app"
    labels = { "pod-security.kubernetes.io/enforce" = "baseline", version = "one" }
  }
  wait_for_default_service_account = true
}

resource "kubernetes_manifest" "web" {
  manifest = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "web", namespace = kubernetes_namespace_v1.app.metadata[0].name }
    spec       = { nodeSelector = { absent = "yes" }, hostPID = false, containers = [{ name = "web", image = var.image }] }
  }
}
"#;

#[test]
fn only_a_looser_namespace_excuses_a_pod_that_is_refused() {
    let (workspace, _namespace) = scenario(Cli::Terraform, GUARDED_POD);
    workspace.expect_warning("will be replaced").expect_warning("would refuse").apply();
    workspace.edit("main.tf", "hostPID = false", "hostPID = true");
    workspace.edit("main.tf", r#""one""#, r#""two""#);
    workspace.plan_fails().assert_says("violates PodSecurity");
    workspace.edit("main.tf", "baseline", "privileged");
    workspace.apply().assert_says("1 added, 1 changed, 1 destroyed");
    workspace.destroy();
}

const FROZEN: &str = r#"
resource "kubernetes_config_map_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
  }
  immutable = true
  data      = { colour = "teal" }
}
"#;

#[test]
fn a_webhooks_refusal_stops_a_replacement_unless_it_refuses_the_predecessor_too() {
    let (workspace, namespace) = scenario(Cli::OpenTofu, FROZEN);
    workspace.apply();
    let refusing = |word: &'static str| {
        move |request: &crate::gateway::Request| {
            let review: Json = serde_json::from_str(&request.body).unwrap();
            let allowed = !review["request"]["object"]["data"].to_string().contains(word);
            let response = json!({"uid": review["request"]["uid"], "allowed": allowed});
            Fault::json(
                json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}),
            )
        }
    };
    let webhook = Gateway::start(refusing("plum"));
    let hook = json!({
        "name": "colours.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": webhook.url(), "caBundle": BASE64_STANDARD.encode(Cluster::shared().read("ca.crt"))},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace.name()}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}],
    });
    let (kind, metadata) = ("ValidatingWebhookConfiguration", json!({"name": namespace.name()}));
    namespace.apply(json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": metadata, "webhooks": [hook]}));
    let probe = ["create", "configmap", "probe", "--from-literal=colour=plum", "--dry-run=server"];
    eventually("the webhook counts", || !namespace.try_run(&probe).succeeded());

    workspace.edit("main.tf", "teal", "plum");
    workspace.plan_fails().assert_says("colours.example.com");
    webhook.set_rule(refusing("colour"));
    workspace.plan().outcome.assert_says("would refuse");
    namespace.run(&["delete", kind, namespace.name()]);
}

const IMPORTED_SECRETS: &str = r#"
resource "kubernetes_secret_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  type = "Opaque"
}

resource "kubernetes_manifest" "it" {
  manifest = { apiVersion = "v1", kind = "Secret", metadata = { name = "manifest", namespace = var.namespace }, type = "Opaque" }
}
"#;

#[test]
fn an_imported_secret_is_not_replaced_by_an_empty_one_unasked() {
    let (workspace, namespace) = scenario(Cli::Terraform, IMPORTED_SECRETS);
    workspace.expect_warning("its manifest lacks").expect_warning("will be replaced");
    for name in ["typed", "manifest"] {
        namespace.run(&["create", "secret", "generic", name, "--from-literal=password=otter"]);
    }
    let name = namespace.name();
    workspace.import("kubernetes_secret_v1.it", &format!("{name}/typed"));
    workspace.import(
        "kubernetes_manifest.it",
        &format!("apiVersion=v1,kind=Secret,namespace={name},name=manifest"),
    );
    let assert_both_refused = |arguments: &[&str]| {
        let refused = workspace.run(arguments).assert_failure();
        refused.assert_says("typed\" would lose its data").assert_says("manifest\" would lose its data");
    };
    assert_both_refused(&["plan", "-replace=kubernetes_secret_v1.it", "-replace=kubernetes_manifest.it"]);
    workspace.edit("main.tf", "Opaque", "example.com/login");
    assert_both_refused(&["plan"]);
    workspace.edit("main.tf", "login\"\n", "login\"\n data = {}\n");
    workspace.edit("main.tf", "login\" }", "login\", data = {} }");
    workspace.apply().assert_says("2 destroyed");
}
