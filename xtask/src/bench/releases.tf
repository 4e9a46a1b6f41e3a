variable "repository" {}

# Three of the chart's eight services make 12 objects.
resource "helm_release" "it" {
  count      = 10 * local.scale
  name       = "shop-${count.index}"
  namespace  = var.namespace
  repository = var.repository
  chart      = "shop"
  version    = "1.0.0"

  values = [
    yamlencode({ for name in ["web", "api", "cart"] : name => { replicas = 0 } }),
    yamlencode({ for name in ["search", "billing", "mail", "images", "stock"] : name => { enabled = false } }),
  ]
}
