variable "yaml" {}

resource "kubernetes_bundle" "vendor" {
  name      = "vendor"
  namespace = var.namespace
  path      = var.yaml
  wait      = false # as kubectl does not
}
