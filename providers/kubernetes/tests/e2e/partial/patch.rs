//! `kubernetes_patch`.

use serde_json::json;
use testbed::{Cli, on_both_clis};

use super::{make_objects, objects, without_managers};
use crate::support::scenario;

const CONFIGURATION: &str = r#"
locals {
  metadata = { name = "app", namespace = var.namespace }
}

resource "kubernetes_patch" "deployment" {
  force = true
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = local.metadata
    spec = { template = { spec = {
      hostname   = "ours"
      containers = [
        { name = "main", ports = [{ containerPort = 80 }], livenessProbe = { httpGet = { port = 80 } } },
        { name = "side", image = "patched:1", resources = { limits = { cpu = 0.5 } } },
      ]
    } } }
  }
}

resource "kubernetes_patch" "labels" {
  manifest = { apiVersion = "apps/v1", kind = "Deployment", metadata = merge(local.metadata, { labels = { ours = 1 } }) }
}

resource "kubernetes_patch" "secret" {
  manifest = { apiVersion = "v1", kind = "Secret", metadata = local.metadata, stringData = { ours = "first" } }
}

resource "kubernetes_patch" "cluster_wide" {
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = var.namespace, labels = { ours = "first" } } }
}
"#;

#[test]
fn holds_its_fields_and_gives_them_up() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, CONFIGURATION);
        make_objects(&namespace);
        let mut expected = without_managers(objects(&namespace));
        workspace.apply();
        namespace.patch(
            "deployment/app",
            &json!({"spec": {"template": {"spec": {"nodeSelector": {"theirs": "1"}}}}}),
        );
        workspace.assert_empty_plan();
        workspace.keep_for_later_releases("kubernetes", "patch");
        let pod = || namespace.get("deployment/app")["spec"]["template"]["spec"].take();
        assert_eq!(pod()["containers"][1]["resources"], json!({"limits": {"cpu": "500m"}}));

        namespace.run(&["set", "image", "deployment/app", "side=drifted:1"]);
        workspace.edit("main.tf", r#"hostname   = "ours""#, "");
        workspace.edit("main.tf", "first", "second");
        workspace.apply().assert_says("drifted:1").assert_says("0 added, 3 changed");
        assert!(pod()["hostname"].is_null());
        assert_eq!(namespace.get("secret/app")["data"]["ours"], "c2Vjb25k");

        // The image from before the patch comes back, not the drift that it repaired.
        workspace.destroy();
        expected[2]["spec"]["template"]["spec"]["nodeSelector"] = json!({"theirs": "1"});
        let left = objects(&namespace);
        assert!(!left[2]["managers"].to_string().contains("windlass"), "{}", left[2]["managers"]);
        assert_eq!(without_managers(left), expected);
    });
}

#[test]
fn refuses_what_it_may_not_do_and_makes_no_object() {
    let (workspace, namespace) = scenario(Cli::Terraform, "");
    make_objects(&namespace);
    let before = objects(&namespace);
    let patch = |name, field: &str| {
        let metadata = json!({"name": name, "namespace": namespace.name()});
        json!({"manifest": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, field: {"taken": "new"}}})
    };
    let patches = json!({"absent": patch("absent", "data"), "contested": patch("app", "data"), "misspelt": patch("app", "date")});
    workspace.write("patches.tf.json", json!({"resource": {"kubernetes_patch": patches}}).to_string());

    let outcome = workspace.apply_fails();
    outcome.assert_says(r#"/absent" does not exist"#).assert_says("date: unknown field; did you mean data?");
    outcome.assert_says(r#".data.taken is held by "kubectl""#).assert_says("force = true");
    assert!(!namespace.exists("configmap/absent"));
    assert_eq!(objects(&namespace), before);
}
