//! The annotation by which a later create finds an object that an earlier one made and could not finish with.
//!
//! It is on the object because nothing else is sure to last: the later create may come in another process.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::GroupKind;
use super::json::{is_terminating, put, text};

/// The annotation's key.
pub const ANNOTATION: &str = "windlass/handover";
/// Its value once a later create has taken the object.
const CLAIMED: &str = "claimed";
const TTL: &str = "ttlSecondsAfterFinished";

/// Whether making this object again would repeat work: a Job, or a Pod that is meant to end.
pub fn is_run(object: &Json) -> bool {
    match GroupKind::of(object) {
        GroupKind::POD => matches!(text(&object["spec"]["restartPolicy"]), "Never" | "OnFailure"),
        kind => kind == GroupKind::JOB,
    }
}

/// Whether a later create has taken the object from an owner that still remembers it.
pub fn is_claimed(live: &Json) -> bool {
    live["metadata"]["annotations"][ANNOTATION] == CLAIMED
}

/// The offer of an object to the next create of the same thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offer {
    /// Stands for the configuration that may take it.
    fingerprint: String,
    /// The Unix time until which its maker may still be at work.
    not_before: i64,
    /// Whether its maker has forgotten it, and so need not be told of a claim.
    is_forgotten: bool,
    /// A Job's TTL, which is held back so that its outcome stays to be seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    ttl: Option<i64>,
    /// The CronJob that owns a Job, which is held back because of its history limits.
    #[serde(skip_serializing_if = "Json::is_null")]
    owners: Json,
}

impl Offer {
    /// An offer that stands at once.
    pub fn new(fingerprint: &str) -> Self {
        Self { fingerprint: fingerprint.into(), ..Self::default() }
    }

    /// The same, from a maker that will not look at the object again.
    #[must_use]
    pub fn forgotten(self) -> Self {
        Self { is_forgotten: true, ..self }
    }

    /// The offer that an object has.
    pub fn of(live: &Json) -> Option<Self> {
        serde_json::from_str(live["metadata"]["annotations"][ANNOTATION].as_str()?).ok()
    }

    /// Whether a create with this fingerprint may take the object at the Unix time `now`.
    pub(crate) fn is_open(live: &Json, fingerprint: &str, now: i64) -> bool {
        !is_terminating(live)
            && Self::of(live).is_some_and(|offer| offer.fingerprint == fingerprint && offer.not_before <= now)
    }

    /// A body that makes the offer from the Unix time `not_before`, in case no reply to its create ever comes.
    pub(crate) fn in_body(self, mut body: Json, not_before: i64) -> Json {
        let offer = json!(Self { not_before, ..self }).to_string();
        put(&mut body, &["metadata", "annotations", ANNOTATION], offer.into());
        body
    }

    /// The merge patch that makes the offer.
    pub(crate) fn patch(self, live: &Json) -> Json {
        let Self { mut ttl, mut owners, .. } = Self::of(live).unwrap_or_default();
        let mut patch = json!({"metadata": {"uid": live["metadata"]["uid"]}});
        if GroupKind::of(live) == GroupKind::JOB {
            ttl = live["spec"][TTL].as_i64().or(ttl);
            patch["spec"] = json!({TTL: null});
            if live["metadata"]["ownerReferences"][0]["kind"] == "CronJob" {
                owners = live["metadata"]["ownerReferences"].clone();
                patch["metadata"]["ownerReferences"] = Json::Null;
            }
        }
        patch["metadata"]["annotations"] =
            json!({ANNOTATION: json!(Self { ttl, owners, ..self }).to_string()});
        patch
    }

    /// The merge patch that takes the offer back, and restores what it held.
    pub(crate) fn withdrawal(&self, live: &Json) -> Json {
        let mut patch =
            json!({"metadata": {"uid": live["metadata"]["uid"], "annotations": {ANNOTATION: null}}});
        if let Some(ttl) = self.ttl {
            patch["spec"] = json!({TTL: ttl});
        }
        if !self.owners.is_null() {
            patch["metadata"]["ownerReferences"] = self.owners.clone();
        }
        patch
    }

    /// The merge patch that accepts the offer. Of two that race, one fails with a conflict.
    pub(crate) fn acceptance(&self, live: &Json) -> Json {
        let mut patch = self.withdrawal(live);
        patch["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        patch["metadata"]["annotations"][ANNOTATION] = (!self.is_forgotten).then_some(CLAIMED).into();
        patch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn job(annotations: &Json, spec: Json) -> Json {
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"uid": "1", "annotations": annotations}, "spec": spec})
    }

    #[test]
    fn an_offer_is_open_to_its_own_configuration_once_its_maker_has_given_up() {
        let live = Offer::new("abc").in_body(job(&Json::Null, json!({})), 100);
        let is_open = |fingerprint, now| Offer::is_open(&live, fingerprint, now);
        assert_eq!([is_open("abc", 99), is_open("abc", 100), is_open("xyz", 100)], [false, true, false]);
    }

    #[test]
    fn a_ttl_is_held_through_a_second_offer_and_comes_back_with_the_claim() {
        let first = Offer::new("abc").patch(&job(&Json::Null, json!({TTL: 0})));
        assert_eq!(first["spec"], json!({TTL: null}));
        let second = Offer::new("abc").forgotten().patch(&job(&first["metadata"]["annotations"], json!({})));
        for (patch, is_traced) in [(first, true), (second, false)] {
            let live = job(&patch["metadata"]["annotations"], json!({}));
            let claim = Offer::of(&live).unwrap().acceptance(&live);
            assert_eq!((&claim["spec"], is_claimed(&claim)), (&json!({TTL: 0}), is_traced));
        }
    }
}
