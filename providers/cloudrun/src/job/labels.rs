//! `terraform_labels`: the labels that the provider manages on a job.
//!
//! They are the provider's `default_labels`, the job's `labels` and the attribution label. State keeps them
//! so that a plan can show a changed default, and a write can remove one that was dropped.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

const ATTRIBUTION_LABEL: &str = "goog-terraform-provisioned";
const RESERVED_PREFIXES: [&str; 4] =
    ["run.googleapis.com/", "cloud.googleapis.com/", "serving.knative.dev/", "autoscaling.knative.dev/"];

/// Whether the v2 API refuses this key in labels and annotations.
pub fn is_reserved(key: &str) -> bool {
    RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

pub fn validate_default_labels(call: &Call, provider: &Value) {
    if let Some(key) = provider["default_labels"].entries().keys().find(|key| is_reserved(key)) {
        let detail = format!("The prefix of {key:?} is reserved by Cloud Run.");
        call.report(Diagnostic::error("Invalid default label", detail).at("default_labels"));
    }
}

/// The planned `terraform_labels`. Only a new job gets the attribution label, and it then keeps it.
pub fn plan(config: &Value, prior: &Value, defaults: &Value, adds_attribution_label: bool) -> Value {
    if config["labels"].has_unknown() || defaults.has_unknown() {
        return Value::Unknown;
    }
    let attribution = if prior.is_null() {
        adds_attribution_label.then_some("true")
    } else {
        prior["terraform_labels"][ATTRIBUTION_LABEL].as_str()
    };
    let attribution = attribution.map(|value| (ATTRIBUTION_LABEL, value));
    Value::object(
        attribution.into_iter().chain(defaults.string_entries()).chain(config["labels"].string_entries()),
    )
}

/// Reads back the labels that the provider manages, and no others.
pub fn refresh(live: &Json, job: &mut Value) {
    let live = Value::from_json(&live["labels"]);
    let managed = live.string_entries().filter(|(key, _)| !job["terraform_labels"][*key].is_null());
    job.set("terraform_labels", Value::object(managed));
}

/// The `terraform_labels` of a state that has none: from 0.1.0, from an import or from an old hashicorp/google.
pub fn derive(job: &Value) -> Value {
    let attribution = job["effective_labels"].string_entries().filter(|(key, _)| *key == ATTRIBUTION_LABEL);
    Value::object(attribution.chain(job["labels"].string_entries()))
}

/// A configuration with the default labels that an import took for the job's own `labels`.
pub fn as_imported(config: Value, imported: &Value, defaults: &Value) -> Value {
    let taken: BTreeMap<_, _> = imported["labels"]
        .string_entries()
        .filter(|(key, value)| defaults[*key].as_str() == Some(value))
        .collect();
    if taken.is_empty() || config["labels"].has_unknown() {
        return config;
    }
    let labels = Value::object(taken.into_iter().chain(config["labels"].string_entries()));
    config.with("labels", labels)
}

/// A job's state with every managed label in `labels`, as it is sent.
pub fn as_sent(job: &Value) -> Value {
    let labels =
        Value::object(job["labels"].string_entries().chain(job["terraform_labels"].string_entries()));
    job.clone().with("labels", labels)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_jobs_own_label_wins_and_only_a_new_job_gets_the_attribution() {
        let config = Value::from_json(&json!({"labels": {"team": "own", "tier": null}}));
        let defaults = Value::from_json(&json!({"team": "default", "tier": "batch", "unset": null}));
        let planned = |prior: Json| plan(&config, &Value::from_json(&prior), &defaults, true).to_json();
        assert_eq!(planned(Json::Null), json!({"team": "own", "tier": "batch", ATTRIBUTION_LABEL: "true"}));
        assert_eq!(
            planned(json!({"terraform_labels": {"old": "x"}})),
            json!({"team": "own", "tier": "batch"})
        );
        assert!(plan(&config, &Value::Null, &Value::object([("a", Value::Unknown)]), true).is_unknown());
    }
}
