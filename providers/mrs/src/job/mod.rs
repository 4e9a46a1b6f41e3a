//! `mrs_job`: one run of a job.

mod doubt;
mod namesakes;
mod options;
mod plan;
mod progress;
mod readback;
mod run;
mod schema;
mod spec;
mod submit;
mod unclaimed;

use std::time::Duration;

use operation::{Claims, Operation, Outcome, Successor, Timeouts};
use tfplugin::{
    Call, Change, Diagnostic, Failure, Import, Moved, Plan, PlanRequest, Resource, State, Value, async_trait,
};

use self::doubt::{Doubt, Finding};
use self::namesakes::Namesakes;
use self::run::Run;
use self::schema::{has_lost_contact, id, title};
use self::spec::Spec;
use crate::api::jobs::{Job, Jobs, Version};
use crate::api::json::Lenient;
use crate::api::{Error, Meaning};
use crate::arguments::arguments;
use crate::connection::Connection;
use crate::import;

const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, Duration::from_mins(20)),
    (Operation::Read, Duration::from_mins(5)),
    (Operation::Update, Duration::from_mins(20)),
    (Operation::Delete, Duration::from_mins(20)),
]);

/// The types whose state a `moved` block may bring.
const PREDECESSORS: [&str; 2] = ["huaweicloud_mapreduce_job", "flexibleengine_mrs_job_v2"];

#[derive(Default)]
pub struct JobResource {
    namesakes: Namesakes,
    claims: Claims,
}

impl JobResource {
    fn run<'a>(
        &'a self,
        call: &'a Call,
        connection: &'a Connection,
        state: State,
        operation: Operation,
    ) -> Result<Run<'a>, Diagnostic> {
        let jobs = jobs(call, connection, &state.value, operation)?;
        Ok(Run {
            call,
            jobs,
            namesakes: &self.namesakes,
            claims: &self.claims,
            title: title(&state.value),
            state,
        })
    }
}

#[async_trait]
impl Resource<Connection> for JobResource {
    arguments!(schema::resource, schema::validate, TIMEOUTS);

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        Successor::forget(&mut state.private);
        // A result is final, whether or not MRS remembers the job or can be asked.
        let is_final = progress::outcome(&state.value).is_some() && !is_misread(&state);
        if is_final || !connection.is_known() {
            return Ok(Some(state));
        }
        let jobs = jobs(call, connection, &state.value, Operation::Read)?;
        match doubt::resolve_saved(&jobs, &mut state).await {
            Finding::Started(_) => {}
            Finding::NotStarted => return Ok(None),
            Finding::Unclear(why) => {
                call.report(Diagnostic::warning(Doubt::summary(&title(&state.value)), why));
                return Ok(Some(state));
            }
        }
        let job = match jobs.get(id(&state.value)).await {
            Ok(Some(job)) => job,
            // Forgetting a job would run it again, and whether it did its work is not for a refresh to guess.
            Ok(None) => return Ok(Some(state)),
            Err(error) if error.means(Meaning::Busy) || progress::has_ended(&state.value) => {
                log::info!("Cannot read {}: {error}", title(&state.value));
                return Ok(Some(state));
            }
            // A refresh only updates outputs, so one cluster's job API must not block every plan.
            Err(error @ Error::Refused(_)) if !error.is_inconclusive() => {
                let summary = format!("Cannot read {}", title(&state.value));
                call.report(Diagnostic::warning(
                    summary,
                    format!("It stays as it was last seen, since {error}"),
                ));
                return Ok(Some(state));
            }
            Err(error) => return Err(error.report(format!("Cannot read {}", title(&state.value))).into()),
        };
        if is_misread(&state) {
            describe(&mut state, &job)?;
        }
        progress::record(&mut state.value, &job);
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
        self.run(call, connection, change.planned.into(), Operation::Create)?.create().await
    }

    /// Nothing of a job can change. An update records Terraform's own arguments, or resumes a run.
    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let mut state = State { value: change.planned, private: change.private };
        import::end_adoption(&mut state, &change.config, &schema::SPEC_ARGUMENTS);
        if !state.value["status"].is_unknown() {
            return Ok(state);
        }
        for name in ["id", "api_version"].into_iter().chain(plan::PROGRESS) {
            state.value.set(name, &change.prior[name]);
        }
        let operation = Timeouts::for_resumed_wait(&state.value);
        self.run(call, connection, state, operation)?.resume(has_lost_contact(&change.prior)).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        self.run(call, connection, state, Operation::Delete)?.remove().await
    }

    async fn import(
        &self,
        call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        let mut state = import::imported(import, &["cluster_id", "id"])?;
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
        describe(&mut state, &job)?;
        progress::record(&mut state.value, &job);
        Ok(state)
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        let value = import::moved(&source, &PREDECESSORS, &self.schema().block)?;
        Ok(import::adopted(value.with("api_version", Version::V2.name())))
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

fn describe(state: &mut State, job: &Job) -> Result<(), Diagnostic> {
    let spec = Spec::from_record(&job.record).ok_or_else(|| {
        let detail = format!("Its type is {}, which `mrs_job` does not have.", job.record["job_type"]);
        Diagnostic::error("Cannot adopt this MRS job", detail)
    })?;
    spec.write_to(&mut state.value);
    state.private.set(plan::UNMASKED_OPTIONS, spec.options);
    Ok(())
}

/// Huawei Cloud's and Flexible Engine's providers take the pieces of a statement with commas for program parameters.
fn is_misread(state: &State) -> bool {
    import::is_adopted(&state.private)
        && !state.value["sql"].is_null()
        && state.value["program_parameters"].entries().keys().any(|option| !option.starts_with('-'))
}
