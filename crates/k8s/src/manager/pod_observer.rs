//! Following an object's pods during a wait, and asking the cluster what went wrong afterwards.
//!
//! A Job can delete its pods as it fails, so what they show is noted while they exist.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use base::{Deadline, LOG_LINES};
use futures_util::future::join_all;
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::Manager;
use crate::client::{Changes, Error, Logs, Selection};
use crate::core::diagnosis::events;
use crate::core::diagnosis::evidence::{Evidence, Finding, findings};
use crate::core::diagnosis::failures::FailureCount;
use crate::core::diagnosis::pods::{self, LogSource, Severity};
use crate::core::job_result::JobResult;
use crate::core::json::{is_terminating, name, text};
use crate::core::readiness::Goal;
use crate::core::{ApiKind, GroupKind, ObjectRef};

/// Most rollouts that are quick are over by then, and so cost no second watch.
const QUICK_ROLLOUT: Duration = Duration::from_secs(2);
/// How long the pods' watch may lag behind their Job's.
const LAG: Duration = Duration::from_secs(1);
/// The same where a result depends on it, and a busy cluster must not lose that.
const REPLAY: Duration = Duration::from_secs(5);

pub(super) struct PodObserver<'a> {
    manager: &'a Manager<'a>,
    object: &'a ObjectRef,
    written: &'a Json,
    watch: Option<Box<dyn Changes<Json> + 'a>>,
    /// A Job's pods that have shown an issue, by name.
    pods: BTreeMap<String, Json>,
    /// Logs that were saved in time, by pod and run.
    logs: HashMap<(String, LogSource), String>,
    result: JobResult,
}

impl<'a> PodObserver<'a> {
    pub fn new(manager: &'a Manager<'a>, object: &'a ObjectRef, written: &'a Json) -> Self {
        Self {
            manager,
            object,
            written,
            watch: None,
            pods: BTreeMap::new(),
            logs: HashMap::new(),
            result: JobResult::default(),
        }
    }

    /// Follows the pods until the wait is `over`. If one shows that the wait cannot succeed, ends it and says why.
    pub async fn watch(&mut self, over: &CancellationToken, goal: &Goal) -> Option<String> {
        let limit = self.manager.settings.max_container_failures;
        if !self.is_job() && limit.is_none() {
            over.run_until_cancelled(tokio::time::sleep(QUICK_ROLLOUT)).await?;
        }
        self.watch = Some(self.watch_pods()?);
        let mut failures = limit.map(|limit| FailureCount::new(limit, self.written));
        let mut reported = HashMap::new();
        // Without the right to see pods, the wait goes on without them.
        while let Some(pod) = over.run_until_cancelled(self.next_pod(&self.manager.deadline)).await.flatten()
        {
            if let Some(issue) = pods::issues(&pod, self.must_finish())
                .into_iter()
                .find(|issue| issue.severity == Severity::Fault)
                // A rollout stops old pods on purpose.
                && (self.is_job() || self.is_pod() || !is_terminating(&pod))
                && reported.insert(name(&pod).to_owned(), issue.signature.clone()) != Some(issue.signature)
            {
                self.manager.report_progress(&format!(
                    "{}: pod {}: {}",
                    self.object,
                    name(&pod),
                    issue.description
                ));
            }
            let fatal = pods::invalid_image(self.written, &pod).or_else(|| {
                Some(failures.as_mut()?.observe(&pod)? + ", which is the provider's `max_container_failures`")
            });
            self.note(pod).await;
            if fatal.is_some() && (goal.ready || self.is_job() || self.is_pod()) {
                over.cancel();
                return fatal;
            }
        }
        None
    }

    /// Gathers what explains the state of `last`, besides the `reason` that is already known.
    pub async fn diagnose(&mut self, last: &Json, reason: &str) -> Evidence {
        let deadline = self.manager.for_diagnosis().deadline;
        let mut evidence = Evidence::default();
        let listed = self.present_pods(last, &deadline).await.unwrap_or_else(|error| {
            evidence.missing("pods", &why_unread(&error));
            Vec::new()
        });
        if self.is_job() && listed.is_empty() {
            while let Some(pod) = self.next_pod(&deadline.capped(LAG)).await {
                self.remember(pod);
            }
        }
        listed.into_iter().for_each(|pod| self.remember(pod));

        let findings = findings(self.pods.values(), self.must_finish());
        let (log, events) =
            tokio::join!(self.first_log(&findings, &deadline), self.events(last, &findings, &deadline));
        evidence.describe(last, &findings, self.manager.settings.shows_logs);
        match log {
            Some((finding, Ok(log))) => evidence.quote(finding, log),
            Some((_, Err(error))) => evidence.missing("logs", &why_unread(&error)),
            None => {}
        }
        match events {
            Ok(events) => evidence.cite(&events, reason),
            Err(error) => evidence.missing("events", &why_unread(&error)),
        }
        evidence
    }

    /// What the pods of `job`, which has succeeded, wrote. A TTL may have removed them, but the watch still tells.
    pub async fn termination_message(mut self, job: &Json) -> Option<String> {
        let deadline = self.manager.for_diagnosis().deadline;
        if !self.result.is_complete(job) {
            let listed = self.present_pods(job, &deadline).await.unwrap_or_default();
            listed.iter().for_each(|pod| self.result.observe(pod));
        }
        while !self.result.is_complete(job)
            && let Some(pod) = self.next_pod(&deadline.capped(REPLAY)).await
        {
            self.result.observe(&pod);
        }
        self.result.into_message()
    }

    fn watch_pods(&self) -> Option<Box<dyn Changes<Json> + 'a>> {
        if self.is_pod() {
            let fields = format!("metadata.name={}", name(self.written));
            let itself = Selection {
                namespace: self.object.namespace.as_deref(),
                fields: Some(&fields),
                ..Selection::default()
            };
            return Some(self.manager.cluster.watch_all(&ApiKind::pods(), &itself, None));
        }
        // A new Job's pods are all younger than it, so their whole lives can be replayed.
        let is_new_job = self.is_job() && self.written["status"]["startTime"].is_null();
        let since = self.written["metadata"]["resourceVersion"].as_str().filter(|_| is_new_job);
        let labels = pods::selector(self.written)?;
        Some(self.manager.cluster.watch_all(&ApiKind::pods(), &self.labelled(&labels), since))
    }

    /// The next change to one of the object's pods, until the watch ends for any reason.
    async fn next_pod(&mut self, deadline: &Deadline) -> Option<Json> {
        loop {
            let pod = self.watch.as_mut()?.next(self.manager.call, deadline).await.ok()?;
            if self.is_pod() || pods::owns(self.written, &pod) {
                return Some(pod);
            }
        }
    }

    /// Remembers a Job's pod, and saves its logs if they could be gone before they are wanted.
    async fn note(&mut self, pod: Json) {
        if !self.is_job() {
            return;
        }
        self.result.observe(&pod);
        let is_deleted = is_terminating(&pod);
        // A CronJob's history limit deletes a Job just as a TTL does.
        let may_vanish = self.written["spec"]["ttlSecondsAfterFinished"].is_number()
            || self.written["metadata"]["ownerReferences"].is_array()
            || pod["spec"]["restartPolicy"] == "OnFailure";
        let issues = pods::issues(&pod, true).into_iter();
        let mut at_risk =
            issues.filter(|issue| is_deleted || (may_vanish && issue.severity == Severity::Fault));
        if let Some(source) = at_risk.find_map(|issue| issue.log).filter(|_| self.manager.settings.shows_logs)
            && let Ok(log) = self.read_log(name(&pod), &source, &self.manager.for_diagnosis().deadline).await
            && !log.is_empty()
        {
            self.logs.insert((name(&pod).into(), source), log);
        }
        self.remember(pod);
    }

    fn remember(&mut self, pod: Json) {
        let is_at_fault = |pod| pods::issues(pod, true).iter().any(|issue| issue.severity == Severity::Fault);
        // Deletion kills containers, and their exit codes would hide what had gone wrong before.
        if is_terminating(&pod) && self.pods.get(name(&pod)).is_some_and(is_at_fault) {
            return;
        }
        if pods::issues(&pod, self.must_finish()).is_empty() {
            self.pods.remove(name(&pod));
        } else {
            self.pods.insert(name(&pod).into(), pod);
        }
    }

    async fn present_pods(&self, last: &Json, deadline: &Deadline) -> Result<Vec<Json>, Error> {
        if self.is_pod() {
            let fresh = self.manager.cluster.get(self.manager.call, deadline, self.object).await;
            return Ok(vec![fresh.ok().flatten().unwrap_or_else(|| last.clone())]);
        }
        let Some(labels) = pods::selector(last) else { return Ok(Vec::new()) };
        let mut listed = self
            .manager
            .cluster
            .list(self.manager.call, deadline, &ApiKind::pods(), &self.labelled(&labels))
            .await?;
        // A rollout stops old pods on purpose.
        listed.retain(|pod| pods::owns(last, pod) && (self.is_job() || !is_terminating(pod)));
        Ok(listed)
    }

    /// The log of the first finding that has one. More would not fit a screen.
    async fn first_log<'f>(
        &self,
        findings: &'f [Finding<'f>],
        deadline: &Deadline,
    ) -> Option<(&'f Finding<'f>, Result<String, Error>)> {
        let mut shown = findings.iter().filter(|_| self.manager.settings.shows_logs);
        let (finding, source) = shown.find_map(|finding| Some((finding, finding.issue.log.as_ref()?)))?;
        let log = match self.logs.get(&(name(finding.pod).into(), source.clone())) {
            Some(saved) => Ok(saved.clone()),
            None => self.read_log(name(finding.pod), source, deadline).await,
        };
        Some((finding, log))
    }

    async fn read_log(&self, pod: &str, source: &LogSource, deadline: &Deadline) -> Result<String, Error> {
        let pod = ApiKind::pods().object(self.object.namespace.as_deref().unwrap_or_default(), pod);
        let wanted =
            Logs { container: &source.container, tail_lines: LOG_LINES as u32, previous: source.previous };
        let log = self.manager.cluster.logs(self.manager.call, deadline, &pod, wanted).await?;
        // The kubelet says this, with status 200, of a container that it has removed.
        Ok(if log.starts_with("unable to retrieve container logs for ") { String::new() } else { log })
    }

    async fn events(
        &self,
        last: &Json,
        findings: &[Finding<'_>],
        deadline: &Deadline,
    ) -> Result<Vec<Json>, Error> {
        let kind = ApiKind::events();
        // Events about cluster-wide objects are kept in `default`.
        let namespace = self.object.namespace.as_deref().or(Some("default"));
        let selectors =
            events::selectors(last, &findings.iter().map(|finding| finding.pod).collect::<Vec<_>>());
        let lists = selectors.iter().map(|fields| async {
            let selection = Selection { namespace, fields: Some(fields), ..Selection::default() };
            self.manager.cluster.list(self.manager.call, deadline, &kind, &selection).await
        });
        Ok(join_all(lists).await.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn labelled<'s>(&'s self, labels: &'s str) -> Selection<'s> {
        Selection {
            namespace: self.object.namespace.as_deref(),
            labels: Some(labels),
            ..Selection::default()
        }
    }

    fn is_job(&self) -> bool {
        self.object.kind.group_kind() == GroupKind::JOB
    }

    fn is_pod(&self) -> bool {
        self.object.kind.group_kind() == GroupKind::POD
    }

    fn must_finish(&self) -> bool {
        self.is_job() || (self.is_pod() && text(&self.written["spec"]["restartPolicy"]) != "Always")
    }
}

fn why_unread(error: &Error) -> String {
    match error.status() {
        _ if error.is_forbidden() => "these credentials lack the right".into(),
        Some(status) => status.message.clone(),
        None => error.to_string().lines().next().unwrap_or_default().into(),
    }
}
