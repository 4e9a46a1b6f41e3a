//! Creating, updating and deleting a `cloudrun_job_execution`.
//!
//! A create that does not see its run end has to fail, and the CLI then taints the resource. `in_doubt` tells the
//! replacement's delete to leave the run [unclaimed](super::unclaimed) for the create.

use std::time::Duration;

use operation::{Deadline, Ending, Operation, Outcome, Phase, Report, Successor, Timeouts, conclude};
use serde_json::Value as Json;
use tfplugin::{Call, Change, Diagnostic, Failure, State, Value};

use super::state::{self, is_in_doubt, job_of, title};
use super::unclaimed;
use crate::client::Client;
use crate::google::{Error, GRACE, Google, READ_LIMIT};
use crate::json::text;
use crate::name::{JobName, may_be_one_project, parse_reference, short};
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
    let live = runner.read_job().await?;
    if let Some(state) = take_over(&runner, &live, &planned).await? {
        let waited = wait(&runner, Phase::Create, state).await;
        return release(&runner, waited).await;
    }
    let (run_id, start) = runner.start(&live, overrides::encode(&planned["overrides"]).as_ref()).await?;
    let mut state = State::from(planned.with("run_id", run_id.to_string()));
    match start {
        Start::Started(execution) => state::record(&execution, &mut state.value),
        Start::InDoubt(error) => {
            let report = error.report(format!("Cannot tell whether job {} was started", job.job));
            return outcome_unseen(&runner, Phase::Create, report, state).await;
        }
    }
    wait(&runner, Phase::Create, state).await
}

/// The state of an unclaimed run with this configuration, unless there is none or it has failed.
async fn take_over(runner: &Runner<'_>, job: &Json, planned: &Value) -> Result<Option<State>, Diagnostic> {
    while let Some(id) = unclaimed::claim(runner, job, planned) {
        let found = runner.google.execution(runner.deadline, &id).await;
        let mut value = planned.clone();
        match found.map_err(|error| runner.cannot_run(&error))? {
            Some(execution) if matches!(Status::of(&execution), Status::Failed | Status::Cancelled) => {
                let unmarked = unclaimed::unmark(runner, runner.deadline, &id).await;
                unmarked.map_err(|error| runner.cannot_run(&error))?;
                continue;
            }
            Some(execution) => {
                value.set("run_id", RunId::of(&execution).to_string());
                state::record(&execution, &mut value);
            }
            // The wait reports that it has vanished.
            None => value = value.with("name", short(&id)).with("id", id),
        }
        return Ok(Some(value.into()));
    }
    Ok(None)
}

/// Removes the mark of a run that was in doubt and no longer is, or `-replace` would take the run for a new one.
async fn release(runner: &Runner<'_>, waited: Result<State, Failure>) -> Result<State, Failure> {
    let state = waited.as_ref().map_or_else(|failure| failure.state.as_deref(), Some);
    let Some(state) = state.filter(|state| !is_in_doubt(&state.value)) else { return waited };
    let Some(id) = state.value["id"].as_str() else { return waited };
    let limit = if runner.call.cancellation().is_cancelled() { GRACE } else { READ_LIMIT };
    let Err(error) = unclaimed::unmark(runner, &Deadline::grace(limit), id).await else { return waited };
    let report = error.report(format!("Cannot remove the mark of {} from its job", title(&state.value)));
    let kept = State { value: state.value.clone().with("in_doubt", true), private: state.private.clone() };
    if let Err(failure) = waited {
        runner.call.report(failure.diagnostic);
    }
    Err(Failure::keeping(kept, report.advice("The next apply tries again, and keeps this run.")))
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
    let (resumes, may_be_marked) = (state.value["status"].is_unknown(), is_in_doubt(&change.prior));
    if !resumes && !may_be_marked {
        return Ok(state);
    }
    for name in state::outputs().attributes.keys() {
        state.value.set(name, &change.prior[name.as_str()]);
    }
    let (job, deadline) = (
        job_of(&state.value)?,
        TIMEOUTS.deadline(call, &state.value, Timeouts::for_resumed_wait(&state.value)),
    );
    let runner = Runner::new(call, client, &deadline, &job)?;
    if resumes
        && state.value["id"].is_null()
        && let Some(execution) = look_up(runner.google, &deadline, &state.value).await?
    {
        state::record(&execution, &mut state.value);
    }
    let waited = if resumes { wait(&runner, Phase::Update, state).await } else { Ok(state) };
    if may_be_marked { release(&runner, waited).await } else { waited }
}

/// Cancels a run that is still going, unless it is in doubt and the resource that replaces it asks for the same.
/// A run that has ended is left in the job's history.
pub async fn delete(call: &Call, client: &Client, state: State) -> Result<(), Diagnostic> {
    let State { value: state, private } = &state;
    if state::recorded_status(state).has_ended() && !is_in_doubt(state) {
        return Ok(());
    }
    let (job, deadline) = (job_of(state)?, TIMEOUTS.deadline(call, state, Operation::Delete));
    let runner = Runner::new(call, client, &deadline, &job)?;
    let execution = look_up(runner.google, &deadline, state).await?;
    let found = execution.as_ref().map(|execution| text(&execution["name"]));
    let Some(id) = found.or(state["id"].as_str()).filter(|id| !client.claims.is_taken(id)) else {
        return Ok(());
    };
    let has_failed = matches!(state::recorded_status(state), Status::Failed | Status::Cancelled);
    let is_wanted = Successor::of(private).is_some_and(|successor| is_same_run(&job, state, &successor));

    if is_in_doubt(state) && is_wanted && !has_failed {
        return unclaimed::mark(&runner, &deadline, id, state).await.map_err(|error| {
            let report = error.report(format!("Cannot keep execution {} for its replacement", short(id)));
            let advice =
                "That takes an annotation on the job. To keep the run without one, `untaint` the resource.";
            report.advice(advice).into()
        });
    }
    let cannot =
        |action: &str, error: Error| error.diagnostic(format!("Cannot {action} execution {}", short(id)));
    if execution.as_ref().is_some_and(|execution| !Status::of(execution).has_ended()) {
        runner.cancel(id).await.map_err(|error| cannot("cancel", error))?;
    }
    if is_in_doubt(state) {
        unclaimed::unmark(&runner, &deadline, id)
            .await
            .map_err(|error| cannot("remove the mark of", error))?;
    }
    Ok(())
}

/// What the plan of a new run tells the delete of the run that it replaces: its job and its configuration.
pub fn successor(job: &Value, planned: &Value) -> Option<[String; 4]> {
    let JobName { project, region, job } = JobName::of(job).ok()?;
    let is_known = !planned["triggers"].has_unknown() && !planned["overrides"].has_unknown();
    is_known.then(|| [project, region, job, unclaimed::configuration(planned)])
}

fn is_same_run(job: &JobName, state: &Value, [project, region, name, configuration]: &[String; 4]) -> bool {
    (*project == job.project || may_be_one_project(project, &job.project))
        && (region, name) == (&job.region, &job.job)
        && *configuration == unclaimed::configuration(state)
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
    if state.value["wait"].as_bool() == Some(false) {
        return Ok(state);
    }
    let title = title(&state.value);
    let Some(id) = state.value["id"].as_str().map(str::to_owned) else {
        return conclude(runner.call, &title, phase, Ending::Vanished, state);
    };
    if state::recorded_status(&state.value) == Status::Succeeded {
        return conclude(runner.call, &title, phase, Ending::Succeeded, state);
    }
    let ending = match runner.wait(&id, |execution, _| state::record(execution, &mut state.value)).await {
        Ok(End::Succeeded) => Ending::Succeeded,
        Ok(End::Failed(report)) => Ending::Failed(report),
        Ok(End::Vanished) => Ending::Vanished,
        Err(error) if error.is_interruption() => Ending::Interrupted,
        Err(error) => {
            let report = error.report(format!("{title} was not seen to finish"));
            let report = with_link(report, runner.job, &id, state.value["log_uri"].as_str());
            return outcome_unseen(runner, phase, report, state).await;
        }
    };
    conclude(runner.call, &title, phase, ending, state)
}

/// Saves a run after a timeout or an outage, so that the next apply finds out how it went and starts no other.
async fn outcome_unseen(
    runner: &Runner<'_>,
    phase: Phase,
    report: Report,
    mut state: State,
) -> Result<State, Failure> {
    if runner.call.cancellation().is_cancelled() {
        return conclude(runner.call, &title(&state.value), phase, Ending::Interrupted, state);
    }
    if phase == Phase::Update {
        return conclude(runner.call, &title(&state.value), phase, Ending::Abandoned(report), state);
    }
    Outcome::Pending.record(&mut state.private);
    state.value.set("in_doubt", true);
    let mut report = report.advice(
        "The run may still be going, and is saved in state as in doubt. The next plan shows a replacement, but \
         that apply finds this run and waits for it. It starts another only if this one failed or never began.",
    );
    // The delete marks it too, but `create_before_destroy` puts the create first.
    let is_marked = match state.value["id"].as_str() {
        Some(id) => unclaimed::mark(runner, &Deadline::grace(GRACE), id, &state.value).await.is_ok(),
        None => false,
    };
    if !is_marked {
        report = report.advice("If it has `create_before_destroy`, `untaint` it before that apply.");
    }
    Err(Failure::keeping(state, report))
}
