//! Taking some fields of someone else's object, changing them, and giving them up.

use std::collections::BTreeMap;

use base::{Backoff, Diagnostic};
use serde_json::{Value as Json, json};

use super::update::conflicts;
use super::{Error, Manager, Types, Update};
use crate::client::{self, Apply};
use crate::core::json::{put, uid};
use crate::core::managers::{self, TEMPORARY};
use crate::core::ssa::displaced::PatchChange;
use crate::core::ssa::partial::{changed, select, with_empty_maps};
use crate::core::ssa::{Conflicts, Edit, Removal, Writer};
use crate::core::{ObjectId, ObjectRef};

/// The fields that one resource owns, or is to own.
#[derive(Clone, Debug)]
pub struct OwnedFields {
    /// The object.
    pub id: ObjectId,
    /// A partial object, without its name.
    pub fields: Json,
    /// The earlier values of those fields, which come back when they are given up; null for none.
    pub displaced: Json,
    /// The field manager.
    pub manager: String,
    /// Whether fields are taken from other managers.
    pub force: bool,
}

impl Manager<'_> {
    /// Goes from the `old` fields, if there are any, to the `new` ones, on an object that was just read. Gives the
    /// object as it then is.
    pub async fn take_fields(
        &self,
        found @ (object, live): &(ObjectRef, Json),
        old: Option<&OwnedFields>,
        new: &OwnedFields,
    ) -> Result<Json, Error> {
        let (change, empty) = (new.change_from(old, found), json!({}));
        let before = if change.old.is_null() { &empty } else { change.old };
        let (after, predecessors) = (with_empty_maps(&new.fields, before, live), [change.manager]);
        let update = release_update((object, live), before, &after, new.writer(&predecessors));

        let contested = self.contested(update).await;
        if !contested.is_empty() {
            return Err(Error::Conflict(contested));
        }
        let written = self.restoring(update, change).await?;
        if let Some(left) = old.filter(|old| !old.are_in(object)) {
            self.release_fields(left).await?;
        }
        Ok(written)
    }

    /// Gives the fields up. Those that displaced a value get it back, and the server removes those of the rest that
    /// have no other owner.
    pub async fn release_fields(&self, owned: &OwnedFields) -> Result<(), Error> {
        let Some((object, live)) = self.find(&owned.id).await? else { return Ok(()) };
        let after = with_empty_maps(&json!({}), &owned.fields, &live);
        let update = release_update((&object, &live), &owned.fields, &after, owned.writer(&[]));
        let contested = self.contested(update).await;
        if !contested.is_empty() {
            return Err(Error::Conflict(contested));
        }
        let change = owned.change_to(&Json::Null, &live);
        let released = match self.restoring(update, change).await.map(drop) {
            Err(Error::Client(error)) if error.is_invalid() => self.release_in_place(update, error).await,
            other => other,
        };
        match released {
            Err(Error::Gone(_) | Error::Recreated(_)) => Ok(()),
            other => other,
        }
    }

    /// Writes displaced values back before the update, so that their fields are never absent.
    async fn restoring(&self, update: Update<'_>, change: PatchChange<'_>) -> Result<Json, Error> {
        let Some([ours, displaced]) = change.restoration() else { return self.update(update).await };
        self.apply_as_temporary(update, &ours, &displaced).await?;
        let outcome = self.update(update).await;
        self.remove_temporary_manager(update.object).await?;
        outcome
    }

    /// The changed fields that others own. An update would take a person's, but a partial resource takes nobody's
    /// without `force`. Any other fault of the dry run is left for the real write to find.
    async fn contested(&self, Update { object, edit, .. }: Update<'_>) -> BTreeMap<String, String> {
        let Some(mut body) =
            changed(edit.before, edit.after).filter(|_| edit.writer.conflicts == Conflicts::Refuse)
        else {
            return BTreeMap::new();
        };
        put(&mut body, &["apiVersion"], json!(object.kind.api_version()));
        put(&mut body, &["kind"], json!(object.kind.kind));
        put(&mut body, &["metadata", "name"], json!(object.name));
        let options = Apply { manager: edit.writer.manager, force: false, dry_run: true };
        let refusal = self.cluster.apply(self.call, &self.deadline, object, &body, options).await.err();
        let mut contested = refusal.as_ref().map(conflicts).unwrap_or_default();
        contested.retain(|_, manager| !edit.writer.predecessors.contains(&manager.as_str()));
        contested
    }

    /// Releases fields although the object cannot do without some, such as an image. Those keep their values.
    async fn release_in_place(&self, update: Update<'_>, refusal: client::Error) -> Result<(), Error> {
        let required: Vec<_> =
            refusal.status().iter().flat_map(|status| &status.causes).map(|cause| &*cause.field).collect();
        let mut outcome = Err(refusal.clone().into());
        for staying in select(update.edit.before, required.iter().copied()).iter().chain([update.edit.before])
        {
            self.apply_as_temporary(update, &json!({}), staying).await?;
            outcome = self.update(update).await.map(drop);
            if outcome.is_ok() {
                break;
            }
        }
        self.remove_temporary_manager(update.object).await?;
        if outcome.is_ok() {
            let fields: String = required.iter().map(|field| format!("  {field}\n")).collect();
            let detail = format!(
                "They are no longer managed here, but the object would be invalid without:\n\n{fields}"
            );
            self.call.report(Diagnostic::warning(
                format!("Some fields keep their values in {}", update.object),
                detail,
            ));
        }
        outcome
    }

    async fn apply_as_temporary(&self, update: Update<'_>, before: &Json, after: &Json) -> Result<(), Error> {
        let writer = Writer { manager: TEMPORARY, predecessors: &[], conflicts: Conflicts::Force };
        let edit = Edit { before, after, writer, ..update.edit };
        self.update(Update { edit, ..update }).await.map(drop)
    }

    async fn remove_temporary_manager(&self, object: &ObjectRef) -> Result<(), client::Error> {
        let mut backoff = Backoff::default();
        while let Some(live) = self.get(object).await? {
            let others = managers::entries(&live).iter().filter(|entry| entry["manager"] != TEMPORARY);
            let mut others: Vec<_> = others.cloned().collect();
            if others.is_empty() {
                // The server ignores an empty list, and takes this to mean one.
                others.push(json!({}));
            }
            match self.set_managed_fields(object, &live, &others.into(), TEMPORARY).await {
                Err(error) if error.is_conflict() => self.pause(backoff.pause()).await,
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }
}

impl OwnedFields {
    /// Who writes them, in place of these `predecessors`.
    pub fn writer<'a>(&'a self, predecessors: &'a [&'a str]) -> Writer<'a> {
        let conflicts = if self.force { Conflicts::Force } else { Conflicts::Refuse };
        Writer { manager: &self.manager, predecessors, conflicts }
    }

    /// The values that will stand displaced once these fields have been taken in place of the `old` ones.
    pub fn displaced_after(&self, old: Option<&Self>, found: &(ObjectRef, Json)) -> Json {
        self.change_from(old, found).displaced_after()
    }

    /// Whether taking these fields in place of the `old` ones brings a displaced value back.
    pub fn restores(&self, old: Option<&Self>, found: &(ObjectRef, Json)) -> bool {
        self.change_from(old, found).restoration().is_some()
    }

    /// Whether they are fields of that object.
    pub fn are_in(&self, object: &ObjectRef) -> bool {
        self.id.group_kind() == object.kind.group_kind()
            && object.kind.object(&self.id.namespace, &self.id.name) == *object
    }

    fn change_from<'a>(
        &'a self,
        old: Option<&'a Self>,
        (object, live): &'a (ObjectRef, Json),
    ) -> PatchChange<'a> {
        match old.filter(|old| old.are_in(object)) {
            Some(old) => old.change_to(&self.fields, live),
            None => {
                PatchChange { old: &Json::Null, displaced: &Json::Null, ..self.change_to(&self.fields, live) }
            }
        }
    }

    fn change_to<'a>(&'a self, new: &'a Json, live: &'a Json) -> PatchChange<'a> {
        PatchChange { old: &self.fields, new, displaced: &self.displaced, live, manager: &self.manager }
    }
}

fn release_update<'a>(
    (object, live): (&'a ObjectRef, &'a Json),
    before: &'a Json,
    after: &'a Json,
    writer: Writer<'a>,
) -> Update<'a> {
    let edit = Edit { removal: Removal::Release, ..Edit::new(before, after, writer) };
    Update { object, uid: uid(live), edit, types: Types::Exact }
}
