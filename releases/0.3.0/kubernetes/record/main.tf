variable "namespace" {}

resource "kubernetes_bundle" "shop" {
  name      = "shop"
  namespace = var.namespace
  yaml      = [file("chart/templates/objects.yaml")]
}
