//! Bringing the inventory up to date with the cluster. Drift goes into each object's view, where a plan shows it.

use k8s::core::ObjectRef;
use k8s::core::body::writable;
use k8s::core::json::uid;
use k8s::core::readiness::Goal;
use k8s::manager::{Diff, Manager};
use k8s_terraform::warnings;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, nfc};

use super::arguments::Options;
use super::digest::digest;
use super::inventory::{Inventory, Record, Status};
use super::key::Key;
use super::parallel::{self, REQUESTS};
use super::view::Viewer;
use super::{lookup, owner};

/// A Deployment's controller adds this just after every write.
const REVISION: &str = "deployment.kubernetes.io/revision";

pub(super) async fn refresh(
    manager: &Manager<'_>,
    options: &Options,
    mut inventory: Inventory,
) -> Result<Inventory, Diagnostic> {
    // A hook may be absent, or be anything, between its events.
    let (hooks, records) =
        std::mem::take(&mut inventory.records).into_iter().partition(|(_, record)| record.is_hook);
    inventory.records = records;
    let mut found = lookup::find(manager, inventory.ids(), Some(&options.owner)).await?;
    let records = std::mem::replace(&mut inventory.records, hooks);
    let pairs = records.into_iter().map(|(key, record)| (found.remove(&key), key, record)).collect();
    let salt = &inventory.salt;
    let refresh = |(found, key, record): (Option<(ObjectRef, Json)>, Key, Record)| async move {
        let record = match found.filter(|(_, live)| record.is_of(live, &options.owner)) {
            Some((place, live)) => {
                let viewer = Viewer { key: &key, sensitive: &options.sensitive, salt };
                Some(refreshed(manager, options, viewer, record, &place, live).await?)
            }
            None => record.may_have_run().then_some(Record { uid: None, ..record }),
        };
        Ok::<_, Diagnostic>(record.map(|record| (key, record)))
    };
    for refreshed in parallel::each(REQUESTS, pairs, refresh).await {
        inventory.records.extend(refreshed?);
    }
    Ok(inventory)
}

async fn refreshed(
    manager: &Manager<'_>,
    options: &Options,
    viewer: Viewer<'_>,
    mut record: Record,
    place: &ObjectRef,
    live: Json,
) -> Result<Record, Diagnostic> {
    manager.warn_if_terminating(place, &live);
    record.uid = uid(&live).map(Into::into);
    if record.run.is_some() && !record.is_in_doubt && Goal::ready().is_met(&live) {
        record.status = Status::Finished;
    }
    // In another version, the same fields may have other names.
    if record.is_in_doubt || live["apiVersion"] != record.api_version {
        return Ok(record);
    }
    record.observed.note_write(&live, &owner::writer(&[]));
    let (view, live) = (record.view(), viewer.of_live(live, &record.revisions));
    let computed = options.computed(viewer.key, &view, &live);
    let fingerprint = fingerprint(manager, &live, &computed);
    if fingerprint == record.checked {
        return Ok(record);
    }
    let diff = Diff {
        kind: &place.kind,
        manifest: &view,
        live: &live,
        writer: owner::writer(&[]),
        computed: &computed,
        observed: &Some(record.observed),
        adjustments: &record.adjustments,
    };
    let drift = manager
        .diff(diff)
        .await
        .map_err(|error| error.diagnostic(format!("Cannot check {place} for drift")))?;
    if !drift.withheld.is_empty() {
        let detail = format!(
            "Someone changed it, and Kubernetes cannot change it back in place:\n\n{}\nIt is left as it is, since \
             recreating it could lose data or run it again. Make the YAML match the object, or delete the object.",
            warnings::lines(&drift.withheld)
        );
        manager.call.report(Diagnostic::warning(format!("{place} differs from its YAML"), detail));
    }
    record.observed = drift.observed;
    record.observed.rules = Json::Null;
    record.checked = if drift.withheld.is_empty() { fingerprint } else { String::new() };
    if drift.manifest != view {
        (record.view, record.has_drifted) = (nfc(&drift.manifest.to_string()).into_owned(), true);
    }
    Ok(record)
}

/// Stands for all that decides whether the object with this view has drifted. While it stays the same, a refresh
/// needs no comparison, and so no schema.
pub(super) fn fingerprint(manager: &Manager<'_>, live: &Json, computed: &[Vec<String>]) -> String {
    let mut fields = writable(live);
    if let Some(Json::Object(metadata)) = fields.get_mut("metadata")
        && let Some(Json::Object(annotations)) = metadata.get_mut("annotations")
        && annotations.remove(REVISION).is_some()
        && annotations.is_empty()
    {
        metadata.remove("annotations");
    }
    digest(&[
        &fields.to_string(),
        &format!("{:?} {computed:?} {:?}", owner::other_managers(live), manager.settings.drift),
    ])
}
