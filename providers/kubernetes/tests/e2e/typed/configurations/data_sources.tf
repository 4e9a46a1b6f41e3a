# Reads the objects of minimal.tf through each inherited data source.
data "kubernetes_config_map_v1" "it" {
  metadata {
    name      = kubernetes_config_map_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_endpoint_slice_v1" "it" {
  metadata {
    name      = kubernetes_endpoint_slice_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_endpoints_v1" "it" {
  metadata {
    name      = kubernetes_endpoints_v1.bare.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_ingress_v1" "it" {
  metadata {
    name      = kubernetes_ingress_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_mutating_webhook_configuration_v1" "it" {
  metadata {
    name = kubernetes_mutating_webhook_configuration_v1.plain.metadata[0].name
  }
}

data "kubernetes_namespace_v1" "it" {
  metadata {
    name = kubernetes_namespace_v1.plain.metadata[0].name
  }
}

data "kubernetes_persistent_volume_claim_v1" "it" {
  metadata {
    name      = kubernetes_persistent_volume_claim_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_persistent_volume_v1" "it" {
  metadata {
    name = kubernetes_persistent_volume_v1.plain.metadata[0].name
  }
}

data "kubernetes_pod_v1" "it" {
  metadata {
    name      = kubernetes_pod_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_secret_v1" "it" {
  metadata {
    name      = kubernetes_secret_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_service_account_v1" "it" {
  metadata {
    name      = kubernetes_service_account_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_service_v1" "it" {
  metadata {
    name      = kubernetes_service_v1.plain.metadata[0].name
    namespace = var.namespace
  }
}

data "kubernetes_storage_class_v1" "it" {
  metadata {
    name = kubernetes_storage_class_v1.plain.metadata[0].name
  }
}

data "kubernetes_secret_v1" "absent" {
  metadata {
    name      = "absent"
    namespace = var.namespace
  }
}

output "found" {
  sensitive = true
  value = {
    absent                            = data.kubernetes_secret_v1.absent.data == null
    config_map_v1                     = data.kubernetes_config_map_v1.it
    endpoint_slice_v1                 = data.kubernetes_endpoint_slice_v1.it
    endpoints_v1                      = data.kubernetes_endpoints_v1.it
    ingress_v1                        = data.kubernetes_ingress_v1.it
    mutating_webhook_configuration_v1 = data.kubernetes_mutating_webhook_configuration_v1.it
    namespace_v1                      = data.kubernetes_namespace_v1.it
    persistent_volume_claim_v1        = data.kubernetes_persistent_volume_claim_v1.it
    persistent_volume_v1              = data.kubernetes_persistent_volume_v1.it
    pod_v1                            = data.kubernetes_pod_v1.it
    secret_v1                         = data.kubernetes_secret_v1.it
    service_account_v1                = data.kubernetes_service_account_v1.it
    service_v1                        = data.kubernetes_service_v1.it
    storage_class_v1                  = data.kubernetes_storage_class_v1.it
  }
}
