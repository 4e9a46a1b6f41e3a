//! The provider: its list of types, and the [`Connection`] that it hands to each of them.

mod block;
mod cloud;
mod options;

use std::collections::HashMap;

use regex_lite::Regex;
use tfplugin::{About, Block, Call, Catalog, Diagnostic, Provider, Replaces, Value, async_trait};

use self::options::Arguments;
use crate::cluster::Cluster;

/// The Kubernetes provider.
pub struct Kubernetes;

#[async_trait]
impl Provider for Kubernetes {
    type Client = Connection;

    const ABOUT: About = About {
        name: "kubernetes",
        version: env!("CARGO_PKG_VERSION"),
        summary: env!("CARGO_PKG_DESCRIPTION"),
        replaces: Some(Replaces { namespace: "hashicorp", version: "3.1.99" }),
    };

    fn schema(&self) -> Block {
        block::schema()
    }

    fn validate(&self, call: &Call, config: &Value) {
        block::validate(call, config);
    }

    async fn configure(&self, _call: &Call, config: Value) -> Result<Connection, Diagnostic> {
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Connection::new(&config, &variables.collect())
    }

    fn catalog(&self) -> Catalog<Connection> {
        Catalog::default()
            .and(crate::ephemeral::catalog())
            .and(crate::inventory::catalog())
            .and(crate::typed::catalog())
            .and(crate::manifest::catalog())
            .and(crate::partial::catalog())
    }
}

/// A configured provider block.
pub struct Connection {
    /// `None` while the block holds unknown values.
    cluster: Option<Cluster>,
    ignored_annotations: Vec<Regex>,
    ignored_labels: Vec<Regex>,
    shows_logs: bool,
}

impl Connection {
    /// Does no I/O.
    pub fn new(config: &Value, environment: &HashMap<String, String>) -> Result<Self, Diagnostic> {
        let arguments = Arguments { config, environment };
        Ok(Self {
            cluster: if config.has_unknown() { None } else { Some(Cluster::new(arguments.options()?)) },
            ignored_annotations: block::patterns(config, "ignore_annotations")?,
            ignored_labels: block::patterns(config, "ignore_labels")?,
            shows_logs: arguments.flag("show_logs", "KUBE_SHOW_LOGS")?.unwrap_or(true),
        })
    }

    /// The cluster, for work that cannot be done without it.
    pub fn cluster(&self) -> Result<&Cluster, Diagnostic> {
        self.known_cluster().ok_or_else(|| {
            Diagnostic::error(
                "The cluster is not known yet",
                "The provider block depends on values that are known only after apply, and this needs the cluster \
                 now. Add `depends_on` for what the block refers to, or apply that first with `-target`.",
            )
        })
    }

    /// `None` while the provider block holds unknown values.
    pub fn known_cluster(&self) -> Option<&Cluster> {
        self.cluster.as_ref()
    }

    /// Whether `ignore_annotations` matches any part of the key.
    pub fn ignores_annotation(&self, key: &str) -> bool {
        self.ignored_annotations.iter().any(|pattern| pattern.is_match(key))
    }

    /// Whether `ignore_labels` matches any part of the key.
    pub fn ignores_label(&self, key: &str) -> bool {
        self.ignored_labels.iter().any(|pattern| pattern.is_match(key))
    }

    /// Whether a failure report may quote a container's log.
    pub fn shows_logs(&self) -> bool {
        self.shows_logs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_block_has_no_cluster_whatever_the_environment_says() {
        let environment = HashMap::from([("KUBE_HOST".into(), "https://a.test".into())]);
        let exec = Value::list([Value::object([("args", Value::list([Value::Unknown]))])]);
        for config in [Value::object([("host", Value::Unknown)]), Value::object([("exec", exec)])] {
            assert!(Connection::new(&config, &environment).unwrap().known_cluster().is_none());
        }
    }

    #[test]
    fn an_ignore_pattern_matches_anywhere_in_a_key() {
        let config = Value::object([("ignore_labels", Value::list([r"example\.com\/.*", "^team$"]))]);
        let connection = Connection::new(&config, &HashMap::new()).unwrap();
        assert!(connection.ignores_label("a.example.com/b") && connection.ignores_label("team"));
        assert!(!connection.ignores_label("teams") && !connection.ignores_annotation("team"));
    }
}
