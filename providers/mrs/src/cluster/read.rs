//! Reads a cluster with its hosts and tags.

use std::collections::BTreeSet;

use tfplugin::{Diagnostic, Value};

use super::groups;
use super::record::Record;
use crate::api::clusters::Cluster;
use crate::api::{Api, Error};

/// The cluster with its hosts and tags, unless it is gone.
pub async fn record(api: &Api<'_>, id: &str) -> Result<Option<Record>, Error> {
    let Some(cluster) = api.cluster(id).await? else { return Ok(None) };
    Ok(Some(with_details(api, cluster).await))
}

/// Adds the hosts, the tags and the scaling policies. If they cannot be read, the cluster must still be saved, planned and
/// destroyed, so that is no error.
pub async fn with_details(api: &Api<'_>, cluster: Cluster) -> Record {
    let (id, is_running) = (cluster.id(), cluster.state() == "running");
    // MRS may refuse these calls for as long as a cluster is not running.
    let api = if is_running { api.clone() } else { api.without_retries() };
    let (hosts, tags, autoscaled) = tokio::join!(api.hosts(&id), api.tags(&id), autoscaled(&api, &cluster));
    let gap = hosts.as_ref().err().or(tags.as_ref().err()).filter(|_| is_running).cloned();
    Record { cluster, region: api.region, hosts: hosts.ok(), tags: tags.ok(), autoscaled, gap }
}

/// The groups that have an enabled scaling policy, unless that cannot be told for the moment.
async fn autoscaled(api: &Api<'_>, cluster: &Cluster) -> Option<BTreeSet<String>> {
    match api.scaling_policies(&cluster.id()).await {
        Ok(policies) => {
            let enabled = policies.iter().filter(|policy| policy.is_enabled());
            let names =
                enabled.map(|policy| groups::kind_of(cluster, &policy.group).group.unwrap_or(&policy.group));
            Some(names.map(str::to_owned).collect())
        }
        // Not every cloud has the call, and not every user may make it.
        Err(error @ Error::Refused(_)) if !error.is_ambiguous() && !cluster.is_changing() => {
            Some(BTreeSet::new())
        }
        Err(_) => None,
    }
}

/// All that can be read of a cluster that must exist.
pub async fn describe(api: &Api<'_>, id: &str) -> Result<Value, Diagnostic> {
    let failed = |error: &Error| error.report(format!("Cannot read MRS cluster {id}"));
    let record = record(api, id).await.map_err(|error| failed(&error))?.ok_or_else(|| not_found(api, id))?;
    match &record.gap {
        // There are no earlier values to fall back on, so only what the user may not read is left out.
        Some(error) if !error.is_forbidden() => Err(failed(error).into()),
        _ => Ok(record.describe()),
    }
}

pub fn not_found(api: &Api, cluster: &str) -> Diagnostic {
    let detail = format!("This project in {} has no cluster {cluster:?}, or it was deleted.", api.region);
    Diagnostic::error("No such MRS cluster", detail)
}
