//! What a failed wait means for the apply that it was part of.

use runs::{Ending, Phase};
use tfplugin::{Diagnostic, State};

use super::{Cause, Failure, Waiter};

impl Failure {
    /// For a Job, which is a run: what [`runs::conclude`] takes.
    pub fn ending(self) -> Ending {
        match self.cause {
            Cause::Failed => Ending::Failed(self.report),
            Cause::TimedOut | Cause::Unseen => Ending::Abandoned(self.report),
            Cause::Interrupted => Ending::Interrupted,
            Cause::Vanished => Ending::Vanished,
        }
    }
}

impl Waiter<'_> {
    /// For any other kind: the result of the apply. `state` must already record that a wait is owed.
    pub fn conclude(&self, failure: Failure, phase: Phase, state: State) -> Result<State, tfplugin::Failure> {
        // An error would taint a new object, and the next apply would replace it.
        if failure.cause == Cause::Interrupted {
            let detail = "It is saved in state, and the next apply waits for it again.";
            self.call.report(Diagnostic::warning(format!("Stopped waiting for {}", self.object), detail));
            return Ok(state);
        }
        let advice = match phase {
            _ if failure.cause == Cause::Vanished => "The next apply makes it again.",
            Phase::Create => {
                "It is kept in state, tainted, so the next apply replaces it. To wait again instead, `untaint` it."
            }
            Phase::Update => "The change was made. The next apply waits for it again.",
        };
        Err(tfplugin::Failure::keeping(state, failure.report.advice(advice)))
    }

    /// The error for an object that is gone before a resumed wait begins.
    pub fn vanished(&self) -> Diagnostic {
        Diagnostic::error(
            format!("{} has vanished", self.object),
            "It was removed before the wait for it ended, so its outcome is unknown. To make it again, apply with \
             `-replace=` and the address of this resource.",
        )
    }
}
