
        resource "kubernetes_deployment_v1" "web" {
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          spec {
            replicas = 0
selector {
              match_labels = { app = "web" }
            }
            template {
              metadata {
                labels = { app = "web" }
              }
              spec {
                termination_grace_period_seconds = 1
                container {
                  name    = "main"
                  image   = var.image
                  command = ["sh", "-c", "true"]
                }
              }
            }
          }
        }
        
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
