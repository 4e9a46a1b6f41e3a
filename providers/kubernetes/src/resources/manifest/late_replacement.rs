//! A replacement that comes to light only during apply, because the manifest was unknown when the plan was made.
//!
//! The CLI plans each resource again as it applies, and calls it a bug in the provider if an update has become a
//! replacement. Nothing in the request says that it is that second plan. But a plan refreshes and an apply does not,
//! so a refresh marks the state, and a marked state in a process that has refreshed nothing is an apply's. There the
//! plan stays an update, which fails and says why.

use k8s::core::ObjectId;
use k8s::core::immutable::Replacement;
use k8s_terraform::connection::Connection;
use k8s_terraform::warnings::lines;
use tfplugin::{Diagnostic, Private};

/// `{"IsImported": false}` in MessagePack, which to hashicorp/kubernetes is the same as no private data.
const REFRESHED: &[u8] = b"\x81\xaaIsImported\xc2";
const CAUSES: &str = "windlass_late_replacement";

pub(super) fn mark_refreshed(connection: &Connection, private: &mut Private) {
    connection.run.note_refresh();
    if private.0.is_empty() {
        private.0 = REFRESHED.into();
    }
}

/// Whether it is too late to plan a replacement. So it also seems with `-refresh=false` after an apply that only
/// refreshed the object. The failed update then removes the mark, and the next plan replaces.
pub(super) fn is_too_late(connection: &Connection, private: &Private) -> bool {
    private.0 == REFRESHED && !connection.run.has_refreshed()
}

/// The private data for an update to save.
pub(super) fn unmarked(private: Private) -> Private {
    if private.0 == REFRESHED { Private::default() } else { private }
}

/// The private data of an update that has to fail.
pub(super) fn refusing(replacements: &[Replacement]) -> Private {
    let mut private = Private::default();
    private.set(CAUSES, lines(replacements));
    private
}

/// The error of such an update.
pub(super) fn refusal(id: &ObjectId, private: &Private) -> Option<Diagnostic> {
    let causes: String = private.get(CAUSES)?;
    let detail = format!(
        "The plan showed an update, since it was made without the whole manifest or without a refresh. As it turns \
         out:\n\n{causes}\nNothing was changed. Apply again, and the plan shows the replacement. If the manifest is \
         still unknown then, add `-replace=` and the address of this resource."
    );
    Some(Diagnostic::error(format!("{id} has to be replaced"), detail))
}
