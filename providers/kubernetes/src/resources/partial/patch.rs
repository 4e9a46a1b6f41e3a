//! `kubernetes_patch`: any fields of any object, given as a partial manifest.

use std::time::Duration;

use k8s::core::managers::PATCH as MANAGER;
use k8s::core::{ObjectId, ObjectRef, drift};
use k8s::manager::{Manager, OwnedFields, Types};
use operation::{Operation, Phase, Timeouts};
use serde_json::{Value as Json, json};
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, Plan, PlanRequest, Private, Resource, Schema, State,
    Type, Value, async_trait,
};

use super::address::text;
use super::inherited::{refuse_blank, with_writer_arguments};
use super::owned;
use crate::connection::Connection;
use crate::outcome::{self, PENDING, UNFINISHED};
use crate::resources::shared::dynamic::typed_like;
use crate::resources::shared::manifests::{at_manifest, id_of, namespace_problem, naming};
use crate::resources::shared::{lookup, wait};

/// Where private data has the values that the patch has overwritten.
const DISPLACED: &str = "windlass_displaced";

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
        let Some((object, live)) = manager.find(&id).await? else { return Ok(None) };
        // Another version's fields cannot be compared.
        if live["apiVersion"] == id.api_version {
            let manifest = state.value["manifest"].to_json();
            let differences = manager.differences(&object.kind, &manifest, &live, &[]).await?;
            if !differences.is_empty() {
                let drifted = drift::with_live_values(&manifest, &differences);
                state.value.set("manifest", typed_like(&state.value["manifest"], &drifted));
            }
        }
        Ok(Some(state))
    }

    async fn plan(&self, _: &Call, _: &Connection, request: PlanRequest) -> Result<Plan, Diagnostic> {
        let prior = request.prior.unwrap_or_default().value;
        let is_same_object = naming(&prior["manifest"]) == naming(&request.config["manifest"]);
        let planned = request.config.with("id", if is_same_object { &prior["id"] } else { &Value::Unknown });
        // A wait that is owed makes the state differ too.
        let waits = planned != prior && wait::is_asked_for(&planned);
        Ok(planned.with(UNFINISHED, if waits { Value::Unknown } else { Value::Null }).into())
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let manager = connection.manager_for(call, TIMEOUTS, &change.planned, Operation::Create)?;
        apply(&manager, Phase::Create, change).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let manager = connection.manager_for(call, TIMEOUTS, &change.planned, Operation::Update)?;
        apply(&manager, Phase::Update, change).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let manager = connection.manager_for(call, TIMEOUTS, &state.value, Operation::Delete)?;
        match stored_fields(&manager, &state.value, &state.private).await? {
            Some(fields) => owned::release(&manager, &fields).await,
            None => Ok(()),
        }
    }
}

async fn apply(manager: &Manager<'_>, phase: Phase, change: Change) -> Result<State, Failure> {
    let Change { prior, mut planned, mut private, .. } = change;
    let (found, goal) = (target(manager, &planned).await?, wait::goal(&planned)?);
    let object = &found.0;
    planned.set("id", ObjectId::from(object).import_id());

    let (new, problems) = owned_fields(manager, object, &planned, &Private::default()).await?;
    if !problems.is_empty() {
        let error = Diagnostic::error(
            format!("The manifest does not fit {object}"),
            format!("  {}", problems.join("\n  ")),
        );
        return Err(at_manifest(&new.id, error).into());
    }
    let old = if prior.is_null() { None } else { stored_fields(manager, &prior, &private).await? };
    match owned::take(manager, &found, old.as_ref(), &new).await {
        Ok(displaced) => private.set(DISPLACED, displaced),
        // The write may have arrived, and a refresh that finds it so must not forget the wait.
        Err(error) if phase == Phase::Update && !goal.is_empty() => {
            return Err(Failure::keeping(State { value: prior.with(UNFINISHED, PENDING), private }, error));
        }
        Err(error) => return Err(error.into()),
    }
    let state = State { value: planned.with(UNFINISHED, Value::Null), private };
    if goal.is_empty() {
        return Ok(state);
    }
    let waited = match manager.wait_until_present(object).await {
        Ok(written) => manager.wait(object, &written, &goal, [&Json::Null, &new.fields]).await,
        failure => failure,
    };
    match waited {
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
    let live = manager.wait_until_present(&object).await.map_err(|failure| failure.report)?;
    Ok((object, live))
}

/// What a plan or a state owns, and what of it does not fit the kind.
async fn owned_fields(
    manager: &Manager<'_>,
    object: &ObjectRef,
    value: &Value,
    private: &Private,
) -> Result<(OwnedFields, Vec<String>), Diagnostic> {
    let (body, problems) = manager.body(object, &value["manifest"].to_json(), Types::Loose).await?;
    let fields = OwnedFields {
        id: object_id(value),
        fields: without_name(body),
        released: json!({}),
        displaced: private.get(DISPLACED).unwrap_or_default(),
        manager: value["field_manager"].as_text().unwrap_or(MANAGER).into(),
        force: value["force"].as_bool() == Some(true),
    };
    Ok((fields, problems))
}

/// What a state owns. `None` if its kind is gone.
async fn stored_fields(
    manager: &Manager<'_>,
    state: &Value,
    private: &Private,
) -> Result<Option<OwnedFields>, Diagnostic> {
    let Some(object) = manager.locate(&object_id(state)).await? else { return Ok(None) };
    Ok(Some(owned_fields(manager, &object, state, private).await?.0))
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
