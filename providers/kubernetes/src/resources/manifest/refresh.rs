//! Bringing the state up to date with the cluster.

use k8s::core::body::visible;
use k8s::core::drift::{Observed, Subject};
use k8s::core::field_path::{parse_path, pointer};
use k8s::core::json::uid;
use k8s::core::readiness::JobState;
use k8s::core::schema::KindSchema;
use k8s::core::{GroupKind, ObjectRef, managers};
use k8s::manager::{Diff, Manager};
use k8s_terraform::warnings;
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use super::{arguments, job, object, record};
use crate::resources::shared::dynamic::typed_like;
use crate::resources::shared::unconfirmed;
use crate::resources::shared::{default_labels, handover};

pub(super) async fn refresh(
    manager: &Manager<'_>,
    default_labels: &Value,
    mut state: Value,
) -> Result<Option<Value>, Diagnostic> {
    let (id, manifest) = (record::id(&state), state["manifest"].to_json());
    let found = manager.find(&id).await?;
    if handover::never_happened(
        &state,
        &manifest,
        found.as_ref().map(|(_, live)| live),
        arguments::manager(&state),
    ) {
        return Ok(None);
    }
    let Some((object, live)) = found else { return Ok(job::when_gone(state)) };
    unconfirmed::note(&state, &live);
    manager.warn_if_terminating(&object, &live);
    state.set("uid", uid(&live));
    state.set(job::GONE, job::gone_pods(manager, &state, &live).await?);
    if record::is_imported(&state) {
        copy(manager, &object, &live, &mut state).await;
        state.set(default_labels::ATTRIBUTE, default_labels::found(default_labels, &live));
    } else if live["apiVersion"] == id.api_version {
        take_drift(manager, &object, &manifest, &live, &mut state).await?;
        state.set(default_labels::ATTRIBUTE, default_labels::refreshed(&state, &live));
    } else {
        manager.call.report(Diagnostic::warning(
            format!("The cluster no longer serves {} in {}", id.kind, id.api_version),
            format!(
                "{id} exists, but cannot be checked for drift until its manifest moves to {}.",
                live["apiVersion"]
            ),
        ));
        return Ok(Some(state));
    }
    state.set("object", object::refreshed(&state["object"], &live));
    Ok(Some(state.with("status", Value::from_json(&live["status"]))))
}

async fn take_drift(
    manager: &Manager<'_>,
    object: &ObjectRef,
    manifest: &Json,
    live: &Json,
    state: &mut Value,
) -> Result<(), Diagnostic> {
    // Default labels are refreshed in an attribute of their own.
    let labels = state[default_labels::ATTRIBUTE].entries().keys();
    let mut computed = arguments::computed_fields(state);
    computed.extend(labels.map(|key| vec!["metadata".into(), "labels".into(), key.clone()]));
    // A field that the resource waits for is meant to be added by someone else.
    let awaited =
        [&state["wait"][0]["fields"], &state["wait_for"]["fields"]].map(|fields| fields.entries().keys());
    let awaited = awaited.into_iter().flatten().filter_map(|path| parse_path(path));
    computed.extend(awaited.filter(|steps| manifest.pointer(&pointer(steps)).is_none()));
    let diff = Diff {
        kind: &object.kind,
        manifest,
        live,
        writer: arguments::writer(state, &[]),
        computed: &computed,
        observed: &record::observed(state),
        adjustments: &record::adjustments(state),
    };
    let drift = manager
        .diff(diff)
        .await
        .map_err(|error| error.diagnostic(format!("Cannot check {object} for drift")))?;
    warnings::tolerated(manager.call, object, &drift.tolerated);
    warnings::withheld(manager.call, object, &drift.withheld);
    record::set_observed(state, &drift.observed);
    if drift.manifest != *manifest {
        state.set("manifest", typed_like(&state["manifest"], &drift.manifest));
    }
    Ok(())
}

/// Until its first update, an imported object's state has all of it as its manifest.
async fn copy(manager: &Manager<'_>, object: &ObjectRef, live: &Json, state: &mut Value) {
    let (kind, manifest, earlier) = (object.kind.group_kind(), visible(live), record::observed(state));
    let schema = KindSchema::unpublished(kind);
    let subject = Subject {
        configured: live,
        is_copy: true,
        live,
        schema: &schema,
        writer: arguments::writer(state, &[]),
        computed: &[],
    };
    let mut observed = Observed::review(earlier.as_ref(), subject, &manager.settings.drift).observed;
    manager.update_rules(&object.kind, live, &mut observed).await;
    record::set_observed(state, &observed);
    if state["previous_managers"].is_null() {
        state.set("previous_managers", Value::list(managers::names(live)));
    }
    state.set("manifest", Value::from_json(&manifest));
    state.set("imported", true);
    let job = JobState::of(live);
    if kind == GroupKind::JOB && !matches!(job, JobState::Suspended | JobState::Succeeded) {
        warnings::unwaited_job(manager.call, object, job == JobState::Failed);
    }
}
