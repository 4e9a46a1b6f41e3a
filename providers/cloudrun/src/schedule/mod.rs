//! A job's `schedule` block: a Cloud Scheduler job, called the trigger here, and a grant that lets it run the job.
//!
//! `schedule_id` and `schedule_grants` record what the block made, so that it can be removed whatever
//! becomes of the block. They are attributes because a replacement's delete is not given private data.

mod cron;
mod sync;
mod trigger;

use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

pub use self::sync::{adopt, converge, refresh, remove_trigger};
use crate::google::Grant;
use crate::name::{JobName, Part};
use crate::{check, overrides};

/// Adds the block and its records to a job's schema.
pub fn add_to(job: Block) -> Block {
    let defaulted = Attribute::optional_computed;
    let retry = trigger::RETRY_SETTINGS.iter().fold(
        Block::new("Retries of a call that fails to start a run."),
        |block, setting| {
            let ty = if setting.is_duration() { Type::String } else { Type::Number };
            block.attribute(
                setting.name,
                Attribute::optional(ty, format!("Scheduler's default is `{}`.", setting.default)),
            )
        },
    );
    let schedule = Block::new("Runs the job on a schedule, through Cloud Scheduler.")
        .attribute("cron", Attribute::required(Type::String, "When to run, such as `0 3 * * *`."))
        .attribute(
            "service_account",
            Attribute::required(Type::String, "The email of the account that starts runs."),
        )
        .attribute("time_zone", defaulted(Type::String, "A name in the tz database. Defaults to `Etc/UTC`."))
        .attribute("paused", defaulted(Type::Bool, "Keeps the schedule but starts no runs."))
        .attribute("region", defaulted(Type::String, "Cloud Scheduler's region. Defaults to the job's."))
        .attribute("name", defaulted(Type::String, "The Cloud Scheduler job's name. Defaults to the job's."))
        .attribute(
            "grant_invoker",
            defaulted(Type::Bool, "Lets `service_account` run the job. On by default."),
        )
        .attribute("attempt_deadline", defaulted(Type::String, "How long to wait for a run to be accepted."))
        .attribute("state", Attribute::computed(Type::String, "The Cloud Scheduler job's state."))
        .attribute("target", Attribute::computed(Type::String, "The request that Cloud Scheduler sends."))
        .block("overrides", overrides::block())
        .block("retry_config", Nested::at_most_one(retry));
    let grant = Type::object([("role", Type::String), ("member", Type::String)]);
    job.block("schedule", Nested::at_most_one(schedule))
        .attribute("schedule_id", Attribute::computed(Type::String, "The Cloud Scheduler job's full name."))
        .attribute(
            "schedule_grants",
            Attribute::computed(Type::list(grant), "The grants that `schedule` made."),
        )
}

pub fn validate(call: &Call, job: &Value) {
    let block = Path::new("schedule").index(0);
    let check_text = |argument: &str, what: &str, check: fn(&str) -> Result<(), String>| {
        let path = block.attribute(argument);
        if let Some(text) = job.at(&path).as_str()
            && let Err(problem) = check(text)
        {
            call.report(
                Diagnostic::error(format!("Invalid {what}"), format!("{text:?} is no {what}: {problem}."))
                    .at(path),
            );
        }
    };
    check_text("cron", "schedule", cron::check);
    check_text("time_zone", "time zone", cron::check_time_zone);
    check_text("service_account", "service account", |email| {
        let is_email =
            email.contains('@') && email.chars().all(|c| c.is_ascii_alphanumeric() || "@.-_".contains(c));
        if is_email { Ok(()) } else { Err("give its email address alone".to_owned()) }
    });
    Part::Region.validate(call, job, block.attribute("region"));
    Part::Trigger.validate(call, job, block.attribute("name"));
    check::duration(call, job, block.attribute("attempt_deadline"), 15.0..=1800.0);
    overrides::validate(call, job, &block.attribute("overrides"));
    for setting in &trigger::RETRY_SETTINGS {
        let path = block.attribute("retry_config").index(0).attribute(setting.name);
        check::duration(call, job, path.clone(), 0.0..=check::LONGEST);
        check::whole_number(call, job, path, 0..=setting.most);
    }
}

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

fn with_defaults(written: &Value, job: &Value) -> Value {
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

fn trigger_id(job: &Value, block: &Value) -> Option<String> {
    let (project, region, name) =
        (job["project"].as_str()?, block["region"].as_str()?, block["name"].as_str()?);
    Some(format!("projects/{project}/locations/{region}/jobs/{name}"))
}

fn wanted_grant(block: &Value) -> Option<Grant> {
    let account =
        block["service_account"].as_str().filter(|_| block["grant_invoker"].as_bool() == Some(true))?;
    // An invoker may not override.
    let has_overrides = overrides::encode(&block["overrides"]).is_some();
    let role = if has_overrides { "roles/run.jobsExecutorWithOverrides" } else { "roles/run.invoker" };
    Some(Grant { role: role.to_owned(), member: format!("serviceAccount:{}", account.to_lowercase()) })
}

fn own_grants(job: &Value) -> Vec<Grant> {
    let grant = |own: &Value| {
        Some(Grant { role: own["role"].as_str()?.into(), member: own["member"].as_str()?.into() })
    };
    job["schedule_grants"].items().iter().filter_map(grant).collect()
}

fn grants_value<'a>(grants: impl IntoIterator<Item = &'a Grant>) -> Value {
    Value::list(
        grants.into_iter().map(|grant| Value::object([("role", &*grant.role), ("member", &*grant.member)])),
    )
}
