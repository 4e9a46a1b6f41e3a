//! Starting a run, and waiting for it.

use std::time::Duration;

use k8s::core::json::{name, text, uid};
use k8s::core::managers::TYPED;
use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::{Error, Manager, ManualJob};
use k8s_terraform::outcome::{self, UNFINISHED};
use operation::{Ending, Operation, Phase, Timeouts};
use serde_json::{Value as Json, json};
use tfplugin::{Change, Diagnostic, Failure, Private, State, Value};

use crate::resources::shared::cron_job;
use crate::resources::shared::handover::Handover;
use crate::resources::shared::{handover, job_outputs, unconfirmed};

const LIMIT: Duration = Duration::from_secs(20 * 60);
pub(super) const TIMEOUTS: Timeouts<'static> =
    Timeouts(&[(Operation::Create, LIMIT), (Operation::Update, LIMIT), (Operation::Delete, LIMIT)]);

/// Where private data has the TTL of a Job whose create got no reply. With one, it may have come and gone.
const TTL: &str = "windlass_ttl";

pub(super) async fn create(manager: &Manager<'_>, change: Change) -> Result<State, Failure> {
    let mut state = State { value: change.planned, private: change.private };
    let (source, live) = cron_job::find(manager, &state.value).await?;
    let (job, fingerprint) = (ManualJob::of(&live), handover::fingerprint(&change.config));
    let written = match unconfirmed::create_or_claim(manager, job.create(), &fingerprint).await {
        Ok(created) => created.live,
        Err(error) => {
            let diagnostic = cron_job::not_started(&source, &error);
            let Error::Unconfirmed { object, .. } = error else { return Err(diagnostic.into()) };
            set_name(&ObjectId::from(&*object).stub(), &mut state.value);
            state.private.set(TTL, &job.body["spec"]["ttlSecondsAfterFinished"]);
            return Err(outcome::unconfirmed_create(diagnostic, &fingerprint, state));
        }
    };
    set_name(&written, &mut state.value);
    record(&written, &mut state.value);
    if job_outputs::is_awaited(&state.value) {
        wait(manager, &change.config, Phase::Create, &written, state).await
    } else {
        Ok(state)
    }
}

/// An update starts nothing. It resumes the wait if the plan left `status` unknown.
pub(super) async fn update(manager: &Manager<'_>, change: Change) -> Result<State, Failure> {
    let Change { prior, planned, private, config } = change;
    if !planned["status"].is_unknown() {
        return Ok(State { value: planned, private });
    }
    let mut state = State { value: planned, private };
    state.value.fill_unknowns(&prior);
    if !job_outputs::is_awaited(&state.value) {
        return Ok(state);
    }
    if let Some(live) = live_job(manager, &state.value).await? {
        return wait(manager, &config, Phase::Update, &live, state).await;
    }
    let job = job_of(&state.value).to_string();
    let ending = job_outputs::ending_of_missing(&job, &prior);
    operation::conclude(manager.call, &job, Phase::Update, ending, state)
}

async fn wait(
    manager: &Manager<'_>,
    config: &Value,
    phase: Phase,
    job: &Json,
    mut state: State,
) -> Result<State, Failure> {
    let object = job_of(&state.value);
    match manager.wait_for_job(&object, job).await {
        Ok((live, message)) => {
            job_outputs::read(&live, &mut state.value);
            job_outputs::set_message(message, &mut state);
            state.value.set(UNFINISHED, Value::Null);
            operation::conclude(manager.call, &object.to_string(), phase, Ending::Succeeded, state)
        }
        Err(failure) => {
            job_outputs::read(&failure.last, &mut state.value);
            Handover { manager, object: &object, field_manager: TYPED }
                .after_wait(config, phase, *failure, state)
                .await
        }
    }
}

pub(super) fn job_of(state: &Value) -> ObjectRef {
    ManualJob::job(cron_job::namespace(state), state["job_name"].as_str().unwrap_or_default())
}

/// The run's Job, unless it is gone. Another Job of that name is not it.
pub(super) async fn live_job(manager: &Manager<'_>, state: &Value) -> Result<Option<Json>, Diagnostic> {
    let is_it = |live: &Json| state["uid"].as_text().is_none_or(|known| uid(live) == Some(known));
    Ok(manager.get(&job_of(state)).await?.filter(is_it))
}

/// The Job of an unconfirmed create, as far as it tells whether its absence proves anything.
pub(super) fn sent_ttl(private: &Private) -> Json {
    json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"ttlSecondsAfterFinished": private.get::<Json>(TTL)}})
}

pub(super) fn record(job: &Json, state: &mut Value) {
    state.set("uid", uid(job));
    job_outputs::read(job, state);
}

fn set_name(job: &Json, state: &mut Value) {
    state.set("job_name", name(job));
    state.set("id", format!("{}/{}", text(&job["metadata"]["namespace"]), name(job)));
}
