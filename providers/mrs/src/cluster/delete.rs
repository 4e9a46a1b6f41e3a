//! Deletes a cluster, unless it is protected or prepaid.

use operation::WaitLog;
use tfplugin::{Call, Diagnostic, Value};

use super::schema::{PREPAID, PROTECTED, id, is_protected, title};
use super::wait;
use crate::api::{self, Api, Error, Meaning};

/// Why the cluster may not be deleted, going by its state alone.
pub fn recorded_refusal(state: &Value) -> Option<Diagnostic> {
    refusal(state, state["status"].as_str()?, state["charging_mode"].as_str() == Some("prePaid"))
}

/// Why a cluster with this status may not be deleted, if it may not.
fn refusal(state: &Value, status: &str, is_prepaid: bool) -> Option<Diagnostic> {
    let reason = match status {
        // A cluster that failed to start holds no data, and a terminating one is past protecting.
        "failed" | "terminating" => return None,
        _ if is_protected(state) => PROTECTED,
        _ if is_prepaid => PREPAID,
        _ => return None,
    };
    Some(Diagnostic::error(format!("Cannot delete {}", title(state)), reason))
}

pub async fn delete(call: &Call, api: &Api<'_>, state: &Value) -> Result<(), Diagnostic> {
    let failed = |error: Error| Diagnostic::from(error.report(format!("Cannot delete {}", title(state))));
    let Some(cluster) = api.cluster(id(state)).await.map_err(failed)? else { return Ok(()) };
    if let Some(refusal) = refusal(state, &cluster.state(), cluster.is_prepaid()) {
        return Err(refusal);
    }
    terminate(call, api, id(state)).await.map_err(failed)
}

/// Sends the delete as soon as the cluster's state allows, and waits until the cluster is gone.
async fn terminate(call: &Call, api: &Api<'_>, id: &str) -> Result<(), Error> {
    let mut is_sent = false;
    let mut last = None;
    let mut log = WaitLog::default();
    let mut pauses = api::polling();
    while let Some(cluster) = api.cluster(id).await? {
        log.report(&wait::in_words(api, &cluster));
        if !is_sent && !cluster.is_changing() {
            match api.delete_cluster(id).await {
                Ok(()) => (is_sent, last) = (true, None),
                Err(error) if error.means(Meaning::NoSuchCluster) => break,
                Err(error) if cluster.state() == "failed" && error.is_from_mrs() && !error.is_ambiguous() => {
                    let detail = format!(
                        "MRS does not delete a cluster that failed to start: {error}\n\n\
                         Check in the console that nothing of {id} is still billed."
                    );
                    call.report(Diagnostic::warning(
                        "The failed cluster was only removed from state",
                        detail,
                    ));
                    break;
                }
                Err(error) if error.means(Meaning::Busy) => last = Some(error),
                Err(error) => return Err(error),
            }
        }
        api.pause(&mut pauses, last.clone()).await?;
    }
    Ok(())
}
