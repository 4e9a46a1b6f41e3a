//! What becomes of a create that got no reply, or whose run outlasted the wait.
//!
//! Such a create has to fail, so the CLI taints the resource, and the next apply replaces it. That would run a Job
//! twice. So if the configuration is the same, the object is [offered](Offer) to the create half of that replacement,
//! and the delete half leaves it. The delete half tells a replacement from a destroy by its private data, which the
//! CLI takes from the plan for the successor.

use std::fmt::Display;

use aws_lc_rs::digest::{SHA256, digest};
use k8s::core::handover::{self, Offer};
use k8s::core::json::{is_terminating, uid};
use k8s::core::readiness::WaitEnd;
use k8s::core::{GroupKind, ObjectRef, managers};
use k8s::manager::{Manager, WaitFailure};
use k8s_terraform::outcome::{self, ABANDONED, OFFERED, UNFINISHED};
use k8s_terraform::{Diagnose, wait_report};
use operation::{Outcome, Phase, Successor};
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Failure, Private, State, Value};

use super::unconfirmed;

/// Stands for a configuration, apart from how it waits and reruns.
///
/// Plans and state hold it, where even a short hash would confirm a guess at write-only data. So a configuration with
/// such data matches none, and its Secret is made again.
pub fn fingerprint(config: &Value) -> String {
    if ["data_wo", "binary_data_wo"].iter().any(|&name| !config[name].is_null()) {
        return format!("{:06x}", fastrand::u32(..1 << 24));
    }
    let mut config = config.clone().with("timeouts", Value::Null);
    for (name, unset) in
        [("rerun", Value::Null), ("wait", Value::List(Vec::new())), ("wait_for_completion", Value::Null)]
    {
        if !config[name].is_null() {
            config.set(name, unset);
        }
    }
    let text = config.to_json().to_string();
    hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..3])
}

/// Marks the private data of the plan for a new object.
pub fn mark_successor(private: &mut Private, config: &Value) {
    Successor::announce(private, fingerprint(config));
}

/// An object of a resource.
#[derive(Clone, Copy)]
pub struct Handover<'a> {
    pub manager: &'a Manager<'a>,
    pub object: &'a ObjectRef,
    pub field_manager: &'a str,
}

impl Handover<'_> {
    /// [`outcome::after_wait`], but a new run that may still be going is left to the next create of this `config`.
    pub async fn after_wait(
        self,
        config: &Value,
        phase: Phase,
        failure: WaitFailure,
        mut state: State,
    ) -> Result<State, Failure> {
        let is_going = matches!(failure.end, WaitEnd::TimedOut | WaitEnd::WatchFailed);
        if phase == Phase::Update || !is_going || !handover::is_run(&failure.last) {
            return outcome::after_wait(self.manager.call, self.object, phase, failure, state);
        }
        let fingerprint = fingerprint(config);
        let is_offered = self.offer(&failure.last, Offer::new(&fingerprint)).await.is_ok();
        state.value.set(UNFINISHED, format!("{}{fingerprint}", if is_offered { OFFERED } else { ABANDONED }));
        if self.object.kind.group_kind() == GroupKind::JOB {
            Outcome::Pending.record(&mut state.private);
        }
        let mut report = wait_report(failure).advice(
            "The run may still be going. The next plan shows a replacement, but unless its configuration changes, \
             apply only waits for this same run. To start afresh, delete it with kubectl first.",
        );
        if !is_offered {
            report = report
                .advice("It could not be annotated. If it has `create_before_destroy`, `untaint` it first.");
        }
        Err(Failure::keeping(state, report))
    }

    /// Deletes the object, unless it is left for its successor or is someone else's. `known_uid` is the one in state,
    /// and `has_ttl` says that the object may have ended and been removed.
    pub async fn delete(
        self,
        state: &State,
        known_uid: Option<&str>,
        has_ttl: bool,
    ) -> Result<(), Diagnostic> {
        if self.skips_delete(state, known_uid, has_ttl).await? {
            return Ok(());
        }
        let deleted = self.manager.delete(self.object, known_uid).await;
        deleted.map_err(|error| error.diagnostic(format!("Cannot delete {}", self.object)))
    }

    /// Whether the object must stay. If its successor wants it, this also makes the offer.
    async fn skips_delete(
        self,
        state: &State,
        known_uid: Option<&str>,
        has_ttl: bool,
    ) -> Result<bool, Diagnostic> {
        let Some(fingerprint) = outcome::unfinished_create(&state.value) else { return Ok(false) };
        let is_wanted = Successor::of::<String>(&state.private).as_deref() == Some(fingerprint);
        let ended_as = |prefix| state.value[UNFINISHED].as_str().is_some_and(|text| text.starts_with(prefix));
        let is_ours = |live: &Json| match known_uid {
            Some(known) if outcome::unconfirmed(&state.value).is_none() => uid(live) == Some(known),
            _ => managers::may_have_made(self.field_manager, live),
        };
        let Some(live) = self.manager.get(self.object).await?.filter(is_ours) else {
            return if is_wanted && has_ttl && !ended_as(OFFERED) {
                Err(outcome_unknown(self.object))
            } else {
                Ok(true)
            };
        };
        // Under `create_before_destroy`, the successor has come first.
        if handover::is_claimed(&live) && !ended_as(ABANDONED) {
            return Ok(true);
        }
        // Instances with one configuration cannot tell their runs apart. This one's successor has taken another's, whose
        // own successor has yet to take this.
        let has_generated_name = !live["metadata"]["generateName"].is_null();
        if !is_wanted
            && has_generated_name
            && Offer::of(&live).is_some()
            && unconfirmed::has_claimed(fingerprint)
        {
            return Ok(true);
        }
        let can_be_found = !has_generated_name || handover::is_run(&live);
        if !is_wanted || !can_be_found || is_terminating(&live) {
            return Ok(false);
        }
        self.offer(&live, Offer::new(fingerprint).forgotten()).await.map(|()| true).map_err(|error| {
            let mut diagnostic = error.diagnostic(format!("Cannot keep {} for its successor", self.object));
            diagnostic.detail +=
                "\n\nIt was left as it is. To keep it without an annotation, `untaint` this resource.";
            diagnostic
        })
    }

    /// Follows an update. The object of a resource that was untainted is on offer no longer.
    pub async fn keep(self, prior: &Value) {
        if outcome::unfinished_create(prior).is_some()
            && let Ok(Some(live)) = self.manager.get(self.object).await
        {
            self.manager.withdraw_offer(self.object, &live, self.field_manager).await;
        }
    }

    async fn offer(self, live: &Json, offer: Offer) -> Result<(), k8s::client::Error> {
        self.manager.offer(self.object, live, offer, self.field_manager).await
    }
}

fn outcome_unknown(job: impl Display) -> Diagnostic {
    Diagnostic::error(
        format!("Cannot tell whether {job} has run"),
        "It is not there, but its TTL may have removed it before its outcome was seen. To run it, take this resource \
         out of state with `state rm`, and apply again.",
    )
}

/// Whether this is a Job that the cluster removes once it has ended.
pub fn has_ttl(object: &Json) -> bool {
    GroupKind::of(object) == GroupKind::JOB && !object["spec"]["ttlSecondsAfterFinished"].is_null()
}

/// Whether a refresh has shown that the create never happened. A Job with a TTL may have come and gone.
pub fn never_happened(state: &Value, configured: &Json, live: Option<&Json>, field_manager: &str) -> bool {
    outcome::unconfirmed(state).is_some()
        && live.map_or_else(|| !has_ttl(configured), |live| !managers::may_have_made(field_manager, live))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn write_only_data_leaves_no_trace_in_a_fingerprint() {
        let is_stable = |name: &str| {
            let config = Value::object([(name, Value::object([("password", "hunter2")]))]);
            (0..3).all(|_| fingerprint(&config) == fingerprint(&config))
        };
        assert!(is_stable("data") && !is_stable("data_wo") && !is_stable("binary_data_wo"));
    }
}
