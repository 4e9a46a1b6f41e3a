//! Reports from states that a test cluster cannot be made to show, or not on demand.

use base::{Diagnostic, Report};
use serde_json::{Value as Json, json};

use super::evidence::{Evidence, findings};
use super::{deletion, pods};

fn pod(name: &str, phase: &str, container: Json) -> Json {
    json!({
        "metadata": {"name": name, "creationTimestamp": name},
        "spec": {"restartPolicy": "Never", "initContainers": [{"name": "proxy", "restartPolicy": "Always"}]},
        "status": {"phase": phase, "containerStatuses": [container]},
    })
}

fn ended(container: &str, code: i64, reason: &str) -> Json {
    json!({"name": container, "state": {"terminated": {"exitCode": code, "reason": reason}}})
}

fn waiting(reason: &str) -> Json {
    json!({"name": "main", "image": "BAD", "state": {"waiting": {"reason": reason}}})
}

fn detail(pods: &[Json], events: &[Json], shows_logs: bool) -> String {
    let mut evidence = Evidence::default();
    evidence.describe(&Json::Null, &findings(pods.iter(), true), shows_logs);
    evidence.cite(events, "BackoffLimitExceeded: too many");
    Diagnostic::from(evidence.add_to(Report::new("Job failed", ""))).detail
}

#[test]
fn identical_pods_are_reported_once_under_the_newest() {
    let mut pods: Vec<_> =
        (1..=5).map(|n| pod(&format!("a{n}"), "Failed", ended("main", 137, "OOMKilled"))).collect();
    pods.push(pod("a0", "Pending", waiting("ErrImagePull")));
    pods.push(pod("a00", "Pending", waiting("ImagePullBackOff")));
    pods.push(pod("b", "Pending", waiting("ContainerCreating")));
    pods.push(pod("c", "Succeeded", ended("main", 0, "Completed")));
    let expected = "Pod a5, and 4 more like it:\n  \
        container \"main\" ran out of memory (OOMKilled) and exited with code 137\n\n\
        Pod a00, and 1 more like it:\n  \
        container \"main\" cannot pull its image (ErrImagePull, ImagePullBackOff)";
    assert_eq!(detail(&pods, &[], true), expected);
}

#[test]
fn a_sidecar_that_was_stopped_is_not_blamed() {
    let mut failed = pod("a", "Failed", ended("main", 9, "Error"));
    failed["status"]["initContainerStatuses"] = json!([ended("proxy", 137, "Error")]);
    assert_eq!(detail(&[failed], &[], true), "Pod a:\n  container \"main\" exited with code 9");

    let mut blocked = pod("a", "Pending", waiting("PodInitializing"));
    let mut crashing = waiting("CrashLoopBackOff");
    crashing["name"] = json!("proxy");
    crashing["lastState"] = ended("proxy", 2, "Error")["state"].take();
    blocked["status"]["initContainerStatuses"] = json!([crashing]);
    assert!(
        detail(&[blocked], &[], true)
            .ends_with("sidecar \"proxy\" exited with code 2, and keeps crashing (CrashLoopBackOff)")
    );
}

#[test]
fn an_eviction_is_named() {
    let mut evicted = pod("a", "Failed", ended("main", 0, "Completed"));
    evicted["status"]["reason"] = json!("Evicted");
    evicted["status"]["message"] = json!("low on memory");
    assert_eq!(detail(&[evicted], &[], true), "Pod a:\n  was stopped: Evicted: low on memory");
}

#[test]
fn a_termination_message_is_hidden_with_the_logs() {
    let mut container = ended("main", 1, "Error");
    container["state"]["terminated"]["message"] = json!("password=hunter2");
    let pods = [pod("a", "Failed", container)];
    assert!(detail(&pods, &[], true).contains("hunter2"));
    assert!(!detail(&pods, &[], false).contains("hunter2"));
}

#[test]
fn only_events_that_add_something_are_cited() {
    let event = |kind: &str, reason: &str, message: &str, time: &str| {
        let subject = json!({"kind": "Pod", "name": "a"});
        json!({"type": kind, "reason": reason, "message": message, "lastTimestamp": time, "involvedObject": subject})
    };
    let events = [
        event("Normal", "Pulled", "image is present", "1"),
        event("Warning", "FailedMount", "secret old not found", "2"),
        event("Warning", "FailedMount", "secret new not found", "3"),
        event("Warning", "BackOff", "backing off", "4"),
        event("Warning", "BackoffLimitExceeded", "too many", "5"),
    ];
    assert_eq!(detail(&[], &events, true), "Events:\n  Pod a: FailedMount: secret new not found");
}

#[test]
fn an_invalid_image_counts_only_while_it_is_still_wanted() {
    let wanting = |image: &str| json!({"spec": {"template": {"spec": {"containers": [{"image": image}]}}}});
    let stuck = pod("a", "Pending", waiting("InvalidImageName"));
    assert_eq!(pods::invalid_image(&wanting("BAD"), &stuck).unwrap(), "\"BAD\" is not a valid image name");
    assert_eq!(pods::invalid_image(&wanting("fixed"), &stuck), None);
}

#[test]
fn pods_are_chosen_by_selector_and_then_by_owner() {
    let expressions = json!([
        {"key": "tier", "operator": "In", "values": ["a", "b"]},
        {"key": "canary", "operator": "DoesNotExist"},
    ]);
    let deployment = json!({
        "metadata": {"name": "web", "uid": "1"},
        "spec": {
            "selector": {"matchLabels": {"app": "web"}, "matchExpressions": expressions},
            "template": {"spec": {"containers": []}},
        },
    });
    assert_eq!(pods::selector(&deployment).unwrap(), "app=web,tier in (a,b),!canary");
    assert_eq!(pods::selector(&json!({"kind": "Service", "spec": {"selector": {"app": "web"}}})), None);

    let made_by = |kind: &str, name: &str| {
        let owners = json!([{"kind": kind, "name": name, "uid": "2"}]);
        json!({"metadata": {"labels": {"pod-template-hash": "h"}, "ownerReferences": owners}})
    };
    assert!(pods::owns(&deployment, &made_by("ReplicaSet", "web-h")));
    assert!(!pods::owns(&deployment, &made_by("ReplicaSet", "web-admin-h")));
    assert!(!pods::owns(&deployment, &made_by("Job", "web")));
}

#[test]
fn a_hanging_deletion_names_finalizers_and_content() {
    let namespace = json!({
        "apiVersion": "v1",
        "kind": "Namespace",
        "spec": {"finalizers": ["kubernetes"]},
        "status": {"conditions": [
            {"status": "False", "message": "All is well"},
            {"status": "True", "message": "widgets has 2 instances"},
        ]},
    });
    let held = json!({"kind": "Widget", "metadata": {"name": "a", "finalizers": ["example.com/keep"]}});
    let detail = Diagnostic::from(deletion::report(Report::new("", ""), &namespace, &[held])).detail;
    let expected = "Finalizers that hold it:\n  kubernetes\n\n\
        What remains:\n  widgets has 2 instances\n  Widget a, held by example.com/keep\n";
    assert!(detail.starts_with(expected), "{detail}");
}
