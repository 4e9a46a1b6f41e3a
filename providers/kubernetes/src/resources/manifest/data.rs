//! `kubernetes_resource` and `kubernetes_resources`, which read objects of any kind, whole.

use std::time::Duration;

use k8s::client::Selection;
use k8s::core::body::hide_last_applied_secret;
use k8s::core::{ApiKind, ObjectId};
use k8s_terraform::connection::Connection;
use operation::Deadline;
use tfplugin::{Attribute, Block, Call, DataSource, Diagnostic, Nested, Type, Value, async_trait};

use crate::resources::shared::{listing, lookup};

const TIMEOUT: Duration = Duration::from_secs(600);

/// One object, by name.
pub(super) struct One;

/// The objects that match selectors.
pub(super) struct Many;

fn block(description: &'static str) -> Block {
    Block::new(description)
        .attribute("api_version", Attribute::required(Type::String, "Such as `v1` or `apps/v1`."))
        .attribute("kind", Attribute::required(Type::String, "Such as `ConfigMap`."))
}

fn namespace_attribute() -> Attribute {
    Attribute::optional(Type::String, "The default is `default`. A cluster-wide kind ignores it.")
}

/// The object that `kubernetes_resource` names.
fn id(config: &Value) -> ObjectId {
    let (metadata, text) =
        (&config["metadata"][0], |value: &Value| value.as_str().unwrap_or_default().to_owned());
    ObjectId {
        api_version: text(&config["api_version"]),
        kind: text(&config["kind"]),
        namespace: metadata["namespace"].as_text().unwrap_or("default").into(),
        name: text(&metadata["name"]),
    }
}

async fn kind(
    call: &Call,
    connection: &Connection,
    deadline: &Deadline,
    config: &Value,
) -> Result<ApiKind, Diagnostic> {
    let [api_version, kind] = ["api_version", "kind"].map(|name| config[name].as_str().unwrap_or_default());
    let found = connection.cluster()?.await_kind(call, deadline, api_version, kind).await;
    found.map_err(|error| Diagnostic::from(error).at("kind"))
}

#[async_trait]
impl DataSource<Connection> for One {
    fn schema(&self) -> Block {
        let metadata = Block::new("Which object to read.")
            .attribute("name", Attribute::required(Type::String, "Its name."))
            .attribute("namespace", namespace_attribute());
        lookup::with_wait(block("Reads one object of any kind."))
            .attribute("object", Attribute::optional_computed(Type::Dynamic, "The object, with its status."))
            .block("metadata", Nested::at_most_one(metadata).required())
    }

    fn validate(&self, call: &Call, config: &Value) {
        lookup::validate(call, config, &id(config));
    }

    async fn read(&self, call: &Call, connection: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let (manager, id) = (lookup::manager(call, connection, &config)?, id(&config));
        let located = match lookup::waits(&config) {
            true => manager.wait_until_served(&id).await,
            false => manager.locate_for_write(&id).await,
        };
        let object = located.map_err(|error| Diagnostic::from(error).at("kind"))?;
        let Some(mut live) = lookup::read(&manager, &object, &config).await? else {
            let detail = format!(
                "Check its name and namespace. {} To ask whether an object exists, use kubernetes_resources with a \
                 field_selector such as \"metadata.name=web\".",
                lookup::ADVICE
            );
            return Err(Diagnostic::error(format!("{object} was not found"), detail));
        };
        hide_last_applied_secret(&mut live);
        Ok(config.with("object", Value::from_json(&live)))
    }
}

#[async_trait]
impl DataSource<Connection> for Many {
    fn schema(&self) -> Block {
        listing::with_selectors(listing::with_namespaces(block(
            "Reads the objects of any kind that match selectors.",
        )))
        .attribute(
            "limit",
            Attribute::optional(Type::Number, "The most objects to return. Unset or 0 returns all."),
        )
        .attribute(
            "objects",
            Attribute::optional_computed(Type::Dynamic, "The objects, each with its status."),
        )
    }

    fn validate(&self, call: &Call, config: &Value) {
        listing::validate(call, config);
        if config["limit"].as_number().is_some() && config["limit"].as_i64().is_none_or(|limit| limit < 0) {
            call.report(
                Diagnostic::error("Invalid limit", "It must be a whole number, 0 or more.").at("limit"),
            );
        }
    }

    async fn read(&self, call: &Call, connection: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let deadline = Deadline::new(call, TIMEOUT);
        let selection = Selection {
            limit: config["limit"]
                .as_i64()
                .and_then(|limit| usize::try_from(limit).ok())
                .filter(|limit| *limit > 0),
            ..listing::selection(&config)
        };
        let kind = kind(call, connection, &deadline, &config).await?;
        let mut objects = connection.cluster()?.list(call, &deadline, &kind, &selection).await?;
        objects.iter_mut().for_each(hide_last_applied_secret);
        Ok(config.with("objects", Value::list(objects.into_iter().map(|object| Value::from_json(&object)))))
    }
}
