//! Telling the plan that the CLI makes during an apply from the one that the user saw.
//!
//! Nothing in the request says which it is. But a plan refreshes and an apply does not, so a refresh marks the state,
//! and a marked state in a process that has refreshed nothing is an apply's.

use k8s::applier::Record;
use k8s_terraform::connection::Connection;
use tfplugin::{Call, Diagnostic, Private, State, Value};

use super::source::files_digest;

/// Holds the digest of the bundle's files at the time, or nothing. Its salt is the record's, which state lacks.
const REFRESHED: &str = "windlass_refreshed";

/// The private data of a refreshed state.
pub(super) fn mark_refreshed(state: &Value, record: Option<&Record>) -> Private {
    let mut private = Private::default();
    private.set(REFRESHED, digest(state, record).unwrap_or_default());
    private
}

/// Whether this is probably the plan that is made during an apply. A plan with `-refresh=false` can look the same,
/// so no planned value may depend on the answer.
pub(super) fn is_likely(connection: &Connection, prior: &State) -> bool {
    !connection.run.has_refreshed() && prior.private.get::<String>(REFRESHED).is_some()
}

/// The CLI refuses a second plan that differs from the first, and blames the provider. This gives the real cause.
pub(super) fn explain_changed_files(call: &Call, prior: &State, config: &Value, record: Option<&Record>) {
    let then = prior
        .private
        .get::<String>(REFRESHED)
        .filter(|then| !then.is_empty() && config["path"] == prior.value["path"]);
    if then.zip(digest(config, record)).is_some_and(|(then, now)| then != now) {
        let detail = "If a plan was made before that, applying it fails with \"inconsistent final plan\", and writes \
                      nothing. Plan again.";
        call.report(
            Diagnostic::warning("The bundle's files have changed since the last refresh", detail).at("path"),
        );
    }
}

fn digest(resource: &Value, record: Option<&Record>) -> Option<String> {
    files_digest(resource["path"].as_str()?, &record?.progress.salt)
}
