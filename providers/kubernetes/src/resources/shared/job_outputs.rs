//! A Job's computed attributes.

use k8s::core::json::{count, items, name, text};
use k8s::core::readiness::{Goal, Readiness, job_failure};
use k8s::manager::{Manager, ManualJob};
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, State, Type, Value, nfc};

const MESSAGE: &str = "termination_message";
/// Where private data says that the pods have been asked for the message, since they may have none.
const HAS_READ_MESSAGE: &str = "windlass_message_read";

const TEXTS: [(&str, &str); 4] = [
    ("status", "`PENDING`, `RUNNING`, `SUSPENDED`, `SUCCEEDED` or `FAILED`, as last seen."),
    ("start_time", "When it started, in RFC 3339."),
    ("completion_time", "When it succeeded or failed, in RFC 3339."),
    (MESSAGE, "What its successful pod wrote to `/dev/termination-log`. It stays after the Job is gone."),
];
/// The attribute, the field of the status and what it tells.
const COUNTS: [(&str, &str, &str); 3] = [
    ("active_count", "active", "How many pods are pending or running."),
    ("succeeded_count", "succeeded", "How many pods succeeded."),
    ("failed_count", "failed", "How many pods failed."),
];

pub fn declare(block: Block) -> Block {
    let texts = TEXTS.map(|(name, description)| (name, Attribute::computed(Type::String, description)));
    let counts = COUNTS.map(|(name, _, description)| (name, Attribute::computed(Type::Number, description)));
    texts.into_iter().chain(counts).fold(block, |block, (name, attribute)| block.attribute(name, attribute))
}

/// Sets them from the Job, apart from the message.
pub fn read(job: &Json, value: &mut Value) {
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

/// Sets the message of a Job that has succeeded.
pub fn set_message(message: Option<String>, state: &mut State) {
    state.value.set(MESSAGE, message.map(|message| nfc(&message).into_owned()));
    state.private.set(HAS_READ_MESSAGE, true);
}

/// The same for a success that a refresh is the first to see. Pods are read only once.
pub async fn refresh_message(manager: &Manager<'_>, job: &Json, state: &mut State) {
    if state.private.get(HAS_READ_MESSAGE) != Some(true) {
        let object = ManualJob::job(text(&job["metadata"]["namespace"]), name(job));
        set_message(manager.termination_message(&object, job).await, state);
    }
}

/// Plans them as unknown.
pub fn forget(planned: &mut Value) {
    let names = TEXTS.map(|(name, _)| name).into_iter().chain(COUNTS.map(|(name, ..)| name));
    names.for_each(|name| planned.set(name, Value::Unknown));
}

pub fn shows_failure(value: &Value) -> bool {
    value["status"].as_str() == Some("FAILED")
}
