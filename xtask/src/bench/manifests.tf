resource "kubernetes_manifest" "web" {
  count = 100 * local.scale
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "web-${count.index}", namespace = var.namespace, labels = { app = "web" } }
    spec = {
      replicas = 0
      selector = { matchLabels = { app = "web-${count.index}" } }
      template = {
        metadata = { labels = { app = "web-${count.index}" } }
        spec = {
          containers = [{
            name      = "web"
            image     = "example.com/web:1"
            ports     = [{ containerPort = 8080 }]
            env       = [{ name = "MODE", value = "production" }]
            resources = { limits = { cpu = "500m", memory = "128Mi" } }
          }]
        }
      }
    }
  }
}
