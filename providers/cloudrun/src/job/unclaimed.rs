//! A job whose create failed although nothing is known against the job, as after a timeout or a refused grant.
//!
//! The CLI taints it. Replacing it would lose its executions, and so repeat its token's run. So the replacement's
//! delete only annotates the job, and the create takes over a job that has the annotation.

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use super::token::{Token, Usage};
use super::{labels, messages, outputs, spec};
use crate::google::Error;
use crate::json::text;
use crate::run::Runner;
use crate::schedule;

/// Its value is a JSON object with the schedules' records, which only state has otherwise.
pub const ANNOTATION: &str = "windlass/unclaimed";

/// Leaves the job for its replacement. False if there is no such job.
pub async fn mark(runner: &Runner<'_>, job: &Value) -> Result<bool, Diagnostic> {
    let Runner { call, google, deadline, job: name, .. } = *runner;
    let cannot = |error: Error| {
        messages::cannot("keep", name, &error).advice("To keep the job as it is, `untaint` the resource.")
    };
    let is_ours = |live: &Json| job["uid"].as_text().is_none_or(|uid| live["uid"] == uid);
    if !google.job(deadline, name).await.map_err(cannot)?.as_ref().is_some_and(is_ours) {
        return Ok(false);
    }
    // No document says what a write does to a job that is still waiting for its token's run.
    for token in Token::all_in(job) {
        if let Usage::Running(id) = token.look_up(runner).await.map_err(cannot)? {
            runner.wait(&id, |_, _| ()).await.map_err(cannot)?;
        }
    }
    let records = Value::object(schedule::RECORDS.map(|name| (name, &job[name]))).to_json().to_string();
    google.annotate(deadline, name, ANNOTATION, Some(&records)).await.map_err(cannot)?;
    let detail = "An earlier apply did not finish creating it, so its replacement takes it over. If this apply \
                  stops before that, the job is not in state until you apply again.";
    call.report(Diagnostic::warning(format!("Job {} is kept", name.job), detail));
    Ok(true)
}

/// The state of a live job that was left for the create that has this plan.
pub fn prior_state(live: &Json, planned: &Value, universe_domain: &str) -> Option<Value> {
    let records = Value::from_json(&serde_json::from_str(text(&live["annotations"][ANNOTATION])).ok()?);
    let name = Value::object(super::plan::NAME_PARTS.map(|part| (part, &planned[part])));
    let mut job = spec::import(live, &name).value;
    outputs::record(live, &mut job, universe_domain);
    job.set("terraform_labels", labels::derive(&job));
    Some(schedule::RECORDS.into_iter().fold(job, |job, name| job.with(name, &records[name])))
}
