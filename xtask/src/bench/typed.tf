resource "kubernetes_deployment_v1" "web" {
  count            = 40 * local.scale
  wait_for_rollout = false
  metadata {
    name      = "web-${count.index}"
    namespace = var.namespace
  }
  spec {
    replicas = 0
    selector {
      match_labels = { app = "web-${count.index}" }
    }
    template {
      metadata {
        labels = { app = "web-${count.index}" }
      }
      spec {
        container {
          name  = "web"
          image = "example.com/web:1"
          port {
            container_port = 8080
          }
          env {
            name  = "MODE"
            value = "production"
          }
          resources {
            limits = { cpu = "500m", memory = "128Mi" }
          }
        }
      }
    }
  }
}

resource "kubernetes_service_v1" "web" {
  count = 40 * local.scale
  metadata {
    name      = "web-${count.index}"
    namespace = var.namespace
  }
  spec {
    selector = { app = "web-${count.index}" }
    port {
      port        = 80
      target_port = 8080
    }
  }
}

resource "kubernetes_config_map_v1" "web" {
  count = 40 * local.scale
  metadata {
    name      = "web-${count.index}"
    namespace = var.namespace
  }
  data = { mode = "production" }
}

resource "kubernetes_secret_v1" "web" {
  count = 40 * local.scale
  metadata {
    name      = "web-${count.index}"
    namespace = var.namespace
  }
  data = { password = "made up" }
}

resource "kubernetes_service_account_v1" "web" {
  count = 40 * local.scale
  metadata {
    name      = "web-${count.index}"
    namespace = var.namespace
  }
}
