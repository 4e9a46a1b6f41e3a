//! A job's outputs, spelt as in `google_cloud_run_v2_job`.

use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Type, Value};

use crate::json::items;
use crate::name::JobName;

/// An output that follows from the job's name and the universe's domain, and so is known when planning.
struct Address(&'static str, fn(&JobName, &str) -> String, &'static str);

const ADDRESSES: [Address; 5] = [
    Address("id", |name, _| name.to_string(), "`projects/PROJECT/locations/REGION/jobs/NAME`."),
    Address("run_uri", JobName::run_uri, "A POST here runs the job, through the v2 API."),
    Address("run_uri_v1", JobName::run_uri_v1, "A POST here runs the job, through the v1 API."),
    Address("log_filter", |name, _| name.log_filter(), "A Cloud Logging filter for the job's entries."),
    Address(
        "failure_metric_filter",
        |name, _| name.failure_metric_filter(),
        "A Cloud Monitoring filter that counts the job's failed executions, for an alert policy.",
    ),
];

/// Outputs that are copied from the job: the attribute, the field and what it tells.
const FIXED: [(&str, &str, &str); 3] = [
    ("uid", "uid", "Tells this job from an earlier one of the same name."),
    ("create_time", "createTime", "When it was created."),
    ("creator", "creator", "Who created it."),
];
pub const CHANGING: [(&str, &str, &str); 5] = [
    ("etag", "etag", "Changes whenever the job does."),
    ("generation", "generation", "Counts the changes to the job."),
    ("observed_generation", "observedGeneration", "The latest generation that has taken effect."),
    ("update_time", "updateTime", "When it was last changed."),
    ("last_modifier", "lastModifier", "Who last changed it."),
];
const MAPS: [(&str, &str, &str); 2] = [
    ("effective_labels", "labels", "All its labels, with those of other tools."),
    ("effective_annotations", "annotations", "All its annotations, with those of other tools."),
];

const CONDITION: [(&str, &str); 8] = [
    ("type", "type"),
    ("state", "state"),
    ("message", "message"),
    ("severity", "severity"),
    ("reason", "reason"),
    ("revision_reason", "revisionReason"),
    ("execution_reason", "executionReason"),
    ("last_transition_time", "lastTransitionTime"),
];
const EXECUTION: [(&str, &str); 4] = [
    ("name", "name"),
    ("create_time", "createTime"),
    ("completion_time", "completionTime"),
    ("completion_status", "completionStatus"),
];

pub fn add_to(block: Block) -> Block {
    let texts = (ADDRESSES.iter().map(|Address(name, _, description)| (*name, *description)))
        .chain(FIXED.into_iter().chain(CHANGING).map(|(name, _, description)| (name, description)))
        .map(|(name, description)| (name, Attribute::computed(Type::String, description)));
    let maps =
        MAPS.map(|(name, _, description)| (name, Attribute::computed(Type::map(Type::String), description)));
    (texts.chain(maps).fold(block, |block, (name, attribute)| block.attribute(name, attribute)))
        .attribute(
            "terminal_condition",
            Attribute::computed(records_type(&CONDITION), "Whether it is ready."),
        )
        .attribute("conditions", Attribute::computed(records_type(&CONDITION), "The readiness of its parts."))
        .attribute("execution_count", Attribute::computed(Type::Number, "How many times it has been run."))
        .attribute(
            "latest_created_execution",
            Attribute::computed(records_type(&EXECUTION), "Its latest run."),
        )
        .attribute(
            "terraform_labels",
            Attribute::computed(
                Type::map(Type::String),
                "Its `labels` merged with the provider's `default_labels`.",
            ),
        )
}

/// Sets the outputs that follow from the name, or makes them unknown while it is.
pub fn address(job: &mut Value, universe_domain: &str) {
    let name = JobName::of(job).ok();
    for Address(output, make, _) in ADDRESSES {
        job.set(output, name.as_ref().map_or(Value::Unknown, |name| make(name, universe_domain).into()));
    }
}

pub fn plan(prior: &Value, will_write: bool, planned: &mut Value, universe_domain: &str) {
    address(planned, universe_domain);
    for (name, _, _) in FIXED {
        planned.set(name, if exists(prior) { &prior[name] } else { &Value::Unknown });
    }
    let changing = CHANGING.into_iter().chain(MAPS).map(|(name, _, _)| name);
    for name in
        changing.chain(["terminal_condition", "conditions", "execution_count", "latest_created_execution"])
    {
        planned.set(name, if will_write { &Value::Unknown } else { &prior[name] });
    }
}

/// False for a new job, and for a job that was deleted elsewhere and stays in state because of its schedule.
pub fn exists(state: &Value) -> bool {
    !state["uid"].is_null()
}

pub fn record(live: &Json, job: &mut Value, universe_domain: &str) {
    address(job, universe_domain);
    for (name, field, _) in FIXED.into_iter().chain(CHANGING) {
        job.set(name, live[field].as_str().unwrap_or_default());
    }
    for (name, field, _) in MAPS {
        job.set(name, Value::Object(Value::from_json(&live[field]).entries().clone()));
    }
    job.set("terminal_condition", records(&CONDITION, live.get("terminalCondition")));
    job.set("conditions", records(&CONDITION, items(&live["conditions"])));
    job.set("execution_count", live["executionCount"].as_i64().unwrap_or(0));
    let latest = live.get("latestCreatedExecution").filter(|latest| latest["name"].is_string());
    job.set("latest_created_execution", records(&EXECUTION, latest));
}

fn records_type(fields: &[(&str, &str)]) -> Type {
    Type::list(Type::object(fields.iter().map(|(name, _)| (*name, Type::String))))
}

fn records<'a>(fields: &[(&str, &str)], objects: impl IntoIterator<Item = &'a Json>) -> Value {
    Value::list(objects.into_iter().map(|object| {
        Value::object(fields.iter().map(|(name, field)| (*name, object[field].as_str().unwrap_or_default())))
    }))
}
