resource "kubernetes_config_map_v1" "web" {
  count = local.scale
  metadata {
    name      = "web-${count.index}"
    namespace = var.namespace
  }
  data = { mode = "production" }
}
