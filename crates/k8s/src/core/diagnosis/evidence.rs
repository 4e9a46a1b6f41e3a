//! Turning pods, logs and events into the body of a report.

use std::cmp::Reverse;

use base::Report;
use serde_json::Value as Json;

use super::pods::{self, PodIssue, Severity};
use super::{events, sentence};
use crate::core::GroupKind;
use crate::core::json::{name, text};

const MAX_FINDINGS: usize = 3;
const MAX_MESSAGE_LINES: usize = 3;

/// An issue, and the pods that have it.
#[derive(Debug)]
pub(crate) struct Finding<'a> {
    pub issue: PodIssue,
    /// The newest of them.
    pub pod: &'a Json,
    /// How many more there are.
    pub others: usize,
}

/// Each distinct issue once, the most severe and then the newest first.
pub(crate) fn findings<'a>(all: impl Iterator<Item = &'a Json>, to_finish: bool) -> Vec<Finding<'a>> {
    let mut affected: Vec<_> =
        all.flat_map(|pod| pods::issues(pod, to_finish).into_iter().map(move |issue| (issue, pod))).collect();
    affected
        .sort_by_key(|(issue, pod)| Reverse((issue.severity, text(&pod["metadata"]["creationTimestamp"]))));

    let mut findings: Vec<Finding> = Vec::new();
    for (issue, pod) in affected {
        match findings.iter().position(|finding| finding.issue.signature == issue.signature) {
            Some(index) => findings[index].others += 1,
            None => findings.push(Finding { issue, pod, others: 0 }),
        }
    }
    // Beside a cause, that other pods are starting or running is noise.
    if findings.first().is_some_and(|first| first.issue.severity == Severity::Fault) {
        findings.retain(|finding| finding.issue.severity == Severity::Fault);
    }
    findings.truncate(MAX_FINDINGS);
    findings
}

/// What a report says beyond its reason.
#[derive(Debug, Default)]
pub(crate) struct Evidence {
    /// Headings with their lines.
    issues: Vec<(String, Vec<String>)>,
    log: Option<(String, String)>,
    events: Vec<String>,
    gaps: Vec<String>,
    advice: Option<&'static str>,
    /// Whether it shows a cause that time alone does not cure.
    pub is_stuck: bool,
}

impl Evidence {
    pub fn describe(&mut self, object: &Json, findings: &[Finding], shows_logs: bool) {
        for Finding { issue, pod, others } in findings {
            let heading = match others {
                0 => format!("Pod {}:", name(pod)),
                _ => format!("Pod {}, and {others} more like it:", name(pod)),
            };
            // A long explanation from the kubelet goes on lines of its own, so that none of it is cut.
            let mut lines = wrapped(&issue.description);
            let termination_message =
                issue.termination_message.lines().rev().take(if shows_logs { MAX_MESSAGE_LINES } else { 0 });
            lines.extend(
                termination_message.collect::<Vec<_>>().iter().rev().map(|line| format!("message: {line}")),
            );
            self.issues.push((heading, lines));
        }
        self.advice = advice(object, findings);
        // A node may yet be added for a pod that cannot be scheduled.
        self.is_stuck = findings.iter().any(|Finding { issue, .. }| {
            issue.severity == Severity::Fault && issue.signature != "Unschedulable"
        });
    }

    pub fn quote(&mut self, finding: &Finding, log: String) {
        // A termination message is often a copy of the log's end.
        for (_, lines) in &mut self.issues {
            lines.retain(|line| line.strip_prefix("message: ").is_none_or(|words| !log.contains(words)));
        }
        let container = finding.issue.log.as_ref().map_or("", |source| &source.container);
        self.log = Some((format!("Last log lines of container {container:?}:"), log));
    }

    /// Adds the events that tell something beyond `reason` and the issues.
    pub fn cite(&mut self, all: &[Json], reason: &str) {
        let lines = self.issues.iter().flat_map(|(_, lines)| lines).map(|line| line.trim());
        let known = lines.chain([reason]).collect::<Vec<_>>().join(" ");
        self.events = events::relevant(all, &known).iter().flat_map(|event| wrapped(event)).collect();
    }

    /// Notes that some evidence could not be read, which never hides the outcome.
    pub fn missing(&mut self, what: &str, why: &str) {
        self.gaps.push(sentence(&format!("its {what} could not be read: {why}")));
    }

    pub fn add_to(self, mut report: Report) -> Report {
        for (heading, lines) in self.issues {
            report = report.section(heading, lines);
        }
        if let Some((heading, log)) = self.log {
            report = report.log(heading, &log);
        }
        if !self.events.is_empty() {
            report = report.section("Events:", self.events);
        }
        let gaps = (!self.gaps.is_empty()).then(|| self.gaps.join(" "));
        gaps.as_deref().into_iter().chain(self.advice).fold(report, Report::advice)
    }
}

/// A way out of the states that Kubernetes never leaves by itself.
fn advice(object: &Json, findings: &[Finding]) -> Option<&'static str> {
    let is_outdated = |finding: &Finding| {
        finding.pod["metadata"]["labels"]["controller-revision-hash"] != object["status"]["updateRevision"]
    };
    match GroupKind::of(object) {
        GroupKind::STATEFUL_SET if findings.iter().any(is_outdated) => Some(
            "A StatefulSet does not replace a broken pod of an earlier version until that pod is ready. \
             Delete the pod to let the rollout go on.",
        ),
        GroupKind::JOB if object["spec"]["suspend"] == true => {
            Some("If the Job is meant to stay suspended, do not wait for it.")
        }
        GroupKind::CLAIM if object["status"]["phase"] == "Pending" => {
            Some("If its storage class binds on first use (WaitForFirstConsumer), do not wait for it.")
        }
        _ => None,
    }
}

/// Breaks one statement into lines, of which all but the first are indented.
fn wrapped(statement: &str) -> Vec<String> {
    const WIDTH: usize = 110;
    const MAX_LINES: usize = 4;
    let mut lines: Vec<String> = Vec::new();
    for word in statement.split_whitespace() {
        let is_last = lines.len() == MAX_LINES;
        match lines.last_mut() {
            Some(line) if is_last || line.len() + word.len() < WIDTH => line.extend([" ", word]),
            Some(_) => lines.push(format!("  {word}")),
            None => lines.push(word.into()),
        }
    }
    lines
}
