//! An edit gives the object that a fresh create would give, and giving a field up gives back what was there.

use serde_json::{Value as Json, json};
use testbed::Cli;

use crate::pairs::{DEPLOYMENTS, both};
use crate::support::scenario;

#[test]
fn duplicate_keys_keep_their_order_and_a_default_follows_the_image() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, DEPLOYMENTS);
    workspace.expect_warning("hides previous definition");
    let container =
        |field: &str| both(&namespace, "deployment", &format!("/spec/template/spec/containers/0/{field}"));
    for env in ["A1 B1", "A1 B1 A2", "C1 A1 B2 A2", "C1 B2 A2"] {
        let pairs: Vec<_> = env.split(' ').map(|each| each.split_at(1)).collect();
        workspace.var("env", json!(pairs).to_string()).apply();
        let expected: Json =
            pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
        assert_eq!(container("env"), [expected.clone(), expected]);
    }
    workspace.var("image", "app:latest").apply();
    assert_eq!(container("imagePullPolicy"), ["Always", "Always"]);
    workspace.assert_empty_plan();
}

const SERVICE: &str = r#"
variable "type" { default = "ClusterIP" }

resource "kubernetes_service_v1" "it" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    type = var.type
    port { port = 80 }
  }
}

output "address" { value = try(kubernetes_service_v1.it.status[0].load_balancer[0].ingress[0].ip, "none") }
"#;

#[test]
fn the_apply_that_makes_a_load_balancer_hands_on_its_address() {
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, SERVICE);
    workspace.apply();
    let mut apply = workspace.var("type", "LoadBalancer").spawn(&["apply", "-auto-approve"]);
    apply.wait_until("it is one", || namespace.get("service/web")["spec"]["type"] == "LoadBalancer");
    let status = r#"{"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}}"#;
    namespace.run(&["patch", "service/web", "--subresource=status", "--type=merge", "--patch", status]);
    apply.finish().assert_success();
    assert_eq!(workspace.output("address"), "192.0.2.7");
}

const PATCH: &str = r#"
variable "data" {
  type    = any
  default = { roles = "ours", users = "ours", groups = "ours", new = "ours" }
}

resource "kubernetes_patch" "it" {
  force    = true
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "access", namespace = var.namespace }, data = var.data }
}
"#;

#[test]
fn a_patch_gives_back_what_it_displaced_unless_someone_has_changed_it_since() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, PATCH);
    let literals = ["--from-literal=roles=nodes", "--from-literal=users=ann", "--from-literal=groups=ops"];
    namespace.run(&[&["create", "configmap", "access", "--field-manager=platform"], &literals[..]].concat());
    workspace.apply();
    workspace.var("data", r#"{ roles = "again", groups = "ours", new = "ours" }"#).apply();
    assert_eq!(
        namespace.get("configmap/access")["data"],
        json!({"roles": "again", "users": "ann", "groups": "ours", "new": "ours"})
    );

    namespace.patch("configmap/access", &json!({"data": {"groups": "theirs"}}));
    workspace.destroy();
    assert_eq!(
        namespace.get("configmap/access")["data"],
        json!({"roles": "nodes", "users": "ann", "groups": "theirs"})
    );
}

#[test]
fn a_field_that_the_object_cannot_do_without_keeps_its_value_when_a_patch_ends() {
    let patch = PATCH.replace(r#""v1", kind = "ConfigMap""#, r#""v1", kind = "Service""#);
    let patch = patch.replace("data = var.data", r#"spec = { externalName = "b.test" }"#);
    let (workspace, namespace) = scenario(Cli::OpenTofu, &patch);
    namespace.run(&["create", "service", "externalname", "access", "--external-name=b.test"]);
    workspace.apply();
    // Now the patch is the field's only owner, and has displaced nothing.
    let only_ours =
        r#"[{"op": "remove", "path": "/metadata/managedFields/1/fieldsV1/f:spec/f:externalName"}]"#;
    namespace.run(&["patch", "service/access", "--type=json", "--patch", only_ours]);
    workspace.destroy().assert_says("Some fields keep their values");
    assert_eq!(namespace.get("service/access")["spec"]["externalName"], "b.test");
}
