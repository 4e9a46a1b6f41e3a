//! `kubernetes_patch`: any fields of any object, given as a partial manifest.

use serde_json::{Value as Json, json};
use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, Plan, PlanRequest, Resource, Schema, State, Type,
    Value, async_trait,
};

use super::address::{Address, text};
use super::hold::{Editor, Hold};
use super::inherited::{refuse_blank, with_writer_arguments};
use crate::manifest::fragment::Fragments;
use crate::provider::Connection;

/// Not `Terraform`, under which a `kubernetes_manifest` may hold the rest of the object.
const MANAGER: &str = "windlass-patch";

#[derive(Default)]
pub(super) struct Patch(Fragments);

#[async_trait]
impl Resource<Connection> for Patch {
    fn schema(&self) -> Schema {
        let manifest = "The object's apiVersion, kind, name and namespace, and the fields to hold.";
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
            call.report(blame(manifest, Diagnostic::error("The manifest names no object", detail)));
        }
        if !manifest["status"].is_null() {
            let warning = Diagnostic::warning(
                "The manifest's status is ignored",
                "Only the object's controller writes it.",
            );
            call.report(blame(manifest, warning));
        }
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        if connection.known_cluster().is_none() {
            return Ok(Some(state));
        }
        let (editor, address) = (Editor::new(call, connection)?, address(&state.value));
        let Some((_, live)) = editor.find(&address).await? else { return Ok(None) };
        // Another version's fields cannot be compared.
        if live["apiVersion"] == address.api_version {
            let manifest =
                self.0.refreshed(call, connection, &editor.deadline, &state.value["manifest"], &live).await;
            state.value.set("manifest", manifest);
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
        let Change { prior, mut planned, private, .. } = change;
        let editor = Editor::new(call, connection)?;
        let mut address = address(&planned);
        if address.namespace.is_empty() {
            address.namespace = connection.cluster()?.default_namespace().await?;
        }
        let found = editor.require(&address).await?;
        address.namespace = found.0.namespace.clone().unwrap_or_default();
        planned.set("id", address.id());

        let (new, problems) = self.hold(call, connection, &editor, &planned).await;
        if !problems.is_empty() {
            let error = Diagnostic::error(
                format!("The manifest does not fit {}", found.0),
                format!("  {}", problems.join("\n  ")),
            );
            return Err(blame(&planned["manifest"], error).into());
        }
        let old =
            if prior.is_null() { None } else { Some(self.hold(call, connection, &editor, &prior).await.0) };
        editor.take(&found, old.as_ref(), &new).await?;
        Ok(State { value: planned, private })
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let editor = Editor::new(call, connection)?;
        editor.release(&self.hold(call, connection, &editor, &state.value).await.0).await
    }
}

impl Patch {
    /// What a plan or a state holds, and what of it does not fit the kind.
    async fn hold(
        &self,
        call: &Call,
        connection: &Connection,
        editor: &Editor<'_>,
        value: &Value,
    ) -> (Hold, Vec<String>) {
        let (body, problems) = self.0.body(call, connection, &editor.deadline, &value["manifest"]).await;
        let hold = Hold {
            address: address(value),
            fields: without_name(body),
            released: json!({}),
            manager: value["field_manager"].as_text().unwrap_or(MANAGER).into(),
            force: value["force"].as_bool() == Some(true),
        };
        (hold, problems)
    }
}

/// A manifest's API version, kind, name and namespace. What lies in an unknown is unknown.
fn naming(manifest: &Value) -> [&Value; 4] {
    fn field<'a>(value: &'a Value, name: &str) -> &'a Value {
        if value.is_unknown() { value } else { &value[name] }
    }
    let metadata = field(manifest, "metadata");
    [
        field(manifest, "apiVersion"),
        field(manifest, "kind"),
        field(metadata, "name"),
        field(metadata, "namespace"),
    ]
}

/// The id keeps the namespace that the context had when the manifest named none.
fn address(value: &Value) -> Address {
    let manifest = &value["manifest"];
    let written = Address::new(text(&manifest["apiVersion"]), text(&manifest["kind"]), &manifest["metadata"]);
    match text(&value["id"]).rsplit_once(",namespace=") {
        Some((_, namespace)) => Address { namespace: namespace.into(), ..written },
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

/// Points a diagnostic at the manifest. Not at a Secret's, since the CLI would print its source.
fn blame(manifest: &Value, diagnostic: Diagnostic) -> Diagnostic {
    if manifest["kind"].as_str() == Some("Secret") { diagnostic } else { diagnostic.at("manifest") }
}
