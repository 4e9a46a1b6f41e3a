//! Creating, updating and deleting a job and its schedule. Whatever exists after a failure is in state.

use std::time::Duration;

use operation::{Operation, Report, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Call, Change, Diagnostic, Failure, Severity, State, Value};

use super::token::{Token, Usage};
use super::write::{self, WriteError};
use super::{messages, outputs, spec, unconfirmed};
use crate::client::Client;
use crate::name::JobName;
use crate::run::{End, Runner};
use crate::schedule;

const LIMIT: Duration = Duration::from_secs(20 * 60);
pub const TIMEOUTS: Timeouts =
    Timeouts(&[(Operation::Create, LIMIT), (Operation::Update, LIMIT), (Operation::Delete, LIMIT)]);

pub async fn create(call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
    let Change { planned, private, .. } = change;
    let (name, deadline) = (JobName::of(&planned)?, TIMEOUTS.deadline(call, &planned, Operation::Create));
    let (runner, block) = (Runner::new(call, client, &deadline, &name)?, &planned["schedule"][0]);
    // Before the job exists, a schedule can fail the apply and taint nothing.
    schedule::check_name(runner.google, &deadline, &name, block).await?;

    let token = Token::all_in(&planned).next();
    let is_spent = |token: &Token| client.recovered_runs.take(&token.execution(&name)).is_some();
    let (spent, token): (Vec<_>, Vec<_>) = token.into_iter().partition(is_spent);
    let mut state = State { value: planned.clone(), private };
    schedule::restore(&Value::Null, &mut state.value);
    if let Err(error) = write::write(&runner, None, token.first(), &mut state).await {
        unconfirmed::mark(&mut state.private, &spent.iter().map(Token::key).collect::<Vec<_>>());
        return failed_create(&runner, error, state);
    }

    if let Err(error) = schedule::converge(runner.google, &deadline, &name, block, &mut state.value).await {
        if call.cancellation().is_cancelled() {
            return Ok(interrupted(call, &name, state));
        }
        // The CLI taints the resource after any error from a create, and nothing is wrong with the job.
        let mut warning = Diagnostic { severity: Severity::Warning, ..error.into() };
        warning.detail = format!(
            "Job {} was created, but IT IS NOT SCHEDULED yet. The next apply sets the schedule up, and fails if \
             it cannot.\n\n{}",
            name.job, warning.detail
        );
        call.report(warning);
    }
    Ok(state)
}

fn failed_create(runner: &Runner<'_>, error: WriteError, mut state: State) -> Result<State, Failure> {
    let (report, is_in_doubt) = match error {
        WriteError::Refused(diagnostic) => return Err(diagnostic.into()),
        WriteError::InDoubt(report) => {
            write::record(runner, &Json::Null, false, &mut state);
            (report, true)
        }
        WriteError::Unconfirmed(report) => (report, true),
        WriteError::Failed(report) => (report, false),
    };
    if runner.call.cancellation().is_cancelled() {
        return Ok(interrupted(runner.call, runner.job, state));
    }
    // The job is about to be tainted, and protection would then block every apply.
    state.value.set("deletion_protection", false);
    state.value.set("deletion_policy", "DELETE");
    let mut report = report.advice(
        "The job is kept in state, tainted, so the next apply replaces it, unless `prevent_destroy` forbids that. \
         To keep the job and only finish what is left, `untaint` it.",
    );
    if is_in_doubt && Token::all_in(&state.value).next().is_some() {
        state.value.set("in_doubt", true);
        report = report.advice(
            "Either way, that apply first waits for the token's run, and repeats it only if it failed.",
        );
    }
    Err(Failure::keeping(state, report))
}

/// A job that was deleted elsewhere is created again here, so that its schedule is kept.
pub async fn update(call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
    let Change { prior, planned, config, mut private } = change;
    let prior = State { value: prior, private: spec::take_prior_private(&mut private) };
    let (name, deadline) = (JobName::of(&planned)?, TIMEOUTS.deadline(call, &planned, Operation::Update));
    let runner = Runner::new(call, client, &deadline, &name)?;
    let mut state = State { value: planned.clone(), private };
    schedule::restore(&prior.value, &mut state.value);

    if planned["etag"].is_unknown() {
        let mut spent = unconfirmed::spent_tokens(&prior);
        let token = match Token::all_in(&config).find(|token| !spent.contains(&token.key())) {
            None => None,
            Some(token) => match write::unspent(&runner, &token).await {
                Ok(to_send) => {
                    spent.extend(to_send.is_none().then(|| token.key()));
                    to_send
                }
                Err(error) => return failed_update(&runner, error, &spent, prior.clone(), prior),
            },
        };
        let existing = outputs::exists(&prior.value).then_some(&prior.value);
        if let Err(error) = write::write(&runner, existing, token.as_ref(), &mut state).await {
            return failed_update(&runner, error, &spent, prior, state);
        }
        unconfirmed::clear(&mut state.private);
    }
    if schedule::is_changed(&prior.value, &planned) {
        let block = &planned["schedule"][0];
        match schedule::converge(runner.google, &deadline, &name, block, &mut state.value).await {
            Err(_) if call.cancellation().is_cancelled() => return Ok(interrupted(call, &name, state)),
            Err(error) => return Err(Failure::keeping(state, error)),
            Ok(()) => {}
        }
    }
    Ok(state)
}

/// Keeps `written` if the write is known to have arrived, and otherwise `prior`.
fn failed_update(
    runner: &Runner<'_>,
    error: WriteError,
    spent_tokens: &[String],
    prior: State,
    written: State,
) -> Result<State, Failure> {
    let (report, mut state): (Report, _) = match error {
        WriteError::Refused(diagnostic) => return Err(Failure::keeping(prior, diagnostic)),
        WriteError::InDoubt(report) => (report.advice("The change may have reached Google."), prior),
        WriteError::Unconfirmed(report) | WriteError::Failed(report) => (report, written),
    };
    unconfirmed::mark(&mut state.private, spent_tokens);
    if runner.call.cancellation().is_cancelled() {
        return Ok(interrupted(runner.call, runner.job, state));
    }
    Err(Failure::keeping(state, report.advice("The next apply tries again, until the job is ready.")))
}

/// An interruption is a warning, since an error from a create would taint the job.
fn interrupted(call: &Call, name: &JobName, state: State) -> State {
    let detail = "It is saved in state. The next apply finishes what is left.";
    call.report(Diagnostic::warning(format!("Stopped waiting for job {}", name.job), detail));
    state
}

/// Refuses to delete a job that is protected.
pub fn check_deletion(job: &Value) -> Result<(), Diagnostic> {
    let guard = match job["deletion_policy"].as_str() {
        Some("ABANDON") => None,
        Some("PREVENT") => Some(("deletion_policy", "\"DELETE\"")),
        _ => (job["deletion_protection"].as_bool() == Some(true)).then_some(("deletion_protection", "false")),
    };
    let Some((argument, value)) = guard.filter(|_| outputs::exists(job)) else { return Ok(()) };
    let detail = format!("To destroy or replace it, first set `{argument} = {value}` and apply that alone.");
    Err(Diagnostic::error(format!("Job {} is protected from deletion", JobName::of(job)?.job), detail)
        .at(argument))
}

/// The schedule's grants go with the job, whose policy holds them.
pub async fn delete(call: &Call, client: &Client, mut job: Value) -> Result<(), Diagnostic> {
    let name = JobName::of(&job)?;
    if job["deletion_policy"].as_str() == Some("ABANDON") {
        return Ok(());
    }
    check_deletion(&job)?;
    let deadline = TIMEOUTS.deadline(call, &job, Operation::Delete);
    let runner = Runner::new(call, client, &deadline, &name)?;
    if job["in_doubt"].as_bool() == Some(true) {
        for token in Token::all_in(&job) {
            recover_run(&runner, client, &token).await?;
        }
    }
    schedule::remove_trigger(runner.google, &deadline, &mut job).await?;
    let Some(uid) = job["uid"].as_str() else { return Ok(()) };
    let deleted = runner.google.delete_job(&deadline, &name, uid).await;
    deleted.map_err(|error| messages::cannot("delete", &name, &error).into())
}

/// Lets the run of a create in doubt finish. If that spends the token, the replacement does not send it.
async fn recover_run(runner: &Runner<'_>, client: &Client, token: &Token) -> Result<(), Diagnostic> {
    let cannot = |error| messages::cannot("wait for the run of", runner.job, &error);
    let id = token.execution(runner.job);
    let is_spent = match token.look_up(runner).await.map_err(cannot)? {
        Usage::Unspent(_) => false,
        // A start token is spent while its run is still going, and deleting the job would stop that run.
        Usage::Spent | Usage::Running(_) => {
            let end = runner.wait(&id, |_, _| ()).await.map_err(cannot)?;
            matches!(end, End::Succeeded(_)) || !token.needs_success()
        }
    };
    if is_spent {
        client.recovered_runs.put(id, Json::Null);
    }
    Ok(())
}
