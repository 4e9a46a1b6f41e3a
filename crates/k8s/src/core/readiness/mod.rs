//! Whether an object has become what an apply waits for. Nothing here does I/O.

mod conventions;
mod custom;
mod field;
mod generation;
mod job;
mod progress;
mod services;
mod workloads;

#[cfg(test)]
mod tests;

use serde_json::Value as Json;

pub use custom::{ExpectedStatus, is_unreconciled};
pub use field::{Field, FieldError};
pub use job::{JobState, failure as job_failure};
pub use progress::{Progress, WaitEnd};

use self::generation::is_stale;
use super::GroupKind;
use super::conditions::{self, condition, explain, join, true_condition};
use super::json::{count, items, text};

/// What one look at an object tells.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Readiness {
    /// The wait is over.
    Ready,
    /// Not yet, for this reason. It may still heal.
    Waiting(String),
    /// It cannot heal, for this reason.
    Failed(String),
}

use Readiness::{Failed, Ready, Waiting};

/// What to wait for. Every part must hold.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// The rule for the object's kind: a Job is complete, a Deployment rolled out, a claim bound.
    pub ready: bool,
    /// For a kind with no such rule: the forms of status that most controllers share, as far as the object has them.
    pub standard_conditions: bool,
    /// Entries of `status.conditions`.
    pub conditions: Vec<Condition>,
    /// Fields that match a pattern.
    pub fields: Vec<Field>,
    /// A Pod's phase is one of these, if there are any.
    pub phases: Vec<String>,
    /// These containers of a Pod run the images that it now names.
    pub reimaged: Vec<String>,
}

/// An entry of `status.conditions` to wait for.
#[derive(Clone, Debug)]
pub struct Condition {
    /// Its `type`.
    pub kind: String,
    /// Its `status`.
    pub status: String,
}

impl Goal {
    /// The rule for the object's kind, and nothing else.
    pub fn ready() -> Self {
        Self { ready: true, ..Self::default() }
    }

    /// This goal, and also the conditions and fields of `other`.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.conditions.extend(other.conditions);
        self.fields.extend(other.fields);
        self
    }

    /// Whether there is nothing to wait for.
    pub fn is_empty(&self) -> bool {
        !self.ready
            && !self.standard_conditions
            && self.conditions.is_empty()
            && self.fields.is_empty()
            && self.phases.is_empty()
            && self.reimaged.is_empty()
    }

    /// Whether `object` is all that is waited for.
    pub fn is_met(&self, object: &Json) -> bool {
        self.judge(object, object) == Ready
    }

    /// Judges `object`, a later state of the one that was `written`.
    pub fn judge(&self, object: &Json, written: &Json) -> Readiness {
        let object = &*generation::without_status_writes(object, written);
        let by_kind = match rule(GroupKind::of(object)).map(|rule| rule(object)) {
            Some(Failed(reason)) if workloads::is_deadline_of_earlier_rollout(object, written) => {
                Waiting(reason)
            }
            Some(readiness) => readiness,
            None if self.ready => Failed(format!("only these kinds have a rollout: {KINDS_WITH_RULES}")),
            None if self.standard_conditions => custom::judge(object, written),
            None => Ready,
        };
        if (self.ready || self.standard_conditions) && by_kind != Ready {
            return by_kind;
        }
        let phase = (!self.phases.is_empty()).then(|| workloads::pod_phase(object, &self.phases));
        let conditions = self.conditions.iter().map(|wanted| wanted.judge(object));
        let fields = self.fields.iter().map(|field| field.judge(object));
        let images = self.reimaged.iter().map(|container| workloads::pod_image(object, written, container));
        let unmet =
            phase.into_iter().chain(images).chain(conditions).chain(fields).find(|part| *part != Ready);
        match (unmet, by_kind) {
            (None, _) => Ready,
            // A Job that is still stopping may yet gain the very condition that is waited for.
            (Some(Waiting(_)), Failed(reason)) if !job::is_stopping(object) => Failed(reason),
            (Some(unmet), _) => unmet,
        }
    }
}

impl Condition {
    fn judge(&self, object: &Json) -> Readiness {
        let Self { kind, status } = self;
        match condition(object, kind) {
            None => Waiting(format!("it has no condition {kind}")),
            Some(found) if is_stale(object, found) || is_stale(object, &object["status"]) => {
                Waiting(format!("its condition {kind} dates from before the latest change"))
            }
            Some(found) if conditions::status(found).eq_ignore_ascii_case(status) => Ready,
            Some(found) => {
                let summary = format!("its condition {kind} is {}, not {status}", conditions::status(found));
                Waiting(join([&summary, &explain(found)]))
            }
        }
    }
}

/// The kinds for which [`has_rule`] holds, for messages.
pub const KINDS_WITH_RULES: &str = "Deployment, StatefulSet, DaemonSet, ReplicaSet, ReplicationController, Job, \
    Pod, PersistentVolumeClaim, PersistentVolume, Service, Ingress, ResourceQuota, CustomResourceDefinition and \
    APIService";

/// Whether [`Goal::ready`] means anything for this kind.
pub fn has_rule(kind: GroupKind<'_>) -> bool {
    rule(kind).is_some()
}

fn rule(GroupKind(group, kind): GroupKind<'_>) -> Option<fn(&Json) -> Readiness> {
    Some(match (group, kind) {
        ("batch", "Job") => job::job,
        ("apps", "Deployment") => workloads::deployment,
        ("apps", "StatefulSet") => workloads::stateful_set,
        ("apps", "DaemonSet") => workloads::daemon_set,
        ("apps", "ReplicaSet") | ("", "ReplicationController") => workloads::replica_set,
        ("", "Pod") => workloads::pod,
        ("", "PersistentVolumeClaim") => services::claim,
        ("", "PersistentVolume") => services::volume,
        ("", "ResourceQuota") => services::quota,
        ("", "Service") => services::service,
        ("networking.k8s.io" | "extensions", "Ingress") => services::load_balancer,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => services::definition,
        ("apiregistration.k8s.io", "APIService") => services::api_service,
        _ => return None,
    })
}
