variable "namespace" {}

resource "helm_release" "shop" {
  name      = "shop"
  namespace = var.namespace
  chart     = "./chart"
}
