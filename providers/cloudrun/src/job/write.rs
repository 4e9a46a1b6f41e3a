//! One write of a job, from its token to the moment that the job is ready.

use operation::Report;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, State, Value};

use super::token::{self, Token, Usage};
use super::{generation, messages, spec};
use crate::google::Error;
use crate::name::short;
use crate::run::{End, Runner, Status};

/// How a write went wrong.
pub enum WriteError {
    /// Nothing was written.
    Refused(Diagnostic),
    /// The write may or may not have arrived.
    InDoubt(Report),
    /// The write arrived, and the job was not seen to become ready.
    Unconfirmed(Report),
    /// The write arrived, and the job or its run failed.
    Failed(Report),
}

/// Creates the job that `state` plans, or with `prior` updates it. Once the write has arrived, `state` has the
/// job's outputs, whatever the outcome.
pub async fn write(
    runner: &Runner<'_>,
    prior: Option<&Value>,
    token: Option<&Token>,
    state: &mut State,
) -> Result<(), WriteError> {
    let Runner { google, deadline, job: name, .. } = *runner;
    let mut job = spec::for_write(&state.value);
    token::set_in(&mut job, token);
    let (action, begun) = match prior {
        None => ("create", google.create_job(deadline, name, job, |live| spec::matches(live, state)).await),
        Some(prior) => {
            let (before, uid) = (spec::for_write(prior), prior["uid"].as_str().unwrap_or_default());
            (
                "update",
                google.update_job(deadline, name, uid, |live| spec::for_update(live, &before, &job)).await,
            )
        }
    };
    let report = |error: &Error| messages::cannot(action, name, error);
    let operation = begun.map_err(|error| match error {
        Error::Exists => WriteError::Refused(messages::exists(name)),
        Error::InDoubt(_) => WriteError::InDoubt(report(&error)),
        _ => WriteError::Refused(report(&error).into()),
    })?;

    let mut last_seen = operation.as_ref().and_then(|operation| operation.get("metadata")).cloned();
    let ready = google.wait_until_ready(deadline, name, operation, &mut last_seen).await;
    record(runner, &last_seen.unwrap_or_default(), ready.is_ok(), state);
    // The execution has the last word on a run token, and says more than the job about a failure.
    if let Some(token) = token.filter(|token| token.needs_success())
        && matches!(ready, Ok(()) | Err(Error::Failed(_)))
    {
        let id = token.execution(name);
        match google.execution(deadline, &id).await {
            Ok(Some(execution)) if Status::of(&execution) != Status::Succeeded => {
                wait_for_run(runner, &id).await?
            }
            Err(error) if ready.is_ok() => return Err(WriteError::Unconfirmed(report(&error))),
            _ => {}
        }
    }
    ready.map_err(|error| match error {
        Error::Failed(_) => WriteError::Failed(report(&error)),
        _ => WriteError::Unconfirmed(report(&error)),
    })
}

/// The token that a write must carry, if `token` is not spent. A run that is still going is waited for first.
pub async fn unspent(runner: &Runner<'_>, token: &Token) -> Result<Option<Token>, WriteError> {
    let usage = token.look_up(runner).await;
    match usage
        .map_err(|error| WriteError::Unconfirmed(messages::cannot("read the runs of", runner.job, &error)))?
    {
        Usage::Spent => Ok(None),
        Usage::Running(id) => wait_for_run(runner, &id).await.map(|()| None),
        Usage::Unspent(retry) if retry.is_too_long_for(&runner.job.job) => {
            let detail =
                "Its execution failed, and the token is too long to name a retry. Give it a new value.";
            let error = Diagnostic::error(format!("Cannot run job {} again", runner.job.job), detail);
            Err(WriteError::Refused(error.at("run_execution_token")))
        }
        Usage::Unspent(token) => Ok(Some(token)),
    }
}

async fn wait_for_run(runner: &Runner<'_>, id: &str) -> Result<(), WriteError> {
    let title = format!("Execution {}", short(id));
    match runner.wait(id, |_, _| ()).await {
        Ok(End::Succeeded) => Ok(()),
        Ok(End::Failed(report)) => Err(WriteError::Failed(
            report.advice("`run_execution_token` is not spent, so the next apply runs the job again."),
        )),
        Ok(End::Vanished) => Err(WriteError::Failed(Report::new(
            format!("{title} has vanished"),
            "It was deleted before its outcome was seen. The next apply runs the job again.",
        ))),
        Err(error) => Err(WriteError::Unconfirmed(error.report(format!("{title} was not seen to finish")))),
    }
}

/// Fills in what the plan left unknown.
pub fn record(runner: &Runner<'_>, live: &Json, is_ready: bool, state: &mut State) {
    for path in spec::state_after_apply(live, state).into_iter().filter(|_| is_ready) {
        let detail =
            format!("It accepted the job without `{path}`, so every plan will show that as a change.");
        runner.call.report(Diagnostic::warning("Cloud Run did not keep an argument", detail).at(path));
    }
    generation::record(live, state, &runner.client.universe_domain);
}
