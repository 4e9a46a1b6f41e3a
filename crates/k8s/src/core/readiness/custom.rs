//! When a custom resource is ready, by the conditions that most controllers share.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::{Condition, GroupKind, condition, explain, is_stale, items, join, text, true_condition};

/// The conditions that sum up an object, the more telling one first.
const SUMMARIES: [&str; 2] = ["Ready", "Available"];

/// What a CRD says of the status that its objects will get. A new object has none, however unready it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpectedStatus {
    /// It has no `status` subresource.
    None,
    /// It has one, which a controller may or may not write.
    Unknown,
    /// `kubectl get` prints this condition, so its controller sets it.
    Condition(&'static str),
}

impl ExpectedStatus {
    /// For the objects of one version of a CRD.
    pub fn of(definition: &Json, version: &str) -> Self {
        let found = items(&definition["spec"]["versions"]).iter().find(|each| each["name"] == version);
        let Some(version) = found.filter(|version| version["subresources"]["status"].is_object()) else {
            return Self::None;
        };
        let is_printed = |kind: &&str| {
            items(&version["additionalPrinterColumns"]).iter().any(|column| {
                let path = text(&column["jsonPath"]);
                path.starts_with(".status.conditions[") && path.split(['"', '\'']).any(|part| part == *kind)
            })
        };
        SUMMARIES.into_iter().find(is_printed).map_or(Self::Unknown, Self::Condition)
    }
}

/// `Stalled` and `Reconciling` are those of kstatus, which Flux and others follow.
pub(super) fn standard_conditions(object: &Json) -> Readiness {
    if GroupKind::of(object) == GroupKind::WORKFLOW {
        return workflow(object);
    }
    if is_stale(object, &object["status"]) {
        return Waiting("its controller has not acted on the change".into());
    }
    if let Some(stalled) = true_condition(object, "Stalled").filter(|found| !is_stale(object, found)) {
        return Failed(join(["it is stalled", &explain(stalled)]));
    }
    if let Some(reconciling) = true_condition(object, "Reconciling") {
        return Waiting(join(["it is being reconciled", &explain(reconciling)]));
    }
    match SUMMARIES.into_iter().find(|kind| condition(object, kind).is_some()) {
        Some(kind) => Condition { kind: kind.into(), status: "True".into() }.judge(object),
        None => Ready,
    }
}

/// An Argo workflow has only a phase.
fn workflow(object: &Json) -> Readiness {
    let status = &object["status"];
    match text(&status["phase"]) {
        "Succeeded" => Ready,
        "Failed" | "Error" => Failed(join(["it has failed", text(&status["message"])])),
        _ => Waiting("it has not finished".into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_conditions_of_this_generation_count() {
        let judge = |status| standard_conditions(&json!({"metadata": {"generation": 2}, "status": status}));
        let with = |kind, status, seen| {
            judge(
                json!({"conditions": [{"type": kind, "status": status, "observedGeneration": seen, "reason": "Why"}]}),
            )
        };
        assert_eq!(
            [judge(Json::Null), with("Ready", "True", 2), with("Other", "False", 2)],
            [Ready, Ready, Ready]
        );
        assert_eq!(with("Stalled", "True", 2), Failed("it is stalled: Why".into()));
        let unready = [
            judge(json!({"observedGeneration": 1})),
            with("Ready", "True", 1),
            with("Ready", "Unknown", 2),
            with("Available", "False", 2),
            with("Reconciling", "True", 2),
        ];
        assert!(unready.iter().all(|each| matches!(each, Waiting(_))), "{unready:?}");
    }

    #[test]
    fn a_printed_condition_is_expected() {
        let column = json!({"jsonPath": ".status.conditions[?(@.type == 'Ready')].status"});
        let definition = json!({"spec": {"versions": [
            {"name": "v1", "subresources": {"status": {}}, "additionalPrinterColumns": [column]},
            {"name": "v2", "subresources": {"status": {}}},
            {"name": "v3"},
        ]}});
        assert_eq!(
            ["v1", "v2", "v3"].map(|version| ExpectedStatus::of(&definition, version)),
            [ExpectedStatus::Condition("Ready"), ExpectedStatus::Unknown, ExpectedStatus::None]
        );
    }
}
