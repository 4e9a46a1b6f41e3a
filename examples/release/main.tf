terraform {
  required_providers {
    helm = { source = "terraform.local/windlass/helm" }
  }
}

variable "greeting" {
  default = "hello"
}

resource "helm_release" "doorbell" {
  name             = "doorbell"
  namespace        = "porch"
  create_namespace = true
  chart            = "${path.module}/chart"

  set = [{ name = "greeting", value = var.greeting }]
}
