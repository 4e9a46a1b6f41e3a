//! Leaving an object to a later create, and [taking it](crate::core::handover) in that create.

use std::time::Duration;

use base::{Backoff, Deadline};
use jiff::Timestamp;
use serde_json::Value as Json;

use super::{Create, Error, Manager};
use crate::client::{self, Selection};
use crate::core::ObjectRef;
use crate::core::handover::{self, Offer};
use crate::core::json::uid;

/// How long an offer may take to write. The operation's own time has often run out by then.
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// The result of [`Manager::create_or_claim`].
pub struct Created {
    /// The object.
    pub live: Json,
    /// Whether an earlier create made it.
    pub is_claimed: bool,
}

impl Manager<'_> {
    /// Takes the object that was left for a create with this `fingerprint`, or else makes one.
    pub async fn create_or_claim(&self, create: Create<'_>, fingerprint: &str) -> Result<Created, Error> {
        let [made, claimed] = [false, true].map(|is_claimed| move |live| Created { live, is_claimed });
        if !create.object.name.is_empty() {
            return match self.create(create).await {
                Err(taken @ Error::AlreadyExists { may_be_ours: true, .. }) => {
                    self.claim(create.object, create.manager, fingerprint).await?.map(claimed).ok_or(taken)
                }
                outcome => outcome.map(made),
            };
        }
        if !handover::is_run(create.body) {
            return self.create(create).await.map(made);
        }
        let namesakes = match self.namesakes(create.object, create.body).await {
            Err(error) if error.is_forbidden() => Vec::new(),
            listed => listed?,
        };
        for offered in namesakes.iter().filter(|live| Offer::is_open(live, fingerprint, now())) {
            if let Some(live) =
                self.claim(&create.object.named_as(offered), create.manager, fingerprint).await?
            {
                return Ok(claimed(live));
            }
        }
        // If no reply comes, only the object itself can tell the next create its generated name.
        let given_up = now().saturating_add_unsigned(self.deadline.remaining().as_secs());
        let body = Offer::new(fingerprint).in_body(create.body.clone(), given_up);
        let written = self.create(Create { body: &body, ..create }).await?;
        self.withdraw_offer(&create.object.named_as(&written), &written, create.manager).await;
        Ok(made(written))
    }

    /// Leaves `live` to a later create. Fails if that create could not find it.
    pub async fn offer(
        &self,
        object: &ObjectRef,
        live: &Json,
        offer: Offer,
        manager: &str,
    ) -> Result<(), client::Error> {
        let briefly = self.until(Deadline::grace(TIME_LIMIT));
        if live["metadata"]["generateName"].is_string() {
            briefly.namesakes(object, live).await?;
        }
        self.cluster
            .merge_patch(self.call, &briefly.deadline, object, &offer.patch(live), manager)
            .await
            .map(drop)
    }

    /// Takes back the offer that `live` has, if any. Without the right to do so, no create can accept it either.
    pub async fn withdraw_offer(&self, object: &ObjectRef, live: &Json, manager: &str) {
        let Some(patch) = Offer::of(live).map(|offer| offer.withdrawal(live)) else { return };
        let deadline = Deadline::grace(TIME_LIMIT);
        if let Err(error) = self.cluster.merge_patch(self.call, &deadline, object, &patch, manager).await {
            log::info!("{object} keeps its annotation {}: {error}", handover::ANNOTATION);
        }
    }

    /// The objects that have the `generateName` of `model`.
    async fn namesakes(&self, object: &ObjectRef, model: &Json) -> Result<Vec<Json>, client::Error> {
        let selection = Selection { namespace: object.namespace.as_deref(), ..Selection::default() };
        let mut listed = self.list(&object.kind, &selection).await?;
        listed.retain(|live| live["metadata"]["generateName"] == model["metadata"]["generateName"]);
        Ok(listed)
    }

    /// The object, if it was on offer and is now ours.
    async fn claim(
        &self,
        object: &ObjectRef,
        manager: &str,
        fingerprint: &str,
    ) -> Result<Option<Json>, Error> {
        // The uid of an object that a claim with no reply may have taken.
        let (mut in_doubt, mut backoff) = (None, Backoff::default());
        while let Some(live) = self.get(object).await? {
            let Some(offer) = Offer::of(&live).filter(|_| Offer::is_open(&live, fingerprint, now())) else {
                return Ok((in_doubt.is_some() && in_doubt.as_deref() == uid(&live)).then_some(live));
            };
            let patch = offer.acceptance(&live);
            match self.cluster.merge_patch(self.call, &self.deadline, object, &patch, manager).await {
                Ok(claimed) => return Ok(Some(claimed)),
                Err(error) if error.is_conflict() => {
                    in_doubt = in_doubt.or(uid(&live).filter(|_| error.is_in_doubt()).map(str::to_owned));
                }
                Err(cause) if cause.is_in_doubt() => {
                    return Err(Error::Unconfirmed { object: object.clone().into(), cause });
                }
                Err(error) if error.is_forbidden() || error.is_not_found() => break,
                Err(error) => return Err(error.into()),
            }
            self.pause(backoff.pause()).await;
        }
        Ok(None)
    }
}

fn now() -> i64 {
    Timestamp::now().as_second()
}
