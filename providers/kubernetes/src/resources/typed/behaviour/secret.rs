//! Secrets, whose one map of data comes from four arguments, two of them write-only.

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::core::compare::decoded;
use k8s::core::json::text;
use k8s::core::managers;
use k8s::core::readiness::{Field, Goal};
use operation::Phase;
use serde_json::Value as Json;
use tfplugin::{Call, Change, Diagnostic, Failure, Path, Plan, State, UNKNOWN, Value, async_trait};

use super::Behaviour;
use crate::resources::typed::bodies::{Bodies, WRITER};
use crate::resources::typed::write::Write;

/// Each write-only argument, and the number whose change sends it.
const WRITE_ONLY: [(&str, &str); 2] =
    [("data_wo", "data_wo_revision"), ("binary_data_wo", "binary_data_wo_revision")];

pub(super) struct Secret;

#[async_trait]
impl Behaviour for Secret {
    fn validate(&self, call: &Call, config: &Value) {
        for (argument, revision) in WRITE_ONLY {
            if !config[argument].is_null() && !config[revision].is_unknown() && !is_revised(config, revision)
            {
                let detail = format!(
                    "Set `{revision}` to 1, and raise it whenever `{argument}` should be sent again."
                );
                call.report(Diagnostic::warning(format!("{argument} is not sent"), detail).at(argument));
            }
        }
        for (key, _) in
            config["binary_data_wo"].string_entries().filter(|&(_, text)| decoded(&text.into()).is_none())
        {
            let detail = "It must be base64; `base64encode` and `filebase64` give that.";
            call.report(
                Diagnostic::error("Invalid binary_data_wo", detail).at(Path::new("binary_data_wo").key(key)),
            );
        }
    }

    fn hidden_fields(&self, state: &Value) -> Vec<Vec<String>> {
        let is_hidden = WRITE_ONLY.iter().any(|(_, revision)| is_revised(state, revision));
        is_hidden.then(|| vec!["data".into()]).into_iter().collect()
    }

    /// A key is shown once: as binary if it was configured so or is no text, and never if it may
    /// be write-only.
    fn tidy(&self, guide: &Value, value: &mut Value) {
        let is_hidden = WRITE_ONLY.iter().any(|(_, revision)| is_revised(guide, revision));
        let was_in = |argument: &str, key: &str| guide[argument].entries().contains_key(key);
        let text = value["data"].entries().clone();
        retain(value, "binary_data", |key| was_in("binary_data", key) || !text.contains_key(key));
        retain(value, "data", |key| was_in("data", key) || !was_in("binary_data", key) && !is_hidden);
        if guide["binary_data"].is_null() && value["binary_data"].entries().is_empty() {
            value.set("binary_data", Value::Null);
        }
    }

    fn rewrites(&self, prior: &Value, planned: &Value) -> bool {
        changed_revision(prior, planned).is_some()
    }

    fn plan(&self, _: &Call, prior: Option<&State>, _: &Value, plan: &mut Plan) {
        let frozen = prior.filter(|prior| prior.value["immutable"].as_bool() == Some(true));
        plan.replace
            .extend(frozen.and_then(|prior| changed_revision(&prior.value, &plan.value)).map(Path::new));
    }

    fn amend(&self, change: &Change, live: &Json, bodies: &mut Bodies) {
        // In a plan, `data` may be unknown as a whole.
        if changed_revision(&change.prior, &change.planned).is_none() || bodies.after["data"] == UNKNOWN {
            return;
        }
        // State does not say which keys were sent before, but the object's managers do.
        let entries = managers::entries(live).iter().filter(|entry| WRITER.succeeds(text(&entry["manager"])));
        for name in
            entries.filter_map(|entry| entry["fieldsV1"]["f:data"].as_object()).flat_map(|held| held.keys())
        {
            if let Some(key) = name.strip_prefix("f:") {
                bodies.before["data"][key] = live["data"][key].clone();
            }
        }
        for (argument, _) in WRITE_ONLY.iter().filter(|(_, revision)| is_revised(&change.planned, revision)) {
            for (key, text) in change.config[*argument].string_entries() {
                let bytes = if *argument == "data_wo" {
                    text.into()
                } else {
                    decoded(&text.into()).unwrap_or_default()
                };
                bodies.after["data"][key] = BASE64_STANDARD.encode(bytes).into();
            }
        }
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let planned = &write.change.planned;
        let waits = (write.phase() == Phase::Create || write.owes_wait())
            && planned["type"].as_str() == Some("kubernetes.io/service-account-token")
            && planned["wait_for_service_account_token"].as_bool() != Some(false);
        let fields = Field::new("data.token", ".").into_iter().filter(|_| waits).collect();
        write.send_and_wait(&Goal { fields, ..Goal::default() }).await
    }
}

fn is_revised(value: &Value, revision: &str) -> bool {
    value[revision].as_i64() > Some(0)
}

fn changed_revision(prior: &Value, planned: &Value) -> Option<&'static str> {
    let number = |value: &Value| value.as_i64().filter(|number| *number > 0);
    let has_changed =
        |name: &&str| planned[*name].is_unknown() || number(&prior[*name]) != number(&planned[*name]);
    WRITE_ONLY.iter().map(|(_, revision)| *revision).find(has_changed)
}

fn retain(value: &mut Value, argument: &str, keeps: impl Fn(&str) -> bool) {
    if let Some(Value::Object(entries)) = value.at_mut(&Path::new(argument)) {
        entries.retain(|key, _| keeps(key));
    }
}
