//! The `mrs_cluster` data source.

use operation::Operation;
use tfplugin::{Block, Call, DataSource, Diagnostic, Value, async_trait};

use super::read::{describe, not_found};
use super::schema::{self, TIMEOUTS};
use super::validate;
use crate::checks;
use crate::connection::Connection;

pub struct ClusterDataSource;

#[async_trait]
impl DataSource<Connection> for ClusterDataSource {
    fn schema(&self) -> Block {
        schema::data_source()
    }

    fn validate(&self, call: &Call, config: &Value) {
        checks::name_and_region(call, config, 1..=64);
        validate::exactly_one(call, config, &["id", "name"]);
    }

    async fn read(&self, call: &Call, connection: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let api = connection.api(&config, TIMEOUTS.deadline(call, &config, Operation::Read))?;
        let Some(name) = config["name"].as_str() else {
            return describe(&api, schema::id(&config)).await.map_err(|error| error.at("id"));
        };
        let ids = api.clusters_named(name).await.map_err(|error| error.report("Cannot list MRS clusters"))?;
        describe(&api, ids.first().ok_or_else(|| not_found(&api, name).at("name"))?).await
    }
}
