//! What a typed Job and a CronJob's run have in common: computed attributes, and the argument that waits for them.

use std::fmt::Display;

use k8s::core::json::{count, items, name, text};
use k8s::core::readiness::{JobState, job_failure};
use k8s::manager::{Manager, ManualJob};
use k8s_terraform::outcome::{self, UNFINISHED};
use operation::{Ending, Outcome, Report};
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

pub const WAIT: &str = "wait_for_completion";

pub fn wait_attribute() -> Attribute {
    Attribute::optional(Type::Bool, "Whether to wait until the Job succeeds or fails. On by default.")
}

pub fn is_awaited(config: &Value) -> bool {
    config[WAIT].as_bool() != Some(false)
}

pub fn declare(block: Block) -> Block {
    let texts = TEXTS.map(|(name, description)| (name, Attribute::computed(Type::String, description)));
    let counts = COUNTS.map(|(name, _, description)| (name, Attribute::computed(Type::Number, description)));
    texts.into_iter().chain(counts).fold(block, |block, (name, attribute)| block.attribute(name, attribute))
}

/// Sets them from the Job, apart from the message.
pub fn read(job: &Json, value: &mut Value) {
    let status = &job["status"];
    let name = match JobState::of(job) {
        JobState::Pending => "PENDING",
        JobState::Suspended => "SUSPENDED",
        JobState::Running => "RUNNING",
        JobState::Succeeded => "SUCCEEDED",
        JobState::Failed => "FAILED",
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

/// Takes note if a refresh has found the Job to have succeeded, and says whether it has. A failure is left for the
/// resumed wait to find, because that says why.
pub async fn note_success(manager: &Manager<'_>, job: &Json, state: &mut State) -> bool {
    if JobState::of(job) != JobState::Succeeded {
        return false;
    }
    Outcome::Succeeded.record(&mut state.private);
    if state.private.get(HAS_READ_MESSAGE) != Some(true) {
        let object = ManualJob::job(text(&job["metadata"]["namespace"]), name(job));
        set_message(manager.termination_message(&object, job).await, state);
    }
    // A tainted Job needs the mark of an unfinished create until the delete half of its replacement has run.
    if outcome::unfinished_create(&state.value).is_none() {
        state.value.set(UNFINISHED, Value::Null);
    }
    true
}

/// How the wait ends for a `job` that is gone before it begins.
pub fn ending_of_missing(job: impl Display, prior: &Value) -> Ending {
    if shows_failure(prior) {
        Ending::Failed(Report::new(
            format!("{job} failed"),
            "It has since been deleted, and its logs with it.",
        ))
    } else {
        Ending::Vanished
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
