//! Pruning an outgoing object early, because it holds a port, an address or a share of a quota that a new one needs.

use std::time::Duration;

use serde_json::Value as Json;

use super::apply::{Execution, Failed};
use super::remove::Target;
use super::{Disposition, Error, Object, Reason, Task};
use crate::client::{Selection, Status};
use crate::core::conflicts::{is_held_up_by, is_workload, share_an_allocation};
use crate::core::json::uid;
use crate::core::{ApiKind, GroupKind};

const LOOK_AGAIN: Duration = Duration::from_secs(2);
/// A quota's controller counts a deletion only after a moment.
const RELEASE: Duration = Duration::from_secs(15);

type Failures<'t> = Vec<(&'t Task, Error)>;

impl Execution<'_> {
    /// Deletes the outgoing objects that made writes fail, and says whether another attempt may succeed.
    pub async fn prune_for_writes(&self, failures: &Failures<'_>) -> bool {
        let refused: Vec<_> = failures.iter().filter_map(|(_, error)| blocked(error)).collect();
        if refused.is_empty() {
            return false;
        }
        let kinds: Vec<_> = refused.iter().map(|(object, _)| object.key.group_kind()).collect();
        let mut targets = self.prunable(|kind| kinds.contains(&kind)).await;
        targets.retain(|target| refused.iter().any(|(object, status)| is_cause(target, object, status)));
        for target in &targets {
            self.prune_early(target).await;
        }
        // A Service that stays may have given its port up in the same stage.
        !targets.is_empty() || refused.iter().any(|(_, status)| status.is_about_allocation())
    }

    /// Tries the writes that were blocked again, for as long as the server may take to notice.
    pub async fn attempt_while_blocked<'t>(
        &mut self,
        mut failures: Failures<'t>,
    ) -> Result<Failures<'t>, Failed> {
        let patience = self.applier.manager.deadline.capped(RELEASE);
        loop {
            let (again, others): (Vec<_>, Vec<_>) =
                failures.into_iter().partition(|(_, error)| blocked(error).is_some());
            failures = self.attempt(again.into_iter().map(|(task, _)| (task, None)).collect()).await?;
            let is_over_quota = failures
                .iter()
                .filter_map(|(_, error)| blocked(error))
                .any(|(_, status)| status.is_over_quota());
            failures.extend(others);
            if !is_over_quota || patience.sleep(LOOK_AGAIN).await.is_err() {
                return Ok(failures);
            }
        }
    }

    /// Runs `waits`, and meanwhile deletes each outgoing workload that is seen to hold up one of the `awaited` objects.
    pub async fn pruning_for<T>(&self, awaited: &[&Json], waits: impl Future<Output = T>) -> T {
        let prune = async {
            tokio::time::sleep(LOOK_AGAIN).await;
            let workloads: Vec<_> = awaited.iter().copied().filter(|live| is_workload(live)).collect();
            let mut targets = match workloads.is_empty() {
                true => Vec::new(),
                false => self.prunable(|kind| matches!(kind, GroupKind("apps", _))).await,
            };
            while !targets.is_empty() {
                for workload in &workloads {
                    let events = self.warnings_beside(workload).await;
                    let is_holder = |target: &mut Target| {
                        events.iter().any(|event| is_held_up_by(workload, &target.live, event))
                    };
                    for target in targets.extract_if(.., is_holder).collect::<Vec<_>>() {
                        self.prune_early(&target).await;
                    }
                }
                tokio::time::sleep(LOOK_AGAIN).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            done = waits => done,
            never = prune => never,
        }
    }

    /// The outgoing objects of some kinds that pruning would delete.
    async fn prunable(&self, is_wanted: impl Fn(GroupKind<'_>) -> bool) -> Vec<Target> {
        let mut keys = self.outgoing(&[], false);
        keys.retain(|key| is_wanted(key.group_kind()));
        let mut targets =
            self.targets(&keys, Reason::Prune).await.map(|(targets, _)| targets).unwrap_or_default();
        let wanted = self.applier.transfers.wanted().await;
        targets
            .retain(|target| target.disposition == Disposition::Delete && !wanted.contains_key(&target.key));
        targets
    }

    /// The entry stays, so pruning reports any failure and finds the object gone.
    async fn prune_early(&self, Target { place, live, .. }: &Target) {
        let manager = self.applier.manager;
        manager.report_progress(&format!("{place}: pruning it now, since it holds what a new object needs"));
        if self.lease.confirm().await.is_ok()
            && let Err(error) = manager.delete(place, uid(live)).await
        {
            log::warn!("{place}: {error}");
        }
    }

    /// The warning events in the namespace of an object.
    async fn warnings_beside(&self, live: &Json) -> Vec<Json> {
        let selection = Selection {
            namespace: live["metadata"]["namespace"].as_str(),
            fields: Some("type=Warning"),
            ..Selection::default()
        };
        self.applier.manager.list(&ApiKind::events(), &selection).await.unwrap_or_default()
    }
}

/// The object and the refusal, if another object may be the reason for it.
fn blocked(error: &Error) -> Option<(&Object, &Status)> {
    let Error::Write(object, cause) = error else { return None };
    let is_blocked = |status: &&Status| {
        status.is_about_allocation() || status.is_over_quota() || status.is_denied_by_webhook()
    };
    Some((object, cause.status().filter(is_blocked)?))
}

/// A webhook that refuses a duplicate, as ingress-nginx's does a host and path, names the object that has it.
fn is_cause(Target { key, live, .. }: &Target, refused: &Object, status: &Status) -> bool {
    key.group_kind() == refused.key.group_kind()
        && match status {
            _ if status.is_about_allocation() => share_an_allocation(live, &refused.body()),
            _ if status.is_over_quota() => key.namespace() == refused.key.namespace(),
            _ => status
                .message
                .split([' ', '"', ','])
                .any(|word| word == format!("{}/{}", key.namespace(), key.name())),
        }
}
