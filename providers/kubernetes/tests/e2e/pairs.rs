//! The same object as a typed resource and as a manifest. The objects are called `typed` and `manifest`.

use serde_json::Value as Json;
use testbed::{Namespace, Workspace};

pub const NAMES: [&str; 2] = ["typed", "manifest"];

/// ConfigMaps whose `data` is `var.data`.
pub const CONFIG_MAPS: &str = r#"
variable "data" {
  type    = any
  default = { a = "1.10" }
}

resource "kubernetes_config_map_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  data = var.data
}

resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "manifest", namespace = var.namespace }
    data       = var.data
  }
}
"#;

/// Deployments that are waited for. `# typed` and `# manifest` mark where each takes more arguments.
pub const DEPLOYMENTS: &str = r#"
variable "replicas" { default = 0 }
variable "timeout" { default = "3m" }
variable "app" { default = "web" }
variable "env" {
  type    = any
  default = []
}

resource "kubernetes_deployment_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  spec {
    replicas = var.replicas
    selector { match_labels = { app = var.app } }
    template {
      metadata { labels = { app = "web" } }
      spec {
        termination_grace_period_seconds = 0
        container {
          name  = "main"
          image = var.image
          dynamic "env" {
            for_each = var.env
            content {
              name  = env.value[0]
              value = env.value[1]
            }
          }
        }
      }
    }
  }
  timeouts { update = var.timeout }
  # typed
}

resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "apps/v1"
    kind       = "Deployment"
    metadata   = { name = "manifest", namespace = var.namespace }
    spec = {
      replicas = var.replicas
      selector = { matchLabels = { app = var.app } }
      template = {
        metadata = { labels = { app = "web" } }
        spec = {
          terminationGracePeriodSeconds = 0
          containers = [{ name = "main", image = var.image, env = [for each in var.env : { name = each[0], value = each[1] }] }]
        }
      }
    }
  }
  wait { rollout = true }
  timeouts { update = var.timeout }
  # manifest
}
"#;

/// Jobs that run `var.script` and are waited for. They see the workspace as /module.
pub const JOBS: &str = r#"
variable "script" { default = "true" }
variable "timeout" { default = "3m" }
variable "ttl" { default = null }
variable "rerun" { default = null }

resource "kubernetes_job_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  spec {
    backoff_limit              = 0
    ttl_seconds_after_finished = var.ttl
    template {
      metadata {}
      spec {
        restart_policy                   = "Never"
        termination_grace_period_seconds = 2
        container {
          name    = "main"
          image   = var.image
          command = ["sh", "-c", var.script, "typed"]
          resources { requests = { cpu = "1m" } }
          volume_mount {
            name       = "module"
            mount_path = "/module"
          }
        }
        volume {
          name = "module"
          host_path { path = abspath(path.module) }
        }
      }
    }
  }
  rerun = var.rerun
  timeouts { create = var.timeout }
}

resource "kubernetes_manifest" "job" {
  manifest = {
    apiVersion = "batch/v1"
    kind       = "Job"
    metadata   = { name = "manifest", namespace = var.namespace }
    spec = {
      backoffLimit            = 0
      ttlSecondsAfterFinished = var.ttl
      template = { spec = {
        restartPolicy                 = "Never"
        terminationGracePeriodSeconds = 2
        containers = [{
          name         = "main"
          image        = var.image
          command      = ["sh", "-c", var.script, "manifest"]
          resources    = { requests = { cpu = "1m" } }
          volumeMounts = [{ name = "module", mountPath = "/module" }]
        }]
        volumes = [{ name = "module", hostPath = { path = abspath(path.module) } }]
      } }
    }
  }
  rerun = var.rerun
  wait { rollout = true }
  timeouts { create = var.timeout }
}
"#;

pub const JOB_ADDRESSES: [&str; 2] = ["kubernetes_job_v1.it", "kubernetes_manifest.job"];

/// A script for [`JOBS`] that leaves a line in the workspace for each run.
pub const COUNT_RUNS: &str = "echo ran >> /module/$0.runs";

/// How often each of the Jobs has run [`COUNT_RUNS`].
pub fn runs(workspace: &Workspace) -> [usize; 2] {
    NAMES.map(|name| {
        std::fs::read_to_string(workspace.dir().join(format!("{name}.runs")))
            .map_or(0, |text| text.lines().count())
    })
}

/// One field of both objects of a kind.
pub fn both(namespace: &Namespace, kind: &str, pointer: &str) -> [Json; 2] {
    NAMES.map(|name| namespace.get(&format!("{kind}/{name}")).pointer(pointer).cloned().unwrap_or_default())
}

/// Runs kubectl for both objects of a kind: the `verb`, the object, then the `rest`.
pub fn for_both(namespace: &Namespace, verb: &[&str], kind: &str, rest: &[&str]) {
    for name in NAMES {
        namespace.run(&[verb, &[&format!("{kind}/{name}")], rest].concat());
    }
}
