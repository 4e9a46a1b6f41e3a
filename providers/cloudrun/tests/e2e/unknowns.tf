variable "text" {
  type = string
}

resource "terraform_data" "later" {
  input = { text = var.text, list = [var.text] }
}

locals {
  text = terraform_data.later.output.text
  list = terraform_data.later.output.list
}

resource "cloudrun_job" "fixed" {
  name   = "fixed"
  labels = { text = local.text }
  template {
    template {
      service_account = "${local.text}@windlass-test.iam.gserviceaccount.com"
      containers {
        image = "app:${local.text}"
        args  = local.list
        env {
          name  = "TEXT"
          value = local.text
        }
        env {
          name  = upper(local.text)
          value = "1"
        }
      }
    }
  }
  schedule {
    cron            = "0 ${length(local.text)} * * *"
    service_account = "${local.text}@windlass-test.iam.gserviceaccount.com"
    paused          = local.text == "two"
  }
}

resource "cloudrun_job" "renamed" {
  name                = "job-${local.text}"
  deletion_protection = false
  template {
    template {
      dynamic "containers" {
        for_each = local.list
        content {
          image = containers.value
        }
      }
    }
  }
  dynamic "schedule" {
    for_each = local.list
    content {
      cron            = "0 3 * * *"
      service_account = "cron@windlass-test.iam.gserviceaccount.com"
    }
  }
}

resource "cloudrun_job_execution" "run" {
  job = cloudrun_job.renamed.id
  overrides {
    container_overrides {
      args = local.list
    }
  }
}
