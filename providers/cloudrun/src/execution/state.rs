//! The attributes of a `cloudrun_job_execution`: the job that they name, and the outputs.

use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Diagnostic, Type, Value};

use crate::json::text;
use crate::name::{JobName, may_be_one_project, parse_reference, short};
use crate::run::Status;

/// The outputs that change while it runs, besides `status`: the attribute, the field and what it tells.
const TIMES: [(&str, &str, &str); 2] = [
    ("start_time", "startTime", "When it started."),
    ("completion_time", "completionTime", "When it ended."),
];
const COUNTS: [(&str, &str, &str); 4] = [
    ("succeeded_count", "succeededCount", "How many tasks succeeded."),
    ("failed_count", "failedCount", "How many tasks failed."),
    ("cancelled_count", "cancelledCount", "How many tasks were cancelled."),
    ("retried_count", "retriedCount", "How many tasks were retried."),
];

pub fn outputs() -> Block {
    let fixed = [
        ("id", "The execution's full name."),
        ("name", "Its short name."),
        ("status", "`PENDING`, `RUNNING`, `SUCCEEDED`, `FAILED` or `CANCELLED`, as last seen."),
        ("log_uri", "Its logs in the console."),
    ];
    let texts = fixed.into_iter().chain(TIMES.map(|(name, _, description)| (name, description)));
    let attributes = (texts
        .map(|(name, description)| (name, Attribute::computed(Type::String, description))))
    .chain(COUNTS.map(|(name, _, description)| (name, Attribute::computed(Type::Number, description))));
    attributes.fold(Block::default(), |block, (name, attribute)| block.attribute(name, attribute))
}

/// Writes the outputs.
pub fn record(execution: &Json, state: &mut Value) {
    if state["id"].as_str().is_none() {
        state.set("id", text(&execution["name"]));
        state.set("name", short(text(&execution["name"])));
    }
    state.set("status", Status::of(execution).name());
    state.set("log_uri", execution["logUri"].as_str());
    for (name, field, _) in TIMES {
        state.set(name, execution[field].as_str());
    }
    for (name, field, _) in COUNTS {
        state.set(name, execution[field].as_i64().unwrap_or(0));
    }
}

/// The status that `state` has.
pub fn recorded_status(state: &Value) -> Status {
    let known = [Status::Running, Status::Succeeded, Status::Failed, Status::Cancelled];
    known
        .into_iter()
        .find(|status| state["status"].as_str() == Some(status.name()))
        .unwrap_or(Status::Pending)
}

pub fn is_in_doubt(state: &Value) -> bool {
    state["in_doubt"].as_bool() == Some(true)
}

/// What messages call the execution.
pub fn title(state: &Value) -> String {
    state["name"].as_str().map_or_else(|| "the execution".to_owned(), |name| format!("Execution {name}"))
}

/// The `project`, `location` and `name` of the job, as far as the arguments give them.
pub fn written_job(config: &Value) -> Result<Value, Diagnostic> {
    let mut job = match config["job"].as_str() {
        Some(reference) => parse_reference(reference).map_err(|error| error.at("job"))?,
        None => Value::object(["project", "location", "name"].map(|part| (part, Value::Unknown))),
    };
    for part in ["project", "location"].into_iter().filter(|part| !config[*part].is_null()) {
        if let (Some(in_id), Some(written)) = (job[part].as_str(), config[part].as_str())
            && in_id != written
            // The create asks Google whether a number and an id conflict.
            && !may_be_one_project(in_id, written)
        {
            return Err(conflict(part, in_id, written));
        }
        job.set(part, &config[part]);
    }
    Ok(job)
}

pub fn conflict(part: &str, in_id: &str, written: &str) -> Diagnostic {
    let detail = format!("`job` is in {in_id}, but `{part}` is {written}. Leave `{part}` out.");
    Diagnostic::error(format!("Conflicting {part}"), detail).at(part)
}

pub fn job_of(state: &Value) -> Result<JobName, Diagnostic> {
    JobName::of(&written_job(state)?)
}
