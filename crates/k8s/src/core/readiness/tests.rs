use serde_json::json;

use super::*;

/// An object at its second generation.
fn object(kind: &str, spec: Json, status: Json) -> Json {
    let api_version = match kind {
        "Job" => "batch/v1",
        "Deployment" | "StatefulSet" | "DaemonSet" => "apps/v1",
        "Ingress" => "networking.k8s.io/v1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        "APIService" => "apiregistration.k8s.io/v1",
        "Widget" => "example.com/v1",
        _ => "v1",
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}, "spec": spec, "status": status})
}

fn with(kind: &str, status: &str, reason: &str) -> Json {
    json!({"conditions": [{"type": kind, "status": status, "reason": reason}]})
}

/// `expected` is `ready`, or the start of `waiting: REASON` or `failed: REASON`.
#[track_caller]
fn check(goal: &Goal, object: &Json, expected: &str) {
    let found = match goal.judge(object, object) {
        Ready => "ready".into(),
        Waiting(reason) => format!("waiting: {reason}"),
        Failed(reason) => format!("failed: {reason}"),
    };
    assert!(found.starts_with(expected), "expected {expected:?}, found {found:?} for {object}");
}

#[track_caller]
fn check_kind(kind: &str, spec: &Json, status: Json, expected: &str) {
    check(&Goal::ready(), &object(kind, spec.clone(), status), expected);
}

/// An up-to-date status with these numbers of replicas.
fn replicas(all: i64, updated: i64, available: i64) -> Json {
    json!({"observedGeneration": 2, "replicas": all, "updatedReplicas": updated, "availableReplicas": available})
}

fn past_deadline(mut status: Json, at: &str) -> Json {
    status["conditions"] =
        json!([{"type": "Progressing", "reason": "ProgressDeadlineExceeded", "lastUpdateTime": at}]);
    status
}

#[test]
fn a_job_is_judged_by_its_conditions_and_not_its_counts() {
    let three = json!({"completions": 3});
    check_kind("Job", &three, json!({"succeeded": 3}), "waiting: 3 of 3");
    check_kind("Job", &three, json!({"failed": 9, "active": 1}), "waiting: 0 of 3");
    check_kind(
        "Job",
        &three,
        with("SuccessCriteriaMet", "True", "SuccessPolicy"),
        "waiting: it has succeeded",
    );
    check_kind("Job", &three, with("Complete", "True", "SuccessPolicy"), "ready");
    check_kind("Job", &three, with("Failed", "False", ""), "waiting");
    check_kind("Job", &three, with("FailureTarget", "True", "PodFailurePolicy"), "failed: PodFailurePolicy");
    check_kind("Job", &json!({"suspend": true}), json!({}), "waiting: it is suspended");
    let mut indexed = with("Failed", "True", "FailedIndexes");
    indexed["failedIndexes"] = json!("0,2");
    check_kind("Job", &three, indexed, "failed: FailedIndexes (failed indexes: 0,2)");
}

#[test]
fn a_deployment_is_ready_when_only_available_new_pods_are_left() {
    let two = json!({"replicas": 2});
    let mut unobserved = replicas(2, 2, 2);
    unobserved["observedGeneration"] = json!(1);
    check_kind("Deployment", &two, unobserved, "waiting: its controller");
    check_kind("Deployment", &two, replicas(3, 1, 2), "waiting: 1 of 2 replicas are updated");
    check_kind("Deployment", &two, replicas(3, 2, 2), "waiting: 1 of 3 replicas still run the old");
    check_kind("Deployment", &two, replicas(2, 2, 1), "waiting: 1 of 2 replicas are available");
    check_kind("Deployment", &two, replicas(2, 2, 2), "ready");
    check_kind("Deployment", &json!({"replicas": 0}), json!({"observedGeneration": 2}), "ready");
    check_kind("Deployment", &json!({"paused": true}), replicas(1, 0, 1), "waiting: it is paused");
    check_kind("Deployment", &two, past_deadline(replicas(3, 1, 2), "1"), "failed: it passed its progress");
    check_kind("Deployment", &two, past_deadline(replicas(2, 2, 2), "1"), "ready");
}

#[test]
fn a_rollback_does_not_inherit_the_missed_deadline() {
    let stuck = |at| object("Deployment", json!({}), past_deadline(replicas(2, 1, 1), at));
    let mut written = stuck("earlier");
    written["status"]["observedGeneration"] = json!(1);
    assert!(matches!(Goal::ready().judge(&stuck("earlier"), &written), Waiting(_)));
    assert!(matches!(Goal::ready().judge(&stuck("later"), &written), Failed(_)));
}

#[test]
fn a_stateful_set_updates_only_what_its_strategy_allows() {
    let strategy = |strategy: Json| json!({"replicas": 3, "updateStrategy": strategy});
    let partition = |at: i64| strategy(json!({"type": "RollingUpdate", "rollingUpdate": {"partition": at}}));
    let on_delete = strategy(json!({"type": "OnDelete"}));
    check_kind("StatefulSet", &partition(0), replicas(3, 2, 3), "waiting: 2 of 3 replicas are updated");
    check_kind("StatefulSet", &partition(0), replicas(4, 4, 4), "waiting: it still has 4");
    check_kind("StatefulSet", &partition(0), replicas(3, 3, 3), "ready");
    check_kind("StatefulSet", &partition(2), replicas(3, 0, 3), "waiting: 0 of 1");
    check_kind("StatefulSet", &partition(2), replicas(3, 1, 3), "ready");
    check_kind("StatefulSet", &partition(9), replicas(3, 0, 3), "ready");
    check_kind("StatefulSet", &on_delete, replicas(3, 0, 3), "ready");
    check_kind("StatefulSet", &on_delete, replicas(3, 3, 1), "waiting: 1 of 3 replicas are available");
}

#[test]
fn daemon_sets_and_replication_controllers_need_available_pods() {
    let nodes = |wanted: i64, updated: i64, available: i64| {
        json!({
            "observedGeneration": 2,
            "desiredNumberScheduled": wanted,
            "updatedNumberScheduled": updated,
            "numberAvailable": available,
        })
    };
    let none = json!({});
    check_kind("DaemonSet", &none, json!({"desiredNumberScheduled": 0}), "waiting: its controller");
    check_kind("DaemonSet", &none, nodes(2, 0, 2), "waiting: 0 of 2 nodes run an updated");
    check_kind("DaemonSet", &none, nodes(2, 2, 1), "waiting: 1 of 2 nodes run an available");
    check_kind("DaemonSet", &none, nodes(0, 0, 0), "ready");
    check_kind("DaemonSet", &json!({"updateStrategy": {"type": "OnDelete"}}), nodes(2, 0, 2), "ready");

    let mut refused = with("ReplicaFailure", "True", "FailedCreate");
    refused["observedGeneration"] = json!(2);
    check_kind(
        "ReplicationController",
        &none,
        refused,
        "waiting: 0 of 1 replicas are available: FailedCreate",
    );
    check_kind("ReplicationController", &none, replicas(1, 0, 1), "ready");
}

#[test]
fn a_pod_is_judged_by_readiness_or_by_phase() {
    let pod = |phase: &str| object("Pod", json!({}), json!({"phase": phase}));
    let mut ready = pod("Running");
    ready["status"]["conditions"] = json!([{"type": "Ready", "status": "True"}]);
    check(&Goal::ready(), &ready, "ready");
    check(&Goal::ready(), &pod("Running"), "waiting");
    check(&Goal::ready(), &pod("Failed"), "failed");

    let phase = |wanted: &str| Goal { phases: vec![wanted.into()], ..Goal::default() };
    check(&phase("Running"), &pod("Pending"), "waiting: its phase is Pending, not Running");
    check(&phase("Running"), &pod("Succeeded"), "ready");
    check(&phase("Running"), &pod("Failed"), "failed");
    check(&phase("Succeeded"), &pod("Running"), "waiting");
    check(&phase("Failed"), &pod("Failed"), "ready");
}

#[test]
fn storage_addresses_and_apis_have_rules_too() {
    let (none, balanced) = (json!({}), json!({"type": "LoadBalancer"}));
    let address = json!({"loadBalancer": {"ingress": [{"hostname": "a.example"}]}});
    check_kind("PersistentVolumeClaim", &none, json!({"phase": "Pending"}), "waiting");
    check_kind("PersistentVolumeClaim", &none, json!({"phase": "Bound"}), "ready");
    check_kind("PersistentVolumeClaim", &none, json!({"phase": "Lost"}), "failed");
    check_kind("PersistentVolume", &none, json!({"phase": "Available"}), "ready");
    check_kind("ResourceQuota", &json!({"hard": {"pods": "1"}}), json!({}), "waiting");
    check_kind("Service", &none, json!({}), "ready");
    check_kind("Service", &balanced, json!({"loadBalancer": {}}), "waiting");
    check_kind("Service", &balanced, address.clone(), "ready");
    check_kind("Ingress", &none, json!({}), "waiting");
    check_kind("Ingress", &none, address, "ready");
    check_kind("CustomResourceDefinition", &none, with("Established", "True", ""), "ready");
    check_kind("CustomResourceDefinition", &none, with("NamesAccepted", "False", "KindConflict"), "failed");
    let missing = with("Available", "False", "MissingEndpoints");
    check_kind("APIService", &none, missing, "waiting: it is not available: MissingEndpoints");
    check_kind("Widget", &none, json!({}), "failed: only these kinds");
}

#[test]
fn a_condition_counts_only_when_it_is_current() {
    let goal = |kind: &str| Goal {
        conditions: vec![Condition { kind: kind.into(), status: "True".into() }],
        ..Goal::default()
    };
    let widget = |status| object("Widget", json!({}), status);
    check(&goal("Ready"), &widget(json!({"conditions": "nonsense"})), "waiting: it has no condition Ready");
    check(
        &goal("Ready"),
        &widget(with("Ready", "False", "No")),
        "waiting: its condition Ready is False, not True: No",
    );
    let mut ready = widget(with("Ready", "True", ""));
    check(&goal("Ready"), &ready, "ready");
    ready["status"]["conditions"][0]["observedGeneration"] = json!(1);
    check(&goal("Ready"), &ready, "waiting: its condition Ready dates from before");

    let job = |kind| object("Job", json!({}), with(kind, "True", "BackoffLimitExceeded"));
    check(&goal("Complete"), &job("Failed"), "failed: BackoffLimitExceeded");
    check(&goal("Failed"), &job("FailureTarget"), "waiting");
    check(&goal("Failed"), &job("Failed"), "ready");
}
