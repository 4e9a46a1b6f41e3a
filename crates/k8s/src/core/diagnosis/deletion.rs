//! What holds an object that is being deleted. No finalizer is ever removed.

use base::Report;
use serde_json::Value as Json;

use crate::core::json::{is_terminating, items, name, text};
use crate::core::{ApiKind, GroupKind};

const MAX_REMAINING: usize = 10;
const FINALIZER_ADVICE: &str =
    "A finalizer is removed by the controller that added it, so check that the controller is running.";

/// Says since when an object is being deleted and what holds it, if it is.
pub fn describe_termination(object: &Json) -> Option<String> {
    let since = text(&object["metadata"]["deletionTimestamp"]);
    is_terminating(object).then(|| match finalizers(object).collect::<Vec<_>>().join(", ").as_str() {
        "" => format!("It goes at {since}, when its grace period ends."),
        held => {
            format!("It was deleted at {since}, and these finalizers hold it: {held}. {FINALIZER_ADVICE}")
        }
    })
}

/// Adds to a report what holds a terminating `object`, and which of its dependents are `remaining`.
pub(crate) fn report(mut report: Report, object: &Json, remaining: &[Json]) -> Report {
    let own: Vec<_> = finalizers(object).collect();
    if !own.is_empty() {
        report = report.section("Finalizers that hold it:", &own);
    }
    // A namespace lists its content, and a definition its progress, in conditions.
    let conditions = items(&object["status"]["conditions"]).iter().filter(|each| {
        each["status"] == "True"
            && (GroupKind::of(object) == GroupKind::NAMESPACE || each["type"] == "Terminating")
    });
    let mut content: Vec<String> = conditions.map(|each| text(&each["message"]).into()).collect();
    content.extend(remaining.iter().take(MAX_REMAINING).map(describe));
    if remaining.len() > MAX_REMAINING {
        content.push(format!("and {} more", remaining.len() - MAX_REMAINING));
    }
    if !content.is_empty() {
        report = report.section("What remains:", content);
    }
    if let (Some(node), true) = (object["spec"]["nodeName"].as_str(), own.is_empty()) {
        let grace = &object["metadata"]["deletionGracePeriodSeconds"];
        report =
            report.advice(format!("Node {node} has not reported it stopped. Its grace period is {grace}s."));
    }
    if own.is_empty() && remaining.is_empty() { report } else { report.advice(FINALIZER_ADVICE) }
}

fn finalizers(object: &Json) -> impl Iterator<Item = &str> {
    items(&object["metadata"]["finalizers"]).iter().chain(items(&object["spec"]["finalizers"])).map(text)
}

fn describe(object: &Json) -> String {
    let namespace =
        object["metadata"]["namespace"].as_str().map(|each| format!("{each}/")).unwrap_or_default();
    let described = format!("{} {namespace}{}", text(&object["kind"]), name(object));
    match finalizers(object).collect::<Vec<_>>().join(", ").as_str() {
        "" => described,
        held => format!("{described}, held by {held}"),
    }
}

/// The kind that a CRD defines.
pub(crate) fn defined_kind(definition: &Json) -> Option<ApiKind> {
    let spec = &definition["spec"];
    let served = items(&spec["versions"]).iter().find(|version| version["served"] == true)?;
    let api_version = format!("{}/{}", text(&spec["group"]), text(&served["name"]));
    let names = &spec["names"];
    Some(ApiKind::new(
        &api_version,
        text(&names["kind"]),
        text(&names["plural"]),
        spec["scope"] == "Namespaced",
    ))
}
