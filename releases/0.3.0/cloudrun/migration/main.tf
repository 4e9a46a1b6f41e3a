# A database migration that must succeed before the worker gets the new image.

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
  description = "Runs both jobs."
  type        = string
}

provider "cloudrun" {
  project = var.project
  region  = "europe-west1"
}

resource "cloudrun_job" "migrate" {
  name                = "migrate"
  deletion_protection = false

  template {
    template {
      service_account = var.service_account
      max_retries     = 0

      containers {
        image = var.image
        args  = ["migrate"]
      }
    }
  }
}

# Runs once for each image. A failure stops the apply, with the exit code and the last log lines.
resource "cloudrun_job_execution" "migrate" {
  job      = cloudrun_job.migrate.id
  triggers = { image = var.image }

  timeouts {
    create = "30m"
  }
}

resource "cloudrun_job" "worker" {
  name                = "worker"
  deletion_protection = false
  depends_on          = [cloudrun_job_execution.migrate]

  template {
    template {
      service_account = var.service_account

      containers {
        image = var.image
        args  = ["work"]
      }
    }
  }
}

output "migration" {
  value = cloudrun_job_execution.migrate.status
}
