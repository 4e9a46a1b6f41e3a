//! The forms of status that many controllers share. An object is ready unless one of them says otherwise.
//!
//! Most controllers try again after an error, so few signs end a wait early. The rest hold it until its timeout.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::generation::{is_current, is_stale};
use super::{Condition, condition, conditions, explain, items, join, text, true_condition};

/// The conditions that sum up an object, the more telling one first.
pub(super) const SUMMARIES: [&str; 2] = ["Ready", "Available"];

/// Conditions that must be true, and that their controllers renew for each generation.
const RENEWED: [&str; 4] = ["Synced", "Accepted", "Programmed", "ResolvedRefs"];
/// Other conditions that must be true.
const GOOD: [&str; 8] = [
    "Healthy",
    "Reconciled",
    "ReconcileSuccess",
    "Succeeded",
    "Valid",
    "Installed",
    "Deployed",
    "Established",
];
/// Conditions that must not be true.
const BAD: [&str; 9] = [
    "Degraded",
    "Failed",
    "Failure",
    "Error",
    "ErrorOccurred",
    "HasErrors",
    "Invalid",
    "InvalidSpec",
    "NotReady",
];
/// How conditions about a part end, such as `PodsHealthy` and `InstallFailed`. `Ready` overrules them.
const GOOD_ENDINGS: [&str; 3] = ["Healthy", "Synced", "Synchronized"];
const BAD_ENDINGS: [&str; 2] = ["Failed", "Error"];

/// The fields that give an object's state in a word.
const PHASES: [&str; 4] = ["phase", "state", "status", "health"];
/// How words for a bad state end, in lower case.
const BAD_PHASES: [&str; 6] = ["failed", "failure", "error", "degraded", "invalid", "unhealthy"];
const BUSY_PHASES: [&str; 10] = [
    "pending",
    "progressing",
    "inprogress",
    "creating",
    "provisioning",
    "initializing",
    "deploying",
    "reconciling",
    "updating",
    "upgrading",
];
/// The fields that say `false` of an object that is not ready.
const FLAGS: [&str; 3] = ["ready", "healthy", "readyToUse"];

/// `written` is the reply to the write, and `phase` the pointer of a further field that gives its state in a word.
pub(super) fn judge(object: &Json, written: &Json, phase: Option<&str>) -> Readiness {
    if is_stale(object, &object["status"]) {
        return Waiting("its controller has not acted on the change".into());
    }
    if let Some(reason) = failure(object, written) {
        return Failed(reason);
    }
    if let Some(reconciling) = true_condition(object, "Reconciling") {
        return Waiting(join(["it is being reconciled", &explain(reconciling)]));
    }
    let summary = SUMMARIES.into_iter().find(|kind| condition(object, kind).is_some());
    match summary.map(|kind| Condition { kind: kind.into(), status: "True".into() }.judge(object)) {
        None | Some(Ready) => {}
        Some(unready) => return unready,
    }
    // `Available` may speak of the old pods, so only `Ready` overrules lesser signs.
    let says_ready = summary == Some("Ready");
    let conditions = items(&object["status"]["conditions"]);
    (conditions.iter().find_map(|found| objection(object, found, says_ready)))
        .or_else(|| unready_part(object))
        .or_else(|| unready_phase(object, phase, says_ready))
        .map_or(Ready, Waiting)
}

/// Why the controller has given up on this generation, if it has. `Stalled` is kstatus', which Flux follows.
fn failure(object: &Json, written: &Json) -> Option<String> {
    let status = &object["status"];
    if let Some(stalled) = true_condition(object, "Stalled").filter(|found| !is_stale(object, found)) {
        return Some(join(["it is stalled", &explain(stalled)]));
    }
    // As in a Deployment, the verdict on the last rollout may outlast the start of the next.
    let is_inherited = |found: &Json| {
        condition(written, "Progressing").is_some_and(|old| old == found && !is_current(written, old))
    };
    let stopped = condition(object, "Progressing").filter(|found| has_stopped(found));
    if let Some(stopped) = stopped.filter(|found| is_current(object, found) && !is_inherited(found)) {
        return Some(join(["its rollout has stopped", &explain(stopped)]));
    }
    let is_inherited = written["status"]["phase"] == "Failed" && !is_current(written, &written["status"]);
    (status["phase"] == "Failed" && is_current(object, status) && !is_inherited)
        .then(|| join(["its phase is Failed", &explain(status)]))
}

/// `Progressing` is also false when there is nothing left to do, so only its reason tells.
fn has_stopped(progressing: &Json) -> bool {
    progressing["status"] == "False"
        && matches!(text(&progressing["reason"]), "ProgressDeadlineExceeded" | "RolloutAborted")
}

/// What a condition has against the object, if anything.
fn objection(object: &Json, found: &Json, says_ready: bool) -> Option<String> {
    let (kind, status) = (text(&found["type"]), conditions::status(found));
    if is_stale(object, found) {
        return RENEWED
            .contains(&kind)
            .then(|| format!("its condition {kind} dates from before the latest change"));
    }
    let ends_in = |endings: &[&str]| !says_ready && endings.iter().any(|ending| kind.ends_with(ending));
    let is_against = match status.to_ascii_lowercase().as_str() {
        "true" => BAD.contains(&kind) || (ends_in(&BAD_ENDINGS) && !kind.starts_with("No")),
        // Crossplane says this of an object that the user has paused.
        _ if found["reason"] == "ReconcilePaused" => false,
        "false" if ends_in(&GOOD_ENDINGS) || (kind == "Progressing" && has_stopped(found)) => true,
        _ => RENEWED.contains(&kind) || GOOD.contains(&kind),
    };
    is_against.then(|| join([&format!("its condition {kind} is {status}"), &explain(found)]))
}

/// The Gateway API gives conditions for each listener of a gateway, parent of a route and ancestor of a policy.
fn unready_part(object: &Json) -> Option<String> {
    ["listeners", "parents", "ancestors"].into_iter().find_map(|list| {
        let all = items(&object["status"][list]).iter().flat_map(|part| items(&part["conditions"]));
        // A controller may leave the entry of a parent that the object no longer names.
        let has_current = all.clone().any(|found| !is_stale(object, found));
        let mut counted = all.filter(|found| !(has_current && is_stale(object, found)));
        let reason = counted.find_map(|found| objection(object, found, true))?;
        Some(format!("for one of its {list}, {reason}"))
    })
}

fn unready_phase(object: &Json, further: Option<&str>, says_ready: bool) -> Option<String> {
    let status = &object["status"];
    let further = further.and_then(|pointer| Some((pointer.rsplit('/').next()?, status.pointer(pointer)?)));
    let is_unready = |(_, word): &(&str, &Json)| {
        let word = text(word).to_ascii_lowercase().replace(['_', '-', ' '], "");
        word == "red"
            || (BAD_PHASES.iter().any(|ending| word.ends_with(ending)) && word != "noerror")
            || (!says_ready && BUSY_PHASES.contains(&word.as_str()))
    };
    if let Some((name, word)) =
        PHASES.map(|name| (name, &status[name])).into_iter().chain(further).find(is_unready)
    {
        return Some(join([&format!("its {name} is {}", text(word)), &explain(status)]));
    }
    let flag = FLAGS.into_iter().find(|name| status[name] == false && !says_ready)?;
    Some(format!("its status has {flag}: false"))
}
