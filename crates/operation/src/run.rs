//! The life of a run: a Kubernetes Job, a Cloud Run execution or an MRS job.
//!
//! Apply ends a wait with [`conclude`], which records the [`Outcome`] in private data. A refresh
//! may record a newer one, and the plan asks it what comes [`Next`].

use serde::{Deserialize, Serialize};
use tfplugin::{Call, Diagnostic, Failure, Private, State};

use crate::Report;

const KEY: &str = "windlass_run";

/// What is known of a run that an apply waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The wait ended before the run did.
    Pending,
    /// Seen to succeed, which stays true when the service forgets it.
    Succeeded,
    /// Seen to fail.
    Failed,
}

/// What a plan does about a run whose configuration has not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    /// No change.
    Nothing,
    /// An update, which waits for the same run. Plan some output as unknown to get one.
    Wait,
    /// A replacement. Plan some output as unknown, and name it as the cause.
    RunAgain,
}

impl Outcome {
    /// The record in a resource's private data. A run that was imported or never waited for has none.
    pub fn recorded(private: &Private) -> Option<Self> {
        private.get(KEY)
    }

    /// Records it.
    pub fn record(self, private: &mut Private) {
        private.set(KEY, self);
    }
}

impl Next {
    /// The step after what `private` records. `waits` is whether the configuration asks to wait.
    pub fn after(private: &Private, waits: bool) -> Self {
        match Outcome::recorded(private) {
            Some(Outcome::Failed) => Self::RunAgain,
            Some(Outcome::Pending) if waits => Self::Wait,
            _ => Self::Nothing,
        }
    }
}

/// Which operation waited. The CLI taints what a failed create leaves, but never an update's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants have Terraform's names")]
pub enum Phase {
    Create,
    Update,
}

/// How a wait for a run ended.
#[derive(Clone, Debug)]
pub enum Ending {
    /// The run succeeded.
    Succeeded,
    /// The run failed.
    Failed(Report),
    /// The wait timed out or lost contact, and the run may still be going.
    Abandoned(Report),
    /// The user pressed Ctrl-C.
    Interrupted,
    /// The run is gone, and nobody saw how it ended.
    Vanished,
}

/// Turns the end of a wait into the result of an apply. `run` names it in messages, such as
/// `Job batch/migrate`. The state is kept in every case.
pub fn conclude(
    call: &Call,
    run: &str,
    phase: Phase,
    ending: Ending,
    mut state: State,
) -> Result<State, Failure> {
    let outcome = match ending {
        Ending::Succeeded => Outcome::Succeeded,
        Ending::Failed(_) => Outcome::Failed,
        _ => Outcome::Pending,
    };
    outcome.record(&mut state.private);

    let report = match ending {
        Ending::Succeeded => return Ok(state),
        // An error would taint it, and the next apply would start a second run.
        Ending::Interrupted => {
            let detail = "It goes on, and is saved in state. The next apply waits for this same run.";
            call.report(Diagnostic::warning(format!("Stopped waiting for {run}"), detail));
            return Ok(state);
        }
        Ending::Failed(report) => report.advice(match phase {
            Phase::Create => {
                "The run is kept in state, tainted, so the next apply runs it again."
            }
            Phase::Update => {
                "The failure is recorded in state, so the next apply replaces the run and runs it again."
            }
        }),
        Ending::Abandoned(report) => report.advice(match phase {
            Phase::Create => {
                "The run may still be going. It is kept in state, tainted, so the next apply stops it and runs it \
                 again. To wait for this run instead, `untaint` it first."
            }
            Phase::Update => "The run may still be going. The next apply waits for it again.",
        }),
        Ending::Vanished => {
            let reason = "It was removed before its outcome was seen, so it may or may not have done its work.";
            Report::new(format!("{run} has vanished"), reason).advice(match phase {
                Phase::Create => "It is kept in state, tainted, so the next apply runs it again, as `-replace` would.",
                Phase::Update => "To run it again, apply with `-replace=` and the address of this resource.",
            })
        }
    };
    Err(Failure::keeping(state, report))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The error, if any, and the next plan's step.
    fn after(phase: Phase, ending: Ending) -> (Option<String>, Next) {
        match conclude(&Call::default(), "Job a", phase, ending, State::default()) {
            Ok(state) => (None, Next::after(&state.private, true)),
            Err(failure) => {
                (Some(failure.diagnostic.detail), Next::after(&failure.state.unwrap().private, true))
            }
        }
    }

    #[test]
    fn success_is_final_and_ctrl_c_is_resumed() {
        assert_eq!(after(Phase::Create, Ending::Succeeded), (None, Next::Nothing));
        assert_eq!(after(Phase::Create, Ending::Interrupted), (None, Next::Wait));
    }

    #[test]
    fn a_failure_in_an_update_is_run_again_though_it_cannot_taint() {
        let (error, next) = after(Phase::Update, Ending::Failed(Report::new("Job a failed", "Exit code 9.")));
        assert!(error.unwrap().contains("runs it again"));
        assert_eq!(next, Next::RunAgain);
    }

    #[test]
    fn a_vanished_run_is_neither_green_nor_repeated_unasked() {
        let (error, next) = after(Phase::Update, Ending::Vanished);
        assert!(error.unwrap().contains("-replace"));
        assert_eq!(next, Next::Wait);
    }
}
