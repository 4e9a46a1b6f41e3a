# A vendor's YAML as one resource. `cargo xtask demo` applies and upgrades this in a throw-away cluster.

terraform {
  required_providers {
    kubernetes = { source = "terraform.local/windlass/kubernetes" }
  }
}

resource "kubernetes_bundle" "lighting" {
  name      = "lighting"
  namespace = "lighting"
  path      = "${path.module}/install.yaml"
}
