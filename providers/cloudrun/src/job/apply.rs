//! Creating, updating and deleting a job and its schedule. Whatever exists after a failure is in state.

use runs::{Deadline, Operation};
use serde_json::Value as Json;
use tfplugin::{Call, Change, Diagnostic, Failure, State, Value};

use super::{TIMEOUTS, UNSETTLED, cannot, outputs, spec};
use crate::google::{Error, Google};
use crate::name::JobName;
use crate::provider::Client;
use crate::schedule;

pub async fn create(call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
    let (google, planned) = (client.google()?, &change.planned);
    let (name, deadline) = (JobName::of(planned)?, TIMEOUTS.deadline(call, planned, Operation::Create));
    let job = spec::for_create(planned, client.adds_attribution_label);
    let mut state = State { value: planned.clone(), private: change.private };
    let created = google.create_job(&deadline, &name, job, |live| spec::matches(live, &state)).await;
    let operation = created.map_err(|error| match error {
        Error::Exists => {
            let detail =
                format!("To manage it here, import it with the id {name}. Otherwise choose another name.");
            Diagnostic::error(format!("Job {} exists already", name.job), detail).at("name")
        }
        error => cannot("create", &name)(error),
    })?;

    schedule::restore(&Value::Null, &mut state.value);
    let settled = settle(call, google, &deadline, &name, operation, &mut state).await;
    let finished = match settled {
        Ok(()) => schedule::converge(google, &deadline, &name, &planned["schedule"][0], &mut state.value)
            .await
            .map_err(Diagnostic::from),
        Err(error) => Err(cannot("create", &name)(error)),
    };
    let Err(mut diagnostic) = finished else { return Ok(state) };
    // An error would taint a job that has nothing wrong with it.
    if call.cancellation().is_cancelled() {
        let detail = "It is saved in state. The next apply finishes what is left.";
        call.report(Diagnostic::warning(format!("Stopped waiting for job {}", name.job), detail));
        return Ok(state);
    }
    // The job is about to be tainted, and protection would then block every apply.
    state.value.set("deletion_protection", false);
    state.value.set("deletion_policy", "DELETE");
    diagnostic.detail += "\n\nThe job is kept in state, tainted, so the next apply replaces it, unless `prevent_destroy` \
        forbids that. To keep the job and only finish what is left, `untaint` it.";
    Err(Failure::keeping(state, diagnostic))
}

pub async fn update(call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
    let Change { prior, planned, mut private, .. } = change;
    let unchanged = State { value: prior.clone(), private: spec::take_prior_private(&mut private) };
    let (google, name) = (client.google()?, JobName::of(&planned)?);
    let deadline = TIMEOUTS.deadline(call, &planned, Operation::Update);
    let mut state = State { value: planned.clone(), private };
    schedule::restore(&prior, &mut state.value);

    if planned["etag"].is_unknown() {
        let (before, after) = (spec::encode(&prior), spec::encode(&planned));
        let has_failed_before = state.private.get(UNSETTLED) == Some(true);
        let updated = async {
            let known = if has_failed_before { &Json::Null } else { &before };
            let after = without_used_token(google, &deadline, &name, known, after).await?;
            google.update_job(&deadline, &name, |live| spec::for_update(live, &before, &after)).await
        };
        let operation =
            updated.await.map_err(|error| Failure::keeping(unchanged, cannot("update", &name)(error)))?;
        if let Err(error) = settle(call, google, &deadline, &name, Some(operation), &mut state).await {
            let report = error.report(format!("Cannot update job {}", name.job));
            return Err(Failure::keeping(
                state,
                report.advice("The next apply tries again, until the job is ready."),
            ));
        }
    }
    if schedule::is_changed(&prior, &planned)
        && let Err(setback) =
            schedule::converge(google, &deadline, &name, &planned["schedule"][0], &mut state.value).await
    {
        return Err(Failure::keeping(state, setback));
    }
    Ok(state)
}

/// A token is used if the last good write had it, or if the execution that it names exists.
async fn without_used_token(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    last_good: &Json,
    mut job: Json,
) -> Result<Json, Error> {
    for field in spec::TOKENS {
        let Some(token) = job[field].as_str() else { continue };
        let execution = format!("{name}/executions/{}-{token}", name.job);
        if last_good[field] == token || google.execution(deadline, &execution).await?.is_some() {
            job.as_object_mut().and_then(|fields| fields.remove(field));
        }
    }
    Ok(job)
}

/// Waits for a write, and fills in what the plan left unknown, whatever the outcome.
async fn settle(
    call: &Call,
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    operation: Option<Json>,
    state: &mut State,
) -> Result<(), Error> {
    let mut last_seen = operation.as_ref().and_then(|operation| operation.get("metadata")).cloned();
    let settled = google.settle(deadline, name, operation, &mut last_seen).await;
    let live = last_seen.unwrap_or_default();
    for path in spec::settle(&live, state).into_iter().filter(|_| settled.is_ok()) {
        let detail =
            format!("It accepted the job without `{path}`, so every plan will show that as a change.");
        call.report(Diagnostic::warning("Cloud Run did not keep an argument", detail).at(path));
    }
    outputs::record(&live, &mut state.value);
    state.private.set(UNSETTLED, settled.is_err().then_some(true));
    settled
}

/// The schedule's grants go with the job, whose policy holds them.
pub async fn delete(call: &Call, client: &Client, mut job: Value) -> Result<(), Diagnostic> {
    let name = JobName::of(&job)?;
    let guard = match job["deletion_policy"].as_str() {
        Some("ABANDON") => return Ok(()),
        Some("PREVENT") => Some(("deletion_policy", "\"DELETE\"")),
        _ => (job["deletion_protection"].as_bool() == Some(true)).then_some(("deletion_protection", "false")),
    };
    if let Some((argument, value)) = guard.filter(|_| outputs::exists(&job)) {
        let detail =
            format!("To destroy or replace it, first set `{argument} = {value}` and apply that alone.");
        return Err(
            Diagnostic::error(format!("Job {} is protected from deletion", name.job), detail).at(argument)
        );
    }
    let (google, deadline) = (client.google()?, TIMEOUTS.deadline(call, &job, Operation::Delete));
    schedule::remove_trigger(google, &deadline, &mut job).await?;
    if outputs::exists(&job) {
        google.delete_job(&deadline, &name).await.map_err(cannot("delete", &name))?;
    }
    Ok(())
}
