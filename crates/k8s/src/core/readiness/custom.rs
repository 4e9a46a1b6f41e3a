//! When a custom resource is ready, by the [conventions] or, for the few kinds that depart from them, by its own rule.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::conventions::{self, SUMMARIES};
use super::{GroupKind, condition, count, explain, items, join, text};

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

/// The kinds that give their state in a word under a name of their own, with its pointer in the status.
const PHASE_FIELDS: [(GroupKind<'static>, &str); 8] = [
    (GroupKind("acid.zalan.do", "postgresql"), "/PostgresClusterStatus"),
    (GroupKind("flink.apache.org", "FlinkDeployment"), "/jobManagerDeploymentStatus"),
    (GroupKind("grafana.integreatly.org", "Grafana"), "/stageStatus"),
    (GroupKind("operator.victoriametrics.com", "VMAgent"), "/updateStatus"),
    (GroupKind("operator.victoriametrics.com", "VMCluster"), "/updateStatus"),
    (GroupKind("operator.victoriametrics.com", "VMSingle"), "/updateStatus"),
    (GroupKind("projectcontour.io", "HTTPProxy"), "/currentStatus"),
    (GroupKind("sparkoperator.k8s.io", "SparkApplication"), "/applicationState/state"),
];

/// Whether the object's controller leaves it alone, so that it never gets the status that its CRD promises.
pub fn is_unreconciled(object: &Json) -> bool {
    let (GroupKind(group, kind), spec) = (GroupKind::of(object), &object["spec"]);
    // Since Flux 2.2, a repository of type `oci` is only data.
    group.ends_with(".toolkit.fluxcd.io")
        && (spec["suspend"] == true || (kind == "HelmRepository" && spec["type"] == "oci"))
}

/// Judges `object`, a later state of the one that was `written`.
pub(super) fn judge(object: &Json, written: &Json) -> Readiness {
    let kind = GroupKind::of(object);
    let phase = PHASE_FIELDS.iter().find(|(listed, _)| *listed == kind).map(|(_, pointer)| *pointer);
    match (kind, conventions::judge(object, written, phase)) {
        _ if is_unreconciled(object) => Ready,
        (GroupKind::WORKFLOW, _) => workflow(object),
        (GroupKind("argoproj.io", "Rollout"), Ready) => rollout(object),
        // It is never `Available` without pods.
        (GroupKind("apps.openshift.io", "DeploymentConfig"), _)
            if count(&object["spec"]["replicas"]) == 0 =>
        {
            Ready
        }
        (GroupKind("tekton.dev", "PipelineRun" | "TaskRun"), _) => tekton_run(object),
        (_, readiness) => readiness,
    }
}

/// A pause with no duration waits for a person, as a suspended Job does. One with a duration is part of the rollout.
fn rollout(object: &Json) -> Readiness {
    let (status, steps) = (&object["status"], items(&object["spec"]["strategy"]["canary"]["steps"]));
    let step = status["currentStepIndex"].as_u64().and_then(|index| steps.get(usize::try_from(index).ok()?));
    let is_timed = step.is_some_and(|step| !step["pause"]["duration"].is_null());
    if status["phase"] == "Paused" && is_timed && object["spec"]["paused"] != true {
        Waiting("it is in a timed pause of its canary".into())
    } else {
        Ready
    }
}

fn tekton_run(object: &Json) -> Readiness {
    match condition(object, "Succeeded") {
        Some(found) if found["status"] == "True" => Ready,
        Some(found) if found["status"] == "False" => Failed(join(["it has failed", &explain(found)])),
        _ if object["spec"]["status"] == "PipelineRunPending" => Ready,
        _ => Waiting("it has not finished".into()),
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

    /// An object at its second generation.
    fn object(group: &str, kind: &str, spec: Json, status: Json) -> Json {
        let metadata = json!({"generation": 2});
        json!({"apiVersion": format!("{group}/v1"), "kind": kind, "metadata": metadata, "spec": spec, "status": status})
    }

    fn widget(status: Json) -> Json {
        object("example.com", "Widget", json!({}), status)
    }

    /// A status with conditions that are each written as `TYPE STATUS`, then perhaps a generation and a reason.
    fn with(conditions: &[&str]) -> Json {
        let parse = |written: &&str| {
            let word = |index| written.split(' ').nth(index);
            json!({"type": word(0), "status": word(1), "observedGeneration": word(2), "reason": word(3)})
        };
        json!({"conditions": conditions.iter().map(parse).collect::<Json>()})
    }

    #[track_caller]
    fn check(object: &Json, expected: &str) {
        let found = format!("{:?}", judge(object, object));
        assert!(found.starts_with(expected), "expected {expected}, found {found} for {object}");
    }

    #[test]
    fn conditions_count_by_their_type_and_generation() {
        for (conditions, expected) in [
            (&[][..], "Ready"),
            (&["Ready True 2", "Other False", "Degraded False", "Progressing False"], "Ready"),
            (&["Ready True", "BackupFailed True", "Degraded True 1", "Installed True 1"], "Ready"),
            (&["Ready True", "Synced False 2 ReconcilePaused"], "Ready"),
            (&["Ready True 1"], "Waiting"),
            (&["Ready Unknown"], "Waiting"),
            (&["Available False"], "Waiting"),
            (&["Reconciling True"], "Waiting"),
            (&["Ready True", "Synced False 2 Denied"], r#"Waiting("its condition Synced is False: Denied")"#),
            (&["Available True", "Degraded True"], "Waiting"),
            (&["Accepted True 2", "Programmed Unknown"], "Waiting"),
            (&["Programmed True 1"], "Waiting"),
            (&["InstallFailed True"], "Waiting"),
            (&["PodsHealthy False"], "Waiting"),
            (&["Stalled True 2 Why"], r#"Failed("it is stalled: Why")"#),
            (&["Available True", "Progressing False 2 ProgressDeadlineExceeded"], "Failed"),
        ] {
            check(&widget(with(conditions)), expected);
        }
    }

    #[test]
    fn a_phase_holds_the_wait_and_ends_it_only_if_it_is_of_this_generation() {
        for (status, expected) in [
            (json!({"phase": "Running", "state": "NO_ERROR", "status": {"odd": 1}}), "Ready"),
            (json!({"phase": "Healthy", "observedGeneration": "7bcdbf"}), "Ready"),
            (json!({"phase": "Healthy", "observedGeneration": "1"}), "Waiting"),
            (json!({"phase": "Progressing"}), "Waiting"),
            (json!({"state": "ConfigError"}), "Waiting"),
            (json!({"health": "red"}), "Waiting"),
            (json!({"readyToUse": false}), "Waiting"),
            (json!({"phase": "Failed"}), "Waiting"),
            (json!({"phase": "Failed", "observedGeneration": 2}), "Failed"),
            (json!({"conditions": [{"type": "Ready", "status": true}]}), "Ready"),
            (json!("nonsense"), "Ready"),
        ] {
            check(&widget(status), expected);
        }
    }

    #[test]
    fn the_edit_that_cures_a_failure_does_not_inherit_it() {
        let stuck = json!([{"type": "Progressing", "status": "False", "reason": "RolloutAborted"}]);
        for (field, value) in [("phase", json!("Failed")), ("conditions", stuck)] {
            let at = |seen: &str| widget(json!({"observedGeneration": seen, field: value}));
            assert!(matches!(judge(&at("2"), &at("1")), Waiting(_)), "{field}");
            assert!(matches!(judge(&at("2"), &widget(Json::Null)), Failed(_)), "{field}");
        }
    }

    #[test]
    fn a_route_needs_each_parent_that_it_still_has() {
        let route = |parents: &[&str]| {
            widget(json!({"parents": parents.iter().map(|each| with(&[each])).collect::<Json>()}))
        };
        check(&route(&["Accepted False 1", "Accepted True 2"]), "Ready");
        check(&route(&["Accepted True 1"]), "Waiting");
        check(&route(&["Accepted True 2", "ResolvedRefs False 2"]), r#"Waiting("for one of its parents"#);
    }

    #[test]
    fn some_kinds_have_rules_of_their_own() {
        let flux =
            |kind, spec| object("source.toolkit.fluxcd.io", kind, spec, json!({"observedGeneration": -1}));
        check(&flux("HelmRepository", json!({"type": "oci"})), "Ready");
        check(&flux("GitRepository", json!({"suspend": true})), "Ready");
        check(&flux("HelmRepository", json!({})), "Waiting");
        for (pause, expected) in [(json!({}), "Ready"), (json!({"duration": "1m"}), "Waiting")] {
            let spec = json!({"strategy": {"canary": {"steps": [{"pause": pause}]}}});
            check(
                &object("argoproj.io", "Rollout", spec, json!({"phase": "Paused", "currentStepIndex": 0})),
                expected,
            );
        }
        check(&object("tekton.dev", "TaskRun", json!({}), with(&["Succeeded False"])), "Failed");
        check(
            &object("projectcontour.io", "HTTPProxy", json!({}), json!({"currentStatus": "invalid"})),
            "Waiting",
        );
        let idle = object(
            "apps.openshift.io",
            "DeploymentConfig",
            json!({"replicas": 0}),
            with(&["Available False"]),
        );
        check(&idle, "Ready");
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
