# The least that each inherited type takes.
resource "kubernetes_api_service_v1" "plain" {
  # Not the group of a CRD, for which Kubernetes registers an APIService of this name by itself.
  metadata {
    name   = "v1.aggregated.${var.namespace}.example.com"
    labels = var.labels
  }
  spec {
    group                  = "aggregated.${var.namespace}.example.com"
    version                = "v1"
    group_priority_minimum = 1
    version_priority       = 1
  }
}

resource "kubernetes_cluster_role_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "kubernetes_cluster_role_binding_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "absent"
  }
  subject {
    kind = "Group"
    name = "readers"
  }
}

resource "kubernetes_config_map_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
}

resource "kubernetes_cron_job_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    schedule = "0 0 30 2 *"
    job_template {
      metadata {}
      spec {
        template {
          metadata {
            labels = { app = "cron" }
          }
          spec {
            node_selector = { pool = "none" }
            container {
              name  = "main"
              image = var.image
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_csi_driver_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    attach_required        = true
    volume_lifecycle_modes = ["Persistent"]
  }
}

resource "kubernetes_daemon_set_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    selector {
      match_labels = { app = "daemon" }
    }
    template {
      metadata {
        labels = { app = "daemon" }
      }
      spec {
        node_selector = { pool = "none" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_default_service_account_v1" "plain" {
  metadata {
    namespace = var.namespace
    labels    = var.labels
  }
}

resource "kubernetes_deployment_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_rollout = false
  spec {
    selector {
      match_labels = { app = "plain" }
    }
    template {
      metadata {
        labels = { app = "plain" }
      }
      spec {
        node_selector = { pool = "none" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_endpoint_slice_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  address_type = "IPv4"
  endpoint {
    addresses = ["10.1.0.1"]
    condition {
      ready = true
    }
  }
  port {
    name         = "web"
    port         = "80"
    app_protocol = "http"
  }
}

resource "kubernetes_endpoints_v1" "bare" {
  metadata {
    name      = "bare"
    namespace = var.namespace
    labels    = var.labels
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "one" {
  metadata {
    name      = "one"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "two" {
  metadata {
    name      = "two"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    max_replicas = 2
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
  }
}

resource "kubernetes_ingress_class_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    controller = "example.com/none"
  }
}

resource "kubernetes_ingress_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    default_backend {
      service {
        name = "plain"
        port {
          number = 80
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_completion = false
  spec {
    template {
      metadata {
        labels = { app = "job" }
      }
      spec {
        node_selector = { pool = "none" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_limit_range_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  webhook {
    name                      = "plain.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      url = "https://localhost:1/hook"
    }
  }
}

resource "kubernetes_namespace_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
}

resource "kubernetes_network_policy_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    pod_selector {}
    policy_types = ["Ingress"]
  }
}

resource "kubernetes_persistent_volume_claim_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_until_bound = false
  spec {
    access_modes = ["ReadWriteOnce"]
    resources {
      requests = { storage = "1024Mi" }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes = ["ReadOnlyMany"]
    capacity     = { storage = "1Mi" }
    persistent_volume_source {
      host_path {
        path = "/none"
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    min_available = 1
    selector {
      match_labels = { app = "none" }
    }
  }
}

resource "kubernetes_pod_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  target_state = ["Pending"]
  depends_on   = [kubernetes_default_service_account_v1.plain]
  spec {
    node_selector = { pool = "none" }
    container {
      name  = "main"
      image = var.image
    }
  }
}

resource "kubernetes_priority_class_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  value = 0
}

resource "kubernetes_replication_controller_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    replicas = 0
    selector = { app = "controller" }
    template {
      metadata {
        labels = { app = "controller" }
      }
      spec {
        node_selector = { pool = "none" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_resource_quota_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    hard = { "count/leases.coordination.k8s.io" = 9 }
  }
}

resource "kubernetes_role_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  rule {
    api_groups = [""]
    resources  = ["pods"]
    verbs      = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "Role"
    name      = "plain"
  }
  subject {
    kind = "ServiceAccount"
    name = "plain"
  }
}

resource "kubernetes_runtime_class_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  handler = "none"
}

resource "kubernetes_secret_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
}

resource "kubernetes_service_account_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
}

resource "kubernetes_service_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    port {
      port = 80
    }
  }
}

resource "kubernetes_stateful_set_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_rollout = false
  spec {
    service_name = "plain"
    selector {
      match_labels = { app = "set" }
    }
    template {
      metadata {
        labels = { app = "set" }
      }
      spec {
        node_selector = { pool = "none" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_storage_class_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  storage_provisioner = "example.com/none"
}

resource "kubernetes_validating_webhook_configuration_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  webhook {
    name                      = "plain.example.com"
    admission_review_versions = ["v1"]
    side_effects              = "None"
    client_config {
      url = "https://localhost:1/hook"
    }
  }
}
