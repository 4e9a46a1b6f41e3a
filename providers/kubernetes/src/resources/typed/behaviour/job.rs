//! Jobs, which are runs: waited for, run again for a reason, and remembered after the cluster forgets them.

use std::time::Duration;

use k8s::core::json::is_terminating;
use k8s::manager::{Error, Manager};
use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::warnings;
use operation::{Deadline, Ending, Next, Outcome, Phase, Timeouts};
use serde_json::Value as Json;
use shape::Record;
use tfplugin::{Attribute, Block, Call, Diagnostic, Failure, Path, Plan, State, Type, Value, async_trait};

use super::Behaviour;
use crate::resources::shared::job_outputs::{self as outputs, is_awaited};
use crate::resources::shared::rerun::{self, Gone};
use crate::resources::typed::write::Write;

/// A refresh goes on without knowing about the pods, if finding out takes longer.
const POD_SEARCH: Duration = Duration::from_secs(20);

pub(super) struct Job;

/// Where private data has what is [`Gone`].
const GONE: &str = "windlass_gone";

#[async_trait]
impl Behaviour for Job {
    fn extend(&self, block: Block) -> Block {
        let triggers = "Any change to these runs the Job again.";
        outputs::declare(block)
            .attribute("triggers", Attribute::optional(Type::map(Type::String), triggers))
            .attribute("rerun", rerun::attribute())
    }

    fn validate(&self, call: &Call, config: &Value) {
        rerun::validate(call, config);
    }

    fn tidy(&self, guide: &Value, value: &mut Value) {
        let is_import = guide["metadata"].items().is_empty();
        if is_import {
            forget_generated_selector(value);
        }
    }

    async fn refreshed(
        &self,
        manager: &Manager<'_>,
        mut state: State,
        live: Option<&Json>,
    ) -> Result<Option<State>, Diagnostic> {
        let mut gone = Some(Gone::Job);
        if let Some(live) = live {
            outputs::read(live, &mut state.value);
            let has_succeeded = outputs::note_success(manager, live, &mut state).await;
            if !is_terminating(live) {
                let had_pods = has_succeeded && live["status"]["succeeded"].as_i64() > Some(0);
                gone = match if had_pods { manager.capped(POD_SEARCH).has_pods(live).await } else { Ok(true) }
                {
                    Ok(has_pods) => (!has_pods).then_some(Gone::Pods),
                    Err(error) if state.value["rerun"].as_str() == Some(rerun::WHEN_PODS_DELETED) => {
                        return Err(error.into());
                    }
                    Err(_) => None,
                };
            }
        }
        state.private.set(GONE, gone);
        Ok(Some(state))
    }

    fn plan(&self, call: &Call, prior: Option<&State>, config: &Value, plan: &mut Plan) {
        let Some(prior) = prior else { return };
        // An imported Job has no triggers to differ from.
        let is_triggered = config["triggers"].is_unknown()
            || config["triggers"].entries() != prior.value["triggers"].entries();
        if is_triggered && !Record::load(&prior.private).is_imported() {
            plan.replace.push(Path::new("triggers"));
        }
        if !plan.replace.is_empty() {
            return;
        }
        let next = next(prior, &plan.value);
        warn_of_absence(call, prior, &plan.value, next);
        warn_of_outcome(call, prior, &plan.value, next);
        if next != Next::Nothing {
            outputs::forget(&mut plan.value);
        }
        if next == Next::RunAgain {
            plan.replace.push(Path::new("status"));
        }
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let (phase, call) = (write.phase(), write.manager.call);
        let has_open_outputs = write.change.planned["status"].is_unknown();
        let waits = has_open_outputs && is_awaited(&write.change.planned);
        if phase == Phase::Update && !still_exists(write).await? {
            let mut state =
                State { value: write.change.planned.clone(), private: write.change.private.clone() };
            // With no Job left to read, what the plan left open stays as it was.
            state.value.fill_unknowns(&write.change.prior);
            if !waits {
                return Ok(state);
            }
            return operation::conclude(
                call,
                &write.object.to_string(),
                phase,
                outputs::ending_of_missing(&write.object, &write.change.prior),
                state,
            );
        }

        let state = |live: &Json| {
            let mut state = write.state(live);
            if has_open_outputs {
                outputs::read(live, &mut state.value);
            }
            state
        };
        let written = write.send(waits).await?;
        if !waits {
            return Ok(state(&written));
        }
        let object = write.object.named_as(&written);
        match write.manager.until(deadline(write)).wait_for_job(&object, &written).await {
            Ok((live, message)) => {
                let mut state = state(&live);
                outputs::set_message(message, &mut state);
                operation::conclude(call, &object.to_string(), phase, Ending::Succeeded, state)
            }
            Err(failure) => {
                let state = state(&failure.last);
                write.after_wait(&object, *failure, state).await
            }
        }
    }
}

/// The last run that an apply waited for. A write in doubt leaves a wait pending, and no record in private data.
fn last_outcome(state: &State) -> Option<Outcome> {
    Outcome::recorded(&state.private)
        .or_else(|| (!state.value[UNFINISHED].is_null()).then_some(Outcome::Pending))
}

/// What to do about a Job that nothing in the configuration replaces.
fn next(prior: &State, planned: &Value) -> Next {
    let (outcome, waits) = (last_outcome(prior), is_awaited(planned));
    let is_resumed = outcome == Some(Outcome::Pending) && waits;
    let runs_again = !is_resumed
        && rerun::runs_again(prior.private.get(GONE), planned, outputs::shows_failure(&prior.value));
    // Such as a Job that was made suspended and unawaited, and is now let go.
    let is_newly_awaited = !is_awaited(&prior.value) || is_suspended(&prior.value) && !is_suspended(planned);
    if runs_again {
        Next::RunAgain
    } else if waits && outcome.map_or(is_newly_awaited, |outcome| outcome == Outcome::Pending) {
        Next::Wait
    } else {
        Next::after(&prior.private, waits)
    }
}

/// OpenTofu generates a configuration from all of an imported state. The selector that Kubernetes wrote names this
/// one Job's uid, so no successor could be made with it. The next refresh reads it as the server's.
fn forget_generated_selector(imported: &mut Value) {
    if let Some(spec) = imported.at_mut(&Path::new("spec").index(0))
        && spec["manual_selector"].as_bool() != Some(true)
    {
        spec.set("selector", Value::List(Vec::new()));
    }
}

fn is_suspended(value: &Value) -> bool {
    value["spec"][0]["suspend"].as_bool() == Some(true)
}

fn warn_of_absence(call: &Call, prior: &State, planned: &Value, next: Next) {
    if prior.private.get::<Gone>(GONE) != Some(Gone::Job) {
        return;
    }
    let job = format!("Job {:?}", prior.value["id"].as_str().unwrap_or_default());
    let outcome = last_outcome(prior);
    let ttl = &prior.value["spec"][0]["ttl_seconds_after_finished"];
    let has_ttl = ttl.as_text().is_some() || ttl.as_number().is_some();
    let has_failed = outcome == Some(Outcome::Failed) || outputs::shows_failure(&prior.value);
    if next == Next::RunAgain && planned["rerun"].is_null() && has_ttl && !has_failed {
        call.report(rerun::expired(job, "ttl_seconds_after_finished"));
    } else if next == Next::Nothing && outcome.is_none() && is_awaited(planned) {
        let detail = "It was not seen to succeed, but `rerun` says not to run it again. To do so all the same, \
            apply with `-replace=` and the address of this resource.";
        call.report(Diagnostic::warning(format!("{job} is gone"), detail).at("rerun"));
    }
}

/// Apply is green for a Job that it has never waited for, so the plan says if that Job has not succeeded.
fn warn_of_outcome(call: &Call, prior: &State, planned: &Value, next: Next) {
    let is_imported = Record::load(&prior.private).is_imported();
    let has_failed = outputs::shows_failure(&prior.value);
    let is_running = is_imported && matches!(prior.value["status"].as_str(), Some("PENDING" | "RUNNING"));
    if next == Next::Nothing
        && last_outcome(prior).is_none()
        && (is_awaited(planned) || is_imported)
        && (has_failed || is_running)
    {
        warnings::unwaited_job(
            call,
            format_args!("Job {:?}", prior.value["id"].as_str().unwrap_or_default()),
            has_failed,
        );
    }
}

/// Whether the Job in state is still there. An update must not bring one back, which would run it again.
async fn still_exists(write: &Write<'_>) -> Result<bool, Diagnostic> {
    match write.manager.get_planned(&write.object, write.uid()).await {
        Ok(_) => Ok(true),
        Err(Error::Gone(_)) => Ok(false),
        Err(error) => Err(write.refusals().of_write(&error).await),
    }
}

fn deadline(write: &Write<'_>) -> Deadline {
    let planned = &write.change.planned;
    match (write.phase(), Timeouts::written(planned, Timeouts::for_resumed_wait(planned))) {
        (Phase::Update, Some(limit)) => Deadline::new(write.manager.call, limit),
        _ => write.manager.deadline.clone(),
    }
}

#[cfg(test)]
mod tests {
    use Next::{Nothing, RunAgain, Wait};
    use Outcome::{Failed, Pending, Succeeded};

    use super::*;

    #[test]
    fn rerun_decides_what_an_absence_means() {
        // The next step by default, with `never`, and with `when_pods_deleted`.
        let table = [
            (Some(Succeeded), None, [Nothing, Nothing, Nothing]),
            (Some(Succeeded), Some(Gone::Pods), [Nothing, Nothing, RunAgain]),
            (Some(Succeeded), Some(Gone::Job), [RunAgain, Nothing, RunAgain]),
            (Some(Pending), None, [Wait, Wait, Wait]),
            (Some(Pending), Some(Gone::Job), [Wait, Wait, Wait]),
            (Some(Failed), None, [RunAgain, RunAgain, RunAgain]),
            (Some(Failed), Some(Gone::Job), [RunAgain, RunAgain, RunAgain]),
            (None, None, [Nothing, Nothing, Nothing]),
            (None, Some(Gone::Job), [RunAgain, Nothing, RunAgain]),
        ];
        for (outcome, gone, expected) in table {
            let mut prior = State::default();
            outcome.into_iter().for_each(|outcome| outcome.record(&mut prior.private));
            prior.private.set(GONE, gone);
            let reruns = [None, Some("never"), Some("when_pods_deleted")];
            let found = reruns.map(|rerun| next(&prior, &Value::object([("rerun", rerun)])));
            assert_eq!(found, expected, "{outcome:?}, {gone:?}");
        }
    }

    #[test]
    fn turning_the_wait_on_waits_for_the_job_that_is_there() {
        let prior = State::from(Value::object([(outputs::WAIT, false)]));
        assert_eq!(next(&prior, &prior.value), Nothing);
        assert_eq!(next(&prior, &Value::object([(outputs::WAIT, true)])), Wait);
    }
}
