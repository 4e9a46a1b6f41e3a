# A migration Job gates a Deployment: a release goes out only once its migration has succeeded.
# `cargo xtask demo` applies this to a throw-away cluster.

terraform {
  required_providers {
    kubernetes = { source = "terraform.local/windlass/kubernetes" }
  }
}

variable "image" {
  description = "Any image with a shell."
  default     = "busybox:1.37"
}

variable "release" {
  description = "The version to roll out. The migration of release 2 fails."
  default     = "1"
}

variable "wait" {
  description = "False for a cluster that cannot run pods."
  default     = true
}

resource "kubernetes_namespace_v1" "shop" {
  metadata {
    name = "shop"
  }
}

resource "kubernetes_job_v1" "migrate" {
  metadata {
    name      = "migrate"
    namespace = kubernetes_namespace_v1.shop.id
  }
  spec {
    backoff_limit = 0
    template {
      metadata {}
      spec {
        restart_policy                   = "Never"
        termination_grace_period_seconds = 1

        # A sidecar: it starts first, and is stopped when the migration ends.
        init_container {
          name           = "database-proxy"
          image          = var.image
          restart_policy = "Always"
          command        = ["sleep", "3600"]
        }

        container {
          name  = "migrate"
          image = var.image
          command = ["sh", "-c", <<-EOT
            echo "migrating to release $RELEASE"
            if [ "$RELEASE" = 2 ]; then
              echo 'ERROR: column "email" of table "customers" contains null values'
              exit 3
            fi
          EOT
          ]
          env {
            name  = "RELEASE"
            value = var.release
          }
        }
      }
    }
  }
  wait_for_completion = var.wait
}

resource "kubernetes_deployment_v1" "web" {
  depends_on = [kubernetes_job_v1.migrate]

  metadata {
    name      = "web"
    namespace = kubernetes_namespace_v1.shop.id
  }
  spec {
    replicas = 2
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web", release = var.release }
      }
      spec {
        termination_grace_period_seconds = 3
        container {
          name    = "web"
          image   = var.image
          command = ["sleep", "3600"]

          # Gives load balancers time to stop sending requests before the pod stops.
          lifecycle {
            pre_stop {
              sleep {
                seconds = 2
              }
            }
          }
        }
      }
    }
  }
  wait_for_rollout = var.wait
}

output "migration" {
  value = {
    status   = kubernetes_job_v1.migrate.status
    finished = kubernetes_job_v1.migrate.completion_time
  }
}
