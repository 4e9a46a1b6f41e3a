//! When a Job is over.
//!
//! Only its conditions tell. Counts mislead: a success policy completes a Job with indexes left over, a failure
//! policy ignores some failed pods, and a Job with `backoffLimitPerIndex` fails after others have succeeded.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::{count, explain, text, true_condition};

/// How far a Job has come.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum JobState {
    /// Its controller has not started it.
    Pending,
    /// It runs no pods until a queue or a person lets it.
    Suspended,
    /// It has started, and has not ended.
    Running,
    /// It is complete.
    Succeeded,
    /// It has failed, though its last pods may still be stopping.
    Failed,
}

impl JobState {
    /// Reads a Job.
    pub fn of(live: &Json) -> Self {
        match job(live) {
            Ready => Self::Succeeded,
            Failed(_) => Self::Failed,
            Waiting(_) if live["spec"]["suspend"] == true => Self::Suspended,
            Waiting(_) if live["status"]["startTime"].is_string() => Self::Running,
            Waiting(_) => Self::Pending,
        }
    }

    /// How a Job that is gone had ended, if one of its `events` says so. They outlive it by an hour or so.
    pub fn from_events<'a>(events: impl IntoIterator<Item = &'a Json>) -> Option<Self> {
        events.into_iter().find_map(|event| match text(&event["reason"]) {
            "Completed" => Some(Self::Succeeded),
            reason => FAILURE_REASONS.contains(&reason).then_some(Self::Failed),
        })
    }
}

/// The reasons of the event with which the Job controller reports a failure.
const FAILURE_REASONS: [&str; 5] = [
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "FailedIndexes",
    "MaxFailedIndexesExceeded",
    "PodFailurePolicy",
];

pub(super) fn job(job: &Json) -> Readiness {
    let status = &job["status"];
    if let Some(failure) = failure(job) {
        return Failed(match text(&status["failedIndexes"]) {
            "" => explain(failure),
            indexes => format!("{} (failed indexes: {indexes})", explain(failure)),
        });
    }
    if true_condition(job, "Complete").is_some() {
        return Ready;
    }
    if true_condition(job, "SuccessCriteriaMet").is_some() {
        return Waiting("it has succeeded, and its last pods are still stopping".into());
    }
    if job["spec"]["suspend"] == true {
        return Waiting("it is suspended, and runs no pods until `suspend` is false".into());
    }
    let wanted = job["spec"]["completions"].as_i64().unwrap_or(1);
    let [succeeded, active, failed] = ["succeeded", "active", "failed"].map(|name| count(&status[name]));
    Waiting(format!("{succeeded} of {wanted} pods have succeeded, with {active} active and {failed} failed"))
}

/// The condition that says that a Job has failed.
pub fn failure(job: &Json) -> Option<&Json> {
    // `FailureTarget` is final too. `Failed` follows only when the last pod has stopped.
    true_condition(job, "Failed").or_else(|| true_condition(job, "FailureTarget"))
}

/// Whether this is a Job that is bound to fail, but is not yet marked as failed.
pub(super) fn is_stopping(job: &Json) -> bool {
    true_condition(job, "FailureTarget").is_some() && true_condition(job, "Failed").is_none()
}
