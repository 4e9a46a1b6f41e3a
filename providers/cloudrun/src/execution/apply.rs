//! Creating, updating and deleting a `cloudrun_job_execution`.

use std::time::Duration;

use operation::{Deadline, Ending, Operation, Outcome, Phase, Report, Timeouts, conclude};
use serde_json::{Value as Json, json};
use tfplugin::{Call, Change, Diagnostic, Failure, State, Value};

use super::state::{self, job_of, title};
use crate::client::Client;
use crate::google::{Error, Google};
use crate::json::text;
use crate::name::{JobName, parse_reference, short};
use crate::overrides;
use crate::run::{End, RunId, Runner, Start, Status, with_link};

pub const HOUR: Duration = Duration::from_secs(3600);
pub const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, HOUR),
    (Operation::Update, HOUR),
    (Operation::Delete, Duration::from_secs(600)),
]);

pub async fn create(call: &Call, client: &Client, planned: Value) -> Result<State, Failure> {
    let (job, deadline) = (job_of(&planned)?, TIMEOUTS.deadline(call, &planned, Operation::Create));
    let runner = Runner::new(call, client, &deadline, &job)?;
    check_project(call, client, &job, &planned).await?;
    let (run_id, start) = match client.recovered_runs.take(&recovery_key(&job, &planned)) {
        Some(execution) => (RunId::of(&execution), Start::Started(execution)),
        None => {
            let started = runner.start(overrides::encode(&planned["overrides"]).as_ref()).await;
            started.map_err(|report| Diagnostic::from(report).at("job"))?
        }
    };
    let mut state = State::from(planned.with("run_id", run_id.to_string()));
    match start {
        Start::Started(execution) => state::record(&execution, &mut state.value),
        Start::InDoubt(error) => {
            let report = error.report(format!("Cannot tell whether job {} was started", job.job));
            return lost_contact(call, Phase::Create, report, state);
        }
    }
    if state.value["wait"].as_bool() == Some(false) {
        return Ok(state);
    }
    wait(&runner, Phase::Create, state).await
}

/// Refuses a `job` whose id is in another project than `project` names.
pub async fn check_project(
    call: &Call,
    client: &Client,
    job: &JobName,
    config: &Value,
) -> Result<(), Diagnostic> {
    match parse_reference(config["job"].as_str().unwrap_or_default())?["project"].as_str() {
        Some(in_id) if !client.is_project_of(call, job, &in_id.into()).await? => {
            Err(state::conflict("project", in_id, &job.project))
        }
        _ => Ok(()),
    }
}

/// An update starts nothing. It resumes the wait if the plan left `status` unknown.
pub async fn update(call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
    let mut state = State { value: change.planned, private: change.private };
    if !state.value["status"].is_unknown() {
        return Ok(state);
    }
    for name in state::outputs().attributes.keys() {
        state.value.set(name, &change.prior[name.as_str()]);
    }
    if state.value["wait"].as_bool() == Some(false) {
        return Ok(state);
    }
    let (job, deadline) = (
        job_of(&state.value)?,
        TIMEOUTS.deadline(call, &state.value, Timeouts::for_resumed_wait(&state.value)),
    );
    let runner = Runner::new(call, client, &deadline, &job)?;
    if state.value["id"].is_null()
        && let Some(execution) = look_up(runner.google, &deadline, &state.value).await?
    {
        state::record(&execution, &mut state.value);
    }
    wait(&runner, Phase::Update, state).await
}

/// Cancels a run that is still going. A run that has ended is left in the job's history.
pub async fn delete(call: &Call, client: &Client, state: &Value) -> Result<(), Diagnostic> {
    if state["in_doubt"].as_bool() == Some(true) {
        return recover(call, client, state).await;
    }
    if state::recorded_status(state).has_ended() {
        return Ok(());
    }
    let (job, deadline) = (job_of(state)?, TIMEOUTS.deadline(call, state, Operation::Delete));
    let runner = Runner::new(call, client, &deadline, &job)?;
    let execution = look_up(runner.google, &deadline, state).await?;
    let Some(execution) = execution.filter(|it| !Status::of(it).has_ended()) else { return Ok(()) };
    let id = text(&execution["name"]);
    runner
        .cancel(id)
        .await
        .map_err(|error| error.diagnostic(format!("Cannot cancel execution {}", short(id))))
}

/// Finds out how a run in doubt went. Unless it failed, the resource that replaces it takes it over.
async fn recover(call: &Call, client: &Client, state: &Value) -> Result<(), Diagnostic> {
    let (job, deadline) = (job_of(state)?, TIMEOUTS.deadline(call, state, Operation::Update));
    let runner = Runner::new(call, client, &deadline, &job)?;
    let Some(mut execution) = look_up(runner.google, &deadline, state).await? else { return Ok(()) };
    if state["wait"].as_bool() != Some(false) {
        let end = runner.wait(text(&execution["name"]), |_, _| ()).await;
        match end.map_err(|error| error.diagnostic(format!("{} was not seen to finish", title(state))))? {
            End::Succeeded(ended) => execution = ended,
            End::Failed(_) | End::Vanished => return Ok(()),
        }
    }
    client.recovered_runs.put(recovery_key(&job, state), execution);
    Ok(())
}

/// Everything whose change asks for a new run.
fn recovery_key(job: &JobName, state: &Value) -> String {
    let triggers = Value::Object(state["triggers"].entries().clone()).to_json();
    json!([job.to_string(), triggers, overrides::encode(&state["overrides"])]).to_string()
}

/// The execution that a resource stands for: by its `id`, or by its `run_id` if the id never arrived.
pub async fn look_up(
    google: &Google,
    deadline: &Deadline,
    state: &Value,
) -> Result<Option<Json>, Diagnostic> {
    let job = job_of(state)?;
    let found = match state["id"].as_str() {
        Some(id) => google.execution(deadline, id).await,
        None => {
            google.find_run(deadline, &job, &RunId::parse(state["run_id"].as_str().unwrap_or_default())).await
        }
    };
    found.map_err(|error| error.diagnostic(format!("Cannot read an execution of job {}", job.job)))
}

async fn wait(runner: &Runner<'_>, phase: Phase, mut state: State) -> Result<State, Failure> {
    let title = title(&state.value);
    let Some(id) = state.value["id"].as_str().map(str::to_owned) else {
        return conclude(runner.call, &title, phase, Ending::Vanished, state);
    };
    if state::recorded_status(&state.value) == Status::Succeeded {
        return conclude(runner.call, &title, phase, Ending::Succeeded, state);
    }
    let ending = match runner.wait(&id, |execution, _| state::record(execution, &mut state.value)).await {
        Ok(End::Succeeded(_)) => Ending::Succeeded,
        Ok(End::Failed(report)) => Ending::Failed(report),
        Ok(End::Vanished) => Ending::Vanished,
        Err(error) if error.is_interruption() => Ending::Interrupted,
        Err(error) => {
            let report = error.report(format!("{title} was not seen to finish"));
            let report = with_link(report, runner.job, &id, state.value["log_uri"].as_str());
            match error {
                // Google kept answering, so the run is known to have been too slow.
                Error::Stopped { last: None, .. } => Ending::Abandoned(report),
                _ => return lost_contact(runner.call, phase, report, state),
            }
        }
    };
    conclude(runner.call, &title, phase, ending, state)
}

/// Saves a run whose outcome is unknown, so that the next apply finds out and does not start another.
fn lost_contact(call: &Call, phase: Phase, report: Report, mut state: State) -> Result<State, Failure> {
    if call.cancellation().is_cancelled() {
        return conclude(call, &title(&state.value), phase, Ending::Interrupted, state);
    }
    if phase == Phase::Update {
        return conclude(call, &title(&state.value), phase, Ending::Abandoned(report), state);
    }
    Outcome::Pending.record(&mut state.private);
    state.value.set("in_doubt", true);
    let advice = "The run is saved in state as in doubt. The next plan shows a replacement, but that apply first \
                  finds this run and waits for it. It starts another only if this one failed or never began.";
    Err(Failure::keeping(state, report.advice(advice)))
}
