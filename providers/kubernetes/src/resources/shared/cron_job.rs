//! What the resource and the action that run a CronJob have in common.

use k8s::core::ObjectRef;
use k8s::manager::{Error, Manager, ManualJob};
use k8s_terraform::Diagnose;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

pub fn namespace(config: &Value) -> &str {
    config["namespace"].as_text().unwrap_or("default")
}

/// The CronJob that `cron_job` and `namespace` name, which must exist.
pub async fn find(manager: &Manager<'_>, config: &Value) -> Result<(ObjectRef, Json), Diagnostic> {
    let object = ManualJob::cron_job(namespace(config), config["cron_job"].as_str().unwrap_or_default());
    let live = manager.get(&object).await?.ok_or_else(|| {
        let detail =
            "Check its name and namespace. If this run creates it, take `cron_job` from that resource.";
        Diagnostic::error(format!("{object} does not exist"), detail).at("cron_job")
    })?;
    Ok((object, live))
}

pub fn not_started(cron_job: &ObjectRef, error: &Error) -> Diagnostic {
    error.diagnostic(match error {
        Error::Unconfirmed { object, .. } => format!("Cannot tell whether {object} was started"),
        _ => format!("Cannot run {cron_job}"),
    })
}
