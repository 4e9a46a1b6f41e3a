resource "kubernetes_labels" "it" {
  api_version = "v1"
  kind        = "ConfigMap"
  metadata {
    name      = "app"
    namespace = var.namespace
  }
  labels        = { ours = "first", empty = "", dropped = "1" }
  field_manager = "labeller"
}

resource "kubernetes_config_map_v1_data" "it" {
  metadata {
    name      = "app"
    namespace = var.namespace
  }
  data  = { ours = "first", taken = "new", theirs = "1" }
  force = true
}

resource "kubernetes_secret_v1_data" "it" {
  metadata {
    name      = "app"
    namespace = var.namespace
  }
  data = { ours = "first", dropped = "é\n" }
}

resource "kubernetes_annotations" "it" {
  for_each    = { Deployment = "apps/v1", CronJob = "batch/v1" }
  api_version = each.value
  kind        = each.key
  metadata {
    name      = "app"
    namespace = var.namespace
  }
  annotations          = each.key == "CronJob" ? null : { note = "first" }
  template_annotations = { note = "first" }
  field_manager        = "annotator"
}

resource "kubernetes_env" "it" {
  for_each       = { Deployment = "apps/v1", CronJob = "batch/v1" }
  api_version    = each.value
  kind           = each.key
  container      = each.key == "Deployment" ? "side" : null
  init_container = each.key == "CronJob" ? "init" : null
  metadata {
    name      = "app"
    namespace = var.namespace
  }
  env {
    name  = "OURS"
    value = "first"
  }
  env {
    name = "EMPTY"
  }
  env {
    name = "FROM_SECRET"
    value_from {
      secret_key_ref {
        name     = "app"
        key      = "ours"
        optional = false
      }
    }
  }
  env {
    name = "FROM_MAP"
    value_from {
      config_map_key_ref {
        name     = "app"
        key      = "ours"
        optional = true
      }
    }
  }
}
