//! Which events to ask for, and which of them matter.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::pods;
use crate::core::conditions::explain;
use crate::core::json::text;

const MAX_EVENTS: usize = 3;
/// Reasons that explain nothing: a back-off shows in the pod, and a node's DNS settings warn on all its pods.
const NOISE: [&str; 3] = ["BackOff", "DNSConfigForming", "MissingClusterDNS"];

/// Field selectors for the events of an object, of its affected pods, and of claims that hold those pods up.
pub(crate) fn selectors(object: &Json, affected: &[&Json]) -> BTreeSet<String> {
    let affected = || affected.iter().copied();
    let by_uid = affected()
        .chain([object])
        .map(|each| format!("involvedObject.uid={}", text(&each["metadata"]["uid"])));
    let unscheduled = affected().filter(|pod| pod["spec"]["nodeName"].is_null());
    let claims = unscheduled.flat_map(pods::claims).take(MAX_EVENTS);
    let by_name =
        claims.map(|name| format!("involvedObject.kind=PersistentVolumeClaim,involvedObject.name={name}"));
    by_uid.chain(by_name).collect()
}

/// The newest warning of each reason, less those that only repeat what is `known`.
pub(crate) fn relevant(events: &[Json], known: &str) -> Vec<String> {
    let mut warnings: Vec<_> =
        events.iter().filter(|event| is_warning(event) && !repeats(event, known)).collect();
    warnings.sort_by_key(|event| Reverse(last_seen(event)));
    let mut reasons = BTreeSet::new();
    warnings.retain(|event| reasons.insert(text(&event["reason"])));
    let line = |event: &Json| {
        let subject = &event["involvedObject"];
        format!("{} {}: {}", text(&subject["kind"]), text(&subject["name"]), explain(event))
    };
    warnings.into_iter().take(MAX_EVENTS).map(line).collect()
}

/// Why a claim is unbound is told in events of type `Normal`.
fn is_warning(event: &Json) -> bool {
    event["type"] == "Warning" || event["involvedObject"]["kind"] == "PersistentVolumeClaim"
}

fn repeats(event: &Json, known: &str) -> bool {
    let message = text(&event["message"]);
    // The kubelet and controllers put a few words of their own before the same explanation.
    let explanation = message.split_once(": ").map_or(message, |(_, explanation)| explanation);
    NOISE.contains(&text(&event["reason"]))
        || known.contains(&explanation.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// RFC 3339 in UTC, which sorts as text.
fn last_seen(event: &Json) -> &str {
    let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
    times.into_iter().find_map(Json::as_str).unwrap_or_default()
}
