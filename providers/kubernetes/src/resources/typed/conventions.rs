//! What Kubernetes adds to the tables: who writes which keys, which defaults follow what, and hover text.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use k8s::core::{GroupKind, quirks};
use k8s_terraform::connection::Connection;
use shape::{Author, Blocks, Conventions, Field, Mapping, Shape};
use tfplugin::{Block, Value};

use super::{formats, tables::Row};

/// List items that admission adds to every pod: the block, and how the item's key begins.
const INJECTED_INTO_PODS: [(&str, &str); 4] = [
    ("toleration", "node.kubernetes.io/"),
    ("volume", "kube-api-access-"),
    ("volume", "default-token-"),
    ("volume_mount", "/var/run/secrets/kubernetes.io/serviceaccount"),
];

const CPU_TARGET: &str = "target_cpu_utilization_percentage";

/// The conventions for one kind, under one provider block.
pub(super) struct KubernetesConventions<'a> {
    row: &'a Row,
    connection: Option<&'a Connection>,
    is_data_source: bool,
    /// Labels and annotations that a person wrote, whatever their keys suggest.
    user_keys: BTreeSet<String>,
}

impl<'a> KubernetesConventions<'a> {
    pub fn new(row: &'a Row, connection: Option<&'a Connection>) -> Self {
        Self { row, connection, is_data_source: false, user_keys: BTreeSet::new() }
    }

    pub fn of_data_source(row: &'a Row) -> Self {
        Self { is_data_source: true, ..Self::new(row, None) }
    }

    pub fn with_user_keys(self, user_keys: BTreeSet<String>) -> Self {
        Self { user_keys, ..self }
    }

    /// The schema's root block. Types share the blocks inside it, since a pod spec appears in many.
    pub fn block(&self) -> Block {
        if self.row.is_added() {
            return self.mapping().block(&mut Blocks::default());
        }
        static BUILT: LazyLock<Mutex<Blocks>> = LazyLock::new(Mutex::default);
        self.mapping().block(&mut BUILT.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn mapping(&self) -> Mapping<'_> {
        Mapping::new(self.row.table(), self.row.shape, self)
    }
}

impl Conventions for KubernetesConventions<'_> {
    fn author(&self, field: &Field, key: &str) -> Author {
        let is_ignored = match field.name.as_str() {
            _ if field.verbatim => return Author::User,
            map @ ("annotations" | "labels") => {
                self.connection.is_some_and(|connection| connection.drift_policy().ignores_key(map, key))
            }
            // A generated configuration leaves sensitive values out, and must not remove them.
            "binary_data" if field.sensitive => return Author::Tool,
            // As in hashicorp/kubernetes, a data source shows every toleration.
            "toleration" if self.is_data_source => return Author::User,
            name => {
                let is_injected = |(block, start): &(&str, &str)| *block == name && key.starts_with(start);
                let by_admission =
                    self.row.group_kind() == GroupKind::POD && INJECTED_INTO_PODS.iter().any(is_injected);
                return if by_admission { Author::Server } else { Author::User };
            }
        };
        if quirks::is_system_key(key) {
            Author::Server
        } else if is_ignored || is_helms_key(key) || (is_reserved_key(key) && !self.user_keys.contains(key)) {
            Author::Tool
        } else {
            Author::User
        }
    }

    fn check(&self, rule: &str, value: &Value) -> Result<(), String> {
        formats::check(rule, value)
    }

    fn is_chosen_again(&self, field: &Field, prior: &Value, config: &Value) -> bool {
        if self.row.is_added() {
            return false;
        }
        // An autoscaler's default metric would hold it in autoscaling/v2, which has no CPU target.
        if matches!(field.name.as_str(), "behavior" | "metric") {
            return !config[CPU_TARGET].is_null() && config[CPU_TARGET] != prior[CPU_TARGET];
        }
        // A Pod's containers keep their pull policy, since it cannot be changed there.
        let default = |container: &Value| container["image"].as_str().map(quirks::pull_policy);
        field.name == "image_pull_policy"
            && self.row.group_kind() != GroupKind::POD
            && default(prior) == prior["image_pull_policy"].as_str()
            && default(prior) != default(config)
    }

    fn describe(&self, shape: &Shape, field: &Field) -> &'static str {
        // The table lasts longer than the engine's references to it.
        let own = self.row.own_shapes.and_then(|table| table.shape(&shape.api).field(&field.name));
        own.map_or_else(
            || super::hover::kubernetes_text(shape, field),
            |field| super::hover::text(shape, field),
        )
    }
}

fn is_helms_key(key: &str) -> bool {
    key.starts_with("meta.helm.sh/") || key == "app.kubernetes.io/managed-by"
}

/// The keys under kubernetes.io that hashicorp/kubernetes also takes as not the user's.
fn is_reserved_key(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    domain.ends_with("kubernetes.io") && !matches!(domain, "app.kubernetes.io" | "service.beta.kubernetes.io")
}
