//! Waiting for an object to go, and naming what holds it. No finalizer is ever removed.

use runs::{Report, Stop};
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use super::{Waiter, name, pod_kind, pods};
use crate::cluster::{ApiKind, Cluster, Selection};
use crate::readiness::{items, text};

const MAX_REMAINING: usize = 10;

impl Waiter<'_> {
    /// Waits for the end of a deletion. `terminating` is what the deletion answered; `None` is gone already.
    pub async fn until_gone(&self, terminating: Option<Json>) -> Result<(), Diagnostic> {
        let Some(mut last) = terminating else { return Ok(()) };
        let cluster = self.connection.cluster()?;
        // A pod that no node holds is gone by the time of the answer, and no event would follow its version.
        let mut watch = cluster.watch(self.object, None);
        let error = loop {
            match watch.next(self.call, self.deadline).await {
                Ok(Some(next)) if next["metadata"]["uid"] == last["metadata"]["uid"] => last = next,
                // Gone, or another object has taken its name.
                Ok(_) => return Ok(()),
                Err(error) => break error,
            }
        };
        let summary = format!("{} is still being deleted", self.object);
        let (stop, remaining) = match error.stop() {
            None => return Err(error.diagnostic(summary)),
            Some(stop @ Stop::Interrupted) => (stop, Vec::new()),
            Some(stop) => (stop, self.remaining(cluster, &last).await.unwrap_or_default()),
        };
        Err(report(Report::new(summary, format!("Waiting for it to go: {stop}.")), &last, &remaining).into())
    }

    /// What has to go first: a workload's pods, the pods that mount a claim, or a definition's objects.
    async fn remaining(&self, cluster: &Cluster, object: &Json) -> Option<Vec<Json>> {
        let labels = pods::selector(object);
        let (kind, holds): (_, fn(&Json, &Json) -> bool) = match text(&object["kind"]) {
            "CustomResourceDefinition" => (defined_kind(object)?, |_, _| true),
            "PersistentVolumeClaim" => {
                (pod_kind(), |claim, pod| pods::claims(pod).any(|each| each == name(claim)))
            }
            _ if labels.is_some() => (pod_kind(), pods::owns),
            _ => return None,
        };
        let selection =
            Selection { namespace: self.namespace(), labels: labels.as_deref(), ..Selection::default() };
        let mut listed = cluster.list(self.call, &self.evidence_deadline(), &kind, &selection).await.ok()?;
        listed.retain(|other| holds(object, other));
        Some(listed)
    }
}

pub(super) fn report(mut report: Report, object: &Json, remaining: &[Json]) -> Report {
    let own: Vec<_> = finalizers(object).collect();
    if !own.is_empty() {
        report = report.section("Finalizers that hold it:", &own);
    }
    // A namespace lists its content, and a definition its progress, in conditions.
    let conditions = items(&object["status"]["conditions"]).iter().filter(|each| {
        each["status"] == "True" && (object["kind"] == "Namespace" || each["type"] == "Terminating")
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
    report.advice(
        "The deletion goes on, and the object stays in state until it is gone. A finalizer is removed by the \
         controller that added it, so check that the controller is running. If it only needs longer, raise \
         `delete` in the `timeouts` block.",
    )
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

fn defined_kind(definition: &Json) -> Option<ApiKind> {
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
