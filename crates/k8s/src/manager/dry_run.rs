//! Finding a write's mistakes at plan time. Nothing here may decide what a plan does.
//!
//! A dry run has the last word, where one can be had. Without one, the kind's schema names every bad field.

use std::time::Duration;

use serde_json::Value as Json;

use super::{Create, Error, Manager, Update};
use crate::client::{self, CreateBy, Status};
use crate::core::body::{set_namespace, writable};
use crate::core::export::export;
use crate::core::json::has_unknown;
use crate::core::placeholders::with_placeholders;
use crate::core::schema::KindSchema;
use crate::core::{ApiKind, ObjectId, ObjectRef, nulls};

/// A plan is no reason to wait for a cluster, which the apply may be about to repair.
pub(super) const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Why the cluster would refuse a write.
#[derive(Debug)]
pub struct Refusal {
    /// What is wrong.
    pub finding: Finding,
    /// Whether the plan has to stop: nothing else in the same run can cure it, an object would be deleted first, or
    /// the provider is strict.
    pub is_fatal: bool,
}

/// What is wrong with a write.
#[derive(Debug)]
pub enum Finding {
    /// Each value that does not fit the kind's schema.
    SchemaErrors(Vec<String>),
    /// The server's answer to a dry run.
    Refused(Error),
}

impl Manager<'_> {
    /// Where the object would be written. `None` if the cluster does not serve its kind in that version now.
    pub async fn locate_for_dry_run(&self, id: &ObjectId) -> Result<Option<ObjectRef>, client::Error> {
        match self
            .cluster
            .resolve(self.call, &self.deadline.capped(TIME_LIMIT), &id.api_version, &id.kind)
            .await?
        {
            Some(kind) => self.place(&kind, id).await.map(Some),
            None => Ok(None),
        }
    }

    /// Checks a create. `predecessor` is the object that the plan deletes first.
    pub async fn dry_run_create(
        &self,
        create: Create<'_>,
        predecessor: Option<&ObjectId>,
    ) -> Option<Refusal> {
        let (manager, object) = (self.capped(TIME_LIMIT), create.object);
        let (body, schema_errors) = manager.body(object, create.body, create.types).await.ok()?;
        let is_known = !has_unknown(&body);
        let is_worth_a_guess = predecessor.is_some() && object.kind.group_kind().is_built_in();
        let mut refused = None;
        if let Some(body) = with_placeholders(&body).filter(|_| is_known || is_worth_a_guess) {
            match manager.dry_run_post(object, &body, create.manager).await {
                Err(error) if error.is_conflict() => {
                    return name_taken(object, predecessor?, self.settings.is_strict);
                }
                // A policy may object to a placeholder.
                Err(error) if is_known || !error.status().is_some_and(Status::is_denied_by_policy) => {
                    refused = Some(error.into())
                }
                _ => return None,
            }
        }
        let mut refusal = self.judge(object, schema_errors, refused)?;
        if !refusal.is_fatal && !manager.may_be_cured(create, predecessor, &refusal.finding).await {
            // A tainted object is replaced with no word of that to the provider.
            refusal.is_fatal =
                predecessor.is_some() || manager.get(object).await.is_ok_and(|live| live.is_some());
        }
        Some(refusal)
    }

    /// Unlike an apply, a POST is judged as a new object even while another has the name.
    pub(super) async fn dry_run_post(
        &self,
        object: &ObjectRef,
        body: &Json,
        manager: &str,
    ) -> Result<Json, client::Error> {
        let options = client::Create { manager, by: CreateBy::Post, dry_run: true, may_resend: true };
        let mut body = body.clone();
        nulls::restore(&mut body);
        self.cluster.create(self.call, &self.deadline, object, &body, options).await
    }

    /// Whether a create that is refused now may be accepted once this run has made its other changes.
    async fn may_be_cured(
        &self,
        create: Create<'_>,
        predecessor: Option<&ObjectId>,
        finding: &Finding,
    ) -> bool {
        let Finding::Refused(error) = finding else { return false };
        let Some(status) = error.status().filter(|status| status.is_denied_by_policy()) else { return false };
        if status.is_denied_by_pod_security() {
            let name = create.object.namespace.as_deref().unwrap_or_default();
            let namespace = ApiKind::namespaces().object("", name);
            return matches!(self.get(&namespace).await, Ok(Some(live)) if self.admission_changes.relaxes(&live));
        }
        self.admission_changes.has_policy()
            || status.is_denied_by_webhook() && self.refuses_any_twin(create, predecessor).await
    }

    /// A webhook may refuse a successor only for its likeness to its predecessor, such as a host name that both have.
    /// It then refuses a copy of the predecessor under the successor's name too.
    async fn refuses_any_twin(&self, create: Create<'_>, predecessor: Option<&ObjectId>) -> bool {
        let own = ObjectId::from(create.object);
        let Ok(Some((_, live))) = self.find(predecessor.unwrap_or(&own)).await else { return false };
        let mut twin =
            export(&live, &KindSchema::unpublished(create.object.kind.group_kind()), &self.settings.drift);
        for field in ["name", "generateName"] {
            twin["metadata"][field] = create.body["metadata"][field].clone();
        }
        set_namespace(&mut twin, create.object);
        let outcome = self.dry_run_post(create.object, &writable(&twin), create.manager).await;
        outcome.is_err_and(|error| error.status().is_some_and(Status::is_denied_by_webhook))
    }

    /// Checks an update.
    pub async fn dry_run_update(&self, update: Update<'_>) -> Option<Refusal> {
        let manager = self.capped(TIME_LIMIT);
        let (body, schema_errors) =
            manager.body(update.object, update.edit.after, update.types).await.ok()?;
        let refused =
            if has_unknown(&body) { None } else { Some(manager.send_update(update, true).await.err()?) };
        self.judge(update.object, schema_errors, refused)
    }

    /// A missing namespace, CRD, quota or right to write is no finding.
    fn judge(
        &self,
        object: &ObjectRef,
        schema_errors: Vec<String>,
        refused: Option<Error>,
    ) -> Option<Refusal> {
        let kind = object.kind.group_kind();
        if self.admission_changes.has_crd_of(kind) {
            return None;
        }
        // Another provider may change a CRD in this run, unknown to us.
        let is_fatal = kind.is_built_in() || self.settings.is_strict;
        if !schema_errors.is_empty() {
            return Some(Refusal { finding: Finding::SchemaErrors(schema_errors), is_fatal });
        }
        let error = refused?;
        let is_fatal = match error.status() {
            None if matches!(error, Error::Conflict(_)) => false,
            Some(status) if status.has_duplicate_keys() || status.is_about_allocation() => return None,
            Some(status) if status.is_malformed() || status.has_permanent_cause() => is_fatal,
            Some(status) if status.is_invalid() || status.is_denied_by_policy() => false,
            _ => return None,
        };
        Some(Refusal { finding: Finding::Refused(error), is_fatal: is_fatal || self.settings.is_strict })
    }
}

/// The finding for a successor whose name is taken, unless by its predecessor. The same run may free the name.
fn name_taken(object: &ObjectRef, predecessor: &ObjectId, is_fatal: bool) -> Option<Refusal> {
    let is_predecessor = object.kind.object(&predecessor.namespace, &predecessor.name) == *object;
    let error = Error::AlreadyExists { object: object.clone().into(), may_be_ours: false };
    (!is_predecessor && !object.name.is_empty())
        .then_some(Refusal { finding: Finding::Refused(error), is_fatal })
}
