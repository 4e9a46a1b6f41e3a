# A report that runs every night, and reads an API key from a file.

terraform {
  required_providers {
    cloudrun = { source = "terraform.local/windlass/cloudrun" }
  }
}

variable "project" {
  type = string
}

variable "image" {
  type = string
}

variable "service_account" {
  description = "Starts the job and runs it. It needs roles/secretmanager.secretAccessor on the secret report-api-key."
  type        = string
}

provider "cloudrun" {
  project = var.project
  region  = "europe-west1"
}

resource "cloudrun_job" "report" {
  name                = "nightly-report"
  deletion_protection = false

  template {
    template {
      service_account = var.service_account
      timeout         = "1800s"

      containers {
        image = var.image
        args  = ["--api-key-file", "/secrets/api-key"]

        volume_mounts {
          name       = "api-key"
          mount_path = "/secrets"
        }
      }

      volumes {
        name = "api-key"
        secret {
          secret = "report-api-key"
          items {
            path    = "api-key"
            version = "latest"
          }
        }
      }
    }
  }

  schedule {
    cron            = "0 3 * * *"
    time_zone       = "Europe/Paris"
    service_account = var.service_account
  }
}

output "run_uri" {
  value = cloudrun_job.report.run_uri
}
