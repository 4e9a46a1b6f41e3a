//! Kubernetes' habits: who adds which keys, and where hover text comes from.

use std::sync::{LazyLock, Mutex, PoisonError};

use shape::{Author, Blocks, Conventions, Field, Mapping, Shape};
use tfplugin::{Block, Value};

use super::{
    checks,
    tables::{Row, shapes},
};
use crate::provider::Connection;

/// How the labels and annotations that Kubernetes itself writes begin.
const SERVER_KEYS: [&str; 14] = [
    "autoscaling.alpha.kubernetes.io/",
    "batch.kubernetes.io/",
    "control-plane.alpha.kubernetes.io/",
    "controller-uid",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.",
    "endpoints.kubernetes.io/",
    "job-name",
    "kubectl.kubernetes.io/last-applied-configuration",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/metadata.name",
    "kubernetes.io/service-account.uid",
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
];

/// List items that admission adds to every pod: the block, and how the item's key begins.
const INJECTED_INTO_PODS: [(&str, &str); 4] = [
    ("toleration", "node.kubernetes.io/"),
    ("volume", "kube-api-access-"),
    ("volume", "default-token-"),
    ("volume_mount", "/var/run/secrets/kubernetes.io/serviceaccount"),
];

/// The conventions for one kind, under one provider block.
pub(super) struct Habits<'a> {
    row: &'a Row,
    connection: Option<&'a Connection>,
    is_data_source: bool,
}

impl<'a> Habits<'a> {
    pub fn new(row: &'a Row, connection: Option<&'a Connection>) -> Self {
        Self { row, connection, is_data_source: false }
    }

    pub fn of_data_source(row: &'a Row) -> Self {
        Self { row, connection: None, is_data_source: true }
    }

    /// The schema's root block. Types share the blocks inside it, since a pod spec appears in many.
    pub fn block(&self) -> Block {
        static BUILT: LazyLock<Mutex<Blocks>> = LazyLock::new(Mutex::default);
        self.mapping().block(&mut BUILT.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn mapping(&self) -> Mapping<'_> {
        Mapping::new(shapes(), self.row.shape, self)
    }
}

impl Conventions for Habits<'_> {
    fn author(&self, field: &Field, key: &str) -> Author {
        let is_ignored = match field.name.as_str() {
            "annotations" => self.connection.is_some_and(|connection| connection.ignores_annotation(key)),
            "labels" => self.connection.is_some_and(|connection| connection.ignores_label(key)),
            // A generated configuration leaves sensitive values out, and must not remove them.
            "binary_data" if field.sensitive => return Author::Tool,
            // As in hashicorp/kubernetes, a data source shows every toleration.
            "toleration" if self.is_data_source => return Author::User,
            name => {
                let is_injected = |(block, start): &(&str, &str)| *block == name && key.starts_with(start);
                let by_admission = self.row.kind == "Pod" && INJECTED_INTO_PODS.iter().any(is_injected);
                return if by_admission { Author::Server } else { Author::User };
            }
        };
        if SERVER_KEYS.iter().any(|start| key.starts_with(start)) {
            Author::Server
        } else if is_ignored || is_a_tools_key(key) {
            Author::Tool
        } else {
            Author::User
        }
    }

    fn check(&self, rule: &str, value: &Value) -> Result<(), String> {
        checks::check(rule, value)
    }

    fn describe(&self, shape: &Shape, field: &Field) -> &'static str {
        super::hover::text(shape, field)
    }
}

/// Helm's marks, and the keys under kubernetes.io that hashicorp/kubernetes also takes as not the user's.
fn is_a_tools_key(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_reserved = domain.ends_with("kubernetes.io")
        && !matches!(domain, "app.kubernetes.io" | "service.beta.kubernetes.io");
    is_reserved || domain == "meta.helm.sh" || key == "app.kubernetes.io/managed-by"
}
