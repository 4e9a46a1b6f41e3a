//! A Secret's write-only entries, and reading a Secret in the run that makes it.

use serde_json::json;
use testbed::{Cli, needs_clis, on_both_clis};

use crate::support::scenario;

const LOGIN: &str = r#"
variable "revision" { default = 1 }

resource "kubernetes_secret_v1" "login" {
  metadata {
    name      = "login"
    namespace = var.namespace
  }
  data_wo          = { password = "otter", "old-${var.revision}" = "x" }
  data_wo_revision = var.revision
}
"#;

const ENTRY: &str = r#"
resource "kubernetes_secret_v1_data" "host" {
  metadata {
    name      = kubernetes_secret_v1.login.metadata[0].name
    namespace = var.namespace
  }
  data = { host = "heron" }
}
"#;

#[test]
fn write_only_entries_are_repaired_and_rotated_without_touching_another_resources() {
    if !needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, &[LOGIN, ENTRY].concat());
        workspace.apply().assert_lacks("heron");
        workspace.var("revision", "2").apply();
        let wanted = json!({"password": "b3R0ZXI=", "old-2": "eA==", "host": "aGVyb24="});
        assert_eq!(namespace.get("secret/login")["data"], wanted);
        for password in [json!(null), json!("eA==")] {
            workspace.assert_empty_plan();
            namespace.patch("secret/login", &json!({"data": {"password": password}}));
            workspace.run(&["apply", "-refresh-only", "-auto-approve"]).assert_success();
            workspace.apply().assert_says("1 changed");
            assert_eq!(namespace.get("secret/login")["data"], wanted);
        }
        assert!(!workspace.state().to_string().contains("otter"));
        workspace.destroy().assert_lacks("heron");
    });
}

const EPHEMERAL_COPY: &str = r#"
ephemeral "kubernetes_secret_v1" "login" {
  depends_on = [kubernetes_secret_v1.login]
  metadata {
    name      = "login"
    namespace = var.namespace
  }
}

resource "kubernetes_secret_v1" "copy" {
  metadata {
    name      = "copy"
    namespace = var.namespace
  }
  data_wo          = { password = ephemeral.kubernetes_secret_v1.login.data.password }
  data_wo_revision = 1
}
"#;

#[test]
fn an_ephemeral_secret_can_be_read_in_the_run_that_makes_it() {
    if !needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, &[LOGIN, EPHEMERAL_COPY].concat());
        workspace.apply();
        assert_eq!(namespace.get("secret/copy")["data"]["password"], "b3R0ZXI=");
        workspace.assert_empty_plan();
    });
}

const COPY: &str = r#"
resource "kubernetes_secret_v1" "store" {
  metadata {
    name      = "store"
    namespace = var.namespace
    labels    = { team = "shop" }
  }
  data        = { uri = "postgres://db" }
  binary_data = { keystore = "/u3+7Q==" }
}

data "kubernetes_secret_v1" "store" {
  metadata {
    name      = kubernetes_secret_v1.store.metadata[0].name
    namespace = var.namespace
  }
  wait {
    fields = { "data.uri" = "^postgres://" }
  }
}

resource "kubernetes_secret_v1" "copy" {
  metadata {
    name      = "copy"
    namespace = var.namespace
    labels    = data.kubernetes_secret_v1.store.metadata[0].labels
  }
  binary_data = data.kubernetes_secret_v1.store.binary_data
}
"#;

#[test]
fn a_data_source_that_is_read_at_apply_matches_text_and_gives_every_attribute() {
    let (workspace, namespace) = scenario(Cli::Terraform, COPY);
    workspace.apply();
    let copy = namespace.get("secret/copy");
    assert_eq!([&copy["data"]["keystore"], &copy["metadata"]["labels"]["team"]], ["/u3+7Q==", "shop"]);
    workspace.assert_empty_plan();
}
