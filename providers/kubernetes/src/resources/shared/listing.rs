//! The arguments that select objects, and what bulk import needs to know of a resource type.

use k8s::client::Selection;
use k8s::core::export::is_importable;
use k8s::core::{ApiKind, ObjectId, ObjectRef};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Call, Diagnostic, Type, Value, async_trait};

/// A resource type whose objects can be found, imported and given a configuration.
#[async_trait]
pub trait Importable: Send + Sync {
    fn type_name(&self) -> &'static str;

    /// The managed resource's schema.
    fn resource_block(&self) -> Block;

    /// The arguments of its list, besides the selectors.
    fn list_block(&self) -> Block;

    /// The kind that a list with this configuration is of.
    async fn kind(&self, manager: &Manager<'_>, config: &Value) -> Result<ApiKind, Diagnostic>;

    /// Whether an object of that kind belongs in the list.
    fn includes(&self, live: &Json, includes_generated: bool) -> bool {
        includes_generated || is_importable(live)
    }

    /// The object that a state is about.
    fn object_id(&self, state: &Value) -> ObjectId;

    fn import_id(&self, object: &ObjectRef) -> String;

    /// A state that only names the object.
    fn stub(&self, object: &ObjectRef) -> Value;

    /// The state that an import would give.
    fn state(&self, connection: &Connection, object: &ObjectRef, live: &Json) -> Value;

    /// The shortest configuration that plans nothing after an import. `exported` is what people wrote of `live`.
    fn config(&self, connection: &Connection, object: &ObjectRef, live: &Json, exported: Json) -> Value;
}

pub fn with_namespaces(block: Block) -> Block {
    let namespace = "The default is `default`. A cluster-wide kind ignores it.";
    block
        .attribute("namespace", Attribute::optional(Type::String, namespace))
        .attribute("all_namespaces", Attribute::optional(Type::Bool, "Looks in every namespace."))
}

pub fn with_selectors(block: Block) -> Block {
    block
        .attribute("label_selector", Attribute::optional(Type::String, "Such as `app=web,tier!=cache`."))
        .attribute("field_selector", Attribute::optional(Type::String, "Such as `metadata.name=web`."))
}

pub fn validate(call: &Call, config: &Value) {
    if is_for_all_namespaces(config) && config["namespace"].as_text().is_some() {
        let detail = "`namespace` and `all_namespaces` cannot be used together. Remove one of them.";
        call.report(Diagnostic::error("Conflicting arguments", detail).at("all_namespaces"));
    }
}

pub fn selection(config: &Value) -> Selection<'_> {
    Selection {
        namespace: (!is_for_all_namespaces(config))
            .then(|| config["namespace"].as_text().unwrap_or("default")),
        labels: config["label_selector"].as_text(),
        fields: config["field_selector"].as_text(),
        limit: None,
    }
}

fn is_for_all_namespaces(config: &Value) -> bool {
    config["all_namespaces"].as_bool() == Some(true)
}
