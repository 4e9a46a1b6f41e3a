//! Each kind's readiness and each cause of failure, many to one apply, through `kubernetes_manifest`.

use serde_json::{Value, json};
use testbed::{Cli, Cluster, IMAGE, Workspace, eventually};

use super::error_about;
use crate::support::scenario;

const CONFIGURATION: &str = r#"
    variable "wait" { default = true }
    variable "timeout" { default = "5m" }
    resource "kubernetes_manifest" "each" {
      for_each = { for object in jsondecode(file("objects.json")) : object.metadata.name => jsonencode(object) }
      manifest = merge(jsondecode(each.value), { metadata = { name = each.key, namespace = var.namespace } })
      wait { rollout = var.wait }
      timeouts {
        create = var.timeout
        update = var.timeout
      }
    }
"#;

fn declare(workspace: &Workspace, objects: &[Value]) {
    workspace.write("objects.json", json!(objects).to_string());
}

/// A pod spec that runs a script.
fn running(script: &str) -> Value {
    let container = json!({"name": "main", "image": IMAGE, "command": ["sh", "-c", script]});
    json!({"terminationGracePeriodSeconds": 1, "containers": [container]})
}

/// A sleeping pod's spec, with one field of its container set.
fn container_with(field: &str, value: Value) -> Value {
    let mut pod = running("exec sleep 600");
    pod["containers"][0][field] = value;
    pod
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn job(name: &str, mut pod: Value, mut spec: Value) -> Value {
    pod.as_object_mut().unwrap().entry("restartPolicy").or_insert(json!("Never"));
    spec.as_object_mut().unwrap().entry("backoffLimit").or_insert(json!(0));
    spec["template"] = json!({"spec": pod});
    object("batch/v1", "Job", name, spec)
}

fn workload(kind: &str, name: &str, pod: Value, mut spec: Value) -> Value {
    let labels = json!({"app": name});
    let is_core = kind == "ReplicationController";
    spec["template"] = json!({"metadata": {"labels": labels}, "spec": pod});
    spec["selector"] = if is_core { labels } else { json!({"matchLabels": labels}) };
    object(if is_core { "v1" } else { "apps/v1" }, kind, name, spec)
}

fn deployment(name: &str, pod: Value) -> Value {
    workload("Deployment", name, pod, json!({}))
}

#[test]
fn every_workload_is_ready_when_apply_ends() {
    if !testbed::needs_kubernetes(31) {
        return;
    }
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, namespace) = scenario(Cli::OpenTofu, CONFIGURATION);
    let sleeping = || running("exec sleep 600");
    let leader_decides = json!({
        "completionMode": "Indexed",
        "completions": 2,
        "parallelism": 2,
        "successPolicy": {"rules": [{"succeededIndexes": "0"}]},
    });
    declare(
        &workspace,
        &[
            workload("StatefulSet", "stateful", sleeping(), json!({"updateStrategy": {"type": "OnDelete"}})),
            workload("DaemonSet", "daemon", sleeping(), json!({})),
            workload("ReplicationController", "replicated", sleeping(), json!({})),
            object("v1", "Pod", "single", sleeping()),
            job("policy", running("[ $JOB_COMPLETION_INDEX = 0 ] || exec sleep 600"), leader_decides),
        ],
    );
    workspace.apply();
    assert_eq!(namespace.get("statefulset/stateful")["status"]["readyReplicas"], 1);
    assert_eq!(namespace.get("daemonset/daemon")["status"]["numberReady"], 1);
    assert_eq!(namespace.get("rc/replicated")["status"]["readyReplicas"], 1);
    assert_eq!(namespace.get("pod/single")["status"]["containerStatuses"][0]["ready"], true);
    assert!(namespace.get("job/policy")["status"]["completionTime"].is_string());
    workspace.assert_empty_plan();
}

#[test]
fn what_cannot_heal_fails_at_once_and_says_why() {
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, _namespace) = scenario(Cli::Terraform, CONFIGURATION);
    let mut greedy = running("tail /dev/zero");
    greedy["containers"][0]["resources"] = json!({"limits": {"memory": "32Mi"}});
    let mut restarted = running("echo attempt-$((6 * 7)); exit 4");
    restarted["restartPolicy"] = json!("OnFailure");
    let indexed = json!({"completionMode": "Indexed", "completions": 3, "parallelism": 3, "backoffLimitPerIndex": 0, "backoffLimit": 9});
    let rule = json!({"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}});
    declare(
        &workspace,
        &[
            job("chatty", running(r"seq 101 130; printf 'bell\a\033[2J\n'; exit 73"), json!({})),
            job("fleeting", running("echo ledger-$((6 * 7)); exit 9"), json!({"ttlSecondsAfterFinished": 0})),
            job("restarted", restarted, json!({})),
            job("greedy", greedy, json!({})),
            job("indexed", running("exit 5"), indexed),
            job(
                "ruled",
                running("exit 42"),
                json!({"backoffLimit": 9, "podFailurePolicy": {"rules": [rule]}}),
            ),
            deployment("misnamed", container_with("image", json!("Not An Image"))),
            workload(
                "Deployment",
                "late",
                container_with("image", json!("lab.test/absent:1")),
                json!({"progressDeadlineSeconds": 2}),
            ),
        ],
    );
    let failed = workspace.apply_fails();
    failed.assert_lacks("Timed out");
    let about = |name| error_about(&failed, name);
    about("chatty")
        .assert_says("exited with code 73")
        .assert_says(r#""main": 112 113"#)
        .assert_says(r"bell\u{7}");
    about("fleeting").assert_says("exited with code 9").assert_says("ledger-42");
    about("restarted").assert_says("exited with code 4").assert_says("attempt-42");
    // The kubelet does not always learn that it was for lack of memory.
    about("greedy").assert_says("exited with code 137");
    about("indexed").assert_says("failed indexes: 0-2").assert_says("and 2 more like it");
    about("ruled").assert_says("PodFailurePolicy");
    about("misnamed").assert_says("InvalidImageName");
    about("late").assert_says("progress deadline");
    assert!(!failed.stderr.contains('\x1b'));
}

#[test]
fn what_may_heal_is_waited_for_and_then_explained() {
    let Some(_) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, CONFIGURATION);
    workspace.expect_warning("Warning from Kubernetes");
    let scope = json!({"matchExpressions": [{"scopeName": "Terminating", "operator": "Exists"}]});
    namespace.apply(object(
        "v1",
        "ResourceQuota",
        "none",
        json!({"hard": {"pods": "0"}, "scopeSelector": scope}),
    ));
    namespace.run(&["label", "namespace", namespace.name(), "pod-security.kubernetes.io/enforce=baseline"]);
    let pod_with = |field: &str, value| {
        let mut pod = running("exec sleep 600");
        pod[field] = value;
        pod
    };
    let mut crashing = deployment("crashing", running("echo panic-$((6 * 7)); exit 2"));
    // On a busy machine the container lives long enough to count as ready.
    crashing["spec"]["minReadySeconds"] = 60.into();
    let mut unmounted = pod_with("volumes", json!([{"name": "keys", "secret": {"secretName": "lost-keys"}}]));
    unmounted["containers"][0]["volumeMounts"] = json!([{"name": "keys", "mountPath": "/keys"}]);
    let storage = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}});
    declare(
        &workspace,
        &[
            deployment("pulling", container_with("image", json!("lab.test/absent:1"))),
            crashing,
            deployment("homeless", pod_with("nodeSelector", json!({"disk": "none"}))),
            deployment("unset", container_with("envFrom", json!([{"secretRef": {"name": "lost-settings"}}]))),
            deployment("unmounted", unmounted),
            deployment("refused", pod_with("hostNetwork", json!(true))),
            job("rationed", pod_with("activeDeadlineSeconds", json!(60)), json!({})),
            job("suspended", running("true"), json!({"suspend": true})),
            object("v1", "PersistentVolumeClaim", "unbound", storage),
            object("v1", "Service", "unbalanced", json!({"type": "LoadBalancer", "ports": [{"port": 80}]})),
        ],
    );
    // The troubles come first and the wait after, so that a short timeout is enough on any machine.
    workspace.var("wait", "false").apply();
    let signs =
        ["Failed to pull", "Back-off restarting", "FailedScheduling", "lost-settings", "lost-keys", "quota"];
    eventually("every trouble shows", || {
        let events = namespace.run(&["get", "events"]);
        signs.iter().chain(&["PodSecurity", "FailedBinding"]).all(|sign| events.contains(sign))
    });

    let failed = workspace.var("wait", "true").var("timeout", "5s").apply_fails();
    for (name, cause) in [
        ("pulling", "ImagePullBackOff"),
        ("crashing", "CrashLoopBackOff"),
        ("crashing", "panic-42"),
        ("homeless", "didn't match Pod's node affinity/selector"),
        ("unset", r#"secret "lost-settings" not found"#),
        ("unmounted", r#"secret "lost-keys" not found"#),
        ("refused", "violates PodSecurity"),
        ("rationed", "exceeded quota"),
        ("suspended", "it is suspended"),
        ("unbound", "no persistent volumes available"),
        ("unbalanced", "no load balancer"),
    ] {
        error_about(&failed, name).assert_says("Timed out").assert_says(cause);
    }
}

#[test]
fn the_outcome_shows_without_logs_or_events() {
    let Some(cluster) = Cluster::with_pods() else { return };
    let (mut workspace, namespace) = scenario(Cli::Terraform, CONFIGURATION);
    declare(&workspace, &[job("task", running("echo secret-$((6 * 7)); exit 73"), json!({}))]);
    workspace.write("provider.tf", r#"provider "kubernetes" { show_logs = false }"#);
    error_about(&workspace.apply_fails(), "task")
        .assert_says("exited with code 73")
        .assert_lacks("secret-42");

    namespace.run(&["create", "role", "limited", "--verb=*", "--resource=jobs,pods"]);
    let account = format!("--serviceaccount={}:default", namespace.name());
    namespace.run(&["create", "rolebinding", "limited", "--role=limited", &account]);
    let limited = cluster.kubeconfig_with_token(&namespace.run(&["create", "token", "default"]));
    workspace.remove("provider.tf");
    let limited = workspace.write("limited", limited);
    workspace.env("KUBE_CONFIG_PATH", limited);
    error_about(&workspace.apply_fails(), "task")
        .assert_says("exited with code 73")
        .assert_says("logs could not be read: these credentials lack the right")
        .assert_says("events could not be read");
}
