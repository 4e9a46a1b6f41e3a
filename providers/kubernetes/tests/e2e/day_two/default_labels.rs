//! The provider's `default_labels`.

use serde_json::json;
use testbed::on_both_clis;

use super::deployment;
use crate::support::scenario;

const OTHERS: &str = r#"
provider "kubernetes" {
  default_labels = { team = "shop", tier = "web" }
}

resource "kubernetes_manifest" "note" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "note", namespace = var.namespace, labels = { team = "own" } }
  }
}

resource "kubernetes_job_v1" "task" {
  metadata {
    name      = "task"
    namespace = var.namespace
  }
  spec {
    suspend = true
    template {
      metadata {}
      spec {
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
  wait_for_completion = false
}

resource "kubernetes_patch" "theirs" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "theirs", namespace = var.namespace }
    data       = { a = "b" }
  }
}
"#;

#[test]
fn default_labels_reach_only_our_objects_and_a_change_restarts_nothing() {
    on_both_clis(|cli| {
        let web = deployment("web", "true").replace("selector {", "replicas = 0\nselector {");
        let (workspace, namespace) = scenario(cli, &(web + OTHERS));
        namespace.run(&["create", "configmap", "theirs"]);
        let labels = |object| namespace.get(object)["metadata"]["labels"].take();
        let workloads = || ["deployment/web", "job/task"].map(|object| namespace.get(object)["spec"].take());
        workspace.apply();
        assert_eq!(labels("deployment/web"), json!({"team": "shop", "tier": "web"}));
        assert_eq!(labels("configmap/note"), json!({"team": "own", "tier": "web"}));
        assert_eq!((&labels("job/task")["team"], labels("configmap/theirs")), (&json!("shop"), json!(null)));
        let before = workloads();
        assert!(!json!(before).to_string().contains("shop"));
        workspace.keep_for_later_releases("kubernetes", "default-labels");

        namespace.run(&["label", "--overwrite", "configmap/note", "tier=other"]);
        workspace.plan().assert_changes(&[("kubernetes_manifest.note", "update")]);

        workspace.edit("main.tf", r#"team = "shop", tier = "web""#, r#"team = "till""#);
        workspace.apply().assert_says(r#""shop" -> "till""#).assert_says("0 added, 3 changed, 0 destroyed");
        assert_eq!(labels("deployment/web"), json!({"team": "till"}));
        assert_eq!(labels("configmap/note"), json!({"team": "own"}));
        assert_eq!(workloads(), before);
        workspace.assert_empty_plan();
    });
}
