
locals {
  metadata = { name = "app", namespace = var.namespace }
}

resource "kubernetes_patch" "deployment" {
  force = true
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = local.metadata
    spec = { template = { spec = {
      hostname   = "ours"
      containers = [
        { name = "main", ports = [{ containerPort = 80 }], livenessProbe = { httpGet = { port = 80 } } },
        { name = "side", image = "patched:1", resources = { limits = { cpu = 0.5 } } },
      ]
    } } }
  }
}

resource "kubernetes_patch" "labels" {
  manifest = { apiVersion = "apps/v1", kind = "Deployment", metadata = merge(local.metadata, { labels = { ours = 1 } }) }
}

resource "kubernetes_patch" "secret" {
  manifest = { apiVersion = "v1", kind = "Secret", metadata = local.metadata, stringData = { ours = "first" } }
}

resource "kubernetes_patch" "cluster_wide" {
  manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = var.namespace, labels = { ours = "first" } } }
}
