# Each object leaves out a value that hashicorp/kubernetes would make up. unwritten.yaml has the same for kubectl.

resource "kubernetes_job_v1" "it" {
  for_each = {
    indexed   = { mode = "Indexed", completions = 2, parallelism = null, per_index = null }
    per-index = { mode = "Indexed", completions = 2, parallelism = null, per_index = 2 }
    queue     = { mode = null, completions = null, parallelism = 3, per_index = null }
  }
  metadata {
    name      = each.key
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    completion_mode         = each.value.mode
    completions             = each.value.completions
    parallelism             = each.value.parallelism
    backoff_limit_per_index = each.value.per_index
    template {
      metadata {}
      spec {
        node_selector = { absent = "yes" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
  wait_for_completion = false
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "it" {
  for_each = { plain = [], slow = [1] }
  metadata {
    name      = each.key
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    max_replicas = 3
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
    dynamic "behavior" {
      for_each = each.value
      content {
        scale_down {
          select_policy = "Max"
          policy {
            type           = "Pods"
            value          = 1
            period_seconds = 60
          }
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    replicas     = 0
    service_name = "it"
    selector {
      match_labels = { app = "it" }
    }
    template {
      metadata {
        labels = { app = "it" }
      }
      spec {
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_replication_controller_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    replicas = 0
    selector = { app = "it" }
    template {
      metadata {
        labels = { app = "it" }
      }
      spec {
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_role_binding_v1" "it" {
  metadata {
    name      = "it"
    namespace = var.namespace
    labels    = var.labels
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind = "Group"
    name = "readers"
  }
  subject {
    kind = "ServiceAccount"
    name = "unwritten"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "empty"
    namespace = ""
  }
}
