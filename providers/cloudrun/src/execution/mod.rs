//! `cloudrun_job_execution`: one run of a job.

mod failure;
mod status;

use std::time::Duration;

use runs::{Deadline, Ending, Next, Operation, Outcome, Phase, Timeouts, conclude};
use serde_json::Value as Json;
use tfplugin::{
    Attribute, Call, Change, Diagnostic, Failure, Path, Plan, PlanRequest, Resource, Schema, State, Type,
    Value, async_trait,
};

use self::status::Status;
use crate::google::{Error, GRACE, Google, READ_LIMIT, Start, text};
use crate::name::{JobName, Part, parse_reference, short};
use crate::overrides;
use crate::provider::Client;

const HOUR: Duration = Duration::from_secs(3600);
const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, HOUR),
    (Operation::Update, HOUR),
    (Operation::Delete, Duration::from_secs(600)),
]);

pub struct ExecutionResource;

#[async_trait]
impl Resource<Client> for ExecutionResource {
    fn schema(&self) -> Schema {
        let place = |description| Attribute::optional_computed(Type::String, description);
        let mut block = status::outputs()
            .attribute("job", Attribute::required(Type::String, "The job's id or name."))
            .attribute("project", place("The job's project, if `job` is a name. Defaults to the provider's."))
            .attribute("location", place("The job's region, if `job` is a name. Defaults to the provider's."))
            .attribute(
                "triggers",
                Attribute::optional(Type::map(Type::String), "A change here starts a new run."),
            )
            .attribute(
                "wait",
                Attribute::optional_computed(Type::Bool, "Whether apply waits for success. On by default."),
            )
            .attribute(
                "run_id",
                Attribute::computed(Type::String, "The mark by which the provider knows its own run."),
            )
            .block("overrides", overrides::block())
            .block("timeouts", TIMEOUTS.block());
        block.description = "One run of a Cloud Run job.".into();
        block.into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        Part::Project.validate(call, config, "project");
        Part::Region.validate(call, config, "location");
        overrides::validate(call, config, &Path::new("overrides"));
        TIMEOUTS.validate(call, config);
        if let Err(error) = written_job(config) {
            call.report(error);
        }
    }

    async fn plan(&self, call: &Call, client: &Client, request: PlanRequest) -> Result<Plan, Diagnostic> {
        let prior = request.prior.as_ref().map_or(&Value::Null, |prior| &prior.value);
        let mut job = written_job(&request.config)?;
        client.locate(&mut job, prior)?;
        let mut planned =
            request.proposed.with("project", &job["project"]).with("location", &job["location"]);
        if request.config["wait"].is_null() {
            planned.set("wait", true);
        }
        let Some(State { value: prior, private }) = &request.prior else {
            self.schema().block.mark_computed_unknown(&mut planned);
            return Ok(planned.into());
        };

        let mut replace = causes_of_a_new_run(prior, &planned, &job);
        let waits = planned["wait"].as_bool() != Some(false);
        let begins_to_wait =
            waits && prior["wait"].as_bool() == Some(false) && Status::recorded(prior) != Status::Succeeded;
        let next = Next::after(private, waits);
        if next == Next::RunAgain {
            let detail =
                format!("It will be run again. Its logs: {}", prior["log_uri"].as_str().unwrap_or("none"));
            call.report(Diagnostic::warning(format!("{} did not succeed", title(prior)), detail));
            replace.push("status".into());
        }
        if next != Next::Nothing || begins_to_wait {
            let outputs = status::outputs().attributes.into_keys();
            let changing =
                outputs.filter(|name| !matches!(name.as_str(), "id" | "name") || prior["id"].is_null());
            changing.for_each(|name| planned.set(name, Value::Unknown));
        }
        Ok(Plan { value: planned, replace, private: None })
    }

    async fn create(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        let (google, job) = (client.google()?, job_of(&change.planned)?);
        let deadline = TIMEOUTS.deadline(call, &change.planned, Operation::Create);
        let overrides = overrides::encode(&change.planned["overrides"]);
        let run_id = format!("{:032x}", fastrand::u128(..));
        let start = google.start(&deadline, &job, overrides.as_ref(), &run_id).await;
        let mut state = State::from(change.planned.with("run_id", run_id));
        match start.map_err(|error| error.diagnostic(format!("Cannot run job {}", job.job)).at("job"))? {
            Start::Started(execution) => status::record(&execution, &mut state.value),
            Start::InDoubt(error) => {
                let ending = lost_contact(
                    &error,
                    &format!("Cannot tell whether job {} was started", job.job),
                    &job,
                    &state.value,
                );
                return conclude(call, &title(&state.value), Phase::Create, ending, state);
            }
        }
        if state.value["wait"].as_bool() == Some(false) {
            return Ok(state);
        }
        wait(call, client, &deadline, Phase::Create, state).await
    }

    async fn update(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        let deadline = TIMEOUTS.deadline(call, &change.planned, Operation::Update);
        let mut state = State { value: change.planned, private: change.private };
        if !state.value["status"].is_unknown() {
            return Ok(state);
        }
        for name in status::outputs().attributes.keys() {
            state.value.set(name, &change.prior[name.as_str()]);
        }
        if state.value["wait"].as_bool() == Some(false) {
            return Ok(state);
        }
        wait(call, client, &deadline, Phase::Update, state).await
    }

    async fn read(
        &self,
        call: &Call,
        client: &Client,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        // A run that has ended stays so, whether or not Google remembers it.
        let Some(google) = client.google_if_known().filter(|_| !Status::recorded(&state.value).has_ended())
        else {
            return Ok(Some(state));
        };
        let Some(execution) = look_up(google, &Deadline::new(call, READ_LIMIT), &state.value).await? else {
            let was_started = !state.value["id"].is_null();
            return Ok(was_started.then_some(state));
        };
        status::record(&execution, &mut state.value);
        if Outcome::recorded(&state.private).is_some() {
            let waits = state.value["wait"].as_bool() == Some(true);
            match Status::of(&execution) {
                Status::Succeeded => Outcome::Succeeded.record(&mut state.private),
                Status::Failed | Status::Cancelled if waits => Outcome::Failed.record(&mut state.private),
                _ => {}
            }
        }
        Ok(Some(state))
    }

    /// Cancels a run that is still going. One that has ended is left in the job's history.
    async fn delete(&self, call: &Call, client: &Client, state: State) -> Result<(), Diagnostic> {
        if Status::recorded(&state.value).has_ended() {
            return Ok(());
        }
        let google = client.google()?;
        let deadline = TIMEOUTS.deadline(call, &state.value, Operation::Delete);
        let has_ended = |execution: &Json| Status::of(execution).has_ended();
        let Some(execution) = look_up(google, &deadline, &state.value).await?.filter(|it| !has_ended(it))
        else {
            return Ok(());
        };
        let id = text(&execution["name"]);
        let cancelled = match google.cancel(&deadline, id).await {
            Err(error) if !error.has_status("FAILED_PRECONDITION") => Err(error),
            _ => google.follow(&deadline, id, has_ended).await.map(drop),
        };
        cancelled.map_err(|error| error.diagnostic(format!("Cannot cancel execution {}", short(id))))
    }
}

/// The `project`, `location` and `name` of the job, as far as the arguments give them.
fn written_job(config: &Value) -> Result<Value, Diagnostic> {
    let mut job = match config["job"].as_str() {
        Some(reference) => parse_reference(reference).map_err(|error| error.at("job"))?,
        None => Value::object(["project", "location", "name"].map(|part| (part, Value::Unknown))),
    };
    for part in ["project", "location"].into_iter().filter(|part| !config[*part].is_null()) {
        if let (Some(in_id), Some(written)) = (job[part].as_str(), config[part].as_str())
            && in_id != written
        {
            let detail = format!("`job` is in {in_id}, but `{part}` is {written}. Leave `{part}` out.");
            return Err(Diagnostic::error(format!("Conflicting {part}"), detail).at(part));
        }
        job.set(part, &config[part]);
    }
    Ok(job)
}

fn job_of(state: &Value) -> Result<JobName, Diagnostic> {
    JobName::of(&written_job(state)?)
}

/// Only a change of meaning counts: a job's id in place of its name must not repeat a migration.
fn causes_of_a_new_run(prior: &Value, planned: &Value, job: &Value) -> Vec<Path> {
    let (triggers, overrides) = (&planned["triggers"], &planned["overrides"]);
    let changes = [
        ("job", written_job(prior).is_ok_and(|before| before["name"] != job["name"])),
        ("project", prior["project"] != job["project"]),
        ("location", prior["location"] != job["location"]),
        ("triggers", triggers.has_unknown() || prior["triggers"].entries() != triggers.entries()),
        (
            "overrides",
            overrides.has_unknown() || overrides::encode(&prior["overrides"]) != overrides::encode(overrides),
        ),
    ];
    changes.into_iter().filter(|(_, has_changed)| *has_changed).map(|(name, _)| name.into()).collect()
}

fn title(state: &Value) -> String {
    state["name"].as_str().map_or_else(|| "the execution".to_owned(), |name| format!("Execution {name}"))
}

/// The execution that a resource stands for: by its id, or by its marker if the id never arrived.
async fn look_up(google: &Google, deadline: &Deadline, state: &Value) -> Result<Option<Json>, Diagnostic> {
    let job = job_of(state)?;
    let found = match state["id"].as_str() {
        Some(id) => google.execution(deadline, id).await,
        None => google.marked_execution(deadline, &job, state["run_id"].as_str().unwrap_or_default()).await,
    };
    found.map_err(|error| error.diagnostic(format!("Cannot read an execution of job {}", job.job)))
}

async fn wait(
    call: &Call,
    client: &Client,
    deadline: &Deadline,
    phase: Phase,
    mut state: State,
) -> Result<State, Failure> {
    let (google, job) = (client.google()?, job_of(&state.value)?);
    if state.value["id"].is_null()
        && let Some(execution) = look_up(google, deadline, &state.value).await?
    {
        status::record(&execution, &mut state.value);
    }
    let ended = match state.value["id"].as_str().map(str::to_owned) {
        None => Ok(None),
        Some(id) => {
            let watch = |execution: &Json| {
                status::record(execution, &mut state.value);
                Status::of(execution).has_ended()
            };
            google.follow(deadline, &id, watch).await
        }
    };
    let title = title(&state.value);
    let ending = match ended {
        Ok(Some(execution)) if Status::of(&execution) == Status::Succeeded => Ending::Succeeded,
        Ok(Some(execution)) => {
            let deadline = Deadline::new(call, GRACE * 2);
            Ending::Failed(failure::explain(google, &deadline, &job, &execution, client.shows_logs).await)
        }
        Ok(None) => Ending::Vanished,
        Err(error) => lost_contact(&error, &format!("{title} was not seen to finish"), &job, &state.value),
    };
    conclude(call, &title, phase, ending, state)
}

fn lost_contact(error: &Error, summary: &str, job: &JobName, state: &Value) -> Ending {
    match state["id"].as_str() {
        _ if error.is_interruption() => Ending::Interrupted,
        Some(id) => {
            Ending::Abandoned(failure::with_link(error.report(summary), job, id, state["log_uri"].as_str()))
        }
        None => Ending::Abandoned(error.report(summary)),
    }
}
