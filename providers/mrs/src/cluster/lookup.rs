//! The `mrs_cluster` data source.

use runs::Operation;
use tfplugin::{Block, Call, DataSource, Diagnostic, Value, async_trait};

use super::{changes, schema};
use crate::api::Api;
use crate::checks;
use crate::provider::Connection;

pub struct ClusterLookup;

#[async_trait]
impl DataSource<Connection> for ClusterLookup {
    fn schema(&self) -> Block {
        schema::data_source()
    }

    fn validate(&self, call: &Call, config: &Value) {
        checks::name_and_region(call, config, 1..=64);
        schema::exactly_one(call, config, &["id", "name"]);
    }

    async fn read(&self, call: &Call, connection: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let api = super::api(call, connection, &config, Operation::Read)?;
        let Some(name) = config["name"].as_str() else {
            return describe(&api, super::id(&config)).await.map_err(|error| error.at("id"));
        };
        let ids = api.clusters_named(name).await.map_err(|error| error.report("Cannot list MRS clusters"))?;
        describe(&api, ids.first().ok_or_else(|| not_found(&api, name).at("name"))?).await
    }
}

/// All that can be read of a cluster that must exist.
pub async fn describe(api: &Api<'_>, id: &str) -> Result<Value, Diagnostic> {
    let record = changes::read(api, id)
        .await
        .map_err(|error| error.report(format!("Cannot read MRS cluster {id}")))?;
    Ok(record.ok_or_else(|| not_found(api, id))?.describe())
}

fn not_found(api: &Api, cluster: &str) -> Diagnostic {
    let detail = format!("This project in {} has no cluster {cluster:?}, or it was deleted.", api.region);
    Diagnostic::error("No such MRS cluster", detail)
}
