//! What becomes of a create that got no reply.
//!
//! Such a create has to fail, so the CLI taints the resource, and the next apply replaces it. That would run a Job
//! twice. So if the configuration is the same, the delete half of that replacement spares the object, and the
//! create half takes it as its own. The delete half tells a replacement from a destroy by its private data, which
//! the CLI takes from the plan for the successor.

use aws_lc_rs::digest::{SHA256, digest};
use k8s::core::json::is_terminating;
use k8s::core::{GroupKind, ObjectRef, managers};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Private, State, Value};

const SUCCESSOR: &str = "windlass_successor";

/// Stands for a configuration, apart from how long it waits. It is too short to give a secret away.
pub fn fingerprint(config: &Value) -> String {
    let text = config.clone().with("timeouts", Value::Null).to_json().to_string();
    digest(&SHA256, text.as_bytes()).as_ref().iter().take(3).map(|byte| format!("{byte:02x}")).collect()
}

/// Marks the private data of the plan for a new object.
pub fn mark_successor(private: &mut Private, config: &Value) {
    private.set(SUCCESSOR, fingerprint(config));
}

/// Removes that mark, and gives the object that the delete half has spared, if it has.
pub fn take_spared(connection: &Connection, private: &mut Private, config: &Value) -> Option<Json> {
    private.set(SUCCESSOR, None::<String>);
    connection.run.take_spared(&fingerprint(config))
}

/// Whether a delete must leave the object as it is: for its successor, or because it is someone else's.
pub async fn spares(
    connection: &Connection,
    manager: &Manager<'_>,
    (object, field_manager): (&ObjectRef, &str),
    state: &State,
) -> Result<bool, Diagnostic> {
    let Some(fingerprint) = outcome::unconfirmed(&state.value) else { return Ok(false) };
    let Some(live) = manager.get(object).await?.filter(|live| managers::may_have_made(field_manager, live))
    else {
        return Ok(true);
    };
    let is_wanted =
        !is_terminating(&live) && state.private.get::<String>(SUCCESSOR).as_deref() == Some(fingerprint);
    if is_wanted {
        connection.run.spare(fingerprint.into(), live);
    }
    Ok(is_wanted)
}

/// Whether a refresh has shown that the create never happened. A Job with a TTL may have come and gone.
pub fn never_happened(state: &Value, configured: &Json, live: Option<&Json>, field_manager: &str) -> bool {
    outcome::unconfirmed(state).is_some()
        && match live {
            Some(live) => !managers::may_have_made(field_manager, live),
            None => {
                GroupKind::of(configured) != GroupKind::JOB
                    || configured["spec"]["ttlSecondsAfterFinished"].is_null()
            }
        }
}
