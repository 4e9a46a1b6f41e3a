//! What the partial resources do alike, through the manager.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s::core::diagnosis::deletion::describe_termination;
use k8s::core::json::uid;
use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::{Error, Manager, OwnedFields};
use k8s_terraform::connection::Connection;
use k8s_terraform::warnings::with_conflict_advice;
use operation::{Operation, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Attribute, Call, Diagnostic, Private, Value};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::resources::shared::hidden_json;

/// The attribute that has the values which a resource has overwritten.
pub(super) const DISPLACED: &str = "displaced";

/// Where private data has the uid of the object.
const UID: &str = "windlass_uid";

pub(super) fn displaced_attribute() -> Attribute {
    hidden_json::attribute(
        "What this resource has overwritten, which comes back when it gives those fields up.",
    )
}

pub(super) fn manager<'a>(
    call: &'a Call,
    connection: &'a Connection,
    operation: Operation,
) -> Result<Manager<'a>, Diagnostic> {
    connection.manager_for(call, Timeouts(&[]), &Value::Null, operation)
}

/// The object, which must exist.
pub(super) async fn require(manager: &Manager<'_>, id: &ObjectId) -> Result<(ObjectRef, Json), Diagnostic> {
    let object = manager.locate_for_write(id).await?;
    let live = manager.get(&object).await?.ok_or_else(|| {
        let detail = "This resource changes an object that something else makes. Check the name and the namespace, \
                      and add `depends_on` if the object is made in this apply.";
        Diagnostic::error(format!("{object} does not exist"), detail)
    })?;
    Ok((object, live))
}

/// Saves which object a refresh has found, and says so if that is being deleted.
pub(super) fn note_found(call: &Call, (object, live): &(ObjectRef, Json), private: &mut Private) {
    private.set(UID, uid(live));
    if let Some(detail) = describe_termination(live) {
        call.report(Diagnostic::warning(format!("{object} is being deleted"), detail));
    }
}

/// The `old` fields, unless their object has been made again since the plan, and so has none of them. That is no
/// error, since the same run may have replaced it.
pub(super) fn unless_recreated(
    call: &Call,
    connection: &Connection,
    old: Option<OwnedFields>,
    (object, live): &(ObjectRef, Json),
    private: &mut Private,
) -> Option<OwnedFields> {
    let is_another = private.get::<String>(UID).is_some_and(|planned| uid(live) != Some(&planned));
    private.set(UID, uid(live));
    if !is_another || !old.as_ref()?.are_in(object) {
        return old;
    }
    if connection.run.creates.contains(&ObjectId::from(object)) {
        return None;
    }
    let detail = "It was deleted and made again after the plan, so all of this resource's fields are written to the new one.";
    call.report(Diagnostic::warning(format!("{object} was recreated"), detail));
    None
}

/// See [`Manager::take_fields`].
pub(super) async fn take(
    manager: &Manager<'_>,
    found: &(ObjectRef, Json),
    old: Option<&OwnedFields>,
    new: &OwnedFields,
) -> Result<Json, Error> {
    let _guard = lock(&new.id).await;
    manager.take_fields(found, old, new).await
}

pub(super) async fn release(manager: &Manager<'_>, owned: &OwnedFields) -> Result<(), Diagnostic> {
    let _guard = lock(&owned.id).await;
    manager.release_fields(owned).await.map_err(|error| failure(&owned.id, &error))
}

/// Resources on one object may share a field manager, and giving fields up takes several writes. So they take turns.
/// The key leaves out the namespace, which one may write and another imply.
pub(super) async fn lock(id: &ObjectId) -> OwnedMutexGuard<()> {
    static LOCKS: Mutex<BTreeMap<String, Arc<Mutex<()>>>> = Mutex::const_new(BTreeMap::new());
    let lock = LOCKS.lock().await.entry(format!("{}/{}", id.kind, id.name)).or_default().clone();
    lock.lock_owned().await
}

pub(super) fn failure(id: &ObjectId, error: &Error) -> Diagnostic {
    let summary = match error {
        Error::Conflict(_) => format!("Field manager conflict in {id}"),
        _ => format!("Cannot change {id}"),
    };
    with_conflict_advice(error, summary, "force = true")
}
