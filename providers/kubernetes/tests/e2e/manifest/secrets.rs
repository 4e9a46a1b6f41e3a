//! A Secret's values reach the cluster, and no plan, error or log.

use serde_json::json;
use testbed::{Cli, Outcome, Peer, Provider, on_both_clis};

use crate::support::scenario;

const SECRET: &str = r#"
variable "password" { sensitive = true }
variable "name" { default = "login" }

resource "kubernetes_manifest" "login" {
  manifest = {
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = var.name, namespace = var.namespace }
    data       = { encoded = base64encode(var.password) }
    stringData = { plain = var.password, spare = var.password }
  }
}
"#;

fn assert_discreet(outcome: &Outcome) {
    // The second is how "swordfish" begins in base64.
    outcome.assert_lacks("swordfish").assert_lacks("c3dvcmRmaXNo");
}

#[test]
fn no_value_shows_from_create_to_destroy() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, SECRET);
        workspace.env("TF_LOG_PROVIDER", "trace").var("password", "swordfish1");
        assert_discreet(&workspace.apply());

        let theirs = r#"{"stringData": {"theirs": "swordfish-too"}}"#;
        namespace.run(&["patch", "secret/login", "--field-manager=operator", "--patch", theirs]);
        namespace.patch(
            "secret/login",
            &json!({"stringData": {"plain": "swordfish-by-hand", "added": "swordfish-3"}}),
        );
        assert_discreet(workspace.apply().assert_says("1 changed"));
        assert_eq!(namespace.get("secret/login")["data"]["plain"], "c3dvcmRmaXNoMQ==");

        workspace.var("password", "swordfish2").edit("main.tf", ", spare = var.password", "");
        assert_discreet(&workspace.apply());
        let data = namespace.get("secret/login")["data"].clone();
        assert_eq!(data.as_object().unwrap().keys().collect::<Vec<_>>(), ["encoded", "plain", "theirs"]);
        assert_eq!(data["plain"], "c3dvcmRmaXNoMg==");
        workspace.assert_empty_plan();

        workspace.edit("main.tf", "base64encode(var.password)", "\"${var.password}!\"");
        assert_discreet(&workspace.apply_fails());
        workspace.edit("main.tf", "\"${var.password}!\"", "base64encode(var.password)");
        workspace.var("name", "renamed");
        assert_discreet(workspace.apply().assert_says("1 added, 0 changed, 1 destroyed"));
        assert_discreet(&workspace.destroy());
    });
}

const CREDENTIALS: &str = r#"
variable "password" { sensitive = true }

resource "kubernetes_manifest" "settings" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "settings", namespace = var.namespace }
    data       = { DB_PASSWORD = var.password }
  }
}

resource "kubernetes_manifest" "job" {
  manifest = {
    apiVersion = "batch/v1"
    kind       = "Job"
    metadata   = { name = "job", namespace = var.namespace }
    spec = { suspend = true, template = { spec = {
      restartPolicy = "Never"
      containers    = [{ name = "main", image = var.image, env = [{ name = "URL", value = var.password }] }]
    } } }
  }
}
"#;

#[test]
fn object_repeats_no_variable_and_nothing_that_is_named_like_a_credential() {
    on_both_clis(|cli| {
        let (mut workspace, _namespace) = scenario(cli, CREDENTIALS);
        workspace.expect_warning("will be replaced");
        assert_discreet(&workspace.var("password", "swordfish1").apply());
        assert_discreet(
            workspace.var("password", "swordfish2").apply().assert_says("1 added, 1 changed, 1 destroyed"),
        );
        workspace.assert_empty_plan();
        assert_discreet(&workspace.destroy());
    });
}

#[test]
fn a_move_from_kubectl_manifest_remembers_its_fields_and_refuses_to_expose_a_secret() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    let object = |kind: &str, data: &str| {
        format!(
            r#"{{ apiVersion = "v1", kind = "{kind}", metadata = {{ name = "it", namespace = var.namespace }}, {data} }}"#
        )
    };
    let objects = [
        ("map", object("ConfigMap", "data = { a = \"1\", b = \"2\" }")),
        ("secret", object("Secret", "stringData = { a = \"swordfish\" }")),
    ];
    let (mut workspace, namespace) = scenario(Cli::Terraform, "");
    for (name, object) in &objects {
        let resource =
            format!(r#"resource "kubectl_manifest" "{name}" {{ yaml_body = yamlencode({object}) }}"#);
        workspace.write(format!("{name}.tf"), resource);
    }
    workspace.require(&Provider::peer(Peer::Kubectl)).apply();
    let declare_moved = |(name, object): &(&str, String)| {
        let moved =
            format!("moved {{\n from = kubectl_manifest.{name}\n to = kubernetes_manifest.{name}\n}}\n");
        workspace.write(
            format!("{name}.tf"),
            format!(r#"{moved} resource "kubernetes_manifest" "{name}" {{ manifest = {object} }}"#),
        );
    };
    declare_moved(&objects[0]);
    workspace.apply().assert_says("0 added, 0 changed");
    workspace.edit("map.tf", ", b = \"2\"", "");
    workspace.apply();
    assert_eq!(namespace.get("configmap/it")["data"], json!({"a": "1"}));
    workspace.assert_empty_plan();

    declare_moved(&objects[1]);
    assert_discreet(workspace.plan_fails().assert_says("kubernetes_secret_v1"));
}
