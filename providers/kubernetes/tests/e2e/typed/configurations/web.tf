# A Deployment and its Service, with comments where the tests edit them.
resource "kubernetes_deployment_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    replicas = 0
    # strategy
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web" }
      }
      spec {
        node_selector           = { pool = "none" }
        set_hostname_as_fqdn    = false    # spare
        service_account_name    = "web"    # spare
        share_process_namespace = false    # spare
        toleration { operator = "Exists" } # spare
        security_context {
          run_as_non_root = true
        }
        # first container
        container {
          name              = "main"
          image             = var.image
          image_pull_policy = "Never" # spare
          env {
            name  = "MODE"
            value = "fast"
          }
          resources {
            limits   = { cpu = "0.5" }
            requests = { cpu = "100m" } # spare
          }
          security_context {
            read_only_root_filesystem = true
          }
        }
      }
    }
  }
  wait_for_rollout = false
  lifecycle {
    ignore_changes = [spec[0].replicas]
  }
}

resource "kubernetes_service_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    type = "NodePort"
    # first port
    port {
      name = "web"
      port = 80
    }
  }
}
