//! When a rollout is over: the controller has seen the change, and every pod that it will update is available.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::{condition, count, explain, join, text, true_condition};

pub(super) fn deployment(deployment: &Json) -> Readiness {
    if let Some(waiting) = unobserved(deployment) {
        return waiting;
    }
    let wanted = replicas(deployment);
    let [all, updated, available] = counts(deployment, ["replicas", "updatedReplicas", "availableReplicas"]);
    let progress = if updated < wanted {
        format!("{updated} of {wanted} replicas are updated")
    } else if all > updated {
        format!("{} of {all} replicas still run the old version", all - updated)
    } else if available < updated {
        format!("{available} of {updated} replicas are available")
    } else {
        return Ready;
    };
    let progress = with_refusal(deployment, &progress);
    if deployment["spec"]["paused"] == true {
        Waiting(format!("it is paused, and {progress}"))
    } else if missed_deadline(deployment).is_some() {
        Failed(format!("it passed its progress deadline (ProgressDeadlineExceeded), and {progress}"))
    } else {
        Waiting(progress)
    }
}

/// Whether a Deployment's missed deadline is that of the rollout before the one that was `written`.
///
/// The controller keeps the condition until a pod makes progress, so a rollback starts out looking failed.
pub(super) fn is_deadline_of_earlier_rollout(object: &Json, written: &Json) -> bool {
    unobserved(written).is_some()
        && missed_deadline(written).is_some_and(|earlier| missed_deadline(object) == Some(earlier))
}

pub(super) fn stateful_set(set: &Json) -> Readiness {
    if let Some(waiting) = unobserved(set) {
        return waiting;
    }
    let strategy = &set["spec"]["updateStrategy"];
    let wanted = replicas(set);
    // Pods below the partition keep the old version, and with `OnDelete` all do.
    let to_update = match text(&strategy["type"]) {
        "OnDelete" => 0,
        _ => wanted.saturating_sub(count(&strategy["rollingUpdate"]["partition"])),
    };
    let [all, updated, available] = counts(set, ["replicas", "updatedReplicas", "availableReplicas"]);
    if available < wanted {
        Waiting(format!("{available} of {wanted} replicas are available"))
    } else if updated < to_update {
        Waiting(format!("{updated} of {to_update} replicas are updated"))
    } else if all > wanted {
        Waiting(format!("it still has {all} replicas, not {wanted}"))
    } else {
        Ready
    }
}

pub(super) fn daemon_set(set: &Json) -> Readiness {
    if let Some(waiting) = unobserved(set) {
        return waiting;
    }
    let [wanted, updated, available] =
        counts(set, ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"]);
    if updated < wanted && set["spec"]["updateStrategy"]["type"] != "OnDelete" {
        Waiting(format!("{updated} of {wanted} nodes run an updated pod"))
    } else if available < wanted {
        Waiting(format!("{available} of {wanted} nodes run an available pod"))
    } else {
        Ready
    }
}

/// A ReplicaSet or a ReplicationController, neither of which updates its pods.
pub(super) fn replica_set(set: &Json) -> Readiness {
    let (wanted, [available]) = (replicas(set), counts(set, ["availableReplicas"]));
    if unobserved(set).is_none() && available < wanted {
        return Waiting(with_refusal(set, &format!("{available} of {wanted} replicas are available")));
    }
    pod_count(set)
}

fn pod_count(set: &Json) -> Readiness {
    let (wanted, [all]) = (replicas(set), counts(set, ["replicas"]));
    match unobserved(set) {
        Some(waiting) => waiting,
        None if all == wanted => Ready,
        None => Waiting(with_refusal(set, &format!("it has {all} replicas, not {wanted}"))),
    }
}

pub(super) fn pod(pod: &Json) -> Readiness {
    match text(&pod["status"]["phase"]) {
        "Succeeded" => Ready,
        "Failed" => Failed(join(["its phase is Failed", &explain(&pod["status"])])),
        "Running" if true_condition(pod, "Ready").is_some() && !super::is_stale(pod, &pod["status"]) => Ready,
        "Running" => Waiting("it is running, but not ready".into()),
        phase => Waiting(format!("its phase is {phase}")),
    }
}

pub(super) fn pod_phase(pod: &Json, wanted: &[String]) -> Readiness {
    let phase = text(&pod["status"]["phase"]);
    // A short-lived pod can succeed without ever being seen to run.
    if wanted.iter().any(|each| each == phase || (each == "Running" && phase == "Succeeded")) {
        return Ready;
    }
    let reason =
        join([&format!("its phase is {phase}, not {}", wanted.join(" or ")), &explain(&pod["status"])]);
    if matches!(phase, "Succeeded" | "Failed") { Failed(reason) } else { Waiting(reason) }
}

/// A status names its image as the runtime does, so a restart since the write is proof too.
pub(super) fn pod_image(pod: &Json, written: &Json, container: &str) -> Readiness {
    fn named<'a>(list: &'a Json, name: &str) -> &'a Json {
        list.as_array().into_iter().flatten().find(|item| item["name"] == name).unwrap_or(&Json::Null)
    }
    let [now, then] = [pod, written].map(|pod| named(&pod["status"]["containerStatuses"], container));
    let wanted = text(&named(&pod["spec"]["containers"], container)["image"]);
    // The runtime may put a registry in front of the name.
    let is_named = |image: &String| {
        text(&now["image"])
            .strip_suffix(image)
            .is_some_and(|registry| registry.is_empty() || registry.ends_with('/'))
    };
    let has_image = [wanted.to_owned(), format!("{wanted}:latest")].iter().any(is_named);
    let digest = wanted.split_once('@').is_some_and(|(_, digest)| text(&now["imageID"]).ends_with(digest));
    let is_current = has_image || digest || now["containerID"] != then["containerID"];
    if is_current && now["state"]["running"].is_object() || text(&pod["status"]["phase"]) == "Succeeded" {
        Ready
    } else {
        Waiting(format!("its container {container:?} does not run the new image"))
    }
}

fn unobserved(object: &Json) -> Option<Readiness> {
    (count(&object["status"]["observedGeneration"]) < count(&object["metadata"]["generation"]))
        .then(|| Waiting("its controller has not acted on the change".into()))
}

fn missed_deadline(deployment: &Json) -> Option<&Json> {
    condition(deployment, "Progressing").filter(|found| found["reason"] == "ProgressDeadlineExceeded")
}

/// Adds why pods cannot be created, such as a quota or an admission rule.
fn with_refusal(object: &Json, progress: &str) -> String {
    join([progress, &true_condition(object, "ReplicaFailure").map(explain).unwrap_or_default()])
}

fn replicas(object: &Json) -> i64 {
    object["spec"]["replicas"].as_i64().unwrap_or(1)
}

fn counts<const N: usize>(object: &Json, names: [&str; N]) -> [i64; N] {
    names.map(|name| count(&object["status"][name]).max(0))
}
