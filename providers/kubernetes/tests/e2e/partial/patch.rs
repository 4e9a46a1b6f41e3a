//! `kubernetes_patch`.

use std::time::Duration;

use serde_json::{Value as Json, json};
use testbed::{Cli, Cluster, Namespace, Workspace, on_both_clis};

use super::{make_objects, objects, without_managers};
use crate::gateway::{Fault, Gateway, Request, once};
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

/// A forced patch of the object `app`, whose fields are `var.fields`.
fn forced(cli: Cli, api_version: &str, kind: &str, fields: Json) -> (Workspace, Namespace) {
    let configuration = format!(
        r#"variable "fields" {{ type = any }}
        resource "kubernetes_patch" "it" {{
          force    = true
          manifest = merge(var.fields, {{ apiVersion = "{api_version}", kind = "{kind}", metadata = {{ name = "app", namespace = var.namespace }} }})
        }}"#
    );
    let (mut workspace, namespace) = scenario(cli, &configuration);
    make_objects(&namespace);
    workspace.var("fields", fields.to_string());
    (workspace, namespace)
}

#[test]
fn atomic_values_and_alternatives_that_a_patch_displaced_come_back() {
    let fields = |strategy, selector, toleration, env| {
        let pod = json!({"nodeSelector": selector, "tolerations": [{"key": toleration, "operator": "Exists"}], "containers": [{"name": "main", "env": [env]}]});
        json!({"spec": {"strategy": strategy, "template": {"spec": pod}}})
    };
    let ours = fields(
        json!({"type": "Recreate"}),
        json!({"ours": "1"}),
        "ours",
        json!({"name": "DB", "value": "ours"}),
    );
    let (workspace, namespace) = forced(Cli::OpenTofu, "apps/v1", "Deployment", ours);
    let secret = json!({"name": "DB", "valueFrom": {"secretKeyRef": {"name": "app", "key": "theirs"}}});
    let theirs = fields(json!({"rollingUpdate": {"maxSurge": 3}}), json!({"theirs": "1"}), "theirs", secret);
    namespace.run(&["patch", "deployment/app", "--patch", &theirs.to_string()]);
    let before = namespace.get("deployment/app")["spec"].take();

    workspace.apply();
    assert_eq!(namespace.get("deployment/app")["spec"]["strategy"], json!({"type": "Recreate"}));
    workspace.assert_empty_plan();
    workspace.destroy();
    assert_eq!(namespace.get("deployment/app")["spec"], before);
}

#[test]
fn a_displaced_value_outlives_a_write_in_doubt_and_a_replacement() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = forced(cli, "v1", "ConfigMap", json!({"data": {"taken": "new"}}));
        namespace.patch("configmap/app", &json!({"data": {"taken": "cafe\u{301}"}}));
        workspace.edit("main.tf", "force    = true", "force = true\ntimeouts { create = \"3s\" }");
        let gateway =
            Gateway::start(once(Request::is_write, Fault::LoseReplyAndGoDown(Duration::from_secs(9))));
        gateway.route(&mut workspace);
        workspace.apply_fails().assert_says("may have been made");
        assert_eq!(namespace.get("configmap/app")["data"]["taken"], "new");

        workspace.env("KUBE_CONFIG_PATH", Cluster::shared().kubeconfig());
        workspace.apply().assert_says("1 added, 0 changed, 1 destroyed");
        workspace.run(&["apply", "-auto-approve", "-replace=kubernetes_patch.it"]).assert_success();
        workspace.destroy();
        assert_eq!(namespace.get("configmap/app")["data"]["taken"], "cafe\u{301}");
    });
}

#[test]
fn an_object_that_was_recreated_after_the_plan_gets_all_the_fields() {
    let (mut workspace, namespace) =
        forced(Cli::Terraform, "v1", "ConfigMap", json!({"data": {"a": "1", "b": "1"}}));
    workspace.apply();
    workspace
        .var("fields", json!({"data": {"a": "1", "b": "2"}}).to_string())
        .run(&["plan", "-out=plan"])
        .assert_success();
    namespace.run(&["delete", "configmap/app"]);
    namespace.run(&["create", "configmap", "app"]);
    workspace.run(&["apply", "plan"]).assert_success().assert_says("was recreated");
    assert_eq!(namespace.get("configmap/app")["data"], json!({"a": "1", "b": "2"}));
}
