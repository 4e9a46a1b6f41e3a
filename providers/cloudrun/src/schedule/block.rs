//! Planning the `schedule` block, and reading what it asks for.

use tfplugin::Value;

use super::trigger;
use crate::google::Grant;
use crate::name::JobName;
use crate::overrides;

/// Plans the block and its records into `planned`, whose `project`, `location` and `name` are planned already.
pub fn plan(config: &Value, prior: &Value, planned: &mut Value) {
    let schedule = match &config["schedule"] {
        Value::Unknown => Value::Unknown,
        written => Value::list(written.items().iter().map(|block| with_defaults(block, planned))),
    };
    let id = match &schedule[0] {
        Value::Null if !schedule.is_unknown() => Value::Null,
        block => trigger_id(planned, block).map_or(Value::Unknown, Value::from),
    };
    let grants = match wanted_grant(&schedule[0]) {
        _ if schedule.has_unknown() => Value::Unknown,
        None => Value::List(Vec::new()),
        Some(grant) if adopts(&schedule[0]) => grants_value([&grant]),
        // Whether the grant is ours depends on whether someone else has made it by then.
        Some(grant) if wanted_grant(&prior["schedule"][0]) != Some(grant.clone()) => Value::Unknown,
        Some(grant) => grants_value(own_grants(prior).iter().filter(|own| **own == grant)),
    };
    planned.set("schedule", schedule);
    planned.set("schedule_id", id);
    planned.set("schedule_grants", grants);
}

/// Whether a plan changes the schedule, or what it made.
pub fn is_changed(prior: &Value, planned: &Value) -> bool {
    ["schedule", "schedule_id", "schedule_grants"].into_iter().any(|name| prior[name] != planned[name])
}

/// Sets the block and its records to what they were.
pub fn restore(prior: &Value, job: &mut Value) {
    job.set("schedule", Value::list(prior["schedule"].items()));
    job.set("schedule_id", &prior["schedule_id"]);
    job.set("schedule_grants", Value::list(prior["schedule_grants"].items()));
}

pub fn with_defaults(written: &Value, job: &Value) -> Value {
    let region = if written["region"].is_null() { &job["location"] } else { &written["region"] };
    // Jobs of one name in two regions may share a Scheduler region.
    let name = match (job["name"].as_str(), job["location"].as_str(), region.as_str()) {
        (Some(name), Some(location), Some(region)) if region != location => {
            format!("{name}-{location}").into()
        }
        (Some(name), Some(_), Some(_)) => name.into(),
        _ => Value::Unknown,
    };
    let state = match written["paused"] {
        Value::Unknown => Value::Unknown,
        Value::Bool(true) => "PAUSED".into(),
        _ => "ENABLED".into(),
    };
    let defaults = [
        ("time_zone", trigger::DEFAULT_TIME_ZONE.into()),
        ("paused", false.into()),
        ("region", region.clone()),
        ("name", name),
        ("grant_invoker", true.into()),
        ("attempt_deadline", trigger::DEFAULT_ATTEMPT_DEADLINE.into()),
        ("state", state),
        ("target", JobName::of(job).map_or(Value::Unknown, |name| format!("POST {}", name.run_uri()).into())),
    ];
    let unset = defaults.into_iter().filter(|(name, _)| written[*name].is_null());
    unset.fold(written.clone(), |block, (name, default)| block.with(name, default))
}

pub fn trigger_id(job: &Value, block: &Value) -> Option<String> {
    let (project, region, name) =
        (job["project"].as_str()?, block["region"].as_str()?, block["name"].as_str()?);
    Some(format!("projects/{project}/locations/{region}/jobs/{name}"))
}

/// Whether the block takes over a trigger and a grant that exist already.
pub fn adopts(block: &Value) -> bool {
    block["adopt"].as_bool() == Some(true)
}

pub fn wanted_grant(block: &Value) -> Option<Grant> {
    let account =
        block["service_account"].as_str().filter(|_| block["grant_invoker"].as_bool() == Some(true))?;
    // `roles/run.invoker` does not allow overrides.
    let has_overrides = overrides::encode(&block["overrides"]).is_some();
    let role = if has_overrides { "roles/run.jobsExecutorWithOverrides" } else { "roles/run.invoker" };
    Some(Grant { role: role.to_owned(), member: format!("serviceAccount:{}", account.to_lowercase()) })
}

pub fn own_grants(job: &Value) -> Vec<Grant> {
    let grant = |own: &Value| {
        Some(Grant { role: own["role"].as_str()?.into(), member: own["member"].as_str()?.into() })
    };
    job["schedule_grants"].items().iter().filter_map(grant).collect()
}

pub fn grants_value<'a>(grants: impl IntoIterator<Item = &'a Grant>) -> Value {
    Value::list(
        grants.into_iter().map(|grant| Value::object([("role", &*grant.role), ("member", &*grant.member)])),
    )
}
