resource "kubernetes_bundle" "shop" {
name = "shop"
namespace = var.namespace
path = "${path.module}/shop.yaml"

}
