//! `mrs_cluster`, the resource and the data source.

mod components;
mod create;
mod data_source;
mod delete;
mod drift;
mod groups;
mod hosts;
mod pending;
mod plan;
mod read;
mod record;
mod replacement;
mod request;
mod resize;
mod schema;
mod setup;
mod unclaimed;
mod update;
mod validate;
mod wait;

use operation::{Operation, Protections, Successor};
use tfplugin::{
    Call, Change, Diagnostic, Failure, Import, Moved, Plan, PlanRequest, Resource, State, Value, async_trait,
};

pub use self::data_source::ClusterDataSource;
use self::groups::Group;
use self::pending::Pending;
use self::schema::{TIMEOUTS, id, is_in_doubt, title};
use crate::api::Api;
use crate::arguments::arguments;
use crate::connection::Connection;
use crate::import;

/// The types whose state a `moved` block may bring.
const PREDECESSORS: [&str; 2] = ["huaweicloud_mapreduce_cluster", "flexibleengine_mrs_cluster_v2"];

#[derive(Default)]
pub struct ClusterResource {
    protections: Protections,
}

impl ClusterResource {
    /// Notes whether the cluster in `state` may be replaced by one with the name of `named`.
    fn note_protection(&self, connection: &Connection, named: &Value, state: &Value) {
        // The replacement of a cluster that is in doubt takes it over.
        let refusal = delete::recorded_refusal(state).filter(|_| !is_in_doubt(state));
        if let Some(name) = unique_name(connection, named) {
            self.protections.set(name, refusal);
        }
    }
}

#[async_trait]
impl Resource<Connection> for ClusterResource {
    arguments!(schema::resource, validate::cluster, TIMEOUTS);

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        Successor::forget(&mut state.private);
        if !connection.is_known() {
            return Ok(Some(state));
        }
        let api = api(call, connection, &state.value, Operation::Read)?;
        if !create::resolve_saved(&api, &mut state).await? {
            return Ok(None);
        }
        let record = read::record(&api, id(&state.value)).await;
        let record = record.map_err(|error| error.report(format!("Cannot read {}", title(&state.value))))?;
        let Some(record) = record else { return Ok(None) };
        record.warn_of_gap(call);
        let has_started = record.cluster.state() == "running";
        let pending = Pending::of(&state).filter(|pending| !(has_started && *pending == Pending::Start));
        Pending::save(pending, &mut state.private);
        drift::save_live(&record, &mut state.private);
        let value = record.refresh(&state.value);
        self.note_protection(connection, &value, &value);
        Ok(Some(State { value, ..state }))
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        if let Some(State { value: prior, .. }) = &request.prior {
            // A rename frees the old name.
            self.note_protection(connection, prior, &Value::Null);
            self.note_protection(connection, &request.proposed, prior);
        } else if let Some(name) = unique_name(connection, &request.config) {
            self.protections.check_create(&name)?;
        }
        Ok(plan::plan(call, request.prior.as_ref(), request.config))
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let api = api(call, connection, &change.config, Operation::Create)?;
        create::create(call, &api, change.planned, &change.config).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let Change { prior, planned, config, private } = change;
        let api = api(call, connection, &planned, Operation::Update)?.hiding(schema::secrets(&config));
        let mut prior = State { value: prior, private };
        if !create::resolve_saved(&api, &mut prior).await? {
            return create::create(call, &api, planned, &config).await;
        }
        let planned = planned.with("id", &prior.value["id"]);
        let mut state = update::update(call, &api, prior, &planned).await?;
        import::end_adoption(&mut state, &config, &replacement::SETS);
        Ok(state)
    }

    /// By the time of the delete, the cluster's jobs would be gone already.
    fn plan_destroy(&self, call: &Call, state: &State) {
        if let Some(refusal) = delete::recorded_refusal(&state.value) {
            call.report(refusal);
        }
    }

    async fn delete(&self, call: &Call, connection: &Connection, mut state: State) -> Result<(), Diagnostic> {
        let api = api(call, connection, &state.value, Operation::Delete)?.retrying_until_deadline();
        if !create::resolve_saved(&api, &mut state).await? {
            return Ok(());
        }
        if let Some(successor) = Successor::of(&state.private)
            && unclaimed::mark(call, &api, &state.value, &Value::from_json(&successor)).await?
        {
            return Ok(());
        }
        delete::delete(call, &api, &state.value).await
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let named = import::imported(import, &["id"])?.value;
        let api = api(call, connection, &named, Operation::Read)?;
        Ok(import::adopted(read::describe(&api, id(&named)).await?))
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        let moved = import::moved(&source, &PREDECESSORS, &self.schema().block)?;
        let mut value = moved.clone();
        // Huawei Cloud's provider ends the passwords' names in `_pass`.
        for (name, _) in schema::PASSWORDS {
            let theirs = source.stored[name.replace("_pwd", "_pass")].as_str();
            if let Some(password) = theirs.filter(|password| !password.is_empty()) {
                value.set(name, password);
            }
        }
        for group in Group::all(&moved) {
            let Some(block) = value.at_mut(&group.path) else { continue };
            if group.value["data_volume_size"].as_i64() == Some(0) {
                block.set("data_volume_size", Value::Null);
            }
            // Huawei Cloud's provider stores the roles that the service chose in the other types.
            if moved["type"].as_str() != Some("CUSTOM") {
                block.set("assigned_roles", Value::Null);
            }
        }
        setup::drop_empty_connections(&mut value);
        Ok(import::adopted(value))
    }
}

fn unique_name(connection: &Connection, cluster: &Value) -> Option<String> {
    Some(format!("{}/{}", connection.region(cluster)?, cluster["name"].as_str()?))
}

fn api<'a>(
    call: &Call,
    connection: &'a Connection,
    cluster: &Value,
    operation: Operation,
) -> Result<Api<'a>, Diagnostic> {
    Ok(connection.api(cluster, TIMEOUTS.deadline(call, cluster, operation))?.hiding(schema::secrets(cluster)))
}
