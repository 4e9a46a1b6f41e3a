//! Changing an object that exists, by the [apply](crate::core::ssa) that does what the plan showed.

use std::collections::BTreeMap;
use std::time::Duration;

use base::{Backoff, Diagnostic};
use serde_json::{Value as Json, json};

use super::{Error, Manager, Types};
use crate::client::{self, Apply, Status};
use crate::core::body::ensure_tracked;
use crate::core::diagnosis::deletion::describe_termination;
use crate::core::json::{put, uid};
use crate::core::schema::KindSchema;
use crate::core::ssa::{
    ApplyPatch, Conflicts, DuplicateKeys, Edit, Removal, add_object_defaults, build_apply,
};
use crate::core::{GroupKind, ObjectRef, managers, nulls, quirks};

/// How often to start again because someone else wrote the object between our read and our write.
const ATTEMPTS: usize = 40;

/// A change to an object.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    /// The object, which must exist.
    pub object: &'a ObjectRef,
    /// The uid that it had in the plan, if that is known. Another object of that name is left alone.
    pub uid: Option<&'a str>,
    /// What changes.
    pub edit: Edit<'a>,
    /// Whether its values need converting.
    pub types: Types,
}

impl Manager<'_> {
    /// Makes the change, and gives the object as it then is.
    pub async fn update(&self, update: Update<'_>) -> Result<Json, Error> {
        self.admission_changes.note(update.edit.after);
        let written = self.retrying(update.object, || self.send_update(update, false)).await?;
        self.warn_if_terminating(update.object, &written);
        Ok(written)
    }

    /// Makes the change only if the object is still as `live` has it. Otherwise the server answers with a conflict.
    pub(super) async fn update_version(&self, update: Update<'_>, live: &Json) -> Result<Json, Error> {
        Write { manager: self, update, dry_run: false }.send(live, &build_apply(live, &update.edit)).await
    }

    /// The object that a plan showed, as it is now.
    pub async fn get_planned(&self, object: &ObjectRef, planned_uid: Option<&str>) -> Result<Json, Error> {
        match self.get(object).await? {
            None => Err(Error::Gone(object.clone().into())),
            Some(live) if planned_uid.is_some_and(|planned| uid(&live) != Some(planned)) => {
                Err(Error::Recreated(object.clone().into()))
            }
            Some(live) => Ok(live),
        }
    }

    /// Says so if the object is being deleted, however well it matches its configuration.
    pub fn warn_if_terminating(&self, object: &ObjectRef, live: &Json) {
        // A Job's own TTL is no news.
        let has_expired = object.kind.group_kind() == GroupKind::JOB
            && live["spec"]["ttlSecondsAfterFinished"].is_number()
            && live["status"]["completionTime"].is_string();
        if let Some(detail) = describe_termination(live).filter(|_| !has_expired) {
            let detail = format!("{detail} Once it is gone, an apply makes it again.");
            self.call.report(Diagnostic::warning(format!("{object} is being deleted"), detail));
        }
    }

    pub(super) async fn send_update(&self, update: Update<'_>, dry_run: bool) -> Result<Json, Error> {
        let (before, _) = self.body(update.object, update.edit.before, update.types).await?;
        let (after, _) = self.body(update.object, update.edit.after, update.types).await?;
        let edit = Edit { before: &before, after: &after, ..update.edit };
        let mut write = Write { manager: self, update: Update { edit, ..update }, dry_run };
        let mut backoff = Backoff::new(Duration::from_millis(10), Duration::from_millis(500));
        let (mut attempts, mut is_in_doubt) = (0, false);
        loop {
            attempts += 1;
            let error = match write.once().await {
                Err(Error::Client(error)) => error,
                outcome => return outcome,
            };
            // An attempt whose reply was lost makes the next one stale.
            is_in_doubt |= error.is_in_doubt();
            if error.status().is_some_and(Status::is_about_earlier_version) && attempts == 1 && !dry_run {
                write.move_entries_to_this_version().await?;
            } else if attempts < ATTEMPTS && error.is_conflict() && conflicts(&error).is_empty() {
                self.pause(backoff.pause()).await;
            } else {
                return Err(error.with_doubt(is_in_doubt).into());
            }
        }
    }

    /// Replaces the object's `managedFields`, unless it has changed since it was `live`.
    pub(super) async fn set_managed_fields(
        &self,
        object: &ObjectRef,
        live: &Json,
        entries: &Json,
        manager: &str,
    ) -> Result<Json, client::Error> {
        let patch = json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries}});
        self.cluster.merge_patch(self.call, &self.deadline, object, &patch, manager).await
    }
}

struct Write<'a> {
    manager: &'a Manager<'a>,
    update: Update<'a>,
    dry_run: bool,
}

impl Write<'_> {
    async fn once(&mut self) -> Result<Json, Error> {
        loop {
            let mut live = self.live().await?;
            if self.update.types == Types::Verbatim && nulls::has_any(&live) {
                nulls::mark(&mut live, KindSchema::default().root());
            }
            let (edit, kind) = (self.update.edit, &self.update.object.kind);
            let mut before = edit.before.clone();
            if edit.removal != Removal::Release && !kind.group_kind().is_built_in() {
                add_object_defaults(
                    &mut before,
                    edit.after,
                    &live,
                    self.manager.crd_schema(kind).await.root(),
                );
            }
            let mut patch = build_apply(&live, &Edit { before: &before, ..edit });
            nulls::restore(&mut patch.body);
            match self.send(&live, &patch).await {
                // What others added to a removed block may be invalid without the rest of it.
                Err(Error::Client(error)) if error.is_invalid() && patch.spares_parts => {
                    self.update.edit.removal = Removal::DeleteWhole;
                }
                Ok(written) if !self.dry_run => {
                    self.warn_of_kept(&patch);
                    return Ok(written);
                }
                outcome => return outcome,
            }
        }
    }

    async fn send(&self, live: &Json, patch: &ApplyPatch) -> Result<Json, Error> {
        let (Update { object, edit, .. }, mut body) = (self.update, patch.body.clone());
        if edit.removal != Removal::Release && live["metadata"]["annotations"].is_null() {
            ensure_tracked(&mut body);
        }
        if self.dry_run {
            if patch.claims_removals {
                return self.dry_run_as_new().await.map(|()| live.clone());
            }
            body["metadata"].as_object_mut().and_then(|metadata| metadata.remove("resourceVersion"));
        } else if let Some(entries) = &patch.managed_fields {
            let patched = self.manager.set_managed_fields(object, live, entries, edit.writer.manager).await?;
            body["metadata"]["resourceVersion"] = patched["metadata"]["resourceVersion"].clone();
        }
        let mut merged = match self.apply(&body, self.dry_run || !patch.whole_values.is_empty()).await {
            Ok(written) if patch.whole_values.is_empty() => return Ok(written),
            Ok(merged) => merged,
            Err(error) => match error.status().filter(|status| status.has_duplicate_keys()) {
                Some(status) => {
                    self.merge_with_duplicates(&body, &DuplicateKeys::named_in(&status.message)).await?
                }
                None => return Err(error),
            },
        };
        patch.write_whole_values(&mut merged);
        nulls::restore(&mut merged);
        let Manager { cluster, call, deadline, .. } = self.manager;
        if self.dry_run {
            return Ok(merged);
        }
        Ok(cluster.replace(call, deadline, object, &merged, edit.writer.manager).await?)
    }

    /// A dry run cannot take removed fields over first, so the server would keep them and refuse a valid change. The
    /// wanted fields are judged as a new object instead, which need not be complete or unique.
    async fn dry_run_as_new(&self) -> Result<(), Error> {
        let Update { object, edit, .. } = self.update;
        let is_finding = |status: &Status| {
            status.is_invalid() && !status.has_permanent_cause() && !status.is_denied_by_webhook()
        };
        match self.manager.dry_run_post(object, edit.after, edit.writer.manager).await {
            Err(error) if error.status().is_some_and(is_finding) => Err(error.into()),
            _ => Ok(()),
        }
    }

    async fn merge_with_duplicates(&self, body: &Json, duplicates: &DuplicateKeys) -> Result<Json, Error> {
        let mut deduped = body.clone();
        duplicates.dedup("", &mut deduped);
        let mut merged = self.apply(&deduped, true).await?;
        duplicates.restore("", body, &mut merged);
        Ok(merged)
    }

    async fn live(&self) -> Result<Json, Error> {
        let Update { object, uid, .. } = self.update;
        let live = self.manager.get_planned(object, uid).await?;
        if !live["metadata"]["managedFields"].is_null() {
            return Ok(live);
        }
        // The server starts tracking at the first apply, so an empty dry run shows the object's list keys.
        let metadata = json!({"name": object.name, "uid": live["metadata"]["uid"]});
        self.apply(
            &json!({"apiVersion": live["apiVersion"], "kind": live["kind"], "metadata": metadata}),
            true,
        )
        .await
    }

    async fn apply(&self, body: &Json, dry_run: bool) -> Result<Json, Error> {
        let Manager { cluster, call, deadline, .. } = self.manager;
        let Edit { writer, before, after, .. } = self.update.edit;
        let send = |force| {
            cluster.apply(
                call,
                deadline,
                self.update.object,
                body,
                Apply { manager: writer.manager, force, dry_run },
            )
        };
        let error = match send(writer.conflicts == Conflicts::Force).await {
            Ok(written) => return Ok(written),
            Err(error) => error,
        };
        let mut conflicts = conflicts(&error);
        if conflicts.is_empty() {
            return Err(error.into());
        }
        conflicts.retain(|_, manager| {
            !writer.may_take_from(manager) && !quirks::dismisses(manager, before, after)
        });
        if conflicts.is_empty() { Ok(send(true).await?) } else { Err(Error::Conflict(conflicts)) }
    }

    /// An apply converts the object to the version of every entry. That fails for one that its CRD has dropped
    /// (kubernetes/kubernetes issue 111937), or that lacks a field of the object. An entry's fields are as near as
    /// anything to those of today's version.
    async fn move_entries_to_this_version(&self) -> Result<(), Error> {
        let Update { object, uid, edit, .. } = self.update;
        let live = self.manager.get_planned(object, uid).await?;
        let mut entries = managers::entries(&live).to_vec();
        entries.iter_mut().for_each(|entry| put(entry, &["apiVersion"], live["apiVersion"].clone()));
        self.manager.set_managed_fields(object, &live, &entries.into(), edit.writer.manager).await?;
        Ok(())
    }

    fn warn_of_kept(&self, patch: &ApplyPatch) {
        for (field, manager) in &patch.kept {
            self.manager.call.report(Diagnostic::warning(
                format!("A removed field stays in {}", self.update.object),
                format!("{field} is no longer managed here. It keeps its value because {manager:?} owns it."),
            ));
        }
    }
}

/// Each contested field and its manager, from causes that read `conflict with "helm" using v1`.
pub(super) fn conflicts(error: &client::Error) -> BTreeMap<String, String> {
    let causes = error.status().into_iter().flat_map(|status| &status.causes);
    let conflict = |cause: &client::Cause| {
        (cause.field.clone(), cause.message.split('"').nth(1).unwrap_or(&cause.message).to_owned())
    };
    causes.filter(|cause| cause.reason == "FieldManagerConflict").map(conflict).collect()
}
