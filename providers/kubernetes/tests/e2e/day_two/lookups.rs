//! Reading and patching what something else makes, perhaps later.

use serde_json::json;
use testbed::{Cli, on_both_clis};

use crate::support::scenario;

const WAITERS: &str = r#"
data "kubernetes_resource" "address" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "address"
    namespace = var.namespace
  }
  wait {
    fields = { "data.host" = "*" }
  }
}

data "kubernetes_secret_v1" "login" {
  metadata {
    name      = "login"
    namespace = var.namespace
  }
  wait {}
}

resource "kubernetes_patch" "late" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "late", namespace = var.namespace }
    data       = { request = "one" }
  }
  wait {
    fields = { "data.answer" = "one" }
  }
  timeouts {
    update = "5s"
  }
}

data "kubernetes_resources" "everywhere" {
  api_version    = "v1"
  kind           = "ConfigMap"
  all_namespaces = true
  field_selector = "metadata.name=address,metadata.namespace=${var.namespace}"
  depends_on     = [kubernetes_patch.late]
}

output "seen" {
  value = [
    data.kubernetes_resource.address.object.data.host,
    nonsensitive(data.kubernetes_secret_v1.login.data.user),
    length(data.kubernetes_resources.everywhere.objects),
  ]
}
"#;

#[test]
fn data_sources_and_a_patch_wait_for_an_operator() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, WAITERS);
        let log = workspace.write("provider.log", "");
        workspace.env("TF_LOG_PROVIDER", "INFO").env("TF_LOG_PATH", log);
        let mut applying = workspace.spawn(&["apply", "-auto-approve"]);
        let mut when =
            |state: &str| applying.wait_until(state, || workspace.read("provider.log").contains(state));
        when("/login\": it does not exist yet");
        namespace.run(&["create", "secret", "generic", "login", "--from-literal=user=ann"]);
        namespace.run(&["create", "configmap", "address"]);
        when("data.host is not set");
        namespace.run(&["delete", "configmap", "address"]);
        namespace.run(&["create", "configmap", "address", "--from-literal=host=db.test"]);
        when("/late\": it does not exist yet");
        namespace.run(&["create", "configmap", "late"]);
        when("data.answer is not set");
        namespace.patch("configmap/late", &json!({"data": {"answer": "one"}}));
        applying.finish().assert_success();
        assert_eq!(workspace.output("seen"), json!(["db.test", "ann", 1]));

        // A wait that has failed is owed until it succeeds.
        workspace.edit("main.tf", "\"one\"", "\"two\"");
        workspace.apply_fails().assert_says("Timed out waiting for ConfigMap");
        assert_eq!(namespace.get("configmap/late")["data"]["request"], "two");
        namespace.patch("configmap/late", &json!({"data": {"answer": "two"}}));
        workspace.apply().assert_says("1 changed");
        workspace.assert_empty_plan();
    });
}

const IMPATIENT: &str = r#"
data "kubernetes_config_map_v1" "absent" {
  metadata {
    name      = "absent"
    namespace = var.namespace
  }
  timeouts {
    read = "3s"
  }
}

data "kubernetes_resource" "undefined" {
  api_version = "${var.namespace}.test/v1"
  kind        = "Database"
  metadata {
    name = "main"
  }
  wait {}
  timeouts {
    read = "3s"
  }
}
"#;

#[test]
fn a_wait_for_what_never_comes_fails_and_says_what_is_missing() {
    let (workspace, _namespace) = scenario(Cli::Terraform, IMPATIENT);
    workspace.plan_fails().assert_says("timed out after 3s: it does not exist").assert_says("Database");
}

const COPY: &str = r#"
ephemeral "kubernetes_secret_v1" "login" {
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
  data_wo                 = ephemeral.kubernetes_secret_v1.login.data
  data_wo_revision        = 1
  binary_data_wo          = { key = ephemeral.kubernetes_secret_v1.login.binary_data.key }
  binary_data_wo_revision = 1
}
"#;

#[test]
fn an_ephemeral_secret_reaches_its_reader_and_not_the_state() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, COPY);
        workspace.plan_fails().assert_says("/login\" does not exist").assert_says("`wait {}`");
        let data = json!({"password": "aHVudGVyMg==", "key": "/wABAg=="});
        namespace.apply(
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": data}),
        );
        let said = workspace.apply().text() + &workspace.state().to_string();
        assert_eq!(namespace.get("secret/copy")["data"], data);
        assert!(["hunter2", "aHVudGVyMg", "wABAg"].iter().all(|secret| !said.contains(secret)), "{said}");
    });
}
