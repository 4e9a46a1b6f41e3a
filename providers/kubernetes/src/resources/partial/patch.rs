//! `kubernetes_patch`: any fields of any object, given as a partial manifest.

use k8s::core::managers::PATCH as MANAGER;
use k8s::core::{ObjectId, ObjectRef, drift};
use k8s::manager::{Manager, OwnedFields, Types};
use runs::Operation;
use serde_json::{Value as Json, json};
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, Plan, PlanRequest, Private, Resource, Schema, State,
    Type, Value, async_trait,
};

use super::address::text;
use super::inherited::{refuse_blank, with_writer_arguments};
use super::owned;
use crate::connection::Connection;
use crate::resources::shared::dynamic::typed_like;
use crate::resources::shared::manifests::{at_manifest, id_of, namespace_problem, naming};

/// Where private data has the values that the patch has overwritten.
const DISPLACED: &str = "windlass_displaced";

pub(super) struct Patch;

#[async_trait]
impl Resource<Connection> for Patch {
    fn schema(&self) -> Schema {
        let manifest = "The object's apiVersion, kind, name and namespace, and the fields to own.";
        let block = Block::new("Some fields of an object that something else made.")
            .attribute("manifest", Attribute::required(Type::Dynamic, manifest))
            .attribute("id", Attribute::computed(Type::String, "The object's name in full."));
        with_writer_arguments(block, MANAGER).into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        refuse_blank(call, config, "field_manager");
        let manifest = &config["manifest"];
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
        Ok(request.config.with("id", if is_same_object { &prior["id"] } else { &Value::Unknown }).into())
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.update(call, connection, change).await
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        let Change { prior, mut planned, mut private, .. } = change;
        let manager = owned::manager(call, connection, Operation::Update)?;
        let found = owned::require(&manager, &object_id(&planned)).await?;
        planned.set("id", ObjectId::from(&found.0).import_id());

        let (new, problems) = owned_fields(&manager, &found.0, &planned, &Private::default()).await?;
        if !problems.is_empty() {
            let error = Diagnostic::error(
                format!("The manifest does not fit {}", found.0),
                format!("  {}", problems.join("\n  ")),
            );
            return Err(at_manifest(&new.id, error).into());
        }
        let old = if prior.is_null() { None } else { stored_fields(&manager, &prior, &private).await? };
        private.set(DISPLACED, owned::take(&manager, &found, old.as_ref(), &new).await?);
        Ok(State { value: planned, private })
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let manager = owned::manager(call, connection, Operation::Delete)?;
        match stored_fields(&manager, &state.value, &state.private).await? {
            Some(fields) => owned::release(&manager, &fields).await,
            None => Ok(()),
        }
    }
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
