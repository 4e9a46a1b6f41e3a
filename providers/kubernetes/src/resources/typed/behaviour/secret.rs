//! Secrets, whose one map of data comes from four arguments, two of them write-only.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::core::compare::decoded;
use k8s::core::managers::{self, HASHICORP, TYPED};
use k8s::core::readiness::{Field, Goal};
use k8s::manager::Manager;
use operation::Phase;
use serde_json::Value as Json;
use shape::Record;
use tfplugin::{Call, Change, Diagnostic, Failure, Path, Plan, Private, State, UNKNOWN, Value, async_trait};

use super::Behaviour;
use crate::resources::typed::bodies::Bodies;
use crate::resources::typed::write::Write;

/// Each write-only argument, and the number whose change sends it.
const WRITE_ONLY: [(&str, &str); 2] =
    [("data_wo", "data_wo_revision"), ("binary_data_wo", "binary_data_wo_revision")];

/// Stands in state for a revision whose entries someone has removed or changed, so that a plan sends them again.
const OUTDATED: i64 = -1;

/// Where private data has the keys of the write-only entries.
const KEYS: &str = "windlass_write_only_keys";
/// Where it says that the Secret was imported.
const IMPORTED: &str = "windlass_imported";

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
        has_write_only(state).then(|| vec!["data".into()]).into_iter().collect()
    }

    /// A key is shown once: as binary if it was configured so or is no text, and never if it may
    /// be write-only.
    fn tidy(&self, guide: &Value, value: &mut Value) {
        let is_hidden = has_write_only(guide);
        let was_in = |argument: &str, key: &str| guide[argument].entries().contains_key(key);
        let text = value["data"].entries().clone();
        retain(value, "binary_data", |key| was_in("binary_data", key) || !text.contains_key(key));
        retain(value, "data", |key| was_in("data", key) || !was_in("binary_data", key) && !is_hidden);
        if guide["binary_data"].is_null() && value["binary_data"].entries().is_empty() {
            value.set("binary_data", Value::Null);
        }
    }

    async fn refreshed(
        &self,
        _: &Manager<'_>,
        mut state: State,
        live: Option<&Json>,
    ) -> Result<Option<State>, Diagnostic> {
        let Some(live) = live else { return Ok(None) };
        if Record::load(&state.private).is_imported() {
            state.private.set(IMPORTED, true);
        }
        if has_write_only(&state.value) {
            note_drift(&mut state, live);
        }
        Ok(Some(state))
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
        for key in our_keys(live) {
            bodies.before["data"][key] = live["data"][key].clone();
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
        let waits = (write.phase() == Phase::Create || write.has_unfinished_wait())
            && planned["type"].as_str() == Some("kubernetes.io/service-account-token")
            && planned["wait_for_service_account_token"].as_bool() != Some(false);
        let fields = Field::new("data.token", ".").into_iter().filter(|_| waits).collect();
        let mut state = write.send_and_wait(&Goal { fields, ..Goal::default() }).await?;
        if changed_revision(&write.change.prior, planned).is_some() {
            let sent = WRITE_ONLY.iter().filter(|(_, revision)| is_revised(planned, revision));
            let entries = sent.flat_map(|(argument, _)| write.change.config[*argument].string_entries());
            let keys: Vec<_> = entries.map(|(key, _)| key).collect();
            state.private.set(KEYS, Some(keys).filter(|keys| !keys.is_empty()));
        }
        Ok(state)
    }
}

/// Whether this is the private data of a Secret that was once imported.
pub fn was_imported(private: &Private) -> bool {
    private.get(IMPORTED) == Some(true)
}

/// The keys that a typed resource has written. `kubernetes_secret_v1_data` and manifests have another manager.
fn our_keys(live: &Json) -> BTreeSet<&str> {
    let ours = managers::entries(live)
        .iter()
        .filter(|entry| entry["manager"] == TYPED || entry["manager"] == HASHICORP);
    let steps = ours.filter_map(|entry| entry["fieldsV1"]["f:data"].as_object()).flat_map(|held| held.keys());
    steps.filter_map(|step| step.strip_prefix("f:")).collect()
}

/// State has no write-only value to compare. But whoever removes or changes an entry ends our ownership of it.
fn note_drift(state: &mut State, live: &Json) {
    let ours = our_keys(live);
    let is_write_only =
        |key: &&&str| ["data", "binary_data"].iter().all(|name| state.value[*name][**key].is_null());
    let keys: Vec<String> = (state.private.get(KEYS))
        .unwrap_or_else(|| ours.iter().filter(is_write_only).map(|&key| key.into()).collect());
    let is_tracked = !managers::entries(live).is_empty();
    if keys.iter().any(|key| live["data"][key].is_null() || is_tracked && !ours.contains(key.as_str())) {
        for (_, revision) in WRITE_ONLY {
            if is_revised(&state.value, revision) {
                state.value.set(revision, OUTDATED);
            }
        }
    }
    state.private.set(KEYS, keys);
}

fn has_write_only(state: &Value) -> bool {
    WRITE_ONLY
        .iter()
        .any(|(_, revision)| is_revised(state, revision) || state[*revision].as_i64() == Some(OUTDATED))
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
