resource "google_cloud_run_v2_job" "least" {
  name     = "least"
  location = "europe-west1"
  template {
    template {
      containers {
        image = "app:1"
      }
    }
  }
}

resource "google_cloud_run_v2_job" "most" {
  name                = "most"
  project             = "windlass-test"
  location            = "europe-west1"
  labels              = { team = "data" }
  annotations         = { "example.com/owner" = "ada" }
  client              = "terraform"
  client_version      = "1"
  launch_stage        = "GA"
  deletion_protection = false
  deletion_policy     = "ABANDON"
  binary_authorization {
    policy                   = "projects/windlass-test/platforms/cloudRun/policies/strict"
    breakglass_justification = "drill"
  }
  timeouts {
    create = "5m"
  }
  template {
    labels      = { tier = "batch" }
    annotations = { "example.com/note" = "n" }
    task_count  = 4
    parallelism = 2
    template {
      service_account               = "job@windlass-test.iam.gserviceaccount.com"
      timeout                       = "3600s"
      max_retries                   = 1
      execution_environment         = "EXECUTION_ENVIRONMENT_GEN2"
      encryption_key                = "projects/windlass-test/locations/europe-west1/keyRings/r/cryptoKeys/k"
      gpu_zonal_redundancy_disabled = true
      node_selector {
        accelerator = "nvidia-l4"
      }
      containers {
        name        = "main"
        image       = "app:1"
        command     = ["/bin/app"]
        args        = ["--date", "today"]
        working_dir = "/work"
        depends_on  = ["proxy"]
        env {
          name  = "MODE"
          value = "full"
        }
        env {
          name = "PASSWORD"
          value_source {
            secret_key_ref {
              secret  = "password"
              version = "latest"
            }
          }
        }
        resources {
          limits = { cpu = "4", memory = "16Gi", "nvidia.com/gpu" = "1" }
        }
        volume_mounts {
          name       = "key"
          mount_path = "/secrets"
        }
        volume_mounts {
          name       = "bucket"
          mount_path = "/data"
          sub_path   = "in"
        }
      }
      containers {
        name  = "proxy"
        image = "proxy:1"
        ports {
          name           = "http1"
          container_port = 8080
        }
        startup_probe {
          initial_delay_seconds = 1
          timeout_seconds       = 2
          period_seconds        = 5
          failure_threshold     = 6
          http_get {
            path = "/ready"
            port = 8080
            http_headers {
              name  = "X-Probe"
              value = "1"
            }
          }
        }
      }
      volumes {
        name = "key"
        secret {
          secret       = "key"
          default_mode = 292
          items {
            path    = "key.pem"
            version = "2"
            mode    = 256
          }
        }
      }
      volumes {
        name = "cloudsql"
        cloud_sql_instance {
          instances = ["windlass-test:europe-west1:db"]
        }
      }
      volumes {
        name = "bucket"
        gcs {
          bucket        = "data"
          read_only     = true
          mount_options = ["implicit-dirs"]
        }
      }
      volumes {
        name = "share"
        nfs {
          server    = "10.0.0.2"
          path      = "/share"
          read_only = true
        }
      }
      volumes {
        name = "scratch"
        empty_dir {
          medium     = "MEMORY"
          size_limit = "128Mi"
        }
      }
      vpc_access {
        egress = "ALL_TRAFFIC"
        network_interfaces {
          network    = "net"
          subnetwork = "subnet"
          tags       = ["batch"]
        }
      }
    }
  }
}

resource "google_cloud_run_v2_job" "zeros" {
  name     = "zeros"
  location = "europe-west1"
  labels   = {}
  template {
    parallelism = 0
    template {
      max_retries                   = 0
      gpu_zonal_redundancy_disabled = false
      containers {
        image   = "app:1"
        command = []
        env {
          name  = "EMPTY"
          value = ""
        }
        resources {
          limits = { memory = "1Gi" }
        }
      }
      volumes {
        name = "scratch"
        empty_dir {}
      }
      volumes {
        name = "bucket"
        gcs {
          bucket    = "data"
          read_only = false
        }
      }
      vpc_access {
        network_interfaces {
          network = "net"
        }
      }
    }
  }
}

resource "google_cloud_run_v2_job" "probes" {
  name     = "probes"
  location = "europe-west1"
  binary_authorization {
    use_default = true
  }
  template {
    template {
      containers {
        name  = "tcp"
        image = "app:1"
        startup_probe {
          tcp_socket {}
        }
      }
      containers {
        name  = "port"
        image = "proxy:1"
        startup_probe {
          tcp_socket {
            port = 5432
          }
        }
      }
      containers {
        name  = "http"
        image = "proxy:1"
        startup_probe {
          http_get {}
        }
      }
      containers {
        name  = "grpc"
        image = "proxy:1"
        startup_probe {
          grpc {
            port    = 9000
            service = "health"
          }
        }
      }
      vpc_access {
        connector = "projects/windlass-test/locations/europe-west1/connectors/c"
      }
    }
  }
}
