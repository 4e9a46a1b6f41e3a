//! `kubernetes_bundle`: any number of objects from YAML, as one resource.
//!
//! The work is the [applier's](k8s::applier), and what it knows is in a record in the cluster. State has only that
//! record's id, and a masked view of each object for plans to show.

mod apply;
mod arguments;
mod delete;
mod dialect;
mod documents;
mod import;
mod legacy;
mod load;
mod moves;
mod plan;
mod refresh;
mod second_plan;
mod source;
mod state;

use k8s::applier::{Applier, Transfers};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use k8s_terraform::sets::{Masking, Reporter, Terms};
use serde_json::Value as Json;
use tfplugin::{
    Call, Catalog, Change, Diagnostic, Failure, Import, Moved, Plan, PlanRequest, Resource, Schema, State,
    Value, async_trait,
};

use self::dialect::BundleDialect;

const TERMS: Terms = Terms {
    noun: "bundle",
    source: "YAML",
    how_to_adopt: "To take them over from kubectl, Helm or another resource, set `adopt = true`.",
    how_to_move: "To move one, take it out of that bundle's YAML in the same run. If that bundle is in another state, \
                  first take it out there and list it in `keep`, then add it here with `adopt = true`.",
    how_to_wait_longer: "raise the limit in the `timeouts` block",
    how_to_drop_unknown_fields: None,
    record_rights: "A bundle keeps its record in a Secret. A plan needs the right to get Secrets in that namespace, and \
                    an apply the rights to create, update and delete them too.",
    how_to_discard_record: "If another run is writing it, try again. Otherwise delete it: the next apply is then an \
                            install, which keeps the objects and runs the install hooks.",
};

pub fn catalog() -> Catalog<Connection> {
    Catalog::default().resource("kubernetes_bundle", Bundle::default())
}

/// The resource type, and what the bundles of one process tell each other.
#[derive(Default)]
struct Bundle {
    transfers: Transfers,
}

impl Bundle {
    fn applier<'a>(&'a self, manager: &'a Manager<'a>, dialect: &'a BundleDialect) -> Applier<'a> {
        Applier { manager, dialect, transfers: &self.transfers }
    }
}

fn reporter<'a>(call: &'a Call, masking: &'a Masking) -> Reporter<'a> {
    Reporter { call, terms: &TERMS, masking }
}

#[async_trait]
impl Resource<Connection> for Bundle {
    fn schema(&self) -> Schema {
        arguments::block().into()
    }

    /// Only this lets an apply clear the plan's `summary`, or stop at Ctrl-C without an error that taints the bundle.
    fn legacy_type_system(&self) -> bool {
        true
    }

    fn validate(&self, call: &Call, config: &Value) {
        arguments::validate(call, config);
    }

    fn upgrade(&self, _version: i64, stored: Json) -> Result<Json, Diagnostic> {
        legacy::upgrade(stored)
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        self.refresh(call, connection, state).await
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        self.plan_change(call, connection, request).await
    }

    fn plan_destroy(&self, call: &Call, state: &State) {
        self.warn_of_destroy(call, &state.value);
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        match self.apply(call, connection, &change).await {
            // An error would taint the bundle. The CLI stops all the same.
            Err(Failure { state: Some(state), .. }) if call.cancellation().is_cancelled() => {
                let detail = "What it has written is recorded, and the next apply goes on from there.";
                call.report(Diagnostic::warning("Stopped applying the bundle", detail));
                Ok(*state)
            }
            other => other,
        }
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.apply(call, connection, &change).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        self.destroy(call, connection, &state).await
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let id = match &import {
            Import::Id(id) => id,
            Import::Identity(_) => "",
        };
        Ok(self.find(call, connection, id).await?.into())
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        let detail = "To take its objects over, forget that resource with a `removed` block that has \
                      `destroy = false`, and give the bundle `adopt = true`.";
        Err(Diagnostic::error(format!("Cannot move from {}", source.type_name), detail))
    }
}
