//! `helm_release`: a chart's objects as one resource, and a release that Helm itself can work on.
//!
//! The writing is the [applier's](k8s::applier), and what it knows is in Helm's [record]. State has the arguments, and a
//! masked view of each object for plans to show.

mod apply;
mod context;
mod crds;
mod dialect;
mod import;
mod inputs;
mod install;
mod plan;
mod record;
mod refresh;
mod render;
mod schema;
mod secrets;
mod state;
mod stored;
mod uninstall;

use operation::Operation;
use serde_json::Value as Json;
use tfplugin::{
    Call, Change, Diagnostic, Failure, IdentitySchema, Import, Plan, PlanRequest, Resource, Schema, State,
    Value, async_trait,
};

use self::context::Context;
pub use self::dialect::has_marks;
pub use self::import::Releases;
use self::inputs::Inputs;
pub use self::record::Driver;
use crate::client::Client;

pub struct Release;

#[async_trait]
impl Resource<Client> for Release {
    fn schema(&self) -> Schema {
        schema::schema()
    }

    /// Only this lets an apply clear the plan's `summary`, or write objects that no plan could foresee.
    fn legacy_type_system(&self) -> bool {
        true
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(IdentitySchema { version: 0, required: vec!["release_name"], optional: vec!["namespace"] })
    }

    fn identity(&self, state: &Value) -> Value {
        let (namespace, name) = schema::identity(state);
        Value::object([("namespace", namespace), ("release_name", name)])
    }

    fn validate(&self, call: &Call, config: &Value) {
        schema::validate(call, config);
    }

    fn upgrade(&self, version: i64, stored: Json) -> Result<Json, Diagnostic> {
        Ok(stored::upgrade(version, stored))
    }

    async fn read(&self, call: &Call, client: &Client, state: State) -> Result<Option<State>, Diagnostic> {
        if client.connection.known_cluster().is_none() {
            return Ok(Some(state));
        }
        client.connection.run.note_refresh();
        let (namespace, name) = schema::identity(&state.value);
        client.refreshed.lock().await.insert((namespace.into(), name.into()));
        let manager = &client.manager(call, &state.value, Operation::Read)?;
        refresh::refresh(&Context::new(client, manager, &state.value), &state).await
    }

    async fn plan(&self, call: &Call, client: &Client, request: PlanRequest) -> Result<Plan, Diagnostic> {
        let redacting = Redacting::new(call, &request.config);
        plan::plan(&redacting.inner, client, &request).await.map_err(|error| redacting.redact(error))
    }

    fn plan_destroy(&self, call: &Call, state: &State) {
        uninstall::warn(call, state);
    }

    async fn create(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        match self.update(call, client, change).await {
            // An error would taint the release. The CLI stops all the same.
            Err(Failure { state: Some(state), .. }) if call.cancellation().is_cancelled() => {
                let detail = "What it has written is recorded, and the next apply goes on from there.";
                call.report(Diagnostic::warning("Stopped installing the release", detail));
                Ok(*state)
            }
            other => other,
        }
    }

    async fn update(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        let redacting = Redacting::new(call, &change.config);
        let applied = apply::apply(&redacting.inner, client, &change).await;
        applied.map_err(|failure| Failure { diagnostic: redacting.redact(failure.diagnostic), ..failure })
    }

    async fn delete(&self, call: &Call, client: &Client, state: State) -> Result<(), Diagnostic> {
        let redacting = Redacting::new(call, &state.value);
        let manager = &client.manager(&redacting.inner, &state.value, Operation::Delete)?;
        let context = &Context::new(client, manager, &state.value);
        uninstall::destroy(context, &state).await.map_err(|error| redacting.redact(error))
    }

    async fn import(&self, call: &Call, client: &Client, import: Import) -> Result<State, Diagnostic> {
        import::import(call, client, &import).await
    }
}

/// A call whose diagnostics pass on to another when it is dropped, without the secrets among the values. Those can be
/// anywhere in what a server or a container says.
struct Redacting<'a> {
    inner: Call,
    outer: &'a Call,
    secrets: net::Redactor,
}

impl<'a> Redacting<'a> {
    fn new(outer: &'a Call, arguments: &Value) -> Self {
        let secrets =
            Inputs::new(arguments, None).map(|inputs| inputs.secrets.redactor()).unwrap_or_default();
        Self { inner: Call::new(outer.cancellation().clone()), outer, secrets }
    }

    fn redact(&self, diagnostic: Diagnostic) -> Diagnostic {
        Diagnostic { detail: self.secrets.redact(&diagnostic.detail), ..diagnostic }
    }
}

impl Drop for Redacting<'_> {
    fn drop(&mut self) {
        self.inner
            .take_diagnostics()
            .into_iter()
            .for_each(|diagnostic| self.outer.report(self.redact(diagnostic)));
    }
}
