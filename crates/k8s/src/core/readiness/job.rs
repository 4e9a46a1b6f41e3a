//! When a Job is over.
//!
//! Only its conditions tell. Counts mislead: a success policy completes a Job with indexes left over, a failure
//! policy ignores some failed pods, and a Job with `backoffLimitPerIndex` fails after others have succeeded.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::{count, explain, text, true_condition};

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
