//! The kinds that a cluster serves, from its OpenAPI documents. Any user may read those, and Kubernetes' own alpha
//! and beta kinds are in them.

use std::time::Duration;

use k8s::client::PublishedVersion;
use k8s::core::schema::find_definition;
use k8s_tables::custom::Source;
use k8s_terraform::connection::Connection;
use operation::Deadline;
use tfplugin::{Call, Diagnostic};

use crate::resources::typed::tables::built_in_rows;

const TIMEOUT: Duration = Duration::from_secs(120);

/// Every version of an API group.
pub async fn read(
    call: &Call,
    connection: &Connection,
    group: &str,
) -> Result<Vec<PublishedVersion>, Diagnostic> {
    let versions = connection.cluster()?.published_group(call, &Deadline::new(call, TIMEOUT), group).await?;
    if versions.is_empty() {
        let detail =
            "Name a group without its version, such as cert-manager.io. `kubectl api-versions` lists them.";
        return Err(Diagnostic::error(format!("The cluster has no API group {group:?}"), detail));
    }
    Ok(versions)
}

/// The kinds of one version, less Kubernetes' own that have a type already.
pub fn sources<'a>(call: &Call, version: &'a PublishedVersion) -> Vec<(Source<'a>, &'static str)> {
    let mut sources = Vec::new();
    for kind in &version.kinds {
        let (api_version, is_built_in) = (kind.api_version(), kind.group_kind().is_built_in());
        let mut rows = built_in_rows().resources.values();
        if is_built_in && rows.any(|row| row.api_version == api_version && row.kind == kind.kind) {
            continue;
        }
        let Some((_, schema)) = find_definition(&version.definitions, kind.group_kind()) else {
            let summary = format!("{} in {api_version} gets no type", kind.kind);
            call.report(Diagnostic::warning(summary, "The cluster publishes no schema for it."));
            continue;
        };
        let source = Source {
            group: kind.group.clone(),
            version: kind.version.clone(),
            kind: kind.kind.clone(),
            plural: kind.plural.clone(),
            namespaced: kind.namespaced,
            is_built_in,
            schema,
            definitions: &version.definitions,
        };
        sources.push((source, "the cluster"));
    }
    sources
}
