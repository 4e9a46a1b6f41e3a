//! `kubernetes_patch`: any fields of any object, given as a partial manifest.

use std::time::Duration;

use k8s::core::drift::Adjustments;
use k8s::core::managers::PATCH as MANAGER;
use k8s::core::{ObjectId, ObjectRef, drift};
use k8s::manager::{Manager, OwnedFields, Types};
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome::{self, PENDING, UNFINISHED};
use k8s_terraform::wait_report;
use k8s_terraform::warnings;
use operation::{Operation, Phase, Timeouts};
use serde_json::{Value as Json, json};
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, Plan, PlanRequest, Resource, Schema, Severity,
    State, Type, Value, async_trait,
};

use super::address::text;
use super::inherited::{refuse_blank, with_writer_arguments};
use super::owned::{self, DISPLACED};
use crate::resources::shared::dynamic::typed_like;
use crate::resources::shared::manifests::{at_manifest, id_of, namespace_problem, naming};
use crate::resources::shared::{hidden_json, lookup, wait};

/// Where private data has what admission made of the fields.
const ADJUSTED: &str = "windlass_adjusted";

const LIMIT: Duration = Duration::from_secs(20 * 60);
const TIMEOUTS: Timeouts<'static> =
    Timeouts(&[(Operation::Create, LIMIT), (Operation::Update, LIMIT), (Operation::Delete, LIMIT)]);

pub(super) struct Patch;

#[async_trait]
impl Resource<Connection> for Patch {
    fn schema(&self) -> Schema {
        let manifest = "The object's apiVersion, kind, name and namespace, and the fields to own.";
        let block = Block::new("Some fields of an object that something else made.")
            .attribute("manifest", Attribute::required(Type::Dynamic, manifest))
            .attribute("id", Attribute::computed(Type::String, "The object's name in full."))
            .attribute(DISPLACED, owned::displaced_attribute())
            .attribute(UNFINISHED, outcome::unfinished_attribute())
            .block("wait", wait::block())
            .block("timeouts", TIMEOUTS.block());
        with_writer_arguments(block, MANAGER).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        refuse_blank(call, config, "field_manager");
        let manifest = &config["manifest"];
        wait::validate(call, config, &id_of(manifest));
        TIMEOUTS.validate(call, config);
        let [api_version, kind, name, _] = naming(manifest);
        let is_missing = |part: &Value| part.as_text().is_none() && !part.is_unknown();
        if [api_version, kind, name].into_iter().any(is_missing) {
            let detail = "It must be an object with `apiVersion`, `kind` and `metadata.name`. For YAML text, use `yamldecode`.";
            call.report(at_manifest(
                &id_of(manifest),
                Diagnostic::error("The manifest names no object", detail),
            ));
        }
        if let Some(problem) = namespace_problem(manifest) {
            call.report(at_manifest(&id_of(manifest), Diagnostic::error("Invalid manifest", problem)));
        }
        if !manifest["status"].is_null() {
            let warning = Diagnostic::warning(
                "The manifest's status is ignored",
                "Only the object's controller writes it.",
            );
            call.report(at_manifest(&id_of(manifest), warning));
        }
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let Ok(manager) = owned::manager(call, connection, Operation::Read) else { return Ok(Some(state)) };
        let id = object_id(&state.value);
        let Some(found) = manager.find(&id).await? else { return Ok(None) };
        owned::note_found(call, &found, &mut state.private);
        let (object, live) = found;
        // Another version's fields cannot be compared.
        if live["apiVersion"] == id.api_version {
            let manifest = state.value["manifest"].to_json();
            let differences = manager.differences(&object.kind, &manifest, &live, &[]).await?;
            let mut drifted = drift::with_live_values(&manifest, &differences);
            state.private.get::<Adjustments>(ADJUSTED).unwrap_or_default().undo(&manifest, &mut drifted);
            if drifted != manifest {
                state.value.set("manifest", typed_like(&state.value["manifest"], &drifted));
            }
        }
        Ok(Some(state))
    }

    async fn plan(
        &self,
        _: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let prior = request.prior.unwrap_or_default().value;
        let is_same_object = naming(&prior["manifest"]) == naming(&request.config["manifest"]);
        let id = if is_same_object { &prior["id"] } else { &Value::Unknown };
        let planned = request.config.with("id", id).with(DISPLACED, &prior[DISPLACED]);
        // An unfinished wait makes the state differ too.
        if planned == prior && !connection.run.creates.contains(&object_id(&planned)) {
            return Ok(planned.into());
        }
        connection.run.admission_changes.note_part(&planned["manifest"].to_json());
        let unfinished = if wait::is_asked_for(&planned) { Value::Unknown } else { Value::Null };
        Ok(planned.with(DISPLACED, Value::Unknown).with(UNFINISHED, unfinished).into())
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let manager = connection.manager_for(call, TIMEOUTS, &change.planned, Operation::Create)?;
        apply(connection, &manager, Phase::Create, change).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let manager = connection.manager_for(call, TIMEOUTS, &change.planned, Operation::Update)?;
        apply(connection, &manager, Phase::Update, change).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let manager = connection.manager_for(call, TIMEOUTS, &state.value, Operation::Delete)?;
        match stored_fields(&manager, &state.value).await? {
            Some(fields) => owned::release(&manager, &fields).await,
            None => Ok(()),
        }
    }
}

async fn apply(
    connection: &Connection,
    manager: &Manager<'_>,
    phase: Phase,
    change: Change,
) -> Result<State, Failure> {
    let Change { prior, mut planned, mut private, .. } = change;
    let (found, goal) = (target(manager, &planned).await?, wait::goal(&planned)?);
    let object = &found.0;
    planned.set("id", ObjectId::from(object).import_id());

    let (new, problems) = owned_fields(manager, object, &planned).await?;
    if !problems.is_empty() {
        let error = Diagnostic::error(
            format!("The manifest does not fit {object}"),
            format!("  {}", problems.join("\n  ")),
        );
        return Err(at_manifest(&new.id, error).into());
    }
    let old = if prior.is_null() { None } else { stored_fields(manager, &prior).await? };
    let old = owned::unless_recreated(manager.call, connection, old, &found, &mut private);
    let displaced = hidden_json::encode(&new.displaced_after(old.as_ref(), &found));
    let mut state =
        State { value: planned.with(DISPLACED, &displaced).with(UNFINISHED, Value::Null), private };
    let written = match owned::take(manager, &found, old.as_ref(), &new).await {
        Ok(written) => written,
        Err(error) => {
            let mut diagnostic = owned::failure(&ObjectId::from(object), &error);
            if !error.is_in_doubt() {
                return Err(diagnostic.into());
            }
            if phase == Phase::Update {
                // Until the write is known to have arrived, what it would restore has to be remembered.
                let keeps_old =
                    new.restores(old.as_ref(), &found) || old.is_some_and(|old| !old.are_in(object));
                state.value = if keeps_old { prior } else { prior.with(DISPLACED, displaced) };
                return Err(outcome::update_in_doubt(diagnostic, !goal.is_empty(), state));
            }
            diagnostic.detail += "\n\nThe change may have been made all the same. It is saved in state, and the next apply finds out.";
            if !manager.call.cancellation().is_cancelled() {
                return Err(Failure::keeping(state, diagnostic));
            }
            // An error would taint it. The next refresh shows any field that is still to be written.
            manager.call.report(Diagnostic { severity: Severity::Warning, ..diagnostic });
            state.value.set(UNFINISHED, (!goal.is_empty()).then_some(PENDING));
            return Ok(state);
        }
    };
    let (before, after) = (prior["manifest"].to_json(), state.value["manifest"].to_json());
    let known = state.private.get(ADJUSTED).unwrap_or_default();
    let stored =
        manager.stored(&object.kind, [&before, &after], &written, &known, &[]).await.unwrap_or_default();
    warnings::adjusted(manager.call, object, &stored.newly_adjusted);
    warnings::not_stored(manager.call, object, &stored.unexplained, "manifest");
    state.private.set(ADJUSTED, Some(stored.adjustments).filter(|found| !found.is_empty()));
    if goal.is_empty() {
        return Ok(state);
    }
    match manager.wait(object, &written, &goal, [&Json::Null, &new.fields]).await {
        Ok(_) => Ok(state),
        Err(failure) => outcome::after_wait(manager.call, object, phase, *failure, state),
    }
}

/// The object to patch, which is waited for if the resource says so.
async fn target(manager: &Manager<'_>, planned: &Value) -> Result<(ObjectRef, Json), Diagnostic> {
    let id = object_id(planned);
    if !lookup::waits(planned) {
        return owned::require(manager, &id).await;
    }
    let object = manager.wait_until_served(&id).await?;
    let live = manager.wait_until_present(&object).await.map_err(|failure| wait_report(*failure))?;
    Ok((object, live))
}

/// What a plan or a state owns, and what of it does not fit the kind.
async fn owned_fields(
    manager: &Manager<'_>,
    object: &ObjectRef,
    value: &Value,
) -> Result<(OwnedFields, Vec<String>), Diagnostic> {
    let (body, problems) = manager.body(object, &value["manifest"].to_json(), Types::Loose).await?;
    let fields = OwnedFields {
        id: object_id(value),
        fields: without_name(body),
        displaced: hidden_json::decode(&value[DISPLACED]),
        manager: value["field_manager"].as_text().unwrap_or(MANAGER).into(),
        force: value["force"].as_bool() == Some(true),
    };
    Ok((fields, problems))
}

/// What a state owns. `None` if its kind is gone.
async fn stored_fields(manager: &Manager<'_>, state: &Value) -> Result<Option<OwnedFields>, Diagnostic> {
    let Some(object) = manager.locate(&object_id(state)).await? else { return Ok(None) };
    Ok(Some(owned_fields(manager, &object, state).await?.0))
}

/// The id keeps the namespace that the context had when the manifest named none.
fn object_id(value: &Value) -> ObjectId {
    let written = id_of(&value["manifest"]);
    match text(&value["id"]).rsplit_once(",namespace=") {
        Some((_, namespace)) => ObjectId { namespace: namespace.into(), ..written },
        None => written,
    }
}

fn without_name(mut body: Json) -> Json {
    if let Some(metadata) = body.get_mut("metadata").and_then(Json::as_object_mut) {
        metadata.retain(|field, _| field != "name" && field != "namespace");
    }
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, field| {
            !(name == "apiVersion" || name == "kind" || (name == "metadata" && *field == json!({})))
        });
    }
    body
}
