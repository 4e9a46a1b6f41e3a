# A job with two schedules, and an alert when one of its executions fails.

terraform {
  required_providers {
    cloudrun = { source = "terraform.local/windlass/cloudrun" }
    google   = { source = "registry.terraform.io/hashicorp/google" }
  }
}

variable "project" {
  type = string
}

variable "image" {
  type = string
}

variable "service_account" {
  description = "Starts the job."
  type        = string
}

variable "notification_channels" {
  description = "The ids of the channels that are told of a failure."
  type        = list(string)
}

provider "cloudrun" {
  project = var.project
  region  = "europe-west1"
}

provider "google" {
  project = var.project
}

resource "cloudrun_job" "sync" {
  name                = "sync"
  deletion_protection = false

  template {
    template {
      containers {
        image = var.image
      }
    }
  }

  schedule {
    name            = "sync-hourly"
    cron            = "0 * * * *"
    service_account = var.service_account
  }

  schedule {
    name            = "sync-weekly"
    cron            = "30 2 * * SUN"
    service_account = var.service_account

    overrides {
      container_overrides {
        args = ["--full"]
      }
    }
  }
}

resource "google_monitoring_alert_policy" "sync_failed" {
  display_name          = "Job ${cloudrun_job.sync.name} failed"
  combiner              = "OR"
  notification_channels = var.notification_channels

  conditions {
    display_name = "An execution failed"

    condition_threshold {
      filter          = cloudrun_job.sync.failure_metric_filter
      comparison      = "COMPARISON_GT"
      threshold_value = 0
      duration        = "0s"

      aggregations {
        alignment_period   = "300s"
        per_series_aligner = "ALIGN_SUM"
      }
    }
  }
}
