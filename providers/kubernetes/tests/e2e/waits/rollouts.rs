//! The waits of typed resources other than Jobs.

use serde_json::json;
use testbed::{Cli, Cluster, eventually, on_both_clis};

use super::error_about;
use crate::support::scenario;

const DEPLOYMENT: &str = r#"
    variable "timeout" { default = "5m" }
    resource "kubernetes_deployment_v1" "web" {
      metadata {
        name      = "web"
        namespace = var.namespace
      }
      spec {
        selector { match_labels = { app = "web" } }
        template {
          metadata { labels = { app = "web" } }
          spec {
            termination_grace_period_seconds = 1
            container {
              name  = "main"
              image = var.image
            }
          }
        }
      }
      timeouts { update = var.timeout }
    }
"#;

#[test]
fn a_failed_rollout_stays_failed_and_later_illness_is_not_drift() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, DEPLOYMENT);
        workspace.apply();
        assert_eq!(namespace.get("deployment/web")["status"]["availableReplicas"], 1);

        workspace.var("image", "Not An Image").apply_fails().assert_says("InvalidImageName");
        workspace.apply_fails().assert_says("1 to change").assert_says("InvalidImageName");
        workspace.var("image", testbed::IMAGE).apply();

        namespace.run(&["create", "quota", "none", "--hard=pods=0"]);
        namespace.run(&["delete", "pods", "--all", "--wait=false"]);
        eventually("it is unwell", || {
            namespace.get("deployment/web")["status"]["availableReplicas"].is_null()
        });
        workspace.assert_empty_plan();
    });
}

#[test]
fn addresses_volumes_and_tokens_are_there_when_apply_ends() {
    let (workspace, namespace) = scenario(
        Cli::Terraform,
        r#"
        resource "kubernetes_service_v1" "web" {
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          spec {
            type = "LoadBalancer"
            port { port = 80 }
          }
        }
        resource "kubernetes_ingress_v1" "web" {
          wait_for_load_balancer = true
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          spec {
            rule { host = "web.example" }
          }
        }
        resource "kubernetes_persistent_volume_v1" "data" {
          metadata { name = var.namespace }
          spec {
            access_modes       = ["ReadWriteOnce"]
            capacity           = { storage = "1Mi" }
            storage_class_name = var.namespace
            persistent_volume_source {
              host_path { path = "/unused" }
            }
          }
        }
        resource "kubernetes_persistent_volume_claim_v1" "data" {
          metadata {
            name      = "data"
            namespace = var.namespace
          }
          spec {
            access_modes       = ["ReadWriteOnce"]
            storage_class_name = kubernetes_persistent_volume_v1.data.id
            resources { requests = { storage = "1Mi" } }
          }
        }
        resource "kubernetes_namespace_v1" "fresh" {
          wait_for_default_service_account = true
          metadata { name = "${var.namespace}-fresh" }
        }
        resource "kubernetes_secret_v1" "token" {
          type = "kubernetes.io/service-account-token"
          metadata {
            name        = "token"
            namespace   = kubernetes_namespace_v1.fresh.id
            annotations = { "kubernetes.io/service-account.name" = "default" }
          }
        }
        "#,
    );
    let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
    let address = json!({"status": {"loadBalancer": {"ingress": [{"hostname": "lb.example"}]}}}).to_string();
    for object in ["service/web", "ingress/web"] {
        apply.wait_until("it exists", || namespace.exists(object));
        namespace.run(&["patch", object, "--subresource=status", "--type=merge", "--patch", &address]);
    }
    apply.finish().assert_success();

    for address in ["kubernetes_service_v1.web", "kubernetes_ingress_v1.web"] {
        let status = &workspace.attributes(address)["status"];
        assert_eq!(status[0]["load_balancer"][0]["ingress"][0]["hostname"], "lb.example");
    }
    let claim = workspace.attributes("kubernetes_persistent_volume_claim_v1.data");
    assert_eq!(claim["spec"][0]["volume_name"], namespace.name());
    assert!(workspace.attributes("kubernetes_secret_v1.token")["data"]["token"].is_string());
    workspace.assert_empty_plan();
    workspace.destroy();
}

#[test]
fn a_pod_is_waited_for_until_its_target_state() {
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, namespace) = scenario(
        Cli::OpenTofu,
        r#"
        resource "kubernetes_pod_v1" "each" {
          for_each     = { done = "true", broken = "echo reason-$((6 * 7)); exit 3" }
          target_state = ["Succeeded"]
          metadata {
            name      = each.key
            namespace = var.namespace
          }
          spec {
            restart_policy = "Never"
            container {
              name    = "main"
              image   = var.image
              command = ["sh", "-c", each.value]
            }
          }
        }
        "#,
    );
    error_about(&workspace.apply_fails(), "broken")
        .assert_says("exited with code 3")
        .assert_says("reason-42");
    assert_eq!(namespace.get("pod/done")["status"]["phase"], "Succeeded");
    workspace.plan().assert_changes(&[(r#"kubernetes_pod_v1.each["broken"]"#, "replace")]);
}

#[test]
fn a_pods_new_image_is_waited_for() {
    let Some(_) = Cluster::with_pods() else { return };
    let configuration = r#"
        resource "kubernetes_pod_v1" "web" {
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          spec {
            termination_grace_period_seconds = 1
            container {
              name  = "main"
              image = var.image
            }
          }
        }"#;
    let (mut workspace, _namespace) = scenario(Cli::OpenTofu, configuration);
    workspace.apply();
    workspace.var("image", "Not An Image").apply_fails().assert_says("is not a valid image name");
    workspace.var("image", testbed::IMAGE).apply();
    workspace.assert_empty_plan();
}
