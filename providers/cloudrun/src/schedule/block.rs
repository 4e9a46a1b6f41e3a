//! Planning the `schedule` blocks, and reading what they ask for.

use std::collections::BTreeSet;

use tfplugin::{Diagnostic, Path, Value};

use super::trigger;
use crate::google::Grant;
use crate::name::{JobName, short};
use crate::overrides;

/// The attributes that say what the blocks made.
pub const RECORDS: [&str; 2] = ["schedule_ids", "schedule_grants"];

/// Plans the blocks and their records into `planned`, whose `project`, `location` and `name` are planned already.
pub fn plan(
    config: &Value,
    prior: &Value,
    planned: &mut Value,
    universe_domain: &str,
) -> Result<(), Diagnostic> {
    if config["schedule"].is_unknown() {
        for name in ["schedule", "schedule_id"].into_iter().chain(RECORDS) {
            planned.set(name, Value::Unknown);
        }
        return Ok(());
    }
    let (mut blocks, mut ids, mut unnamed) = (Vec::new(), Vec::new(), 0);
    for (index, written) in config["schedule"].items().iter().enumerate() {
        unnamed += usize::from(written["name"].is_null());
        let block = with_defaults(written, planned, unnamed, universe_domain);
        let id = trigger_id(planned, &block).map_or(Value::Unknown, Value::from);
        if let Some(id) = id.as_str().filter(|_| ids.contains(&id)) {
            let detail =
                format!("Another `schedule` block is named {} too. Give each its own `name`.", short(id));
            return Err(
                Diagnostic::error("Duplicate schedule", detail).at(Path::new("schedule").index(index))
            );
        }
        blocks.push(block);
        ids.push(id);
    }
    planned.set("schedule_grants", plan_grants(&blocks, prior));
    planned.set("schedule", Value::List(blocks));
    set_ids(planned, ids);
    Ok(())
}

fn plan_grants(blocks: &[Value], prior: &Value) -> Value {
    if blocks.iter().any(Value::has_unknown) {
        return Value::Unknown;
    }
    let (wanted, wanted_before) = (wanted_grants(blocks), wanted_grants(prior["schedule"].items()));
    let adopted = wanted_grants(blocks.iter().filter(|block| adopts(block)));
    let own = &(&own_grants(prior) & &wanted) | &adopted;
    // Whether a new grant is ours depends on whether someone else has made it by then.
    let is_settled = wanted.iter().all(|grant| own.contains(grant) || wanted_before.contains(grant));
    if is_settled { grants_value(&own) } else { Value::Unknown }
}

/// Whether a plan changes the schedules, or what they made.
pub fn is_changed(prior: &Value, planned: &Value) -> bool {
    ["schedule"].into_iter().chain(RECORDS).any(|name| prior[name] != planned[name])
}

/// Sets the blocks and their records to what they were.
pub fn restore(prior: &Value, job: &mut Value) {
    job.set("schedule", Value::list(prior["schedule"].items()));
    job.set("schedule_grants", grants_value(&own_grants(prior)));
    set_ids(job, prior["schedule_ids"].strings());
}

pub fn set_ids(job: &mut Value, ids: impl IntoIterator<Item = impl Into<Value>>) {
    let ids = Value::list(ids);
    job.set("schedule_id", &ids[0]);
    job.set("schedule_ids", ids);
}

pub fn has_id(job: &Value, id: &str) -> bool {
    job["schedule_ids"].strings().any(|recorded| recorded == id)
}

/// `number` counts the blocks that have no `name`, from 1.
pub fn with_defaults(written: &Value, job: &Value, number: usize, universe_domain: &str) -> Value {
    let region = if written["region"].is_null() { &job["location"] } else { &written["region"] };
    let suffix = if number > 1 { format!("-{number}") } else { String::new() };
    // Jobs of one name in two regions may share a Scheduler region.
    let name = match (job["name"].as_str(), job["location"].as_str(), region.as_str()) {
        (Some(name), Some(location), Some(region)) if region != location => {
            format!("{name}-{location}{suffix}").into()
        }
        (Some(name), Some(_), Some(_)) => format!("{name}{suffix}").into(),
        _ => Value::Unknown,
    };
    let state = match written["paused"] {
        Value::Unknown => Value::Unknown,
        Value::Bool(true) => "PAUSED".into(),
        _ => "ENABLED".into(),
    };
    let target = JobName::of(job).map(|name| format!("POST {}", name.run_uri(universe_domain)));
    let defaults = [
        ("time_zone", trigger::DEFAULT_TIME_ZONE.into()),
        ("paused", false.into()),
        ("region", region.clone()),
        ("name", name),
        ("grant_invoker", true.into()),
        ("attempt_deadline", trigger::DEFAULT_ATTEMPT_DEADLINE.into()),
        ("state", state),
        ("target", target.map_or(Value::Unknown, Value::from)),
    ];
    let unset = defaults.into_iter().filter(|(name, _)| written[*name].is_null());
    unset.fold(written.clone(), |block, (name, default)| block.with(name, default))
}

pub fn trigger_id(job: &Value, block: &Value) -> Option<String> {
    let (project, region, name) =
        (job["project"].as_str()?, block["region"].as_str()?, block["name"].as_str()?);
    Some(format!("projects/{project}/locations/{region}/jobs/{name}"))
}

/// One block of a job's plan or state.
pub struct Schedule<'a> {
    pub index: usize,
    /// Its trigger's full name.
    pub id: String,
    pub block: &'a Value,
}

/// The blocks whose trigger's name is known.
pub fn schedules(job: &Value) -> impl Iterator<Item = Schedule<'_>> {
    let blocks = job["schedule"].items().iter().enumerate();
    blocks.filter_map(|(index, block)| Some(Schedule { index, id: trigger_id(job, block)?, block }))
}

/// Whether the block takes over a trigger and a grant that exist already.
pub fn adopts(block: &Value) -> bool {
    block["adopt"].as_bool() == Some(true)
}

pub fn is_paused(block: &Value) -> bool {
    block["paused"].as_bool() == Some(true)
}

pub fn wanted_grant(block: &Value) -> Option<Grant> {
    let member = member(block).filter(|_| block["grant_invoker"].as_bool() == Some(true))?;
    // `roles/run.invoker` does not allow overrides.
    let has_overrides = overrides::encode(&block["overrides"]).is_some();
    let role = if has_overrides { "roles/run.jobsExecutorWithOverrides" } else { "roles/run.invoker" };
    Some(Grant { role: role.to_owned(), member })
}

pub fn wanted_grants<'a>(blocks: impl IntoIterator<Item = &'a Value>) -> BTreeSet<Grant> {
    blocks.into_iter().filter_map(wanted_grant).collect()
}

/// The members whose grants stay in the policy although no block wants them: `grant_invoker = false` hands a
/// block's grant over to whoever manages the policy.
pub fn released_members(prior: &Value, planned: &Value) -> BTreeSet<String> {
    let (before, is_only) = (prior["schedule"].items(), planned["schedule"].items().len() == 1);
    let mut members = BTreeSet::new();
    for new in schedules(planned).filter(|new| new.block["grant_invoker"].as_bool() == Some(false)) {
        let old = schedules(prior).find(|old| old.id == new.id || (is_only && before.len() == 1));
        members.extend(member(new.block).into_iter().chain(old.and_then(|old| member(old.block))));
    }
    members
}

fn member(block: &Value) -> Option<String> {
    Some(format!("serviceAccount:{}", block["service_account"].as_str()?.to_lowercase()))
}

pub fn own_grants(job: &Value) -> BTreeSet<Grant> {
    let grant = |own: &Value| {
        Some(Grant { role: own["role"].as_str()?.into(), member: own["member"].as_str()?.into() })
    };
    job["schedule_grants"].items().iter().filter_map(grant).collect()
}

pub fn grants_value(grants: &BTreeSet<Grant>) -> Value {
    Value::list(
        grants.iter().map(|grant| Value::object([("role", &*grant.role), ("member", &*grant.member)])),
    )
}
