//! The provider, and its list of types.

use k8s_terraform::connection::{Connection, block};
use tfplugin::{About, Block, Call, Catalog, Diagnostic, Provider, Replaces, Value, async_trait};

use crate::resources;

/// The Kubernetes provider.
pub struct Kubernetes;

#[async_trait]
impl Provider for Kubernetes {
    type Client = Connection;

    const ABOUT: About = About {
        name: "kubernetes",
        version: env!("CARGO_PKG_VERSION"),
        summary: env!("CARGO_PKG_DESCRIPTION"),
        replaces: Some(Replaces {
            namespace: "hashicorp",
            minor_versions: &["3.0", "3.1", "3.2", "3.3", "3.4", "3.5"],
        }),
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
        resources::catalog()
    }
}
