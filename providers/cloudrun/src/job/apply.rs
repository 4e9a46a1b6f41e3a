//! Creating, updating and deleting a job and its schedule. Whatever exists after a failure is in state.

use std::time::Duration;

use operation::{Operation, Report, Successor, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Call, Change, Diagnostic, Failure, State, Value};

use super::successor::NewJob;
use super::token::Token;
use super::write::{self, WriteError};
use super::{messages, outputs, spec, unclaimed, unconfirmed};
use crate::client::Client;
use crate::name::JobName;
use crate::run::Runner;
use crate::schedule::{self, Schedules};

const LIMIT: Duration = Duration::from_secs(20 * 60);
pub const TIMEOUTS: Timeouts =
    Timeouts(&[(Operation::Create, LIMIT), (Operation::Update, LIMIT), (Operation::Delete, LIMIT)]);

const KEPT: &str = "The job is saved in state, tainted, so the next plan shows a replacement. That apply keeps the \
                    job, and finishes what is left.";
const REPLACED: &str = "The job is kept in state, tainted, so the next apply replaces it, unless `prevent_destroy` \
                        forbids that. To keep the job and only finish what is left, `untaint` it.";

pub async fn create(call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
    let Change { planned, config, mut private, .. } = change;
    Successor::forget(&mut private);
    let (name, deadline) = (JobName::of(&planned)?, TIMEOUTS.deadline(call, &planned, Operation::Create));
    let runner = Runner::new(call, client, &deadline, &name)?;
    let live = runner.google.job(&deadline, &name).await;
    let prior = match live.map_err(|error| messages::cannot("create", &name, &error))? {
        Some(live) => unclaimed::prior_state(&live, &planned, &client.universe_domain)
            .ok_or_else(|| messages::exists(&name))?,
        None => Value::Null,
    };
    // Before the job exists, a schedule can fail the apply and leave nothing behind.
    Schedules(&runner).check_names(&config, &planned, &prior).await?;

    let mut state = State { value: planned.clone(), private };
    schedule::restore(&prior, &mut state.value);
    if let Err(error) = first_write(&runner, &prior, &mut state).await {
        unconfirmed::mark(&mut state.private, &[]);
        return failed_create(&runner, error, &prior, state);
    }
    match Schedules(&runner).converge(&config, &planned, &mut state.value).await {
        Ok(()) => Ok(state),
        Err(error) if error.is_harmless_interruption(call) => Ok(interrupted(call, &name, state)),
        Err(error) => {
            let advice =
                format!("Job {} was created, but IT IS NOT SCHEDULED as configured. {KEPT}", name.job);
            Err(Failure::keeping(tainted(state, true), error.with_advice(&advice)))
        }
    }
}

/// Creates the job or, if `prior` is one that an earlier create left, rewrites it.
async fn first_write(runner: &Runner<'_>, prior: &Value, state: &mut State) -> Result<(), WriteError> {
    let token = Token::all_in(&state.value).next();
    if prior.is_null() {
        return write::write(runner, None, token.as_ref(), state).await;
    }
    let unspent = match &token {
        Some(token) => write::unspent(runner, token).await?,
        None => None,
    };
    write::write(runner, Some(prior), unspent.as_ref(), state).await
}

fn failed_create(
    runner: &Runner<'_>,
    error: WriteError,
    prior: &Value,
    mut state: State,
) -> Result<State, Failure> {
    let (diagnostic, is_kept): (Diagnostic, _) = match error {
        WriteError::Refused(diagnostic) if prior.is_null() => return Err(diagnostic.into()),
        WriteError::Refused(diagnostic) => (diagnostic, true),
        WriteError::InDoubt(report) if prior.is_null() => {
            write::record(runner, &Json::Null, false, &mut state);
            (report.into(), true)
        }
        WriteError::InDoubt(report) | WriteError::Unconfirmed(report) => (report.into(), true),
        WriteError::Failed(report) => (report.into(), !prior.is_null()),
    };
    state.value.fill_unknowns(prior);
    if runner.call.cancellation().is_cancelled() {
        return Ok(interrupted(runner.call, runner.job, state));
    }
    let advice = match (is_kept, Token::all_in(&state.value).next()) {
        (true, Some(_)) => format!("{KEPT} It waits for the token's run, and repeats it only if it failed."),
        (true, None) => KEPT.to_owned(),
        (false, _) => REPLACED.to_owned(),
    };
    let detail = format!("{}\n\n{advice}", diagnostic.detail);
    Err(Failure::keeping(tainted(state, is_kept), Diagnostic { detail, ..diagnostic }))
}

/// The state that a failed create saves. Protection would block every apply once the CLI has tainted it.
fn tainted(mut state: State, is_kept: bool) -> State {
    state.value.set("deletion_protection", false);
    state.value.set("deletion_policy", "DELETE");
    state.value.set("in_doubt", is_kept.then_some(true));
    state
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
        match Schedules(&runner).converge(&config, &planned, &mut state.value).await {
            Err(error) if error.is_harmless_interruption(call) => return Ok(interrupted(call, &name, state)),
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

/// The schedules' grants go with the job, whose policy holds them.
pub async fn delete(call: &Call, client: &Client, state: State) -> Result<(), Diagnostic> {
    let State { value: mut job, private } = state;
    let name = JobName::of(&job)?;
    if job["deletion_policy"].as_str() == Some("ABANDON") {
        return Ok(());
    }
    check_deletion(&job)?;
    let deadline = TIMEOUTS.deadline(call, &job, Operation::Delete);
    let runner = Runner::new(call, client, &deadline, &name)?;
    let successor = NewJob::of(&private);
    let is_wanted = successor.id == Some(name.to_string());
    if is_wanted && job["in_doubt"].as_bool() == Some(true) && unclaimed::mark(&runner, &job).await? {
        return Ok(());
    }
    // The plan has asked too, but a saved plan may be older than a change of roles.
    if !job["schedule_id"].is_null() {
        successor.check(&runner).await?;
    }
    Schedules(&runner).remove_triggers(&[], &mut job).await?;
    let Some(uid) = job["uid"].as_str() else { return Ok(()) };
    let deleted = runner.google.delete_job(&deadline, &name, uid).await;
    deleted.map_err(|error| messages::cannot("delete", &name, &error).into())
}
