//! Plan warnings about a trigger or a grant that exists already and that the block did not make.
//!
//! They matter most in a move from hashicorp/google. Its `google_cloud_scheduler_job` and `_iam_member` delete
//! their objects when they are dropped from the configuration, and the schedule goes with them.

use std::time::Duration;

use operation::Deadline;
use tfplugin::{Call, Diagnostic, Path, Value};

use super::block::{adopts, own_grants, wanted_grant};
use super::trigger;
use crate::google::Google;
use crate::name::{JobName, short};

/// A warning is not worth a long wait.
const TIME_LIMIT: Duration = Duration::from_secs(10);
const RELEASE_IT: &str = "put that resource in a `removed` block with `destroy = false`";

/// Reads only what the plan is about to set up. A failed read gives no warning, since apply reports it.
pub async fn warn_of_conflicts(call: &Call, google: &Google, prior: &Value, planned: &Value) {
    let Ok(job) = JobName::of(planned) else { return };
    let (block, deadline) = (&planned["schedule"][0], Deadline::new(call, TIME_LIMIT));
    let warn = |summary: String, detail: String| {
        call.report(Diagnostic::warning(summary, detail).at(Path::new("schedule").index(0)));
    };

    if let Some(id) = planned["schedule_id"].as_str().filter(|_| prior["schedule_id"] != planned["schedule_id"])
        && let Ok(Some(live)) = google.trigger(&deadline, id).await
        && !trigger::belongs_to(&live, &job)
        // A replacement is planned as a new job while the old job's trigger still exists.
        && !(prior.is_null() && trigger::has_owner(&live))
    {
        let (what, detail) = trigger_conflict(adopts(block), trigger::runs(&live, &job));
        warn(format!("Cloud Scheduler job {} {what}", short(id)), detail);
    }

    let before = &prior["schedule"][0];
    if let Some(grant) = wanted_grant(block).filter(|grant| !own_grants(prior).contains(grant))
        && JobName::of(prior).is_ok_and(|name| name == job)
        && (adopts(block) || wanted_grant(before).as_ref() != Some(&grant))
        && google.policy(&deadline, &job).await.is_ok_and(|policy| grant.is_in(&policy))
    {
        let (what, detail) = grant_conflict(adopts(block));
        warn(format!("The grant of {} on job {} {what}", grant.role, job.job), detail);
    }
}

fn trigger_conflict(adopts: bool, runs_this_job: bool) -> (&'static str, String) {
    match (adopts, runs_this_job) {
        (true, true) => ("will be adopted", adoption_advice("google_cloud_scheduler_job")),
        (false, true) => (
            "is someone else's",
            format!(
                "This block did not make it, so the apply will fail. To take it over, set `adopt = true`. If a \
                 `google_cloud_scheduler_job` manages it, also {RELEASE_IT}."
            ),
        ),
        (_, false) => (
            "is someone else's",
            "It does not run this job, so it cannot be adopted and the apply will fail. Give the schedule \
             another `name`."
                .to_owned(),
        ),
    }
}

fn grant_conflict(adopts: bool) -> (&'static str, String) {
    if adopts {
        return ("will be adopted", adoption_advice("google_cloud_run_v2_job_iam_member"));
    }
    let detail = format!(
        "The schedule's account has this role already, so the block leaves the grant to whoever made it. If that \
         is a `google_cloud_run_v2_job_iam_member` that you are dropping, it will revoke the grant and the \
         schedule will stop working. Set `adopt = true`, and {RELEASE_IT}. To go on managing the grant \
         elsewhere, set `grant_invoker = false`."
    );
    ("is someone else's", detail)
}

fn adoption_advice(resource_type: &str) -> String {
    format!(
        "From now on this block manages it. If a `{resource_type}` made it, {RELEASE_IT}, and check that this \
         plan does not destroy it."
    )
}
