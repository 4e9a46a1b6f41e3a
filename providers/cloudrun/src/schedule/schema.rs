//! The arguments of the `schedule` block, and their validation.

use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

use super::{cron, trigger};
use crate::name::Part;
use crate::{check, overrides};

const MAX_DESCRIPTION_CHARACTERS: usize = 500;

/// Adds the blocks and their records to a job's schema.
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
        .attribute(
            "name",
            defaulted(
                Type::String,
                "The Cloud Scheduler job's name. Defaults to the job's, then `JOB-2` and so on.",
            ),
        )
        .attribute(
            "grant_invoker",
            defaulted(Type::Bool, "Lets `service_account` run the job. On by default."),
        )
        .attribute("attempt_deadline", defaulted(Type::String, "How long to wait for a run to be accepted."))
        .attribute("description", Attribute::optional(Type::String, "The Cloud Scheduler job's description."))
        .attribute(
            "adopt",
            Attribute::optional(
                Type::Bool,
                "Takes over the Cloud Scheduler job and the grant if they exist already.",
            ),
        )
        .attribute("state", Attribute::computed(Type::String, "The Cloud Scheduler job's state."))
        .attribute("target", Attribute::computed(Type::String, "The request that Cloud Scheduler sends."))
        .block("overrides", overrides::block())
        .block("retry_config", Nested::at_most_one(retry));
    let grant = Type::object([("role", Type::String), ("member", Type::String)]);
    job.block("schedule", Nested::list(schedule))
        .attribute("schedule_id", Attribute::computed(Type::String, "The first of `schedule_ids`."))
        .attribute(
            "schedule_ids",
            Attribute::computed(
                Type::list(Type::String),
                "The full name of each schedule's Cloud Scheduler job.",
            ),
        )
        .attribute(
            "schedule_grants",
            Attribute::computed(Type::list(grant), "The grants that `schedule` made or adopted."),
        )
}

pub fn validate(call: &Call, job: &Value) {
    for index in 0..job["schedule"].items().len() {
        validate_block(call, job, &Path::new("schedule").index(index));
    }
}

fn validate_block(call: &Call, job: &Value, block: &Path) {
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
    let description = block.attribute("description");
    if job.at(&description).as_str().is_some_and(|text| text.chars().count() > MAX_DESCRIPTION_CHARACTERS) {
        let detail = format!("Cloud Scheduler takes at most {MAX_DESCRIPTION_CHARACTERS} characters.");
        call.report(Diagnostic::error("The description is too long", detail).at(description));
    }
    Part::Region.validate(call, job, block.attribute("region"));
    Part::Trigger.validate(call, job, block.attribute("name"));
    check::duration(call, job, block.attribute("attempt_deadline"), 15.0..=1800.0);
    overrides::validate(call, job, &block.attribute("overrides"));
    for setting in &trigger::RETRY_SETTINGS {
        let path = block.attribute("retry_config").index(0).attribute(setting.name);
        check::duration(call, job, path.clone(), 0.0..=check::LONGEST);
        check::whole_number(call, job, path, 0..=setting.max);
    }
}
