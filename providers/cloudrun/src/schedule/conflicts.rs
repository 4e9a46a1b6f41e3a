//! What a plan says of a trigger or a grant that exists already and that the block did not make.
//!
//! They matter most in a move from hashicorp/google. Its `google_cloud_scheduler_job` and `_iam_member` delete
//! their objects when they are dropped from the configuration, and the schedule goes with them.

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Path, Value};

use super::adoption::Changes;
use super::block::{Schedule, adopts, has_id, own_grants, schedules, wanted_grant, wanted_grants};
use super::{Schedules, trigger};
use crate::name::{JobName, short};
use crate::run::Runner;

const RELEASE_IT: &str = "put that resource in a `removed` block with `destroy = false`";

impl Schedules<'_> {
    /// Reads only what the plan is about to set up. A failed read is not reported, since the apply reads again.
    pub async fn report_conflicts(&self, config: &Value, prior: &Value, planned: &Value) {
        let Runner { call, google, deadline, job, .. } = *self.0;
        for schedule in schedules(planned) {
            let (block, path) = (schedule.block, Path::new("schedule").index(schedule.index));
            if !has_id(prior, &schedule.id)
                && let Ok(Some(live)) = google.trigger(deadline, &schedule.id).await
                // A replacement is planned as a new job while the old job's trigger still exists.
                && !(prior.is_null() && trigger::has_owner(&live))
                && let Some(conflict) = self.existing_trigger(&live, &schedule, config.at(&path))
            {
                call.report(conflict.at(path.clone()));
            }

            if let Some(grant) = wanted_grant(block).filter(|grant| !own_grants(prior).contains(grant))
                && JobName::of(prior).is_ok_and(|name| name == *job)
                && (adopts(block) || !wanted_grants(prior["schedule"].items()).contains(&grant))
                && google.policy(deadline, job).await.is_ok_and(|policy| grant.is_in(&policy))
            {
                let (what, detail) = grant_conflict(adopts(block));
                let summary = format!("The grant of {} on job {} {what}", grant.role, job.job);
                call.report(Diagnostic::warning(summary, detail).at(path));
            }
        }
    }

    /// Whether a block is known to work already: its trigger is this job's own, and it has its grant.
    pub async fn is_scheduled(&self, planned: &Value) -> bool {
        let Runner { google, deadline, job, .. } = *self.0;
        for schedule in schedules(planned) {
            if let Some(grant) = wanted_grant(schedule.block)
                && let Ok(Some(live)) = google.trigger(deadline, &schedule.id).await
                && trigger::belongs_to(&live, job)
                && google.policy(deadline, job).await.is_ok_and(|policy| grant.is_in(&policy))
            {
                return true;
            }
        }
        false
    }

    fn existing_trigger(&self, live: &Json, schedule: &Schedule, written: &Value) -> Option<Diagnostic> {
        let (job, title) = (self.0.job, format!("Cloud Scheduler job {}", short(&schedule.id)));
        let (is_ours, runs_this_job) =
            (trigger::belongs_to(live, job), trigger::runs(live, job, &self.0.client.universe_domain));
        if !(is_ours || adopts(schedule.block) && runs_this_job) {
            return Some(Diagnostic::warning(format!("{title} is someone else's"), refusal(runs_this_job)));
        }
        let changes = Changes::between(live, job, written, schedule.block);
        if let Some(refusal) = changes.refusal() {
            return Some(Diagnostic::error(format!("Cannot adopt {title}"), refusal));
        }
        let changed =
            (!changes.all.is_empty()).then(|| format!("The apply changes:\n\n{}", changes.all.join("\n")));
        let advice = (!is_ours).then(|| adoption_advice("google_cloud_scheduler_job"));
        let paragraphs: Vec<_> = changed.into_iter().chain(advice).collect();
        (!paragraphs.is_empty())
            .then(|| Diagnostic::warning(format!("{title} will be adopted"), paragraphs.join("\n\n")))
    }
}

fn refusal(runs_this_job: bool) -> String {
    if runs_this_job {
        return format!(
            "This block did not make it, so the apply will fail. To take it over, set `adopt = true`. If a \
             `google_cloud_scheduler_job` manages it, also {RELEASE_IT}."
        );
    }
    "It does not run this job, so it cannot be adopted and the apply will fail. Give the schedule another `name`."
        .to_owned()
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
