//! A Secret's values reach the cluster, and no plan, error or log.

use serde_json::json;
use testbed::{Outcome, on_both_clis};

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
