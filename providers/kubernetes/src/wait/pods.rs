//! Which pods belong to an object, and what is wrong with them. No I/O.

use serde_json::Value as Json;

use crate::readiness::{condition, count, explain, items, join, text};

/// Something that keeps a pod from being ready or from succeeding.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(super) struct Trouble {
    /// Only a pod's most telling troubles are reported.
    pub weight: Weight,
    /// Equal for pods that suffer alike, whatever stage of a back-off each is in.
    pub signature: String,
    /// Such as `container "main" exited with code 9`.
    pub description: String,
    /// What the container itself left as its termination message, which may be log lines.
    pub last_words: String,
    /// Where its log lines are, if it ever ran.
    pub log: Option<LogSource>,
}

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(super) enum Weight {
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
pub(super) struct LogSource {
    pub container: String,
    /// How many runs came before.
    pub run: i64,
    /// Whether the kubelet now calls that run the previous one.
    pub previous: bool,
}

/// The label selector for a workload's pods. `None` for a kind without pods.
pub(super) fn selector(owner: &Json) -> Option<String> {
    owner["spec"]["template"]["spec"]["containers"].as_array()?;
    let selector = &owner["spec"]["selector"];
    let labels = if owner["kind"] == "ReplicationController" { selector } else { &selector["matchLabels"] };
    let equalities =
        labels.as_object().into_iter().flatten().map(|(key, value)| format!("{key}={}", text(value)));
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
    Some(equalities.chain(expressions).collect::<Vec<_>>().join(",")).filter(|all| !all.is_empty())
}

/// Whether `owner` made this pod. Labels alone would take in a migration's pods that share its app's labels.
pub(super) fn owns(owner: &Json, pod: &Json) -> bool {
    let hash = text(&pod["metadata"]["labels"]["pod-template-hash"]);
    let replica_set = format!("{}-{hash}", text(&owner["metadata"]["name"]));
    items(&pod["metadata"]["ownerReferences"]).iter().any(|reference| {
        reference["uid"] == owner["metadata"]["uid"]
            || (reference["kind"] == "ReplicaSet" && reference["name"] == replica_set)
    })
}

/// Says so if the pod cannot parse an image name that `owner`, a workload or the pod itself, still asks for.
pub(super) fn invalid_image(owner: &Json, pod: &Json) -> Option<String> {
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

/// The most telling of a pod's troubles. `to_finish` says that it should end, not just be ready.
pub(super) fn troubles(pod: &Json, to_finish: bool) -> Vec<Trouble> {
    if pod["status"]["phase"] == "Succeeded" {
        return Vec::new();
    }
    let containers = statuses(pod).filter_map(|status| container_trouble(pod, status, to_finish));
    let mut all: Vec<_> = pod_trouble(pod).into_iter().chain(containers).collect();
    let heaviest = all.iter().map(|trouble| trouble.weight).max();
    all.retain(|trouble| Some(trouble.weight) == heaviest);
    all
}

/// The claims that a pod mounts.
pub(super) fn claims(pod: &Json) -> impl Iterator<Item = &str> {
    items(&pod["spec"]["volumes"])
        .iter()
        .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
}

fn statuses(pod: &Json) -> impl Iterator<Item = &Json> {
    items(&pod["status"]["initContainerStatuses"]).iter().chain(items(&pod["status"]["containerStatuses"]))
}

fn pod_trouble(pod: &Json) -> Option<Trouble> {
    let status = &pod["status"];
    if let Some(scheduling) = condition(pod, "PodScheduled").filter(|found| found["status"] == "False") {
        let description = join(["cannot be scheduled", &explain(scheduling)]);
        Some(Trouble::new(Weight::Fault, text(&scheduling["reason"]), description))
    } else if status["phase"] == "Failed" && status["reason"].is_string() {
        Some(Trouble::new(Weight::Fault, text(&status["reason"]), join(["was stopped", &explain(status)])))
    } else if status["phase"] == "Pending" && statuses(pod).next().is_none() {
        Some(Trouble::new(Weight::Starting, "Pending", "has not been started by a node".into()))
    } else {
        None
    }
}

fn container_trouble(pod: &Json, status: &Json, to_finish: bool) -> Option<Trouble> {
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

    let mut trouble = if let Some(end) = state.get("terminated") {
        let must_stay_up = role == "container" && pod["spec"]["restartPolicy"] == "Always";
        if count(&end["exitCode"]) == 0 && !must_stay_up {
            return None;
        }
        let weight = if role == "sidecar" && is_stopping(pod) { Weight::Sidecar } else { Weight::Fault };
        // Between restarts the kubelet reports a crash loop in either of two ways.
        let note = if restarts > 0 && !is_stopping(pod) { CRASH_LOOP } else { "" };
        Trouble { weight, log: source(restarts, false), ..ending(end, note) }
    } else if waiting == "CrashLoopBackOff" {
        Trouble { log: source(restarts, false), ..ending(last, CRASH_LOOP) }
    } else if state.get("running").is_some() {
        if status["ready"] == true && (!to_finish || role == "sidecar") {
            return None;
        } else if last.is_object() && (to_finish || status["ready"] != true) {
            Trouble { log: source(restarts.saturating_sub(1), true), ..ending(last, ", and was restarted") }
        } else {
            let what =
                if to_finish && role != "sidecar" { "is still running" } else { "is running, but not ready" };
            Trouble {
                log: source(restarts, false),
                ..Trouble::new(Weight::Unfinished, "Running", what.into())
            }
        }
    } else {
        not_started(&state["waiting"])
    };
    trouble.signature = format!("{} {}", status["name"], trouble.signature);
    trouble.description = format!("{role} {} {}", status["name"], trouble.description);
    Some(trouble)
}

const CRASH_LOOP: &str = ", and keeps crashing (CrashLoopBackOff)";

fn ending(end: &Json, note: &str) -> Trouble {
    let (code, reason, message) = (count(&end["exitCode"]), text(&end["reason"]), text(&end["message"]));
    let exit = match reason {
        "" | "Error" | "Completed" => format!("exited with code {code}"),
        "OOMKilled" => format!("ran out of memory (OOMKilled) and exited with code {code}"),
        _ => format!("exited with code {code} ({reason})"),
    };
    // With these two reasons the message is the container's own. With any other it is the runtime's.
    let (last_words, explanation) = if matches!(reason, "Error" | "Completed" | "OOMKilled" | "") {
        (message, "")
    } else {
        ("", message)
    };
    let description = join([&format!("{exit}{note}"), explanation]);
    Trouble { last_words: last_words.into(), ..Trouble::new(Weight::Fault, &exit, description) }
}

fn not_started(waiting: &Json) -> Trouble {
    match text(&waiting["reason"]) {
        "" | "ContainerCreating" | "PodInitializing" => {
            Trouble::new(Weight::Starting, "Starting", join(["has not started", &explain(waiting)]))
        }
        // The kubelet alternates between the two.
        "ErrImagePull" | "ImagePullBackOff" => {
            let summary = "cannot pull its image (ErrImagePull, ImagePullBackOff)";
            Trouble::new(Weight::Fault, "ImagePull", join([summary, text(&waiting["message"])]))
        }
        reason => Trouble::new(Weight::Fault, reason, join(["cannot start", &explain(waiting)])),
    }
}

/// Whether the pod has ended, or has been told to.
pub(super) fn is_stopping(pod: &Json) -> bool {
    pod["status"]["phase"] == "Failed" || pod["metadata"]["deletionTimestamp"].is_string()
}

impl Trouble {
    fn new(weight: Weight, signature: &str, description: String) -> Self {
        Self { weight, signature: signature.into(), description, last_words: String::new(), log: None }
    }
}
