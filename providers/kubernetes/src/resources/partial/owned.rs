//! What the partial resources do alike, through the manager.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::{Error, Manager, OwnedFields};
use operation::{Operation, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::connection::Connection;
use crate::resources::shared::warnings::with_conflict_advice;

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

/// See [`Manager::take_fields`].
pub(super) async fn take(
    manager: &Manager<'_>,
    found: &(ObjectRef, Json),
    old: Option<&OwnedFields>,
    new: &OwnedFields,
) -> Result<Json, Diagnostic> {
    let _guard = lock(&new.id).await;
    manager.take_fields(found, old, new).await.map_err(|error| failure(&ObjectId::from(&found.0), &error))
}

pub(super) async fn release(manager: &Manager<'_>, owned: &OwnedFields) -> Result<(), Diagnostic> {
    let _guard = lock(&owned.id).await;
    manager.release_fields(owned).await.map_err(|error| failure(&owned.id, &error))
}

/// Resources on one object may share a field manager, and giving fields up takes several writes. So they take turns.
/// The key leaves out the namespace, which one may write and another imply.
async fn lock(id: &ObjectId) -> OwnedMutexGuard<()> {
    static LOCKS: Mutex<BTreeMap<String, Arc<Mutex<()>>>> = Mutex::const_new(BTreeMap::new());
    let lock = LOCKS.lock().await.entry(format!("{}/{}", id.kind, id.name)).or_default().clone();
    lock.lock_owned().await
}

fn failure(id: &ObjectId, error: &Error) -> Diagnostic {
    let summary = match error {
        Error::Conflict(_) => format!("Field manager conflict in {id}"),
        _ => format!("Cannot change {id}"),
    };
    with_conflict_advice(error, summary, "force = true")
}
