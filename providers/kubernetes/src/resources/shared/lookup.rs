//! Reading one object that something else makes, and waiting for it if the configuration says so.

use std::time::Duration;

use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use k8s_terraform::wait_report;
use operation::{Operation, Timeouts};
use serde_json::Value as Json;
use tfplugin::{Block, Call, Diagnostic, Nested, Value};

use super::wait;

/// For an object that does not exist.
pub const ADVICE: &str =
    "If this run creates it, add `depends_on`. If something else does, add a `wait {}` block.";

const TIMEOUTS: Timeouts<'static> = Timeouts(&[(Operation::Read, Duration::from_secs(600))]);

/// Adds the `wait` and `timeouts` blocks.
pub fn with_wait(block: Block) -> Block {
    let description = "Waits for the object to exist, and then for whatever is asked here.";
    block.block("wait", Nested { description, ..wait::block() }).block("timeouts", TIMEOUTS.block())
}

pub fn validate(call: &Call, config: &Value, id: &ObjectId) {
    wait::validate(call, config, id);
    TIMEOUTS.validate(call, config);
}

/// Whether an object that is missing is waited for.
pub fn waits(config: &Value) -> bool {
    !config["wait"].items().is_empty() || config["timeouts"].string_entries().next().is_some()
}

pub fn manager<'a>(
    call: &'a Call,
    connection: &'a Connection,
    config: &Value,
) -> Result<Manager<'a>, Diagnostic> {
    connection.manager_for(call, TIMEOUTS, config, Operation::Read)
}

/// The object. `None` if it does not exist and is not waited for.
pub async fn read(
    manager: &Manager<'_>,
    object: &ObjectRef,
    config: &Value,
) -> Result<Option<Json>, Diagnostic> {
    if !waits(config) {
        return Ok(manager.get(object).await?);
    }
    Ok(Some(manager.wait_for(object, &wait::goal(config)?).await.map_err(|failure| wait_report(*failure))?))
}
