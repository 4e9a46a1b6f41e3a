//! The wait that follows a write, and the record that keeps a failed one from passing next time.

use runs::{Ending, Phase};
use serde_json::Value as Json;
use tfplugin::{Change, Diagnostic, Failure, State};

use super::apply::applied;
use super::target::Target;
use super::{Context, arguments};
use crate::cluster::ObjectRef;
use crate::wait::{self, Cause};

impl Context<'_> {
    /// Waits if the plan says so, and gives the state to save.
    pub(super) async fn finish(
        &self,
        change: Change,
        object: &ObjectRef,
        live: Json,
    ) -> Result<State, Failure> {
        if !change.planned["unfinished_wait"].is_unknown() {
            return Ok(applied(change, &live));
        }
        let goal = match arguments::goal(&change.planned) {
            Ok(goal) => goal,
            Err(diagnostic) => return Err(Failure::keeping(applied(change, &live), diagnostic)),
        };
        let wait::Failure { last, cause, report } = match self.waiter(object).until(live, &goal).await {
            Ok(live) => return Ok(applied(change, &live)),
            Err(failure) => *failure,
        };
        let phase = if change.prior.is_null() { Phase::Create } else { Phase::Update };
        let is_job = Target::of(&change.planned["manifest"]).is("batch", "Job");
        let mut state = applied(change, &last);
        state
            .value
            .set("unfinished_wait", if is_job && cause == Cause::Failed { "failed" } else { "pending" });
        if is_job {
            let ending = match cause {
                Cause::Failed => Ending::Failed(report),
                Cause::Interrupted => Ending::Interrupted,
                Cause::Vanished => Ending::Vanished,
                _ => Ending::Abandoned(report),
            };
            // What it records in private data is left behind: the attribute says the same.
            return match runs::conclude(self.call, &object.to_string(), phase, ending, State::default()) {
                Ok(_) => Ok(state),
                Err(failure) => Err(Failure::keeping(state, failure.diagnostic)),
            };
        }
        if cause == Cause::Interrupted {
            let detail = "It is saved in state, and the next apply waits for it again.";
            self.call.report(Diagnostic::warning(format!("Stopped waiting for {object}"), detail));
            return Ok(state);
        }
        let advice = match phase {
            Phase::Create => {
                "It is kept in state, tainted, so the next apply replaces it. To wait again instead, `untaint` it."
            }
            Phase::Update => "The change was made. The next apply waits for it again.",
        };
        Err(Failure::keeping(state, report.advice(advice)))
    }
}

pub(super) fn vanished(object: &ObjectRef) -> Diagnostic {
    Diagnostic::error(
        format!("{object} has vanished"),
        "It was removed before the wait for it ended, so its outcome is unknown. To make it again, apply with \
         `-replace=` and the address of this resource.",
    )
}
