//! `kubernetes_manifest`: any object, written as in YAML, and the data sources that read any object.
//!
//! A refresh writes the live value of each configured field that has drifted into the state's `manifest`. So a plan
//! compares the state with the configuration and no more, and `ignore_changes` works as it does elsewhere.
//!
//! Private data stays as it came, since hashicorp/kubernetes refuses any but its own. Our records are attributes.

mod apply;
mod arguments;
mod check;
mod conform;
mod data;
mod drift;
mod edit;
pub(crate) mod fragment;
mod import;
mod object;
mod openapi;
mod plan;
mod quirks;
mod refresh;
mod target;
mod types;
mod waiting;

use runs::Operation;
use tfplugin::{
    Call, Catalog, Change, Diagnostic, Failure, IdentitySchema, Import, Moved, Plan, PlanRequest, Resource,
    Schema, State, Value, async_trait,
};

use self::arguments::TIMEOUTS;
use self::openapi::Schemas;
use crate::functions;
use crate::provider::Connection;

/// The resource, the data sources and the functions.
pub fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .resource("kubernetes_manifest", Manifest::default())
        .data_source("kubernetes_resource", data::One)
        .data_source("kubernetes_resources", data::Many)
        .function("manifest_decode", functions::Decode)
        .function("manifest_decode_multi", functions::DecodeMulti)
        .function("manifest_encode", functions::Encode)
}

#[derive(Default)]
struct Manifest {
    schemas: Schemas,
}

/// What one call works with.
struct Context<'a> {
    call: &'a Call,
    connection: &'a Connection,
    schemas: &'a Schemas,
    deadline: runs::Deadline,
}

impl Manifest {
    fn context<'a>(
        &'a self,
        call: &'a Call,
        connection: &'a Connection,
        resource: &Value,
        operation: Operation,
    ) -> Context<'a> {
        Context {
            call,
            connection,
            schemas: &self.schemas,
            deadline: TIMEOUTS.deadline(call, resource, operation),
        }
    }
}

#[async_trait]
impl Resource<Connection> for Manifest {
    fn schema(&self) -> Schema {
        Schema { version: 1, block: arguments::block() }
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(IdentitySchema {
            version: 1,
            required: vec!["api_version", "kind", "name"],
            optional: vec!["namespace"],
        })
    }

    fn identity(&self, state: &Value) -> Value {
        target::Target::of(&state["object"]).identity()
    }

    fn validate(&self, call: &Call, config: &Value) {
        arguments::validate(call, config);
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let value =
            self.context(call, connection, &state.value, Operation::Read).refresh(state.value).await?;
        Ok(value.map(|value| State { value, private: state.private }))
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let context = self.context(call, connection, &request.config, Operation::Read);
        match request.prior {
            Some(prior) => context.plan_update(prior.value, request.config).await,
            None => Ok(context.plan_create(request.config).await),
        }
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.context(call, connection, &change.planned, Operation::Create).create(change).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.context(call, connection, &change.planned, Operation::Update).update(change).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        self.context(call, connection, &state.value, Operation::Delete).delete(&state.value).await
    }

    async fn import(&self, _: &Call, connection: &Connection, import: Import) -> Result<State, Diagnostic> {
        // Without a cluster, the refresh that follows would pass anything.
        connection.cluster()?;
        Ok(import::state(&import::target(&import)?).into())
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        Ok(import::state(&import::moved_target(&source)?).into())
    }
}
