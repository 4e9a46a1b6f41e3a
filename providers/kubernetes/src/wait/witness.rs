//! Following an object's pods during a wait, and asking the cluster what went wrong afterwards.
//!
//! A Job can delete its pods as it fails, so what they show is noted while they exist.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures_util::future::join_all;
use runs::{Deadline, LOG_LINES};
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::evidence::{Evidence, Finding, findings};
use super::pods::{self, LogSource, Weight};
use super::{Waiter, events, name, pod_kind};
use crate::cluster::{ApiKind, Cluster, Error, Logs, Selection, WatchAll};
use crate::readiness::{Goal, text};

/// Most rollouts that are quick are over by then, and so cost no second watch.
const QUICK_ROLLOUT: Duration = Duration::from_secs(2);
/// How long the pods' watch may lag behind their Job's.
const LAG: Duration = Duration::from_secs(1);

pub(super) struct Witness<'a> {
    waiter: Waiter<'a>,
    cluster: &'a Cluster,
    written: &'a Json,
    watch: Option<WatchAll<'a>>,
    /// A Job's pods that have shown trouble, by name.
    pods: BTreeMap<String, Json>,
    /// Logs that were saved in time, by pod and run.
    logs: HashMap<(String, LogSource), String>,
}

impl<'a> Witness<'a> {
    pub fn new(waiter: Waiter<'a>, cluster: &'a Cluster, written: &'a Json) -> Self {
        Self { waiter, cluster, written, watch: None, pods: BTreeMap::new(), logs: HashMap::new() }
    }

    /// Follows the pods until the wait is `over`. If one shows that the wait is hopeless, ends it and says why.
    pub async fn attend(&mut self, over: &CancellationToken, goal: &Goal) -> Option<String> {
        if !self.is_job() {
            over.run_until_cancelled(tokio::time::sleep(QUICK_ROLLOUT)).await?;
        }
        self.watch = Some(self.watch_pods()?);
        // Without the right to see pods, the wait goes on unwitnessed.
        while let Some(pod) = over.run_until_cancelled(self.next_pod(self.waiter.deadline)).await.flatten() {
            let invalid = pods::invalid_image(self.written, &pod);
            self.note(pod).await;
            if invalid.is_some() && (goal.ready || self.is_job() || self.is_pod()) {
                over.cancel();
                return invalid;
            }
        }
        None
    }

    /// Gathers what explains the state of `last`, besides the `reason` that is already known.
    pub async fn testify(mut self, last: &Json, reason: &str) -> Evidence {
        let deadline = self.waiter.evidence_deadline();
        let mut evidence = Evidence::default();
        let listed = self.present_pods(last, &deadline).await.unwrap_or_else(|error| {
            evidence.missing("pods", &error);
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
        evidence.describe(last, &findings, self.waiter.connection.shows_logs());
        match log {
            Some((finding, Ok(log))) => evidence.quote(finding, log),
            Some((_, Err(error))) => evidence.missing("logs", &error),
            None => {}
        }
        match events {
            Ok(events) => evidence.cite(&events, reason),
            Err(error) => evidence.missing("events", &error),
        }
        evidence
    }

    fn watch_pods(&self) -> Option<WatchAll<'a>> {
        if self.is_pod() {
            let fields = format!("metadata.name={}", name(self.written));
            let itself = Selection {
                namespace: self.waiter.namespace(),
                fields: Some(&fields),
                ..Selection::default()
            };
            return Some(self.cluster.watch_all(&pod_kind(), &itself, None));
        }
        // A new Job's pods are all younger than it, so their whole lives can be replayed.
        let is_new_job = self.is_job() && self.written["status"]["startTime"].is_null();
        let since = self.written["metadata"]["resourceVersion"].as_str().filter(|_| is_new_job);
        let labels = pods::selector(self.written)?;
        Some(self.cluster.watch_all(&pod_kind(), &self.labelled(&labels), since))
    }

    /// The next change to one of the object's pods, until the watch ends for any reason.
    async fn next_pod(&mut self, deadline: &Deadline) -> Option<Json> {
        loop {
            let pod = self.watch.as_mut()?.next(self.waiter.call, deadline).await.ok()?;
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
        let is_deleted = pod["metadata"]["deletionTimestamp"].is_string();
        let is_fleeting = self.written["spec"]["ttlSecondsAfterFinished"].is_number()
            || pod["spec"]["restartPolicy"] == "OnFailure";
        let troubles = pods::troubles(&pod, true).into_iter();
        let mut at_risk =
            troubles.filter(|trouble| is_deleted || (is_fleeting && trouble.weight == Weight::Fault));
        if let Some(source) =
            at_risk.find_map(|trouble| trouble.log).filter(|_| self.waiter.connection.shows_logs())
            && let Ok(log) = self.read_log(name(&pod), &source, &self.waiter.evidence_deadline()).await
            && !log.is_empty()
        {
            self.logs.insert((name(&pod).into(), source), log);
        }
        self.remember(pod);
    }

    fn remember(&mut self, pod: Json) {
        let is_at_fault =
            |pod| pods::troubles(pod, true).iter().any(|trouble| trouble.weight == Weight::Fault);
        // Deletion kills containers, and their exit codes would hide what had gone wrong before.
        if pod["metadata"]["deletionTimestamp"].is_string()
            && self.pods.get(name(&pod)).is_some_and(is_at_fault)
        {
            return;
        }
        if pods::troubles(&pod, self.must_finish()).is_empty() {
            self.pods.remove(name(&pod));
        } else {
            self.pods.insert(name(&pod).into(), pod);
        }
    }

    async fn present_pods(&self, last: &Json, deadline: &Deadline) -> Result<Vec<Json>, Error> {
        if self.is_pod() {
            let fresh = self.cluster.get(self.waiter.call, deadline, self.waiter.object).await;
            return Ok(vec![fresh.ok().flatten().unwrap_or_else(|| last.clone())]);
        }
        let Some(labels) = pods::selector(last) else { return Ok(Vec::new()) };
        let mut listed =
            self.cluster.list(self.waiter.call, deadline, &pod_kind(), &self.labelled(&labels)).await?;
        // A rollout stops old pods on purpose.
        listed.retain(|pod| {
            pods::owns(last, pod) && (self.is_job() || pod["metadata"]["deletionTimestamp"].is_null())
        });
        Ok(listed)
    }

    /// The log of the first finding that has one. More would not fit a screen.
    async fn first_log<'f>(
        &self,
        findings: &'f [Finding<'f>],
        deadline: &Deadline,
    ) -> Option<(&'f Finding<'f>, Result<String, Error>)> {
        let mut shown = findings.iter().filter(|_| self.waiter.connection.shows_logs());
        let (finding, source) = shown.find_map(|finding| Some((finding, finding.trouble.log.as_ref()?)))?;
        let log = match self.logs.get(&(name(finding.pod).into(), source.clone())) {
            Some(saved) => Ok(saved.clone()),
            None => self.read_log(name(finding.pod), source, deadline).await,
        };
        Some((finding, log))
    }

    async fn read_log(&self, pod: &str, source: &LogSource, deadline: &Deadline) -> Result<String, Error> {
        let pod = pod_kind().object(self.waiter.namespace().unwrap_or_default(), pod);
        let wanted =
            Logs { container: &source.container, tail_lines: LOG_LINES as u32, previous: source.previous };
        let log = self.cluster.logs(self.waiter.call, deadline, &pod, wanted).await?;
        // The kubelet says this, with status 200, of a container that it has removed.
        Ok(if log.starts_with("unable to retrieve container logs for ") { String::new() } else { log })
    }

    async fn events(
        &self,
        last: &Json,
        findings: &[Finding<'_>],
        deadline: &Deadline,
    ) -> Result<Vec<Json>, Error> {
        let kind = ApiKind::new("v1", "Event", "events", true);
        // Events about cluster-wide objects are kept in `default`.
        let namespace = self.waiter.namespace().or(Some("default"));
        let selectors = events::selectors(last, findings);
        let lists = selectors.iter().map(|fields| async {
            let selection = Selection { namespace, fields: Some(fields), ..Selection::default() };
            self.cluster.list(self.waiter.call, deadline, &kind, &selection).await
        });
        Ok(join_all(lists).await.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn labelled<'s>(&'s self, labels: &'s str) -> Selection<'s> {
        Selection { namespace: self.waiter.namespace(), labels: Some(labels), ..Selection::default() }
    }

    fn is_job(&self) -> bool {
        self.written["apiVersion"] == "batch/v1" && self.written["kind"] == "Job"
    }

    fn is_pod(&self) -> bool {
        self.written["apiVersion"] == "v1" && self.written["kind"] == "Pod"
    }

    fn must_finish(&self) -> bool {
        self.is_job() || (self.is_pod() && text(&self.written["spec"]["restartPolicy"]) != "Always")
    }
}
