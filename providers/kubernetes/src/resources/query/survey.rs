//! What `query` lists when it is given no types: every kind that a namespace can hold and people write.

use k8s::core::ApiKind;
use k8s::manager::Manager;
use tfplugin::{Diagnostic, Severity};

use crate::resources::shared::listing::Importable;
use crate::resources::typed;

/// Kinds that only report, such as metrics, lack some of these.
const VERBS: [&str; 3] = ["create", "list", "patch"];

/// Each kind that the cluster serves. One with a resource type comes with it, and in its version. Of Kubernetes' own
/// kinds, those without a type are the cluster's business.
pub(super) async fn kinds(
    manager: &Manager<'_>,
) -> Result<Vec<(ApiKind, Option<Box<dyn Importable>>)>, Diagnostic> {
    let Manager { cluster, call, deadline, .. } = manager;
    let (served, broken) = cluster.kinds_allowing(call, deadline, &VERBS).await?;
    broken
        .into_iter()
        .for_each(|error| call.report(Diagnostic { severity: Severity::Warning, ..error.into() }));
    let mut found = Vec::new();
    for mut kind in served.into_iter().filter(|kind| kind.namespaced) {
        let mut importable = None;
        for (api_version, each) in typed::importables_of(&kind) {
            if importable.is_none()
                && let Some(typed) = cluster.resolve(call, deadline, api_version, &kind.kind).await?
            {
                (kind, importable) = (typed, Some(each));
            }
        }
        if importable.is_some() || !kind.group_kind().is_built_in() {
            found.push((kind, importable));
        }
    }
    found.sort_by_cached_key(|(kind, importable)| {
        (
            importable.is_none(),
            importable.as_ref().map(|each| each.type_name()),
            kind.api_version(),
            kind.kind.clone(),
        )
    });
    Ok(found)
}
