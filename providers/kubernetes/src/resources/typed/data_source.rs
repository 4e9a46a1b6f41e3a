//! The one data source behind every generated kind.

use k8s::core::{ObjectId, body};
use k8s_terraform::connection::Connection;
use tfplugin::{Attribute, Block, Call, DataSource, Diagnostic, Type, Value, async_trait};

use super::{
    behaviour,
    conventions::KubernetesConventions,
    identity,
    tables::{DEPRECATED, Row},
};
use crate::resources::shared::lookup;

pub(super) struct TypedSource {
    name: &'static str,
    row: &'static Row,
}

impl TypedSource {
    pub fn new(name: &'static str, row: &'static Row) -> Self {
        Self { name, row }
    }
}

#[async_trait]
impl DataSource<Connection> for TypedSource {
    fn schema(&self) -> Block {
        let block = Block {
            description: format!("Reads a {} of {}.", self.row.kind, self.row.api_version).into(),
            deprecated: self.row.successor.is_some(),
            ..KubernetesConventions::of_data_source(self.row).block()
        };
        lookup::with_wait(block)
            .attribute("id", Attribute::optional_computed(Type::String, "The id that would import it."))
    }

    fn validate(&self, call: &Call, config: &Value) {
        lookup::validate(call, config, &ObjectId::from(&self.row.object(self.row.api_version, config)));
        if let Some(successor) = self.row.successor {
            call.report(Diagnostic::warning(
                DEPRECATED,
                format!("{} is deprecated. Use {successor}.", self.name),
            ));
        }
    }

    async fn read(&self, call: &Call, connection: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let object = self.row.object(self.row.api_version, &config);
        if object.name.is_empty() {
            return Err(Diagnostic::error("Missing name", "Set `name` in `metadata`.").at("metadata"));
        }
        let config = config.with("id", identity::id(&object));
        let Some(mut live) =
            lookup::read(&lookup::manager(call, connection, &config)?, &object, &config).await?
        else {
            let summary = format!("{object} does not exist");
            if !self.row.inherited {
                let detail = format!("Check its name and namespace. {}", lookup::ADVICE);
                return Err(Diagnostic::error(summary, detail).at("metadata"));
            }
            // Configurations written for hashicorp/kubernetes test for an object in this way.
            let detail = format!("The attributes of this data source are null. {}", lookup::ADVICE);
            call.report(Diagnostic::warning(summary, detail).at("metadata"));
            return Ok(config);
        };
        body::hide_last_applied_secret(&mut live);
        let mut value = KubernetesConventions::of_data_source(self.row).mapping().describe(&config, &live);
        behaviour::of(self.name, self.row).tidy(&config, &mut value);
        Ok(value)
    }
}
