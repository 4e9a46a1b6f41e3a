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
# Each inherited type with as much as it takes: every volume source, zero values and empty blocks.
resource "kubernetes_deployment_v1" "rich" {
  metadata {
    name        = "rich"
    namespace   = var.namespace
    annotations = { "example.com/note" = "a b", "kubernetes.io/change-cause" = "tests" }
    labels      = var.labels
  }
  wait_for_rollout = false
  timeouts {
    create = "1m"
  }
  spec {
    replicas               = 0
    min_ready_seconds      = 5
    revision_history_limit = 0
    selector {
      match_labels = { app = "rich" }
    }
    strategy {
      rolling_update {
        max_surge       = 1
        max_unavailable = "0"
      }
    }
    template {
      metadata {
        labels = { app = "rich" }
      }
      spec {
        node_selector                    = { pool = "none" }
        automount_service_account_token  = false
        dns_policy                       = "None"
        enable_service_links             = false
        host_network                     = false
        hostname                         = "h"
        priority_class_name              = ""
        service_account_name             = "plain"
        share_process_namespace          = true
        subdomain                        = "s"
        termination_grace_period_seconds = 0
        affinity {
          node_affinity {
            required_during_scheduling_ignored_during_execution {
              node_selector_term {
                match_expressions {
                  key      = "zone"
                  operator = "In"
                  values   = ["c", "a", "b", "d"]
                }
              }
            }
            preferred_during_scheduling_ignored_during_execution {
              weight = 1
              preference {
                match_fields {
                  key      = "metadata.name"
                  operator = "In"
                  values   = ["n"]
                }
              }
            }
          }
          pod_affinity {
            required_during_scheduling_ignored_during_execution {
              topology_key = "zone"
              namespaces   = ["one", "two"]
              label_selector {
                match_labels = { app = "x" }
                match_expressions {
                  key      = "zone"
                  operator = "In"
                  values   = ["c", "a", "b", "d"]
                }
              }
            }
          }
          pod_anti_affinity {
            preferred_during_scheduling_ignored_during_execution {
              weight = 100
              pod_affinity_term {
                topology_key = "zone"
                namespace_selector {
                  match_labels = { a = "b" }
                }
              }
            }
          }
        }
        dns_config {
          nameservers = ["10.1.0.53"]
          option {
            name  = "ndots"
            value = 1
          }
          option {
            name = "use-vc"
          }
        }
        host_aliases {
          ip        = "10.1.0.1"
          hostnames = ["b", "a"]
        }
        image_pull_secrets {
          name = "pull"
        }
        readiness_gate {
          condition_type = "example.com/ready"
        }
        security_context {
          fs_group               = 0
          fs_group_change_policy = "OnRootMismatch"
          run_as_user            = 1000
          run_as_non_root        = true
          supplemental_groups    = [30, 4, 200]
          se_linux_options {
            level = "s0"
          }
          seccomp_profile {
            type              = "Localhost"
            localhost_profile = "p.json"
          }
          sysctl {
            name  = "kernel.shm_rmid_forced"
            value = "0"
          }
        }
        toleration {
          key                = "a"
          value              = "b"
          effect             = "NoExecute"
          toleration_seconds = 0
        }
        toleration {
          operator = "Exists"
        }
        topology_spread_constraint {
          topology_key = "zone"
          label_selector {
            match_labels = { app = "x" }
          }
        }
        init_container {
          name           = "side"
          image          = var.image
          restart_policy = "Always"
          args           = []
          resources {}
          security_context {}
        }
        container {
          name                       = "main"
          image                      = var.image
          command                    = ["sh", "-c"]
          args                       = ["", "true"]
          image_pull_policy          = "Never"
          stdin                      = true
          tty                        = false
          working_dir                = "/tmp"
          termination_message_policy = "FallbackToLogsOnError"
          env {
            name  = "PLAIN"
            value = "é"
          }
          env {
            name  = "EMPTY"
            value = ""
          }
          env {
            name = "BARE"
          }
          env {
            name = "FIELD"
            value_from {
              field_ref {
                field_path = "metadata.name"
              }
            }
          }
          env {
            name = "CPU"
            value_from {
              resource_field_ref {
                resource = "limits.cpu"
              }
            }
          }
          env {
            name = "KEY"
            value_from {
              secret_key_ref {
                name = "s"
                key  = "k"
              }
            }
          }
          env {
            name = "MAYBE"
            value_from {
              config_map_key_ref {
                name     = "c"
                key      = "k"
                optional = true
              }
            }
          }
          env_from {
            prefix = "C_"
            config_map_ref {
              name = "c"
            }
          }
          env_from {
            secret_ref {
              name     = "s"
              optional = false
            }
          }
          port {
            container_port = 80
            name           = "web"
          }
          port {
            container_port = 53
            protocol       = "UDP"
          }
          resources {
            limits   = { cpu = "0.5", memory = "1024Mi" }
            requests = { cpu = "100m" }
          }
          liveness_probe {
            initial_delay_seconds = 0
            http_get {
              path = "/"
              port = "web"
              http_header {
                name  = "X-A"
                value = "b"
              }
            }
          }
          readiness_probe {
            period_seconds = 3
            tcp_socket {
              port = 80
            }
          }
          startup_probe {
            grpc {
              port = 90
            }
          }
          lifecycle {
            post_start {
              exec {
                command = ["true"]
              }
            }
            pre_stop {
              http_get {
                path   = "/stop"
                port   = 80
                scheme = "HTTPS"
              }
            }
          }
          security_context {
            allow_privilege_escalation = false
            read_only_root_filesystem  = true
            run_as_group               = 0
            capabilities {
              drop = ["ALL"]
            }
            seccomp_profile {
              type = "RuntimeDefault"
            }
          }
          volume_mount {
            name       = "memory"
            mount_path = "/a"
          }
          volume_mount {
            name              = "secret"
            mount_path        = "/b"
            sub_path          = "b"
            read_only         = true
            mount_propagation = "HostToContainer"
          }
          volume_device {
            name        = "persistent-volume-claim"
            device_path = "/dev/x"
          }
        }
        volume {
          name = "aws-elastic-block-store"
          aws_elastic_block_store {
            volume_id = "vol-1"
            partition = 0
          }
        }
        volume {
          name = "azure-disk"
          azure_disk {
            caching_mode  = "None"
            data_disk_uri = "https://example.com/d.vhd"
            disk_name     = "d"
          }
        }
        volume {
          name = "azure-file"
          azure_file {
            secret_name = "s"
            share_name  = "share"
          }
        }
        volume {
          name = "cinder"
          cinder {
            volume_id = "c"
            read_only = true
          }
        }
        volume {
          name = "fc"
          fc {
            lun          = 0
            target_ww_ns = ["500a0982991b8dc5"]
          }
        }
        volume {
          name = "flex-volume"
          flex_volume {
            driver  = "example.com/flex"
            options = { a = "b" }
            secret_ref {
              name = "s"
            }
          }
        }
        volume {
          name = "flocker"
          flocker {
            dataset_name = "d"
          }
        }
        volume {
          name = "gce-persistent-disk"
          gce_persistent_disk {
            pd_name = "d"
            fs_type = "ext4"
          }
        }
        volume {
          name = "glusterfs"
          glusterfs {
            endpoints_name = "e"
            path           = "p"
          }
        }
        volume {
          name = "host-path"
          host_path {
            path = "/none"
            type = "Directory"
          }
        }
        volume {
          name = "iscsi"
          iscsi {
            iqn           = "iqn.2001-04.com.example:disk"
            target_portal = "10.1.0.1:3260"
          }
        }
        volume {
          name = "nfs"
          nfs {
            server = "10.1.0.1"
            path   = "/"
          }
        }
        volume {
          name = "photon-persistent-disk"
          photon_persistent_disk {
            pd_id = "p"
          }
        }
        volume {
          name = "quobyte"
          quobyte {
            registry = "registry:7861"
            volume   = "v"
          }
        }
        volume {
          name = "rbd"
          rbd {
            ceph_monitors = ["10.1.0.2:6789", "10.1.0.1:6789"]
            rbd_image     = "i"
          }
        }
        volume {
          name = "vsphere-volume"
          vsphere_volume {
            volume_path = "[store] v"
          }
        }
        volume {
          name = "config-map"
          config_map {
            name         = "c"
            default_mode = "0440"
            optional     = true
            items {
              key  = "a"
              path = "a"
              mode = "0400"
            }
            items {
              key  = "b"
              path = "b"
            }
          }
        }
        volume {
          name = "csi"
          csi {
            driver            = "csi.example.com"
            volume_attributes = { a = "b" }
            node_publish_secret_ref {
              name = "s"
            }
          }
        }
        volume {
          name = "downward-api"
          downward_api {
            items {
              path = "labels"
              field_ref {
                field_path = "metadata.labels"
              }
            }
          }
        }
        volume {
          name = "empty-dir"
          empty_dir {}
        }
        volume {
          name = "ephemeral"
          ephemeral {
            volume_claim_template {
              metadata {
                labels = { a = "b" }
              }
              spec {
                access_modes = ["ReadWriteOnce"]
                resources {
                  requests = { storage = "1024Mi" }
                }
              }
            }
          }
        }
        volume {
          name = "git-repo"
          git_repo {
            repository = "https://example.com/r.git"
          }
        }
        volume {
          name = "persistent-volume-claim"
          persistent_volume_claim {
            claim_name = "c"
          }
        }
        volume {
          name = "secret"
          secret {
            secret_name = "s"
          }
        }
        volume {
          name = "projected"
          projected {
            sources {
              secret {
                name = "s"
                items {
                  key  = "a"
                  path = "a"
                  mode = "0400"
                }
                items {
                  key  = "b"
                  path = "b"
                }
              }
            }
            sources {
              config_map {
                name = "c"
              }
            }
            sources {
              downward_api {
                items {
                  path = "labels"
                  field_ref {
                    field_path = "metadata.labels"
                  }
                }
              }
            }
            sources {
              service_account_token {
                path = "token"
              }
            }
          }
        }
        volume {
          name = "memory"
          empty_dir {
            medium     = "Memory"
            size_limit = "1024Ki"
          }
        }
      }
    }
  }
}

resource "kubernetes_deployment_v1" "recreated" {
  metadata {
    name      = "recreated"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    replicas = 0
    selector {
      match_labels = { app = "recreated" }
    }
    strategy {
      type = "Recreate"
    }
    template {
      metadata {
        labels      = { app = "recreated" }
        annotations = {}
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

resource "kubernetes_daemon_set_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    min_ready_seconds = 1
    selector {
      match_labels = { app = "agent" }
    }
    strategy {
      type = "RollingUpdate"
      rolling_update {
        max_unavailable = "10%"
      }
    }
    template {
      metadata {
        labels = { app = "agent" }
      }
      spec {
        node_selector = { pool = "none" }
        host_network  = true
        host_pid      = true
        os {
          name = "linux"
        }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
  }
}

resource "kubernetes_stateful_set_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_rollout = false
  spec {
    replicas               = 0
    service_name           = "rich"
    pod_management_policy  = "Parallel"
    revision_history_limit = 3
    selector {
      match_labels = { app = "store" }
    }
    update_strategy {
      rolling_update {
        partition = 1
      }
    }
    persistent_volume_claim_retention_policy {
      when_deleted = "Delete"
    }
    template {
      metadata {
        labels = { app = "store" }
      }
      spec {
        node_selector = { pool = "none" }
        container {
          name  = "main"
          image = var.image
        }
      }
    }
    volume_claim_template {
      metadata {
        name = "disk"
      }
      spec {
        storage_class_name = "none"
        access_modes       = ["ReadWriteOnce"]
        resources {
          requests = { storage = "1024Mi" }
        }
      }
    }
  }
}

resource "kubernetes_job_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_completion = false
  spec {
    active_deadline_seconds    = 9000
    backoff_limit              = 0
    completion_mode            = "Indexed"
    completions                = 3
    parallelism                = 0
    ttl_seconds_after_finished = 0
    pod_failure_policy {
      rule {
        action = "FailJob"
        on_exit_codes {
          container_name = "main"
          operator       = "In"
          values         = [1, 2]
        }
      }
      rule {
        action = "Ignore"
        on_pod_condition {
          type = "DisruptionTarget"
        }
      }
    }
    template {
      metadata {
        labels = { app = "indexed" }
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

resource "kubernetes_cron_job_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    schedule                  = "0 0 30 2 *"
    timezone                  = "Etc/UTC"
    concurrency_policy        = "Forbid"
    failed_jobs_history_limit = 0
    starting_deadline_seconds = 0
    suspend                   = true
    job_template {
      metadata {
        annotations = { a = "b" }
      }
      spec {
        backoff_limit = 1
        template {
          metadata {
            labels = { app = "nightly" }
          }
          spec {
            node_selector  = { pool = "none" }
            restart_policy = "OnFailure"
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

resource "kubernetes_pod_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  target_state = ["Pending"]
  depends_on   = [kubernetes_default_service_account_v1.plain]
  spec {
    node_selector           = { pool = "none" }
    active_deadline_seconds = 9000
    restart_policy          = "Never"
    toleration {
      key      = "a"
      operator = "Exists"
    }
    volume {
      name = "v"
      empty_dir {}
    }
    container {
      name  = "main"
      image = var.image
      resources {
        limits = { cpu = 1 }
      }
      volume_mount {
        name       = "v"
        mount_path = "/v"
      }
    }
  }
}

resource "kubernetes_config_map_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  data        = { text = "a\nb", empty = "" }
  binary_data = { raw = "/w==" }
  immutable   = true
}

resource "kubernetes_secret_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  data        = { username = "heron", password = "" }
  binary_data = { raw = "/w==" }
  type        = "kubernetes.io/basic-auth"
  immutable   = false
}

resource "kubernetes_secret_v1" "token" {
  metadata {
    name        = "token"
    namespace   = var.namespace
    annotations = { "kubernetes.io/service-account.name" = kubernetes_service_account_v1.plain.metadata[0].name }
    labels      = var.labels
  }
  type = "kubernetes.io/service-account-token"
}

resource "kubernetes_service_account_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  automount_service_account_token = false
  secret {
    name = "b"
  }
  secret {
    name = "a"
  }
  image_pull_secret {
    name = "pull"
  }
}

resource "kubernetes_service_v1" "balanced" {
  metadata {
    name      = "balanced"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_for_load_balancer = false
  spec {
    type                        = "LoadBalancer"
    selector                    = { app = "none" }
    external_ips                = ["192.0.2.2", "192.0.2.1"]
    external_traffic_policy     = "Local"
    load_balancer_source_ranges = ["10.0.0.0/8"]
    publish_not_ready_addresses = true
    session_affinity            = "ClientIP"
    port {
      name         = "web"
      port         = 80
      target_port  = "web"
      app_protocol = "http"
    }
    port {
      name        = "dns"
      port        = 53
      protocol    = "UDP"
      target_port = 5353
    }
  }
}

resource "kubernetes_service_v1" "headless" {
  metadata {
    name      = "headless"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    cluster_ip                        = "None"
    allocate_load_balancer_node_ports = true
    external_name                     = ""
  }
}

resource "kubernetes_service_v1" "alias" {
  metadata {
    name      = "alias"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    type          = "ExternalName"
    external_name = "example.com"
  }
}

resource "kubernetes_endpoints_v1" "manual" {
  metadata {
    name      = "manual"
    namespace = var.namespace
    labels    = var.labels
  }
  subset {
    address {
      ip = "10.1.0.2"
    }
    address {
      ip       = "10.1.0.1"
      hostname = "a"
    }
    not_ready_address {
      ip = "10.1.0.3"
    }
    port {
      name = "a"
      port = 80
    }
    port {
      name     = "b"
      port     = 53
      protocol = "UDP"
    }
  }
}

resource "kubernetes_endpoint_slice_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  address_type = "IPv4"
  endpoint {
    addresses = ["10.1.0.1"]
    hostname  = "h"
    node_name = "n"
    zone      = "z"
    condition {
      ready   = false
      serving = true
    }
    target_ref {
      name = "p"
    }
  }
  port {
    name         = "dns"
    port         = 53
    app_protocol = "dns"
  }
}

resource "kubernetes_ingress_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    ingress_class_name = "none"
    tls {
      hosts       = ["example.com"]
      secret_name = "s"
    }
    rule {
      host = "bare.example.com"
    }
    rule {
      host = "example.com"
      http {
        path {
          path      = "/"
          path_type = "Prefix"
          backend {
            service {
              name = "plain"
              port {
                name = "web"
              }
            }
          }
        }
        path {
          backend {
            resource {
              api_group = "example.com"
              kind      = "Bucket"
              name      = "b"
            }
          }
        }
      }
    }
  }
}

resource "kubernetes_ingress_class_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  spec {
    controller = "example.com/none"
    parameters {
      api_group = "example.com"
      kind      = "Settings"
      name      = "s"
    }
  }
}

resource "kubernetes_network_policy_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    policy_types = ["Ingress", "Egress"]
    pod_selector {
      match_expressions {
        key      = "zone"
        operator = "In"
        values   = ["c", "a", "b", "d"]
      }
    }
    ingress {
      ports {
        port = "web"
      }
      ports {
        port     = 80
        end_port = 90
        protocol = "UDP"
      }
      from {
        namespace_selector {}
        pod_selector {
          match_labels = { a = "b" }
        }
      }
      from {
        ip_block {
          cidr   = "10.0.0.0/8"
          except = ["10.1.0.0/16"]
        }
      }
    }
    egress {}
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v2" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    min_replicas = 2
    max_replicas = 9
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
    metric {
      type = "Resource"
      resource {
        name = "cpu"
        target {
          type                = "Utilization"
          average_utilization = 50
        }
      }
    }
    metric {
      type = "ContainerResource"
      container_resource {
        name      = "memory"
        container = "main"
        target {
          type          = "AverageValue"
          average_value = "1Gi"
        }
      }
    }
    metric {
      type = "Pods"
      pods {
        metric {
          name = "m"
          selector {
            match_labels = { a = "b" }
          }
        }
        target {
          type          = "AverageValue"
          average_value = 10
        }
      }
    }
    metric {
      type = "External"
      external {
        metric {
          name = "m"
          selector {
            match_labels = { a = "b" }
          }
        }
        target {
          type  = "Value"
          value = "2k"
        }
      }
    }
    metric {
      type = "Object"
      object {
        metric {
          name = "m"
          selector {
            match_labels = { a = "b" }
          }
        }
        described_object {
          api_version = "v1"
          kind        = "Service"
          name        = "plain"
        }
        target {
          type  = "Value"
          value = 1
        }
      }
    }
    behavior {
      scale_down {
        select_policy = "Min"
        policy {
          type           = "Pods"
          value          = 1
          period_seconds = 60
        }
      }
    }
  }
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "busy" {
  metadata {
    name      = "busy"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    min_replicas                      = 2
    max_replicas                      = 3
    target_cpu_utilization_percentage = 70
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "absent"
    }
  }
}

resource "kubernetes_limit_range_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = kubernetes_namespace_v1.plain.metadata[0].name
    labels    = var.labels
  }
  spec {
    limit {
      type                    = "Container"
      default                 = { cpu = "200m" }
      max                     = { cpu = "2" }
      min                     = { cpu = "10m" }
      max_limit_request_ratio = { cpu = "9" }
    }
    limit {
      type = "PersistentVolumeClaim"
      min  = { storage = "1Mi" }
    }
  }
}

resource "kubernetes_resource_quota_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = kubernetes_namespace_v1.plain.metadata[0].name
    labels    = var.labels
  }
  spec {
    hard   = { pods = 4, "limits.cpu" = "2000m" }
    scopes = ["NotBestEffort", "NotTerminating"]
    scope_selector {
      match_expression {
        scope_name = "PriorityClass"
        operator   = "In"
        values     = ["b", "a"]
      }
    }
  }
}

resource "kubernetes_pod_disruption_budget_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  spec {
    max_unavailable = "10%"
    selector {
      match_expressions {
        key      = "zone"
        operator = "In"
        values   = ["c", "a", "b", "d"]
      }
    }
  }
}

resource "kubernetes_persistent_volume_claim_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  wait_until_bound = false
  spec {
    access_modes       = ["ReadWriteOnce", "ReadOnlyMany"]
    storage_class_name = "none"
    volume_mode        = "Block"
    resources {
      requests = { storage = "1Gi" }
      limits   = { storage = "2Gi" }
    }
    selector {
      match_expressions {
        key      = "zone"
        operator = "In"
        values   = ["c", "a", "b", "d"]
      }
    }
  }
}

resource "kubernetes_cluster_role_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  rule {
    non_resource_urls = ["/healthz"]
    verbs             = ["get"]
  }
  rule {
    api_groups     = ["", "apps"]
    resources      = ["pods"]
    resource_names = ["b", "a"]
    verbs          = ["list", "get"]
  }
}

resource "kubernetes_cluster_role_v1" "aggregate" {
  metadata {
    name   = "aggregate-${var.namespace}"
    labels = var.labels
  }
  aggregation_rule {
    cluster_role_selectors {
      match_labels = { "rbac.authorization.k8s.io/aggregate-to-view" = "true" }
    }
  }
}

resource "kubernetes_role_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  rule {
    api_groups = ["", "apps"]
    resources  = ["pods", "deployments"]
    verbs      = ["watch", "get", "list"]
  }
  rule {
    api_groups     = [""]
    resources      = ["secrets"]
    resource_names = ["s"]
    verbs          = ["get"]
  }
}

resource "kubernetes_role_binding_v1" "rich" {
  metadata {
    name      = "rich"
    namespace = var.namespace
    labels    = var.labels
  }
  role_ref {
    api_group = "rbac.authorization.k8s.io"
    kind      = "ClusterRole"
    name      = "view"
  }
  subject {
    kind      = "User"
    name      = "reader"
    api_group = "rbac.authorization.k8s.io"
  }
  subject {
    kind      = "ServiceAccount"
    name      = "rich"
    namespace = var.namespace
    api_group = ""
  }
}

resource "kubernetes_storage_class_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  storage_provisioner    = "example.com/none"
  allow_volume_expansion = false
  mount_options          = ["ro", "noatime"]
  parameters             = { type = "fast" }
  reclaim_policy         = "Retain"
  volume_binding_mode    = "WaitForFirstConsumer"
  allowed_topologies {
    match_label_expressions {
      key    = "zone"
      values = ["b", "a"]
    }
  }
}

resource "kubernetes_priority_class_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  value             = -5
  description       = "Low"
  global_default    = false
  preemption_policy = "Never"
}

resource "kubernetes_csi_driver_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  spec {
    attach_required        = false
    pod_info_on_mount      = true
    volume_lifecycle_modes = ["Ephemeral"]
  }
}

resource "kubernetes_mutating_webhook_configuration_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  webhook {
    reinvocation_policy       = "IfNeeded"
    name                      = "rich.example.com"
    admission_review_versions = ["v1", "v1beta1"]
    side_effects              = "NoneOnDryRun"
    failure_policy            = "Ignore"
    match_policy              = "Exact"
    timeout_seconds           = 1
    client_config {
      ca_bundle = "not a certificate"
      service {
        name      = "hook"
        namespace = var.namespace
        path      = "/p"
      }
    }
    namespace_selector {
      match_labels = { never = "set" }
    }
    object_selector {
      match_expressions {
        key      = "zone"
        operator = "In"
        values   = ["c", "a", "b", "d"]
      }
    }
    rule {
      api_groups   = ["example.com"]
      api_versions = ["v1"]
      operations   = ["CREATE", "UPDATE"]
      resources    = ["kites"]
    }
  }
}

resource "kubernetes_validating_webhook_configuration_v1" "rich" {
  metadata {
    name   = "rich-${var.namespace}"
    labels = var.labels
  }
  webhook {
    name                      = "rich.example.com"
    admission_review_versions = ["v1", "v1beta1"]
    side_effects              = "NoneOnDryRun"
    failure_policy            = "Ignore"
    match_policy              = "Exact"
    timeout_seconds           = 1
    client_config {
      ca_bundle = "not a certificate"
      service {
        name      = "hook"
        namespace = var.namespace
        path      = "/p"
      }
    }
    namespace_selector {
      match_labels = { never = "set" }
    }
    object_selector {
      match_expressions {
        key      = "zone"
        operator = "In"
        values   = ["c", "a", "b", "d"]
      }
    }
    rule {
      api_groups   = ["example.com"]
      api_versions = ["v1"]
      operations   = ["CREATE", "UPDATE"]
      resources    = ["kites"]
    }
  }
}

resource "kubernetes_persistent_volume_v1" "azure-disk" {
  metadata {
    name   = "azure-disk-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    persistent_volume_source {
      azure_disk {
        caching_mode  = "None"
        data_disk_uri = "https://example.com/d.vhd"
        disk_name     = "d"
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "azure-file" {
  metadata {
    name   = "azure-file-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    persistent_volume_source {
      azure_file {
        secret_name      = "s"
        share_name       = "share"
        secret_namespace = "n"
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "ceph-fs" {
  metadata {
    name   = "ceph-fs-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    persistent_volume_source {
      ceph_fs {
        monitors = ["10.1.0.1:6789"]
        secret_ref {
          name = "s"
        }
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "iscsi" {
  metadata {
    name   = "iscsi-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    persistent_volume_source {
      iscsi {
        iqn           = "iqn.2001-04.com.example:disk"
        target_portal = "10.1.0.1:3260"
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "rbd" {
  metadata {
    name   = "rbd-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    persistent_volume_source {
      rbd {
        ceph_monitors = ["10.1.0.2:6789", "10.1.0.1:6789"]
        rbd_image     = "i"
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "csi" {
  metadata {
    name   = "csi-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    mount_options      = ["ro"]
    claim_ref {
      name = "absent"
    }
    persistent_volume_source {
      csi {
        driver        = "csi.example.com"
        volume_handle = "h"
        controller_expand_secret_ref {
          name      = "s"
          namespace = "n"
        }
      }
    }
  }
}

resource "kubernetes_persistent_volume_v1" "local" {
  metadata {
    name   = "local-${var.namespace}"
    labels = var.labels
  }
  spec {
    access_modes       = ["ReadOnlyMany"]
    capacity           = { storage = "1024Ki" }
    storage_class_name = "unclaimed"
    volume_mode        = "Block"
    node_affinity {
      required {
        node_selector_term {
          match_expressions {
            key      = "zone"
            operator = "In"
            values   = ["c", "a", "b", "d"]
          }
        }
      }
    }
    persistent_volume_source {
      local {
        path = "/none"
      }
    }
  }
}

resource "kubernetes_validating_admission_policy_v1" "rich" {
  metadata = { name = "rich-${var.namespace}" }
  spec = {
    failure_policy    = "Fail"
    audit_annotations = [{ key = "seen", value_expression = "'yes'" }]
    validations       = [{ expression = "true", message = "Never fails." }]
    match_constraints = {
      resource_rules = [{ api_groups = ["example.com"], api_versions = ["v1"], operations = ["CREATE"], resources = ["kites"] }]
    }
  }
}

resource "kubernetes_token_request_v1" "plain" {
  metadata {
    name      = kubernetes_service_account_v1.plain.metadata[0].name
    namespace = var.namespace
  }
  spec {
    audiences = ["tests"]
  }
}

resource "kubernetes_certificate_signing_request_v1" "plain" {
  metadata {
    generate_name = "plain-"
  }
  spec {
    request     = file("request.pem")
    signer_name = "kubernetes.io/kube-apiserver-client"
    usages      = ["client auth"]
  }
}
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
