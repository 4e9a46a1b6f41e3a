//! What taking over a trigger would change. State has no block for it yet, so the plan's diff cannot show that.

use serde_json::Value as Json;
use tfplugin::Value;

use super::trigger;
use crate::json::items;
use crate::name::JobName;
use crate::overrides;

/// The arguments that a trigger has. The flag marks those whose loss changes when the job runs, or what it does.
const ARGUMENTS: [(&str, bool); 8] = [
    ("cron", true),
    ("time_zone", true),
    ("paused", true),
    ("overrides", true),
    ("service_account", true),
    ("attempt_deadline", false),
    ("retry_config", false),
    ("description", false),
];

/// The differences between a live trigger and the block that takes it over, each as a line of a message.
#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    pub all: Vec<String>,
    /// The live values that matter, and that would go only because the block does not mention them.
    pub losses: Vec<String>,
}

impl Changes {
    /// `written` is the block as it is configured, and `planned` the same with its defaults.
    pub fn between(live: &Json, job: &JobName, written: &Value, planned: &Value) -> Self {
        let existing = trigger::decode(live, job, planned);
        let mut changes = Self::default();
        for (name, matters) in ARGUMENTS {
            let (old, new) = (show(name, &existing), show(name, planned));
            let is_utc =
                |zone: &Value| zone.as_str().is_some_and(|zone| zone.to_uppercase().ends_with("UTC"));
            let is_respelt = match name {
                "time_zone" => is_utc(&existing[name]) && is_utc(&planned[name]),
                "description" => existing[name].as_text() == planned[name].as_text(),
                _ => false,
            };
            if existing[name] == planned[name] || planned[name].has_unknown() || is_respelt {
                continue;
            }
            changes.all.push(format!("  {name}: {old} -> {new}"));
            if matters && (written[name].is_null() || written[name] == Value::List(Vec::new())) {
                changes.losses.push(format!("  {name}: {old}"));
            }
        }
        changes
    }

    /// Why the trigger is not taken over, if it is not.
    pub fn refusal(&self) -> Option<String> {
        (!self.losses.is_empty()).then(|| {
            format!(
                "It has settings that the block leaves out, and that would be lost:\n\n{}\n\nWrite each in the \
                 block. To drop one, write its default: `paused = false`, `time_zone = \"Etc/UTC\"` or an empty \
                 `overrides {{}}`.",
                self.losses.join("\n")
            )
        })
    }
}

/// Variables may be secrets, so only their names are shown.
fn show(name: &str, block: &Value) -> String {
    let mut shown = match name {
        "overrides" => overrides::encode(&block[name]).unwrap_or_default(),
        "retry_config" => block[name][0].to_json(),
        _ => block[name].to_json(),
    };
    let secrets = crate::secrets::of(&shown);
    let containers = shown.get_mut("containerOverrides").and_then(Json::as_array_mut);
    for variables in containers.into_iter().flatten().filter_map(|container| container.get_mut("env")) {
        *variables = items(variables).iter().map(|variable| variable["name"].clone()).collect();
    }
    operation::printable(&secrets.redact(&shown.to_string()))
}
