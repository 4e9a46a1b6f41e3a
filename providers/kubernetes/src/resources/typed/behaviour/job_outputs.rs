//! A Job's computed attributes.

use k8s::core::json::{count, items};
use k8s::core::readiness::{Goal, Readiness, job_failure};
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Type, Value};

const TEXTS: [(&str, &str); 3] = [
    ("status", "`PENDING`, `RUNNING`, `SUSPENDED`, `SUCCEEDED` or `FAILED`, as last seen."),
    ("start_time", "When it started, in RFC 3339."),
    ("completion_time", "When it succeeded or failed, in RFC 3339."),
];
/// The attribute, the field of the status and what it tells.
const COUNTS: [(&str, &str, &str); 3] = [
    ("active_count", "active", "How many pods are pending or running."),
    ("succeeded_count", "succeeded", "How many pods succeeded."),
    ("failed_count", "failed", "How many pods failed."),
];

pub(super) fn declare(block: Block) -> Block {
    let texts = TEXTS.map(|(name, description)| (name, Attribute::computed(Type::String, description)));
    let counts = COUNTS.map(|(name, _, description)| (name, Attribute::computed(Type::Number, description)));
    texts.into_iter().chain(counts).fold(block, |block, (name, attribute)| block.attribute(name, attribute))
}

/// Sets them from the Job.
pub(super) fn read(job: &Json, value: &mut Value) {
    let status = &job["status"];
    let name = match Goal::ready().judge(job, job) {
        Readiness::Ready => "SUCCEEDED",
        Readiness::Failed(_) => "FAILED",
        Readiness::Waiting(_) if job["spec"]["suspend"] == true => "SUSPENDED",
        Readiness::Waiting(_) if status["startTime"].is_string() => "RUNNING",
        Readiness::Waiting(_) => "PENDING",
    };
    let end = job_failure(job).map_or(&status["completionTime"], |failure| &failure["lastTransitionTime"]);
    value.set("status", name);
    value.set("start_time", status["startTime"].as_str());
    value.set("completion_time", end.as_str());
    for (name, field, _) in COUNTS {
        // The controller lists pods that have just ended before it counts them.
        let uncounted = items(&status["uncountedTerminatedPods"][field]).len() as i64;
        value.set(name, count(&status[field]).saturating_add(uncounted));
    }
}

/// Plans them as unknown.
pub(super) fn forget(planned: &mut Value) {
    let names = TEXTS.map(|(name, _)| name).into_iter().chain(COUNTS.map(|(name, ..)| name));
    names.for_each(|name| planned.set(name, Value::Unknown));
}

pub(super) fn shows_failure(value: &Value) -> bool {
    value["status"].as_str() == Some("FAILED")
}
