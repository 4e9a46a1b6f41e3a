variable "chart" {}

data "helm_template" "it" {
  count        = 10 * local.scale
  name         = "shop-${count.index}"
  namespace    = var.namespace
  chart        = var.chart
  kube_version = "1.34.3"
}
