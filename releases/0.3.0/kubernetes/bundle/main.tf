resource "kubernetes_bundle" "shop" {
name = "shop"
namespace = var.namespace
path = "${path.module}/shop.yaml"
wait = false
sensitive_fields = ["ConfigMap/token data.colour"]
}
