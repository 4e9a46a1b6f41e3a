//! Data sources about the cluster as a whole: its version, its namespaces and its nodes.

mod nodes;

use std::time::Duration;

use aws_lc_rs::digest;
use k8s_terraform::connection::Connection;
use operation::Deadline;
use tfplugin::{Attribute, Block, Call, Catalog, DataSource, Diagnostic, Type, Value, async_trait};

use k8s::client::Selection;
use k8s::core::ApiKind;

/// Only a long list comes near this, since each page gives up within a minute.
const TIMEOUT: Duration = Duration::from_secs(5 * 60);

/// Each attribute of `kubernetes_server_version` that the server gives as it is: name, field and description.
const VERSION_FIELDS: [(&str, &str, &str); 9] = [
    ("build_date", "buildDate", "When the server was built."),
    ("compiler", "compiler", "What built it."),
    ("git_commit", "gitCommit", "The commit that it was built from."),
    ("git_tree_state", "gitTreeState", "Whether that source tree was clean."),
    ("git_version", "gitVersion", "Its version tag, such as v1.34.3."),
    ("go_version", "goVersion", "The version of Go that built it."),
    ("major", "major", "Its major version."),
    ("minor", "minor", "Its minor version, which some clouds end with a plus sign."),
    ("platform", "platform", "Its operating system and architecture."),
];

pub(crate) fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .data_source("kubernetes_all_namespaces", AllNamespaces)
        .data_source("kubernetes_nodes", nodes::Nodes)
        .data_source("kubernetes_server_version", ServerVersion)
}

struct ServerVersion;

#[async_trait]
impl DataSource<Connection> for ServerVersion {
    fn schema(&self) -> Block {
        let block = Block::new("The version of the API server.")
            .attribute("id", Attribute::optional_computed(Type::String, "The same as version."))
            .attribute(
                "version",
                Attribute::computed(Type::String, "Its version without the v, such as 1.34.3."),
            );
        VERSION_FIELDS.into_iter().fold(block, |block, (name, _, description)| {
            block.attribute(name, Attribute::computed(Type::String, description))
        })
    }

    async fn read(&self, call: &Call, client: &Connection, _config: Value) -> Result<Value, Diagnostic> {
        let build = client.cluster()?.version(call, &Deadline::new(call, TIMEOUT)).await?;
        let version =
            build["gitVersion"].as_str().map(|tag| tag.trim_start_matches('v')).ok_or_else(|| {
                Diagnostic::error(
                    "Cannot read the server's version",
                    "The answer has no gitVersion. Check the address.",
                )
            })?;
        let fields = VERSION_FIELDS.map(|(name, field, _)| (name, build[field].as_str().unwrap_or_default()));
        Ok(Value::object(fields).with("id", version).with("version", version))
    }
}

struct AllNamespaces;

#[async_trait]
impl DataSource<Connection> for AllNamespaces {
    fn schema(&self) -> Block {
        Block::new("The names of all namespaces.")
            .attribute("id", Attribute::optional_computed(Type::String, "A hash of the names."))
            .attribute("namespaces", Attribute::computed(Type::list(Type::String), "The names."))
    }

    async fn read(&self, call: &Call, client: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let kind = ApiKind::namespaces();
        let found =
            client.cluster()?.list(call, &Deadline::new(call, TIMEOUT), &kind, &Selection::default()).await?;
        let names: Vec<_> =
            found.iter().filter_map(|namespace| namespace["metadata"]["name"].as_str()).collect();
        Ok(config.with("id", hash(&names.concat())).with("namespaces", Value::list(names)))
    }
}

/// SHA-256, in hexadecimal.
fn hash(text: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, text.as_bytes()))
}
