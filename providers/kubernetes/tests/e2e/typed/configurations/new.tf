# The kinds that hashicorp/kubernetes lacks, and new fields of those that it has.
resource "kubernetes_custom_resource_definition_v1" "kites" {
  metadata {
    name   = "kites.${var.namespace}.example.com"
    labels = var.labels
  }
  spec {
    group = "${var.namespace}.example.com"
    scope = "Namespaced"
    names {
      kind   = "Kite"
      plural = "kites"
    }
    version {
      name       = "v1"
      served     = true
      storage    = true
      deprecated = false
      subresources {
        status {}
      }
      additional_printer_column {
        name      = "Tails"
        type      = "integer"
        json_path = ".tails"
      }
      schema {
        open_api_v3_schema = jsonencode({ type = "object", properties = { tails = { type = "integer", minimum = 0.5 } } })
      }
    }
  }
}

resource "kubernetes_device_class_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    selector {
      cel {
        expression = "true"
      }
    }
    config {
      opaque {
        driver     = "example.com"
        parameters = "{ \"b\": 1, \"a\": [] }"
      }
    }
  }
}

resource "kubernetes_flow_schema_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    priority_level_configuration {
      name = "absent"
    }
    rule {
      subject {
        kind = "Group"
        group {
          name = "nobody"
        }
      }
      non_resource_rule {
        verbs             = ["get"]
        non_resource_urls = ["/none"]
      }
    }
  }
}

resource "kubernetes_lease_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    holder_identity        = "a"
    lease_duration_seconds = 5
    lease_transitions      = 0
    acquire_time           = "2030-01-31T13:00:00+01:00"
  }
}

resource "kubernetes_pod_template_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  template {
    metadata {
      labels = { app = "pattern" }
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

resource "kubernetes_priority_level_configuration_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    type = "Limited"
    limited {
      nominal_concurrency_shares = 0
      limit_response {
        type = "Queue"
        queuing {
          queues = 16
        }
      }
    }
  }
}

resource "kubernetes_replica_set_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    replicas = 0
    selector {
      match_labels = { app = "replicas" }
    }
    template {
      metadata {
        labels = { app = "replicas" }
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

resource "kubernetes_resource_claim_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    devices {
      request {
        name = "gpu"
        exactly {
          device_class_name = "none"
        }
      }
    }
  }
}

resource "kubernetes_resource_claim_template_v1" "plain" {
  metadata {
    name      = "plain"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    spec {
      devices {
        request {
          name = "gpu"
          exactly {
            device_class_name = "none"
          }
        }
      }
    }
  }
}

resource "kubernetes_service_cidr_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    cidrs = ["10.96.0.0/28"]
  }
}

resource "kubernetes_validating_admission_policy_binding_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  spec {
    policy_name        = "absent"
    validation_actions = ["Audit"]
    match_resources {
      namespace_selector {
        match_labels = { never = "set" }
      }
    }
  }
}

resource "kubernetes_volume_attributes_class_v1" "plain" {
  metadata {
    name   = "plain-${var.namespace}"
    labels = var.labels
  }
  driver_name = "example.com"
  parameters  = { iops = "1" }
}

resource "kubernetes_job_v1" "recent" {
  metadata {
    name      = "recent"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_completion = false
  spec {
    suspend         = true
    completion_mode = "Indexed"
    completions     = 2
    success_policy {
      rule {
        succeeded_count = 1
      }
    }
    template {
      metadata {
        labels = { app = "recent" }
      }
      spec {
        node_selector = { pool = "none" }
        host_users    = false
        scheduling_gate {
          name = "example.com/hold"
        }
        container {
          name  = "main"
          image = var.image
          lifecycle {
            pre_stop {
              sleep {
                seconds = 0
              }
            }
          }
          security_context {
            app_armor_profile {
              type = "RuntimeDefault"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_config_map_v1" "generated" {
  metadata {
    generate_name = "generated-"
    namespace     = var.namespace
    labels        = var.labels
  }
}
