//! `mrs_cluster`, the resource and the data source.

mod changes;
mod groups;
mod lookup;
mod plan;
mod record;
mod request;
mod schema;

use std::time::Duration;

use runs::{Operation, Timeouts};
use tfplugin::{
    Call, Change, Diagnostic, Failure, Import, Moved, Plan, PlanRequest, Resource, Schema, State, Value,
    async_trait,
};

use self::changes::Problem;
use self::groups::Group;
pub use self::lookup::ClusterLookup;
use crate::api::Api;
use crate::origin;
use crate::provider::Connection;

const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, Duration::from_hours(1)),
    (Operation::Read, Duration::from_mins(5)),
    (Operation::Update, Duration::from_hours(3)),
    (Operation::Delete, Duration::from_mins(40)),
]);

pub struct ClusterResource;

#[async_trait]
impl Resource<Connection> for ClusterResource {
    fn schema(&self) -> Schema {
        schema::resource().block("timeouts", TIMEOUTS.block()).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        schema::validate(call, config);
        TIMEOUTS.validate(call, config);
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        if !connection.is_known() {
            return Ok(Some(state));
        }
        let api = api(call, connection, &state.value, Operation::Read)?;
        let record = changes::read(&api, id(&state.value)).await;
        let record = record.map_err(|error| error.report(format!("Cannot read {}", title(&state.value))))?;
        Ok(record.map(|record| State { value: record.refresh(&state.value), ..state }))
    }

    async fn plan(
        &self,
        call: &Call,
        _connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        Ok(plan::plan(call, request.prior.as_ref(), request.config))
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let Change { mut planned, config, .. } = change;
        let api = api(call, connection, &config, Operation::Create)?;
        let body = request::create(&planned, &config, &api.region, &changes::network(&api, &planned).await?);
        let id = changes::create(&api, planned["name"].as_str().unwrap_or_default(), &body).await?;
        planned.set("id", id);
        planned.set("region", api.region.as_str());

        let problem = match converge(&api, &Value::Null, &planned).await {
            Ok(value) => return Ok(value.into()),
            Err(problem) => problem,
        };
        let mut value = planned.with("status", "starting");
        let advice = match &problem {
            // An error would taint it, and the next apply would replace a cluster that is nearly up.
            Problem::Call(error) if error.is_interruption() => {
                let detail = "It goes on starting, and is saved in state. The next apply waits for it.";
                call.report(Diagnostic::warning(format!("Stopped waiting for {}", title(&value)), detail));
                return Ok(value.into());
            }
            Problem::Call(_) => " To wait for this cluster instead, `untaint` it first.",
            Problem::Gone => "",
            Problem::Ended(_, cluster) => {
                value.set("status", cluster.state());
                ""
            }
        };
        let report = (problem.report(&api, format!("{} did not start", title(&value))))
            .advice(format!("It is kept in state, tainted, so the next apply replaces it.{advice}"));
        Err(Failure::keeping(value.into(), report))
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let Change { prior, planned, config, private } = change;
        let api = api(call, connection, &planned, Operation::Update)?;
        match converge(&api, &prior, &planned).await {
            Ok(value) => {
                let mut state = State { value, private };
                origin::settle(&mut state, &config, &plan::SETS);
                Ok(state)
            }
            Err(problem) => {
                // Part of the change may have been made, and what was is saved.
                let record = changes::read(&api.in_grace(), id(&prior)).await.ok().flatten();
                let value = record.map(|record| record.refresh(&prior)).unwrap_or(prior);
                let report = problem.report(&api, format!("Cannot update {}", title(&value)));
                Err(Failure::keeping(
                    State { value, private },
                    report.advice("The next apply takes up from here."),
                ))
            }
        }
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let api = api(call, connection, &state.value, Operation::Delete)?;
        let deleted = changes::delete(call, &api.patient(), id(&state.value)).await;
        Ok(deleted.map_err(|error| error.report(format!("Cannot delete {}", title(&state.value))))?)
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let named = origin::imported(import, &["id"])?.value;
        let api = api(call, connection, &named, Operation::Read)?;
        Ok(origin::adopted(lookup::describe(&api, id(&named)).await?))
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        let moved = origin::moved(&source, "flexibleengine_mrs_cluster_v2", &self.schema().block)?;
        let mut value = moved.clone();
        for group in Group::all(&moved).filter(|group| group.value["data_volume_size"].as_i64() == Some(0)) {
            value
                .at_mut(&group.path)
                .into_iter()
                .for_each(|block| block.set("data_volume_size", Value::Null));
        }
        Ok(origin::adopted(value))
    }
}

/// Takes an existing cluster from `prior`, which is null for a new one, to `planned`, and fills in the unknowns.
async fn converge(api: &Api<'_>, prior: &Value, planned: &Value) -> Result<Value, Problem> {
    let id = id(planned);
    let is_starting = prior.is_null() || prior["status"].as_str() == Some("starting");
    if is_starting {
        changes::until_running(api, id, prior.is_null()).await?;
    }
    if planned["tags"] != prior["tags"] || is_starting {
        changes::retag(api, id, &prior["tags"], &planned["tags"]).await?;
    }
    for group in Group::all(planned) {
        if Group::all(prior).any(|old| old.name() == group.name() && old.size() != group.size()) {
            changes::resize(api, id, &group).await?;
        }
    }
    if !planned.has_unknown() {
        return Ok(planned.clone());
    }
    let record = changes::read(&api.patient(), id).await?.ok_or(Problem::Gone)?;
    Ok(fill(planned, &record.refresh(planned)))
}

/// The plan with its unknowns taken from `live`. Anything else that differs is for the next refresh.
fn fill(planned: &Value, live: &Value) -> Value {
    match planned {
        Value::Unknown => live.clone(),
        Value::List(items) => {
            Value::list(items.iter().enumerate().map(|(index, item)| fill(item, &live[index])))
        }
        Value::Object(entries) => {
            Value::object(entries.iter().map(|(key, item)| (key, fill(item, &live[key.as_str()]))))
        }
        known => known.clone(),
    }
}

fn api<'a>(
    call: &Call,
    connection: &'a Connection,
    cluster: &Value,
    operation: Operation,
) -> Result<Api<'a>, Diagnostic> {
    let passwords = schema::PASSWORDS.into_iter().filter_map(|(name, _)| request::password(cluster, name));
    Ok(connection.api(cluster, TIMEOUTS.deadline(call, cluster, operation))?.hiding(passwords))
}

fn id(cluster: &Value) -> &str {
    cluster["id"].as_str().unwrap_or_default()
}

fn title(cluster: &Value) -> String {
    format!("MRS cluster {}", cluster["name"].as_str().unwrap_or(id(cluster)))
}
