//! Carrying out the plan of a create or an update.

use k8s::core::drift::Observed;
use k8s::core::field_path::pointer;
use k8s::core::json::uid;
use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::{Create, Error, Manager, Types};
use k8s_terraform::Diagnose;
use k8s_terraform::outcome::{self, UNFINISHED};
use k8s_terraform::warnings;
use operation::Phase;
use serde_json::Value as Json;
use tfplugin::{Change, Failure, State, Value};

use super::edit::Edit;
use super::{arguments, job, object, record};
use crate::resources::shared::handover::Handover;
use crate::resources::shared::manifests::{at_manifest, id_of};
use crate::resources::shared::{default_labels, handover, unconfirmed, wait};

/// Makes the object, or takes the one that an earlier create has left.
pub(super) async fn create(manager: &Manager<'_>, mut change: Change) -> Result<State, Failure> {
    let id = id_of(&change.planned["manifest"]);
    let body = default_labels::added_to(change.planned["manifest"].to_json(), &change.planned);
    let object = manager.locate_for_write(&id).await?;
    let create = Create {
        object: &object,
        body: &body,
        types: Types::Loose,
        manager: arguments::manager(&change.planned),
    };
    let written =
        match unconfirmed::create_or_claim(manager, create, &handover::fingerprint(&change.config)).await {
            Ok(created) => created.live,
            Err(error) => return Err(create_failure(&object, &error, change)),
        };
    let (object, mut observed) = (object.named_as(&written), Observed::default());
    observed.note_write(&written, &arguments::writer(&change.planned, &[]));
    manager.update_rules(&object.kind, &written, &mut observed).await;
    record::set_observed(&mut change.planned, &observed);
    change.planned.set("uid", uid(&written));
    note_admission(manager, &object, &mut change, [&Json::Null, &body], &written).await;
    finish(manager, &object, change, [Json::Null, body], &written).await
}

fn create_failure(object: &ObjectRef, error: &Error, mut change: Change) -> Failure {
    let id = ObjectId::from(object);
    let diagnostic = at_manifest(&id, error.diagnostic(format!("Cannot create {id}")));
    match error {
        Error::AlreadyExists { .. } => {
            outcome::with_import_block(diagnostic, "kubernetes_manifest", &id.import_id()).into()
        }
        Error::Unconfirmed { object, .. } => {
            record::set_observed(&mut change.planned, &Observed::default());
            let fingerprint = handover::fingerprint(&change.config);
            outcome::unconfirmed_create(
                diagnostic,
                &fingerprint,
                applied(change, &ObjectId::from(&**object).stub()),
            )
        }
        _ => diagnostic.into(),
    }
}

pub(super) async fn update(manager: &Manager<'_>, mut change: Change) -> Result<State, Failure> {
    let edit = Edit::read(Some(manager), &manager.settings.drift, &change.prior, &change.planned).await?;
    if change.planned["previous_managers"].is_unknown() {
        change.planned.set("previous_managers", Value::list(edit.predecessors.clone()));
    }
    if job::is_gone(&change.prior) || (!edit.needs_write() && !change.planned["status"].is_unknown()) {
        return Ok(State { value: change.planned, private: change.private });
    }
    let (object, predecessors) =
        (manager.locate_for_write(&edit.target(&change.planned)).await?, edit.predecessors());
    let written = match edit.needs_write() {
        true => manager.update(edit.update(&object, arguments::writer(&change.planned, &predecessors))).await,
        false => manager.get_planned(&object, edit.uid()).await,
    };
    let written = match written {
        Ok(written) => written,
        Err(Error::Gone(_)) if !edit.needs_write() => return Err(outcome::vanished(&object).into()),
        Err(error) => return Err(update_failure(&edit, &error, change)),
    };
    note_admission(manager, &object, &mut change, [&edit.before, &edit.after], &written).await;
    finish(manager, &object, change, [edit.before, edit.after], &written).await
}

fn update_failure(edit: &Edit, error: &Error, Change { mut prior, planned, private, .. }: Change) -> Failure {
    let diagnostic =
        warnings::with_conflict_advice(error, format!("Cannot update {}", edit.id), arguments::FORCE);
    let diagnostic = at_manifest(&edit.id, diagnostic);
    if !error.is_in_doubt() {
        return diagnostic.into();
    }
    if let Some(observed) = record::observed(&prior) {
        record::set_observed(&mut prior, &Observed { is_update_in_doubt: true, ..observed });
    }
    outcome::update_in_doubt(diagnostic, planned[UNFINISHED].is_unknown(), State { value: prior, private })
}

/// Records what the reply to a write has instead of configured values, and warns of what it lacks altogether.
async fn note_admission(
    manager: &Manager<'_>,
    object: &ObjectRef,
    change: &mut Change,
    [before, after]: [&Json; 2],
    written: &Json,
) {
    if !change.planned["adjusted"].is_unknown() {
        return;
    }
    let computed = arguments::computed_fields(&change.planned);
    // The write is made, so this is no reason to fail. The next refresh reports a schema that cannot be fetched.
    let known = record::adjustments(&change.prior);
    let stored =
        manager.stored(&object.kind, [before, after], written, &known, &computed).await.unwrap_or_default();
    record::set_adjustments(&mut change.planned, &stored.adjustments);
    warnings::adjusted(manager.call, object, &stored.newly_adjusted);
    warnings::not_stored(manager.call, object, &stored.unexplained, "manifest");
}

/// Waits if the plan says so, and gives the state to save.
async fn finish(
    manager: &Manager<'_>,
    object: &ObjectRef,
    change: Change,
    mut configured: [Json; 2],
    written: &Json,
) -> Result<State, Failure> {
    if !change.planned[UNFINISHED].is_unknown() {
        return Ok(applied(change, written));
    }
    let goal = match wait::goal(&change.planned) {
        Ok(goal) => goal,
        Err(diagnostic) => return Err(Failure::keeping(applied(change, written), diagnostic)),
    };
    for computed in arguments::computed_fields(&change.planned) {
        configured
            .iter_mut()
            .filter_map(|fields| fields.pointer_mut(&pointer(&computed)))
            .for_each(|field| *field = Json::Null);
    }
    let failure = match manager.wait(object, written, &goal, configured.each_ref()).await {
        Ok(live) => return Ok(applied(change, &live)),
        Err(failure) => *failure,
    };
    let phase = if change.prior.is_null() { Phase::Create } else { Phase::Update };
    let (private, config) = (change.private.clone(), change.config.clone());
    let (handover, state) = (
        Handover { manager, object, field_manager: arguments::manager(&config) },
        applied(change, &failure.last),
    );
    // A run's outcome is recorded in private data too, which a manifest cannot have.
    match handover.after_wait(&config, phase, failure, state).await {
        Ok(state) => Ok(State { private, ..state }),
        Err(failure) => {
            Err(Failure { state: failure.state.map(|state| State { private, ..*state }.into()), ..failure })
        }
    }
}

/// The state after a change, given the object as it then is.
fn applied(change: Change, live: &Json) -> State {
    let object = object::filled(&change.planned["object"], live);
    let value = change.planned.with("object", object).with("status", Value::from_json(&live["status"]));
    State { value, private: change.private }
}
