//! `mrs_job`: one run of a job.

mod echo;
mod plan;
mod progress;
mod schema;
mod spec;
mod submit;

use std::time::Duration;

use runs::{Ending, Operation, Outcome, Phase, Report, Timeouts};
use tfplugin::{
    Call, Change, Diagnostic, Failure, Import, Moved, Plan, PlanRequest, Resource, Schema, State, Value,
    async_trait,
};

use self::spec::Spec;
use self::submit::Submission;
use crate::api::jobs::{Job, Jobs, Version};
use crate::api::json::Lenient;
use crate::api::{Error, Meaning};
use crate::origin;
use crate::provider::Connection;

const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, Duration::from_mins(20)),
    (Operation::Read, Duration::from_mins(5)),
    (Operation::Update, Duration::from_mins(20)),
    (Operation::Delete, Duration::from_mins(20)),
]);

pub struct JobResource;

#[async_trait]
impl Resource<Connection> for JobResource {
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
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        if !connection.is_known() {
            return Ok(Some(state));
        }
        let jobs = jobs(call, connection, &state.value, Operation::Read)?;
        let found = jobs.get(id(&state.value)).await;
        if found.as_ref().is_err_and(|error| error.means(Meaning::Busy)) {
            return Ok(Some(state));
        }
        let Some(job) = found.map_err(|error| error.report(format!("Cannot read {}", run(&state.value))))?
        else {
            // A job that was awaited stays too: whether it did its work is not for a refresh to guess.
            let stays = progress::has_ended(&state.value) || Outcome::recorded(&state.private).is_some();
            return Ok(stays.then_some(state));
        };
        if is_misread(&state) {
            describe(&mut state.value, &job)?;
        }
        progress::note(&mut state.value, &job);
        if let (Some(Outcome::Pending), Some(outcome)) =
            (Outcome::recorded(&state.private), progress::outcome(&state.value))
        {
            outcome.record(&mut state.private);
        }
        Ok(Some(state))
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
        let mut value = change.planned;
        let spec =
            Spec::from_value(&value).ok_or_else(|| Diagnostic::bug("The job's arguments are incomplete."))?;
        let mut jobs = jobs(call, connection, &value, Operation::Create)?;
        let syncs_user = value["sync_iam_user"].as_bool() == Some(true);
        let started = Submission { call, jobs: jobs.clone(), spec: &spec, syncs_user }.run().await?;

        jobs.version = started.version;
        value.set("id", started.id.as_str());
        value.set("region", jobs.api.region.as_str());
        value.set("api_version", started.version.name());
        value.set("status", "SUBMITTED");
        value.set("result", "UNDEFINED");
        let run = run(&value);
        let ending = match started.failure {
            Some(reason) => {
                value = value.with("status", "FAILED").with("result", "FAILED");
                Ending::Failed(Report::new(
                    format!("{run} failed"),
                    format!("Its submission failed: {reason}"),
                ))
            }
            None if waits(&value) => progress::wait(&jobs, &started.id, &run, &mut value, true).await,
            None => return Ok(value.into()),
        };
        runs::conclude(call, &run, Phase::Create, ending, value.into())
    }

    /// Nothing of a job can change. An update records Terraform's own arguments, or resumes a wait.
    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let mut state = State { value: change.planned, private: change.private };
        origin::settle(&mut state, &change.config, &schema::SPEC_ARGUMENTS);
        if !state.value["status"].is_unknown() {
            return Ok(state);
        }
        plan::PROGRESS.into_iter().for_each(|name| state.value.set(name, &change.prior[name]));
        let operation =
            if state.value["timeouts"]["update"].is_null() { Operation::Create } else { Operation::Update };
        let (jobs, run) = (jobs(call, connection, &state.value, operation)?, run(&state.value));
        let ending = progress::wait(&jobs, id(&change.prior), &run, &mut state.value, false).await;
        runs::conclude(call, &run, Phase::Update, ending, state)
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let jobs = jobs(call, connection, &state.value, Operation::Delete)?;
        let removed = progress::remove(&jobs, id(&state.value)).await;
        Ok(removed.map_err(|error| error.report(format!("Cannot stop and delete {}", run(&state.value))))?)
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let mut state = origin::imported(import, &["cluster_id", "id"])?;
        let jobs = jobs(call, connection, &state.value, Operation::Read)?;
        let summary = format!("Cannot import MRS job {}", id(&state.value));
        let job = find(&jobs, id(&state.value)).await.map_err(|error| error.report(&summary))?.ok_or_else(
            || {
                let detail = format!(
                    "Cluster {} in {} has no such job, or is gone.",
                    jobs.cluster_id, jobs.api.region
                );
                Diagnostic::error(summary, detail)
            },
        )?;
        state.value.set("region", jobs.api.region);
        describe(&mut state.value, &job)?;
        progress::note(&mut state.value, &job);
        Ok(state)
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        let value = origin::moved(&source, "flexibleengine_mrs_job_v2", &self.schema().block)?;
        Ok(origin::adopted(value.with("api_version", Version::V2.name())))
    }
}

fn jobs<'a>(
    call: &Call,
    connection: &'a Connection,
    job: &Value,
    operation: Operation,
) -> Result<Jobs<'a>, Diagnostic> {
    Ok(Jobs {
        api: connection.api(job, TIMEOUTS.deadline(call, job, operation))?.hiding(schema::secrets(job)),
        cluster_id: job["cluster_id"].as_str().unwrap_or_default().to_owned(),
        version: if job["api_version"].as_str() == Some(Version::V1.name()) {
            Version::V1
        } else {
            Version::V2
        },
    })
}

/// Looks in v2, then in v1.1, which many clusters refuse.
async fn find(v2: &Jobs<'_>, id: &str) -> Result<Option<Job>, Error> {
    let in_v2 = match v2.get(id).await {
        // No document says how a cluster without v2 refuses a read.
        answer @ (Ok(None) | Err(Error::Refused(_))) => answer,
        found => return found,
    };
    let lacks_v2 = in_v2.as_ref().is_err_and(|error| error.means(Meaning::V2Unavailable));
    let in_v1 = (Jobs { version: Version::V1, ..v2.clone() }).get(id).await;
    // v1.1 finds a job by its id alone, whichever cluster it ran on.
    let is_on_the_cluster = |job: &Job| job.record.text("cluster_id").is_none_or(|its| its == v2.cluster_id);
    match in_v1.map(|found| found.filter(is_on_the_cluster)) {
        Ok(None) | Err(Error::Refused(_)) if !lacks_v2 => in_v2,
        found => found,
    }
}

fn describe(value: &mut Value, job: &Job) -> Result<(), Diagnostic> {
    let spec = Spec::from_record(&job.record).ok_or_else(|| {
        let detail = format!("Its type is {}, which `mrs_job` does not have.", job.record["job_type"]);
        Diagnostic::error("Cannot adopt this MRS job", detail)
    })?;
    spec.write_to(value);
    Ok(())
}

/// Flexible Engine's provider takes the pieces of a statement with commas for program parameters.
fn is_misread(state: &State) -> bool {
    origin::is_adopted(&state.private)
        && !state.value["sql"].is_null()
        && state.value["program_parameters"].entries().keys().any(|option| !option.starts_with('-'))
}

fn waits(job: &Value) -> bool {
    job["wait"].as_bool() != Some(false)
}

fn id(job: &Value) -> &str {
    job["id"].as_str().unwrap_or_default()
}

/// The job's name in messages.
fn run(job: &Value) -> String {
    format!("MRS job {}", job["name"].as_str().unwrap_or(id(job)))
}
