//! `kubernetes_bundle`: any number of objects from YAML, as one resource.
//!
//! The CLI is slow on big values, so it sees only a compact [`view`] of each object. A plan compares the views of
//! the YAML with those in state, into which a refresh has written any drift. Each object is then written, waited for
//! and deleted by the same manager as any other resource's.

mod adoption;
mod apply;
mod arguments;
mod check;
mod desired;
mod digest;
mod documents;
mod hooks;
mod import;
mod inventory;
mod key;
mod load;
mod lookup;
mod owner;
mod parallel;
mod plan;
mod refresh;
mod release;
mod remove;
mod resume;
mod second_plan;
mod selector;
mod source;
mod step;
mod transfers;
mod view;
mod wait;
mod write;

use std::collections::BTreeSet;

use k8s_terraform::connection::Connection;
use k8s_terraform::warnings::lines;
use operation::Operation;
use tfplugin::{
    Call, Catalog, Change, Diagnostic, Failure, Import, Plan, PlanRequest, Resource, Schema, State, Value,
    async_trait,
};

use self::arguments::{Options, TIMEOUTS};
use self::inventory::Inventory;
use self::release::Release;
use self::remove::{Reason, Removal};
use self::resume::Unfinished;
use self::transfers::Transfers;

/// An apply reports this many failing objects, and counts the rest.
const ERRORS_SHOWN: usize = 20;

pub fn catalog() -> Catalog<Connection> {
    Catalog::default().resource("kubernetes_bundle", Bundle::default())
}

/// The resource type, and what the bundles of one process tell each other.
#[derive(Default)]
struct Bundle {
    transfers: Transfers,
    unfinished: Unfinished,
}

#[async_trait]
impl Resource<Connection> for Bundle {
    fn schema(&self) -> Schema {
        arguments::block().into()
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
        let Ok(manager) = connection.manager_for(call, TIMEOUTS, &state.value, Operation::Read) else {
            return Ok(Some(state));
        };
        let inventory =
            refresh::refresh(&manager, &Options::of(&state.value), Inventory::load(&state.value)?).await?;
        if !inventory.is_created {
            let detail = "The next apply goes on from where that one stopped. Even if the plan shows a replacement, \
                          nothing that is as configured is deleted or run again.";
            call.report(Diagnostic::warning("The bundle's first apply did not finish", detail));
        }
        let private = second_plan::mark_refreshed(connection, &state.value, &inventory.salt);
        Ok(Some(State { value: inventory.save(state.value), private }))
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        plan::plan(call, connection, &self.transfers, request).await
    }

    fn plan_destroy(&self, call: &Call, state: &Value) {
        let records = Inventory::load(state).unwrap_or_default().records;
        remove::announce(call, &Options::of(state), records.iter().collect(), Reason::Destroy);
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let mut inventory = self.unfinished.take(&Options::of(&change.planned).owner).unwrap_or_default();
        let (state, errors) = self.apply(call, connection, &change, Operation::Create, &mut inventory).await;
        if errors.is_empty() {
            return Ok(state.into());
        }
        if inventory.records.is_empty() {
            return Err(report(call, errors).into());
        }
        if !call.cancellation().is_cancelled() {
            return Err(Failure::keeping(state.into(), report(call, errors)));
        }
        // An error would taint the bundle. Without one, the CLI demands the planned objects; a refresh corrects them.
        let detail = "What it has written is saved in state, and the next apply goes on from there.";
        call.report(Diagnostic::warning("Stopped applying the bundle", detail));
        let planned = &change.planned["objects"];
        Ok(if planned.is_unknown() { state } else { state.with("objects", planned) }.into())
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let mut inventory = Inventory::load(&change.prior)?;
        let (mut state, errors) =
            self.apply(call, connection, &change, Operation::Update, &mut inventory).await;
        if errors.is_empty() {
            return Ok(state.into());
        }
        // Views that were not rewritten still mask what they masked.
        let masked: BTreeSet<_> = [&change.prior, &change.planned]
            .into_iter()
            .flat_map(|value| value["sensitive_fields"].strings())
            .collect();
        if !masked.is_empty() {
            state.set("sensitive_fields", Value::list(masked));
        }
        Err(Failure::keeping(state.into(), report(call, errors)))
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let manager = &connection.manager_for(call, TIMEOUTS, &state.value, Operation::Delete)?;
        let (options, mut inventory) = (&Options::of(&state.value), Inventory::load(&state.value)?);
        if resume::is_resumed(&options.owner, &inventory, &state.private) {
            self.unfinished.leave(options.owner.clone(), inventory);
            return Ok(());
        }
        let keys = inventory.records.keys().cloned().collect();
        let removal = Removal { manager, options, transfers: &self.transfers, reason: Reason::Destroy };
        removal.run(&mut inventory, keys).await.map_err(|errors| report(call, errors))
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let manager = connection.manager_for(call, TIMEOUTS, &Value::Null, Operation::Read)?;
        let id = match &import {
            Import::Id(id) => id,
            Import::Identity(_) => "",
        };
        Ok(import::import(&manager, id).await?.into())
    }
}

impl Bundle {
    /// Gives the state to save, and the errors.
    async fn apply(
        &self,
        call: &Call,
        connection: &Connection,
        Change { planned, .. }: &Change,
        operation: Operation,
        inventory: &mut Inventory,
    ) -> (Value, Vec<Diagnostic>) {
        let mut state = planned.clone();
        let applied = async {
            let one = |error| vec![error];
            let manager = &connection.manager_for(call, TIMEOUTS, planned, operation).map_err(one)?;
            inventory.ensure_salt().map_err(one)?;
            let loaded =
                load::load(call, connection, Some(manager), planned, inventory).await.map_err(one)?;
            plan::ensure_as_planned(planned, &loaded).map_err(one)?;
            state.set("yaml_digest", loaded.fingerprint.as_str());
            let release = Release {
                manager,
                options: &Options::of(planned),
                objects: &loaded.objects,
                transfers: &self.transfers,
            };
            plan::give_notice(&self.transfers, &release.options.owner, &loaded, inventory).await;
            apply::apply(release, &loaded.fingerprint, inventory).await
        };
        let errors = applied.await.err().unwrap_or_default();
        inventory.is_created |= errors.is_empty();
        (inventory.save(state), errors)
    }
}

/// Reports all errors but the last, and gives that. After an interruption they all say the same.
fn report(call: &Call, mut errors: Vec<Diagnostic>) -> Diagnostic {
    if call.cancellation().is_cancelled() {
        let detail = "What was done is saved in state, and the next run goes on from there.";
        return Diagnostic::error("The bundle was interrupted", detail);
    }
    errors.sort_by(|one, other| one.summary.cmp(&other.summary));
    if errors.len() > ERRORS_SHOWN {
        let others = errors.split_off(ERRORS_SHOWN);
        let detail = lines(others.iter().map(|error| &error.summary));
        errors.push(Diagnostic::error(format!("{} more objects failed", others.len()), detail));
    }
    let last = errors.pop().unwrap_or_else(|| Diagnostic::bug("A bundle failed with no error."));
    errors.into_iter().for_each(|error| call.report(error));
    last
}
