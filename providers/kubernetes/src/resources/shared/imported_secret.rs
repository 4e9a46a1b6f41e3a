//! An imported Secret's data need not be in its configuration, and is then nowhere else.

use k8s::core::json::entries;
use k8s::core::{GroupKind, ObjectId};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use tfplugin::Diagnostic;

/// Takes note of an imported object in state. The CLI plans `-replace` as a plain create, which could not know.
pub fn note(connection: &Connection, id: &ObjectId) {
    if id.group_kind() == GroupKind::SECRET {
        connection.run.imported_secrets.insert(id);
    }
}

/// Stops a plan that would put an object with no configured data in the place of `replaced`, if that loses any.
pub async fn refuse_empty_successor(connection: &Connection, manager: &Manager<'_>, replaced: &ObjectId) {
    if connection.run.imported_secrets.contains(replaced)
        && let Ok(Some((object, live))) = manager.find(replaced).await
        && entries(&live["data"]).next().is_some()
        // The cluster fills such a Secret again.
        && live["type"] != "kubernetes.io/service-account-token"
    {
        manager.call.report(Diagnostic::error(
            format!("Replacing {object} would lose its data"),
            "It was imported, and its configuration has no data, so its successor would be empty. Add the data to \
             the configuration. If an empty Secret is what you want, write `data = {}`.",
        ));
    }
}
