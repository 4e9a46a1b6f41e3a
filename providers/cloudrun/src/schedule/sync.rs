//! Reads and changes a schedule's objects. State is written step by step, so a failure leaves it true.

use std::time::Duration;

use operation::Deadline;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Path, Value};

use super::block::{adopts, grants_value, own_grants, trigger_id, wanted_grant, with_defaults};
use super::trigger;
use crate::google::{Error, Google};
use crate::name::{JobName, short};

/// A failed step, and what it was for.
pub struct StepError {
    error: Error,
    summary: String,
}

impl From<StepError> for Diagnostic {
    fn from(StepError { error, summary }: StepError) -> Self {
        let mut report = error.report(summary);
        if matches!(error, Error::Exists) {
            report =
                report.advice("This block did not make it. If it runs this job, set `adopt = true` to take it over. Otherwise give the schedule another `name`.");
        }
        Diagnostic::from(report).at(Path::new("schedule").index(0))
    }
}

fn cannot(action: &str, id: &str) -> impl FnOnce(Error) -> StepError {
    let summary = format!("Cannot {action} {}", short(id));
    |error| StepError { error, summary }
}

/// Takes in the trigger that a `schedule` block made for this job, if it has the default name. For import.
///
/// Scheduler may be turned off here, so a failure is no error: an apply with the block finds the trigger too.
pub async fn import(google: &Google, deadline: &Deadline, name: &JobName, state: &mut Value) {
    let block = with_defaults(&Value::Null, state);
    let Some(id) = trigger_id(state, &block) else { return };
    if let Ok(Some(live)) = google.trigger(&deadline.capped(Duration::from_secs(10)), &id).await
        && trigger::belongs_to(&live, name)
    {
        state.set("schedule", Value::list([block]));
        state.set("schedule_id", id);
    }
}

/// Brings the block and its records up to date. A job without a schedule costs no call.
pub async fn refresh(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    state: &mut Value,
) -> Result<(), StepError> {
    let mut block = Value::Null;
    if let Some(id) = state["schedule_id"].as_str() {
        match google.trigger(deadline, id).await.map_err(cannot("read Cloud Scheduler job", id))? {
            // State has an id but no block after a write that did not finish. Only the owner's mark shows that it arrived.
            Some(live) if state["schedule"][0].is_null() && trigger::belongs_to(&live, name) => {}
            Some(live) if !state["schedule"][0].is_null() => {
                block = trigger::decode(&live, name, &state["schedule"][0])
            }
            _ => state.set("schedule_id", Value::Null),
        }
    }
    let (wanted, mut own) = (wanted_grant(&block), own_grants(state));
    if wanted.is_some() || !own.is_empty() {
        let policy = match google.policy(deadline, name).await {
            Err(error) if error.is_not_found() => Json::Null,
            policy => policy.map_err(cannot("read the IAM policy of job", &name.job))?,
        };
        own.retain(|grant| grant.is_in(&policy));
        if wanted.is_some_and(|grant| !grant.is_in(&policy)) {
            block.set("grant_invoker", false);
        }
    }
    state.set("schedule", Value::list((!block.is_null()).then_some(block)));
    state.set("schedule_grants", grants_value(&own));
    Ok(())
}

/// Changes the schedule from what `state` says to the planned block, which is null for none.
pub async fn converge(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    block: &Value,
    state: &mut Value,
) -> Result<(), StepError> {
    let id = trigger_id(state, block);
    if state["schedule_id"].as_str() != id.as_deref() {
        check_name(google, deadline, name, block).await?;
        // The old trigger goes first, so that the two never both fire.
        remove_trigger(google, deadline, state).await?;
    }
    if let Some(id) = &id {
        // A new trigger is always enabled, so a schedule that is to be paused gets its grant only after the pause.
        let is_paused = block["paused"].as_bool() == Some(true);
        if !is_paused {
            grant(google, deadline, name, block, state).await?;
        }
        put_trigger(google, deadline, name, id, block, state)
            .await
            .map_err(cannot("write Cloud Scheduler job", id))?;
        if is_paused {
            state.set("schedule", Value::list([block.clone().with("grant_invoker", false)]));
            grant(google, deadline, name, block, state).await?;
        }
        state.set("schedule", Value::list([block]));
    }
    let wanted = wanted_grant(block);
    for stale in own_grants(state).into_iter().filter(|own| Some(own) != wanted.as_ref()) {
        google.revoke(deadline, name, &stale).await.map_err(cannot("revoke a grant on job", &name.job))?;
        state.set("schedule_grants", grants_value(own_grants(state).iter().filter(|own| **own != stale)));
    }
    Ok(())
}

pub async fn remove_trigger(
    google: &Google,
    deadline: &Deadline,
    state: &mut Value,
) -> Result<(), StepError> {
    if let Some(id) = state["schedule_id"].as_str() {
        google.delete_trigger(deadline, id).await.map_err(cannot("delete Cloud Scheduler job", id))?;
    }
    state.set("schedule", Value::List(Vec::new()));
    state.set("schedule_id", Value::Null);
    Ok(())
}

async fn grant(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    block: &Value,
    state: &mut Value,
) -> Result<(), StepError> {
    let Some(grant) = wanted_grant(block) else { return Ok(()) };
    let mut is_ours = false;
    let outcome = google.grant(deadline, name, &grant, &mut is_ours).await;
    let own = own_grants(state);
    if (is_ours || adopts(block) && outcome.is_ok()) && !own.contains(&grant) {
        state.set("schedule_grants", grants_value(own.iter().chain([&grant])));
    }
    outcome.map_err(cannot("let the schedule's account run job", &name.job))
}

/// Fails if the block's trigger would take the name of a Scheduler job that the block may not write.
pub async fn check_name(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    block: &Value,
) -> Result<(), StepError> {
    let Some(id) = trigger_id(&Value::object([("project", &*name.project)]), block) else { return Ok(()) };
    let checked = match google.trigger(deadline, &id).await {
        Ok(Some(live)) if !may_write(&live, name, block) => Err(Error::Exists),
        found => found.map(drop),
    };
    checked.map_err(cannot("write Cloud Scheduler job", &id))
}

/// A mistyped name must not overwrite an unrelated Scheduler job, so only a trigger of this job is adopted.
fn may_write(live: &Json, name: &JobName, block: &Value) -> bool {
    trigger::belongs_to(live, name) || adopts(block) && trigger::runs(live, name)
}

async fn put_trigger(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    id: &str,
    block: &Value,
    state: &mut Value,
) -> Result<(), Error> {
    let wanted = trigger::encode(id, name, block);
    let mut live = google.trigger(deadline, id).await?;

    // A trigger that Scheduler has disabled can be neither resumed nor updated.
    if live.take_if(|live| live["state"] == "DISABLED").is_some() {
        google.delete_trigger(deadline, id).await?;
    }
    let mut live = match live {
        Some(live) => live,
        None => create_trigger(google, deadline, name, id, block, state).await?,
    };
    state.set("schedule_id", id);

    let is_paused = block["paused"].as_bool() == Some(true);
    let definition = |block: Value| block.with("paused", Value::Null).with("state", Value::Null);
    if live["state"] == "UPDATE_FAILED"
        || !trigger::belongs_to(&live, name)
        || definition(trigger::decode(&live, name, block)) != definition(block.clone())
    {
        live = google.update_trigger(deadline, id, &wanted, live["state"] == "PAUSED").await?;
    }
    if (live["state"] == "PAUSED") != is_paused {
        google.set_paused(deadline, id, is_paused).await?;
    }
    Ok(())
}

async fn create_trigger(
    google: &Google,
    deadline: &Deadline,
    name: &JobName,
    id: &str,
    block: &Value,
    state: &mut Value,
) -> Result<Json, Error> {
    match google.create_trigger(deadline, id, &trigger::encode(id, name, block)).await {
        Err(error) if error.code() == Some(409) => google
            .trigger(deadline, id)
            .await?
            .filter(|live| may_write(live, name, block))
            .ok_or(Error::Exists),
        Err(error) if error.is_in_doubt() => {
            state.set("schedule_id", id);
            Err(error)
        }
        answer => answer,
    }
}
