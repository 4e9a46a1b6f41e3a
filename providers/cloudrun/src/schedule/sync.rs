//! Reads and changes a schedule's objects. State is written step by step, so a failure leaves it true.

use std::time::Duration;

use runs::Deadline;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Path, Value};

use super::{grants_value, own_grants, trigger, trigger_id, wanted_grant, with_defaults};
use crate::google::{Error, Google};
use crate::name::{JobName, short};

/// A failed step, and what it was for.
pub struct Setback {
    error: Error,
    summary: String,
}

impl From<Setback> for Diagnostic {
    fn from(Setback { error, summary }: Setback) -> Self {
        let mut report = error.report(summary);
        if matches!(error, Error::Exists) {
            report =
                report.advice("This block did not make it. Delete it, or give the schedule another `name`.");
        }
        Diagnostic::from(report).at(Path::new("schedule").index(0))
    }
}

fn cannot(action: &str, id: &str) -> impl FnOnce(Error) -> Setback {
    let summary = format!("Cannot {action} {}", short(id));
    |error| Setback { error, summary }
}

/// Takes in the trigger that a `schedule` block made for this job, if it has the default name. For import.
///
/// Scheduler may be turned off here, so a failure is no error: an apply with the block finds the trigger too.
pub async fn adopt(google: &Google, deadline: &Deadline, name: &JobName, state: &mut Value) {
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
) -> Result<(), Setback> {
    let mut block = Value::Null;
    if let Some(id) = state["schedule_id"].as_str() {
        match google.trigger(deadline, id).await.map_err(cannot("read Cloud Scheduler job", id))? {
            // With no block, it is not certain that our create was what made it.
            Some(live) if state["schedule"][0].is_null() && trigger::belongs_to(&live, name) => {}
            Some(live) if !state["schedule"][0].is_null() => {
                block = trigger::project(&live, &state["schedule"][0])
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
) -> Result<(), Setback> {
    let id = trigger_id(state, block);
    if state["schedule_id"].as_str() != id.as_deref() {
        if let Some(id) = &id {
            ensure_free(google, deadline, name, id).await.map_err(cannot("write Cloud Scheduler job", id))?;
        }
        // The old trigger goes first, so that the two never both fire.
        remove_trigger(google, deadline, state).await?;
    }
    if let Some(id) = &id {
        // A trigger is born enabled. One that is to be paused gets its right to run only once it is.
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

pub async fn remove_trigger(google: &Google, deadline: &Deadline, state: &mut Value) -> Result<(), Setback> {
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
) -> Result<(), Setback> {
    let Some(grant) = wanted_grant(block) else { return Ok(()) };
    let mut is_ours = false;
    let outcome = google.grant(deadline, name, &grant, &mut is_ours).await;
    let own = own_grants(state);
    if is_ours && !own.contains(&grant) {
        state.set("schedule_grants", grants_value(own.iter().chain([&grant])));
    }
    outcome.map_err(cannot("let the schedule's account run job", &name.job))
}

async fn ensure_free(google: &Google, deadline: &Deadline, name: &JobName, id: &str) -> Result<(), Error> {
    match google.trigger(deadline, id).await? {
        Some(live) if !trigger::belongs_to(&live, name) => Err(Error::Exists),
        _ => Ok(()),
    }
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

    // Nothing brings a disabled trigger back.
    if live.take_if(|live| live["state"] == "DISABLED").is_some() {
        google.delete_trigger(deadline, id).await?;
    }
    let mut live = match live {
        Some(live) => live,
        None => create_trigger(google, deadline, name, id, &wanted, state).await?,
    };
    state.set("schedule_id", id);

    let is_paused = block["paused"].as_bool() == Some(true);
    let definition = |block: Value| block.with("paused", Value::Null).with("state", Value::Null);
    if live["state"] == "UPDATE_FAILED"
        || definition(trigger::project(&live, block)) != definition(block.clone())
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
    wanted: &Json,
    state: &mut Value,
) -> Result<Json, Error> {
    match google.create_trigger(deadline, id, wanted).await {
        Err(error) if error.code() == Some(409) => google
            .trigger(deadline, id)
            .await?
            .filter(|live| trigger::belongs_to(live, name))
            .ok_or(Error::Exists),
        Err(error) if error.is_unclear() => {
            state.set("schedule_id", id);
            Err(error)
        }
        answer => answer,
    }
}
