//! Finding releases: one to import, or all for `terraform query`.

use std::collections::BTreeSet;

use k8s::core::json::text;
use k8s_terraform::sets::Views;
use operation::Operation;
use tfplugin::{
    Block, Call, Diagnostic, Import, ListRequest, ListResource, Listed, Results, State, Value, async_trait,
};

use super::context::Context;
use super::state::{Known, Origin};
use super::{refresh, schema};
use crate::client::Client;

pub async fn import(call: &Call, client: &Client, import: &Import) -> Result<State, Diagnostic> {
    let (namespace, name) = match import {
        Import::Id(id) => {
            id.split_once('/').filter(|(namespace, _)| !namespace.is_empty()).ok_or_else(|| {
                Diagnostic::error(
                    "Invalid import id",
                    format!("{id:?} is not NAMESPACE/NAME, such as \"default/shop\"."),
                )
            })?
        }
        Import::Identity(identity) => (
            identity["namespace"].as_text().unwrap_or(&client.default_namespace),
            identity["release_name"].as_str().unwrap_or_default(),
        ),
    };
    chart::Release::validate_name(name)
        .map_err(|error| Diagnostic::error("Invalid import id", format!("In Helm, {error}.")))?;
    let missing = || {
        Diagnostic::error(
            "There is no such release",
            format!("The namespace {namespace:?} has no release {name:?}."),
        )
    };
    find(call, client, namespace, name).await?.ok_or_else(missing)
}

async fn find(
    call: &Call,
    client: &Client,
    namespace: &str,
    name: &str,
) -> Result<Option<State>, Diagnostic> {
    let arguments = schema::with_defaults(Value::object([("name", name)]), namespace);
    let manager = &client.manager(call, &arguments, Operation::Read)?;
    let mut known = Known::default();
    known.origin = Origin::Imported;
    let blank = known.save(arguments.clone(), &Views::default(), &Value::Null);
    let mut found = refresh::refresh(&Context::new(client, manager, &arguments), &blank).await?;
    if let Some(State { value, .. }) = &mut found {
        value.set("chart", value["metadata"]["chart"].clone());
    }
    Ok(found)
}

/// `list "helm_release"`
pub struct Releases;

#[async_trait]
impl ListResource<Client> for Releases {
    fn schema(&self) -> Block {
        Block::new(
            "Helm releases, to import. A record does not say where its chart came from, so add `repository`.",
        )
        .attribute("namespace", crate::schema::text("Where to look. The default is every namespace."))
    }

    async fn list(
        &self,
        call: &Call,
        client: &Client,
        request: ListRequest,
        results: Results,
    ) -> Result<(), Diagnostic> {
        let (manager, namespace) =
            (&client.manager(call, &Value::Null, Operation::Read)?, request.config["namespace"].as_text());
        let stored = client.driver.list(manager, namespace, "status notin (superseded,uninstalled)").await;
        let stored =
            stored.map_err(|error| Context::new(client, manager, &Value::Null).storage_error(&error))?;
        let names = stored.iter().map(|stored| &stored["metadata"]);
        let names: BTreeSet<_> =
            names.map(|metadata| (text(&metadata["namespace"]), text(&metadata["labels"]["name"]))).collect();
        for (namespace, name) in names {
            let state = match request.includes_state {
                true => find(call, client, namespace, name).await?.map(|state| state.value),
                false => Some(Value::object([("namespace", namespace), ("name", name)])),
            };
            if let Some(state) = state
                && !results.send(Listed { display_name: format!("{namespace}/{name}"), state }).await
            {
                break;
            }
        }
        Ok(())
    }

    /// A release's values may be secrets, so they are not written to a file. `reuse_values` keeps them meanwhile.
    async fn generate_config(
        &self,
        _: &Call,
        _: &Client,
        state: &Value,
    ) -> Result<Option<Value>, Diagnostic> {
        let has_values = state["metadata"]["values"].as_str() != Some("{}");
        let config =
            Value::object(["name", "namespace", "chart", "version"].map(|name| (name, &state[name])));
        Ok(Some(config.with("reuse_values", has_values.then_some(true))))
    }
}
