//! The one list resource behind every type.

use k8s_terraform::connection::Connection;
use tfplugin::{
    Attribute, Block, Call, Diagnostic, ListRequest, ListResource, Listed, Results, Type, Value, async_trait,
};

use super::search::{self, INCLUDE_GENERATED, Search};
use crate::resources::shared::listing::{self, Importable};

pub(super) struct List(pub Box<dyn Importable>);

#[async_trait]
impl ListResource<Connection> for List {
    fn schema(&self) -> Block {
        let description = "Also finds what Kubernetes, controllers, bundles and Helm releases made.";
        listing::with_selectors(self.0.list_block())
            .attribute(INCLUDE_GENERATED, Attribute::optional(Type::Bool, description))
    }

    fn validate(&self, call: &Call, config: &Value) {
        listing::validate(call, config);
    }

    async fn list(
        &self,
        call: &Call,
        connection: &Connection,
        request: ListRequest,
        results: Results,
    ) -> Result<(), Diagnostic> {
        let manager = search::manager(call, connection)?;
        let kind = self.0.kind(&manager, &request.config).await?;
        let mut search = Search::new(call, connection.cluster()?, &*self.0, &kind, &request.config);
        while let Some((object, live)) = search.next().await? {
            let state = if request.includes_state {
                self.0.state(connection, &object, &live)
            } else {
                self.0.stub(&object)
            };
            if !results.send(Listed { display_name: object.to_string(), state }).await {
                break;
            }
        }
        Ok(())
    }

    /// State does not say who wrote a field, so this reads the object again.
    async fn generate_config(
        &self,
        call: &Call,
        connection: &Connection,
        state: &Value,
    ) -> Result<Option<Value>, Diagnostic> {
        match search::manager(call, connection)?.find(&self.0.object_id(state)).await? {
            Some(found) => search::config(call, connection, &*self.0, &found).await.map(Some),
            None => Ok(None),
        }
    }
}
