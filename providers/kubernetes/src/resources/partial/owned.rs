//! What the partial resources do alike, through the manager.

use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::{Error, Manager, OwnedFields};
use runs::{Operation, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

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
    manager.take_fields(found, old, new).await.map_err(|error| failure(&ObjectId::from(&found.0), &error))
}

pub(super) async fn release(manager: &Manager<'_>, owned: &OwnedFields) -> Result<(), Diagnostic> {
    manager.release_fields(owned).await.map_err(|error| failure(&owned.id, &error))
}

fn failure(id: &ObjectId, error: &Error) -> Diagnostic {
    let summary = match error {
        Error::Conflict(_) => format!("Field manager conflict in {id}"),
        _ => format!("Cannot change {id}"),
    };
    with_conflict_advice(error, summary, "force = true")
}
