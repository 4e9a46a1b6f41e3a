//! Reads and changes the schedules' objects. State is written step by step, so a failure leaves it true.

use std::time::Duration;

use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Path, Value};

use super::adoption::Changes;
use super::block::{
    Schedule, adopts, grants_value, has_id, is_paused, own_grants, released_members, schedules, set_ids,
    trigger_id, wanted_grant, wanted_grants, with_defaults,
};
use super::{Schedules, trigger};
use crate::google::Error;
use crate::name::short;
use crate::run::Runner;

/// A failed step, what it was for, and the block that it was about.
pub struct StepError {
    error: Error,
    summary: String,
    path: Path,
}

impl StepError {
    /// Whether the step only met Ctrl-C, and left nothing running that should not.
    pub fn is_harmless_interruption(&self, call: &Call) -> bool {
        call.cancellation().is_cancelled() && !matches!(self.error, Error::NotPaused(_))
    }

    pub fn with_advice(self, advice: &str) -> Diagnostic {
        let diagnostic = Diagnostic::from(self);
        Diagnostic { detail: format!("{}\n\n{advice}", diagnostic.detail), ..diagnostic }
    }
}

impl From<StepError> for Diagnostic {
    fn from(StepError { error, summary, path }: StepError) -> Self {
        let mut report = error.report(summary);
        match error {
            Error::Exists => {
                report = report.advice(
                    "This block did not make it. If it runs this job, set `adopt = true` to take it over. \
                     Otherwise give the schedule another `name`.",
                );
            }
            Error::NotPaused(_) => report = report.advice("Apply again, or pause it in the console."),
            _ => {}
        }
        Diagnostic::from(report).at(path)
    }
}

fn cannot(action: &str, id: &str) -> impl FnOnce(Error) -> StepError + use<> {
    let summary = format!("Cannot {action} {}", short(id));
    |error| StepError { error, summary, path: Path::default() }
}

impl Schedule<'_> {
    fn cannot(&self, action: &str, id: &str) -> impl FnOnce(Error) -> StepError + use<> {
        let (step, path) = (cannot(action, id), Path::new("schedule").index(self.index));
        |error| StepError { path, ..step(error) }
    }

    fn cannot_write(&self) -> impl FnOnce(Error) -> StepError + use<> {
        self.cannot("write Cloud Scheduler job", &self.id)
    }
}

impl Schedules<'_> {
    /// Takes in the triggers that `schedule` blocks made for this job under their default names. For import.
    ///
    /// Scheduler may be turned off here, so a failure is no error: an apply with the blocks finds the triggers too.
    pub async fn import(&self, state: &mut Value) {
        let Runner { google, deadline, job, client, .. } = *self.0;
        let deadline = deadline.capped(Duration::from_secs(10));
        super::restore(&Value::Null, state);
        for number in 1.. {
            let block = with_defaults(&Value::Null, state, number, &client.universe_domain);
            let Some(id) = trigger_id(state, &block) else { return };
            match google.trigger(&deadline, &id).await {
                Ok(Some(live)) if trigger::belongs_to(&live, job) => record(state, &id, Some(block)),
                _ => return,
            }
        }
    }

    /// Brings the blocks and their records up to date. A job without a schedule costs no call.
    pub async fn refresh(&self, state: &mut Value) -> Result<(), StepError> {
        let Runner { google, deadline, job, .. } = *self.0;
        let (mut ids, mut blocks) = (Vec::new(), Vec::new());
        for id in state["schedule_ids"].strings() {
            let live = google.trigger(deadline, id).await.map_err(cannot("read Cloud Scheduler job", id))?;
            match (live, schedules(state).find(|schedule| schedule.id == id)) {
                (Some(live), Some(known)) => blocks.push(trigger::decode(&live, job, known.block)),
                // An id has no block after a write that did not finish. Only the owner's mark shows that it arrived.
                (Some(live), None) if trigger::belongs_to(&live, job) => {}
                _ => continue,
            }
            ids.push(id.to_owned());
        }
        let mut own = own_grants(state);
        if !own.is_empty() || !wanted_grants(&blocks).is_empty() {
            let policy = match google.policy(deadline, job).await {
                Err(error) if error.is_not_found() => Json::Null,
                policy => policy.map_err(cannot("read the IAM policy of job", &job.job))?,
            };
            own.retain(|grant| grant.is_in(&policy));
            for block in &mut blocks {
                if wanted_grant(block).is_some_and(|grant| !grant.is_in(&policy)) {
                    block.set("grant_invoker", false);
                }
            }
        }
        state.set("schedule", Value::List(blocks));
        state.set("schedule_grants", grants_value(&own));
        set_ids(state, ids);
        Ok(())
    }

    /// Changes the schedules from what `state` says to what is `planned`.
    pub async fn converge(
        &self,
        config: &Value,
        planned: &Value,
        state: &mut Value,
    ) -> Result<(), StepError> {
        let (wanted, released): (Vec<_>, _) =
            (schedules(planned).collect(), released_members(state, planned));
        self.check_names(config, planned, state).await?;
        // Old triggers go first, so that a renamed schedule never fires twice.
        self.remove_triggers(&wanted, state).await?;
        // A new trigger is always enabled, so one that is to be paused is written before any grant lets it run.
        for schedule in wanted.iter().filter(|schedule| is_paused(schedule.block)) {
            self.put_trigger(schedule, state).await.map_err(schedule.cannot_write())?;
            record(state, &schedule.id, Some(schedule.block.clone().with("grant_invoker", false)));
        }
        for schedule in &wanted {
            self.grant(schedule, state).await?;
            if !is_paused(schedule.block) {
                self.put_trigger(schedule, state).await.map_err(schedule.cannot_write())?;
            }
            record(state, &schedule.id, Some(schedule.block.clone()));
        }
        state.set("schedule", &planned["schedule"]);
        set_ids(state, wanted.into_iter().map(|schedule| schedule.id));

        let Runner { google, deadline, job, .. } = *self.0;
        let mut own = own_grants(state);
        for stale in &own - &wanted_grants(planned["schedule"].items()) {
            if !released.contains(&stale.member) {
                google
                    .revoke(deadline, job, &stale)
                    .await
                    .map_err(cannot("revoke a grant on job", &job.job))?;
            }
            own.remove(&stale);
            state.set("schedule_grants", grants_value(&own));
        }
        Ok(())
    }

    /// Deletes every trigger in `state` but those of `kept`.
    pub async fn remove_triggers(&self, kept: &[Schedule<'_>], state: &mut Value) -> Result<(), StepError> {
        let mut stale: Vec<_> = state["schedule_ids"].strings().map(str::to_owned).collect();
        stale.retain(|id| kept.iter().all(|schedule| schedule.id != *id));
        for id in stale {
            let deleted = self.0.google.delete_trigger(self.0.deadline, &id).await;
            deleted.map_err(cannot("delete Cloud Scheduler job", &id))?;
            forget(state, &id);
        }
        Ok(())
    }

    /// Fails if a new trigger would take the name of a Scheduler job that its block may not write.
    pub async fn check_names(&self, config: &Value, planned: &Value, state: &Value) -> Result<(), StepError> {
        let Runner { google, deadline, job, .. } = *self.0;
        for schedule in schedules(planned).filter(|schedule| !has_id(state, &schedule.id)) {
            let checked = match google.trigger(deadline, &schedule.id).await {
                Ok(Some(live)) if !self.may_write(&live, schedule.block) => Err(Error::Exists),
                Ok(Some(live)) if !trigger::belongs_to(&live, job) => {
                    let changes =
                        Changes::between(&live, job, &config["schedule"][schedule.index], schedule.block);
                    changes.refusal().map_or(Ok(()), |refusal| Err(Error::Failed(refusal)))
                }
                found => found.map(drop),
            };
            checked.map_err(schedule.cannot_write())?;
        }
        Ok(())
    }

    /// A mistyped name must not overwrite an unrelated Scheduler job, so only a trigger of this job is adopted.
    fn may_write(&self, live: &Json, block: &Value) -> bool {
        let Runner { job, client, .. } = *self.0;
        trigger::belongs_to(live, job) || adopts(block) && trigger::runs(live, job, &client.universe_domain)
    }

    async fn grant(&self, schedule: &Schedule<'_>, state: &mut Value) -> Result<(), StepError> {
        let Runner { google, deadline, job, .. } = *self.0;
        let Some(grant) = wanted_grant(schedule.block) else { return Ok(()) };
        let mut is_ours = false;
        let outcome = google.grant(deadline, job, &grant, &mut is_ours).await;
        if is_ours || adopts(schedule.block) && outcome.is_ok() {
            state.set(
                "schedule_grants",
                grants_value(&own_grants(state).into_iter().chain([grant]).collect()),
            );
        }
        outcome.map_err(schedule.cannot("let the schedule's account run job", &job.job))
    }

    async fn put_trigger(&self, schedule: &Schedule<'_>, state: &mut Value) -> Result<(), Error> {
        let (Runner { google, deadline, job, client, .. }, Schedule { id, block, .. }) = (self.0, schedule);
        let wanted = trigger::encode(id, job, block, &client.universe_domain);
        let mut live = google.trigger(deadline, id).await?;

        // A trigger that Scheduler has disabled can be neither resumed nor updated.
        if live.take_if(|live| live["state"] == "DISABLED").is_some() {
            google.delete_trigger(deadline, id).await?;
        }
        let mut live = match live {
            Some(live) => live,
            None => self.create_trigger(schedule, &wanted, state).await?,
        };
        record(state, id, None);

        let definition = |block: Value| block.with("paused", Value::Null).with("state", Value::Null);
        if live["state"] == "UPDATE_FAILED"
            || !trigger::belongs_to(&live, job)
            || definition(trigger::decode(&live, job, block)) != definition((*block).clone())
        {
            live = google.update_trigger(deadline, id, &wanted, live["state"] == "PAUSED").await?;
        }
        match (live["state"] == "PAUSED", is_paused(block)) {
            (false, true) => google.pause(deadline, id).await.map(drop),
            (true, false) => google.resume(deadline, id).await.map(drop),
            _ => Ok(()),
        }
    }

    async fn create_trigger(
        &self,
        schedule: &Schedule<'_>,
        wanted: &Json,
        state: &mut Value,
    ) -> Result<Json, Error> {
        let Runner { google, deadline, .. } = *self.0;
        match google.create_trigger(deadline, &schedule.id, wanted).await {
            Err(error) if error.code() == Some(409) => {
                let live = google.trigger(deadline, &schedule.id).await?;
                live.filter(|live| self.may_write(live, schedule.block)).ok_or(Error::Exists)
            }
            Err(error) if error.is_in_doubt() => {
                record(state, &schedule.id, None);
                Err(error)
            }
            answer => answer,
        }
    }
}

/// Notes in `state` that a trigger exists and, with `block`, how it is set up.
fn record(state: &mut Value, id: &str, block: Option<Value>) {
    if !has_id(state, id) {
        let ids: Vec<_> = state["schedule_ids"].strings().chain([id]).map(Value::from).collect();
        set_ids(state, ids);
    }
    let Some(block) = block else { return };
    let mut blocks = state["schedule"].items().to_vec();
    match blocks.iter_mut().find(|old| trigger_id(state, old).as_deref() == Some(id)) {
        Some(old) => *old = block,
        None => blocks.push(block),
    }
    state.set("schedule", Value::List(blocks));
}

fn forget(state: &mut Value, id: &str) {
    let blocks = Value::list(schedules(state).filter(|old| old.id != id).map(|old| old.block));
    let ids: Vec<_> = state["schedule_ids"].strings().filter(|old| *old != id).map(Value::from).collect();
    state.set("schedule", blocks);
    set_ids(state, ids);
}
