//! Which pods belong to an object, and what is wrong with them.

use serde_json::Value as Json;

use crate::core::GroupKind;
use crate::core::conditions::{condition, explain, join, true_condition};
use crate::core::json::{count, entries, is_terminating, items, text};

/// Something that keeps a pod from being ready or from succeeding.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) struct PodIssue {
    /// Only a pod's most severe issues are reported.
    pub severity: Severity,
    /// Equal for pods that fail alike, whatever stage of a back-off each is in.
    pub signature: String,
    /// Such as `container "main" exited with code 9`.
    pub description: String,
    /// What the container itself left as its termination message, which may be log lines.
    pub termination_message: String,
    /// Where its log lines are, if it ever ran.
    pub log: Option<LogSource>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Severity {
    /// Not started, which says nothing of why.
    Starting,
    /// Running, but not ready or not done.
    Unfinished,
    /// A sidecar ended badly, as most do when their pod stops them.
    Sidecar,
    /// A cause.
    Fault,
}

/// One run of one container.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct LogSource {
    pub container: String,
    /// How many runs came before.
    pub run: i64,
    /// Whether the kubelet now calls that run the previous one.
    pub previous: bool,
}

/// The label selector for a workload's pods. `None` for a kind without pods.
pub(crate) fn selector(owner: &Json) -> Option<String> {
    owner["spec"]["template"]["spec"]["containers"].as_array()?;
    let selector = &owner["spec"]["selector"];
    let labels = if GroupKind::of(owner) == GroupKind("", "ReplicationController") {
        selector
    } else {
        &selector["matchLabels"]
    };
    let expressions = items(&selector["matchExpressions"]).iter().map(|each| {
        let key = text(&each["key"]);
        let values = items(&each["values"]).iter().map(text).collect::<Vec<_>>().join(",");
        match text(&each["operator"]) {
            "In" => format!("{key} in ({values})"),
            "NotIn" => format!("{key} notin ({values})"),
            "DoesNotExist" => format!("!{key}"),
            _ => key.into(),
        }
    });
    Some(equalities(labels).into_iter().chain(expressions).collect::<Vec<_>>().join(","))
        .filter(|all| !all.is_empty())
}

/// The label selector that asks for all of these labels; `None` for no labels.
pub(crate) fn equalities(labels: &Json) -> Option<String> {
    let terms: Vec<_> = entries(labels).map(|(key, value)| format!("{key}={}", text(value))).collect();
    (!terms.is_empty()).then(|| terms.join(","))
}

/// Whether a Job still owns the pod, and its containers may be running.
pub(crate) fn is_running_for_a_job(pod: &Json) -> bool {
    let is_job = |owner: &Json| GroupKind::of(owner) == GroupKind::JOB;
    items(&pod["metadata"]["ownerReferences"]).iter().any(is_job)
        && !matches!(text(&pod["status"]["phase"]), "Succeeded" | "Failed")
}

/// Whether `owner` made this pod. Labels alone would take in a migration's pods that share its app's labels.
pub(crate) fn owns(owner: &Json, pod: &Json) -> bool {
    let hash = text(&pod["metadata"]["labels"]["pod-template-hash"]);
    let replica_set = format!("{}-{hash}", text(&owner["metadata"]["name"]));
    items(&pod["metadata"]["ownerReferences"]).iter().any(|reference| {
        reference["uid"] == owner["metadata"]["uid"]
            || (reference["kind"] == "ReplicaSet" && reference["name"] == replica_set)
    })
}

/// Says so if the pod cannot parse an image name that `owner`, a workload or the pod itself, still asks for.
pub(crate) fn invalid_image(owner: &Json, pod: &Json) -> Option<String> {
    let spec = owner["spec"]["template"].get("spec").unwrap_or(&owner["spec"]);
    let wanted = || items(&spec["initContainers"]).iter().chain(items(&spec["containers"]));
    let invalid =
        || statuses(pod).filter(|status| status["state"]["waiting"]["reason"] == "InvalidImageName");
    // After an edit to a running pod, only the message has the new name.
    let is_invalid = |image: &&Json| {
        invalid().any(|status| {
            status["image"] == **image
                || text(&status["state"]["waiting"]["message"]).contains(&image.to_string())
        })
    };
    let image = wanted().map(|container| &container["image"]).find(is_invalid)?;
    Some(format!("{image} is not a valid image name"))
}

/// The most severe of a pod's issues. `to_finish` says that it should end, not just be ready.
pub(crate) fn issues(pod: &Json, to_finish: bool) -> Vec<PodIssue> {
    if pod["status"]["phase"] == "Succeeded" {
        return Vec::new();
    }
    let containers = statuses(pod).filter_map(|status| container_issue(pod, status, to_finish));
    let mut all: Vec<_> = pod_issue(pod).into_iter().chain(containers).collect();
    let worst = all.iter().map(|issue| issue.severity).max();
    all.retain(|issue| Some(issue.severity) == worst);
    all
}

/// Whether the pod is on its way to being ready, with no sign that it will not get there. One that cannot be
/// scheduled may be waiting for a new node.
pub(crate) fn is_starting(pod: &Json) -> bool {
    let is_fault = |issue: &PodIssue| issue.severity == Severity::Fault;
    let has_fault =
        statuses(pod).filter_map(|status| container_issue(pod, status, false)).any(|issue| is_fault(&issue));
    !has_fault && !is_stopping(pod) && true_condition(pod, "Ready").is_none()
}

/// The claims that a pod mounts.
pub(crate) fn claims(pod: &Json) -> impl Iterator<Item = &str> {
    items(&pod["spec"]["volumes"])
        .iter()
        .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
}

pub(super) fn statuses(pod: &Json) -> impl Iterator<Item = &Json> {
    items(&pod["status"]["initContainerStatuses"]).iter().chain(items(&pod["status"]["containerStatuses"]))
}

fn pod_issue(pod: &Json) -> Option<PodIssue> {
    let status = &pod["status"];
    if let Some(scheduling) = condition(pod, "PodScheduled").filter(|found| found["status"] == "False") {
        let description = join(["cannot be scheduled", &explain(scheduling)]);
        Some(PodIssue::new(Severity::Fault, text(&scheduling["reason"]), description))
    } else if status["phase"] == "Failed" && status["reason"].is_string() {
        Some(PodIssue::new(Severity::Fault, text(&status["reason"]), join(["was stopped", &explain(status)])))
    } else if status["phase"] == "Pending" && statuses(pod).next().is_none() {
        Some(PodIssue::new(Severity::Starting, "Pending", "has not been started by a node".into()))
    } else {
        None
    }
}

fn container_issue(pod: &Json, status: &Json, to_finish: bool) -> Option<PodIssue> {
    let declared = items(&pod["spec"]["initContainers"]).iter().find(|each| each["name"] == status["name"]);
    let role = match declared {
        Some(container) if container["restartPolicy"] == "Always" => "sidecar",
        Some(_) => "init container",
        None => "container",
    };
    let (state, last) = (&status["state"], &status["lastState"]["terminated"]);
    let waiting = text(&state["waiting"]["reason"]);
    let restarts = count(&status["restartCount"]);
    let source = |run, previous| Some(LogSource { container: text(&status["name"]).into(), run, previous });

    let mut issue = if let Some(end) = state.get("terminated") {
        let must_stay_up = role == "container" && pod["spec"]["restartPolicy"] == "Always";
        if count(&end["exitCode"]) == 0 && !must_stay_up {
            return None;
        }
        let severity =
            if role == "sidecar" && is_stopping(pod) { Severity::Sidecar } else { Severity::Fault };
        // Between restarts the kubelet reports a crash loop in either of two ways.
        let note = if restarts > 0 && !is_stopping(pod) { CRASH_LOOP } else { "" };
        PodIssue { severity, log: source(restarts, false), ..ending(end, note) }
    } else if waiting == "CrashLoopBackOff" {
        PodIssue { log: source(restarts, false), ..ending(last, CRASH_LOOP) }
    } else if state.get("running").is_some() {
        if status["ready"] == true && (!to_finish || role == "sidecar") {
            return None;
        } else if last.is_object() && (to_finish || status["ready"] != true) {
            PodIssue { log: source(restarts.saturating_sub(1), true), ..ending(last, ", and was restarted") }
        } else {
            let what =
                if to_finish && role != "sidecar" { "is still running" } else { "is running, but not ready" };
            PodIssue {
                log: source(restarts, false),
                ..PodIssue::new(Severity::Unfinished, "Running", what.into())
            }
        }
    } else {
        not_started(&state["waiting"])
    };
    issue.signature = format!("{} {}", status["name"], issue.signature);
    issue.description = format!("{role} {} {}", status["name"], issue.description);
    Some(issue)
}

const CRASH_LOOP: &str = ", and keeps crashing (CrashLoopBackOff)";

fn ending(end: &Json, note: &str) -> PodIssue {
    let (code, reason, message) = (count(&end["exitCode"]), text(&end["reason"]), text(&end["message"]));
    let exit = match reason {
        "" | "Error" | "Completed" => format!("exited with code {code}"),
        "OOMKilled" => format!("ran out of memory (OOMKilled) and exited with code {code}"),
        _ => format!("exited with code {code} ({reason})"),
    };
    // With these two reasons the message is the container's own. With any other it is the runtime's.
    let (termination_message, explanation) = if matches!(reason, "Error" | "Completed" | "OOMKilled" | "") {
        (message, "")
    } else {
        ("", message)
    };
    let description = join([&format!("{exit}{note}"), explanation]);
    PodIssue {
        termination_message: termination_message.into(),
        ..PodIssue::new(Severity::Fault, &exit, description)
    }
}

fn not_started(waiting: &Json) -> PodIssue {
    match text(&waiting["reason"]) {
        "" | "ContainerCreating" | "PodInitializing" => {
            PodIssue::new(Severity::Starting, "Starting", join(["has not started", &explain(waiting)]))
        }
        // The kubelet alternates between the two.
        "ErrImagePull" | "ImagePullBackOff" => {
            let summary = "cannot pull its image (ErrImagePull, ImagePullBackOff)";
            PodIssue::new(Severity::Fault, "ImagePull", join([summary, text(&waiting["message"])]))
        }
        reason => PodIssue::new(Severity::Fault, reason, join(["cannot start", &explain(waiting)])),
    }
}

/// Whether the pod has ended, or has been told to.
pub(crate) fn is_stopping(pod: &Json) -> bool {
    pod["status"]["phase"] == "Failed" || is_terminating(pod)
}

impl PodIssue {
    fn new(severity: Severity, signature: &str, description: String) -> Self {
        Self {
            severity,
            signature: signature.into(),
            description,
            termination_message: String::new(),
            log: None,
        }
    }
}
