//! Jobs, which are runs: waited for, run again for a reason, and remembered after the cluster forgets them.

use std::time::Duration;

use runs::{Deadline, Ending, Next, Outcome, Phase, Report, parse_duration};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use shape::Record;
use tfplugin::{
    Attribute, Block, Call, Diagnostic, Failure, Path, Plan, Private, State, Type, Value, async_trait,
};

use super::{Behaviour, Context, job_outputs as outputs, waiting};
use crate::cluster::Propagation;
use crate::readiness::Goal;
use crate::typed::{identity::metadata, write::Write};

const WAIT: &str = "wait_for_completion";
const RERUN: [&str; 3] = ["when_deleted", "never", "when_pods_deleted"];
/// A refresh goes on without knowing about the pods, if finding out takes longer.
const POD_SEARCH: Duration = Duration::from_secs(20);

pub(super) struct Job;

/// What the last refresh missed. Only the plan sees `rerun`, so only it can tell what that means.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Gone {
    Job,
    Pods,
}

impl Gone {
    const KEY: &str = "windlass_gone";

    fn recorded(private: &Private) -> Option<Self> {
        private.get(Self::KEY)
    }
}

#[async_trait]
impl Behaviour for Job {
    fn extend(&self, block: Block) -> Block {
        let triggers = "Any change to these runs the Job again.";
        let rerun =
            "When a finished Job runs again: `when_deleted` (the default), `never` or `when_pods_deleted`.";
        outputs::declare(block)
            .attribute("triggers", Attribute::optional(Type::map(Type::String), triggers))
            .attribute("rerun", Attribute::optional(Type::String, rerun))
    }

    fn validate(&self, call: &Call, config: &Value) {
        if let Some(rerun) = config["rerun"].as_str().filter(|rerun| !RERUN.contains(rerun)) {
            let detail =
                format!(r#"It must be "when_deleted", "never" or "when_pods_deleted", not {rerun:?}."#);
            call.report(Diagnostic::error("Invalid rerun", detail).at("rerun"));
        }
    }

    async fn refreshed(
        &self,
        context: Context<'_>,
        mut state: State,
        live: Option<&Json>,
    ) -> Result<Option<State>, Diagnostic> {
        let mut gone = Some(Gone::Job);
        if let Some(live) = live {
            outputs::read(live, &mut state.value);
            // A failure is left for the resumed wait to find, because that says why.
            let has_succeeded = Goal::ready().is_met(live);
            if has_succeeded {
                Outcome::Succeeded.record(&mut state.private);
            }
            if live["metadata"]["deletionTimestamp"].is_null() {
                let had_pods = has_succeeded && live["status"]["succeeded"].as_i64() > Some(0);
                let context = Context { deadline: &context.deadline.capped(POD_SEARCH), ..context };
                gone = match if had_pods { context.has_pods(live).await } else { Ok(true) } {
                    Ok(has_pods) => (!has_pods).then_some(Gone::Pods),
                    Err(error) if state.value["rerun"].as_str() == Some("when_pods_deleted") => {
                        return Err(error);
                    }
                    Err(_) => None,
                };
            }
        }
        state.private.set(Gone::KEY, gone);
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
        if next != Next::Nothing {
            outputs::forget(&mut plan.value);
        }
        if next == Next::RunAgain {
            plan.replace.push(Path::new("status"));
        }
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let (phase, Context { call, object, .. }) = (write.phase(), write.context);
        let has_open_outputs = write.change.planned["status"].is_unknown();
        let waits = has_open_outputs && waiting::is_on(&write.change.planned, WAIT);
        if phase == Phase::Update && !still_exists(write).await? {
            let mut state =
                State { value: write.change.planned.clone(), private: write.change.private.clone() };
            fill_unknowns(&mut state.value, &write.change.prior);
            if !waits {
                return Ok(state);
            }
            let ending = ending_of_missing(write);
            return runs::conclude(call, &object.to_string(), phase, ending, state);
        }

        let state = |live: &Json| {
            let mut state = write.state(live);
            if has_open_outputs {
                outputs::read(live, &mut state.value);
            }
            state
        };
        let written = write.send().await?;
        if !waits {
            return Ok(state(&written));
        }
        let (object, deadline) = (write.object(&written), deadline(write));
        let waiter = Context { object: &object, deadline: &deadline, ..write.context };
        let (state, ending) = match waiter.until(written, &Goal::ready()).await {
            Ok(live) => (state(&live), Ending::Succeeded),
            Err(failure) => (state(&failure.last), failure.ending()),
        };
        runs::conclude(call, &object.to_string(), phase, ending, state)
    }

    /// So that a new run never overlaps the pods of the last.
    fn propagation(&self) -> Propagation {
        Propagation::Foreground
    }
}

/// What to do about a Job that nothing in the configuration replaces.
fn next(prior: &State, planned: &Value) -> Next {
    let (outcome, rerun) = (Outcome::recorded(&prior.private), planned["rerun"].as_str());
    let waits = waiting::is_on(planned, WAIT);
    let runs_again = match Gone::recorded(&prior.private) {
        _ if outcome == Some(Outcome::Pending) && waits => false,
        Some(Gone::Job) => rerun != Some("never") || outputs::shows_failure(&prior.value),
        Some(Gone::Pods) => rerun == Some("when_pods_deleted") || planned["rerun"].is_unknown(),
        None => false,
    };
    // Such as a Job that was made suspended and unawaited, and is now let go.
    let is_newly_awaited =
        !waiting::is_on(&prior.value, WAIT) || is_suspended(&prior.value) && !is_suspended(planned);
    if runs_again {
        Next::RunAgain
    } else if outcome.is_none() && waits && is_newly_awaited {
        Next::Wait
    } else {
        Next::after(&prior.private, waits)
    }
}

fn is_suspended(value: &Value) -> bool {
    value["spec"][0]["suspend"].as_bool() == Some(true)
}

fn warn_of_absence(call: &Call, prior: &State, planned: &Value, next: Next) {
    if Gone::recorded(&prior.private) != Some(Gone::Job) {
        return;
    }
    let job = format!("Job {:?}", prior.value["id"].as_str().unwrap_or_default());
    let outcome = Outcome::recorded(&prior.private);
    let ttl = &prior.value["spec"][0]["ttl_seconds_after_finished"];
    let has_ttl = ttl.as_text().is_some() || ttl.as_number().is_some();
    let has_failed = outcome == Some(Outcome::Failed) || outputs::shows_failure(&prior.value);
    if next == Next::RunAgain && planned["rerun"].is_null() && has_ttl && !has_failed {
        let detail = "It is gone, most likely because of `ttl_seconds_after_finished`, and by default a Job that is \
            gone runs again. To run it only once, set `rerun = \"never\"`. To go on like this without the warning, \
            set `rerun = \"when_deleted\"`.";
        call.report(Diagnostic::warning(format!("{job} will run again"), detail));
    } else if next == Next::Nothing && outcome.is_none() && waiting::is_on(planned, WAIT) {
        let detail = "It was not seen to succeed, but `rerun` says not to run it again. To do so all the same, \
            apply with `-replace=` and the address of this resource.";
        call.report(Diagnostic::warning(format!("{job} is gone"), detail).at("rerun"));
    }
}

/// Whether the Job in state is still there. An update must not bring one back, which would run it again.
async fn still_exists(write: &Write<'_>) -> Result<bool, Diagnostic> {
    let Context { connection, call, deadline, object } = write.context;
    let live = connection.cluster()?.get(call, deadline, object).await?;
    let uid = metadata(&write.change.prior)["uid"].as_text();
    Ok(live.is_some_and(|live| uid.is_none_or(|uid| live["metadata"]["uid"] == uid)))
}

/// With no Job left to read, what the plan left open stays as it was.
fn fill_unknowns(planned: &mut Value, prior: &Value) {
    match planned {
        Value::Unknown => *planned = prior.clone(),
        Value::List(items) => {
            items.iter_mut().enumerate().for_each(|(index, item)| fill_unknowns(item, &prior[index]))
        }
        Value::Object(entries) => {
            entries.iter_mut().for_each(|(key, item)| fill_unknowns(item, &prior[key.as_str()]))
        }
        _ => {}
    }
}

/// How a wait ends for a Job that is gone before it begins.
fn ending_of_missing(write: &Write<'_>) -> Ending {
    if outputs::shows_failure(&write.change.prior) {
        let summary = format!("{} failed", write.context.object);
        Ending::Failed(Report::new(summary, "It has since been deleted, and its logs with it."))
    } else {
        Ending::Vanished
    }
}

/// A resumed wait may take as long as the first, unless it has a timeout of its own.
fn deadline(write: &Write<'_>) -> Deadline {
    let timeouts = &write.change.planned["timeouts"];
    let is_inherited = write.phase() == Phase::Update && timeouts["update"].as_text().is_none();
    match timeouts["create"].as_text().map(parse_duration) {
        Some(Ok(limit)) if is_inherited => Deadline::new(write.context.call, limit),
        _ => write.context.deadline.clone(),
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
            prior.private.set(Gone::KEY, gone);
            let reruns = [None, Some("never"), Some("when_pods_deleted")];
            let found = reruns.map(|rerun| next(&prior, &Value::object([("rerun", rerun)])));
            assert_eq!(found, expected, "{outcome:?}, {gone:?}");
        }
    }

    #[test]
    fn turning_the_wait_on_waits_for_the_job_that_is_there() {
        let prior = State::from(Value::object([(WAIT, false)]));
        assert_eq!(next(&prior, &prior.value), Nothing);
        assert_eq!(next(&prior, &Value::object([(WAIT, true)])), Wait);
    }
}
