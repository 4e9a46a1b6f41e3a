//! Bulk import for `kubernetes_manifest`.

use k8s::core::body::visible;
use k8s::core::json::uid;
use k8s::core::{ApiKind, ObjectId, ObjectRef};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Diagnostic, Type, Value, async_trait};

use crate::resources::shared::listing::{self, Importable};
use crate::resources::shared::{default_labels, manifests};

pub(super) struct Manifest;

#[async_trait]
impl Importable for Manifest {
    fn type_name(&self) -> &'static str {
        "kubernetes_manifest"
    }

    /// Only the argument that a generated configuration has.
    fn resource_block(&self) -> Block {
        Block::default().attribute("manifest", Attribute::required(Type::Dynamic, ""))
    }

    fn list_block(&self) -> Block {
        listing::with_namespaces(Block::new("Finds objects of any kind to import."))
            .attribute("api_version", Attribute::required(Type::String, "Such as `v1` or `apps/v1`."))
            .attribute("kind", Attribute::required(Type::String, "Such as `ConfigMap`."))
    }

    async fn kind(&self, manager: &Manager<'_>, config: &Value) -> Result<ApiKind, Diagnostic> {
        let [api_version, kind] =
            ["api_version", "kind"].map(|name| config[name].as_str().unwrap_or_default());
        let found = manager.cluster.await_kind(manager.call, &manager.deadline, api_version, kind).await;
        found.map_err(|error| Diagnostic::from(error).at("kind"))
    }

    fn object_id(&self, state: &Value) -> ObjectId {
        manifests::id_of(&state["object"])
    }

    fn import_id(&self, object: &ObjectRef) -> String {
        ObjectId::from(object).import_id()
    }

    fn stub(&self, object: &ObjectRef) -> Value {
        Value::object([("object", Value::from_json(&ObjectId::from(object).stub()))])
    }

    fn state(&self, _: &Connection, _: &ObjectRef, live: &Json) -> Value {
        let object = Value::from_json(&visible(live));
        Value::object([
            ("manifest", object.clone()),
            ("object", object),
            ("status", Value::from_json(&live["status"])),
        ])
        .with("uid", uid(live))
    }

    fn config(&self, connection: &Connection, _: &ObjectRef, live: &Json, mut exported: Json) -> Value {
        let defaults = default_labels::found(connection.default_labels(), live);
        if let Some(Json::Object(metadata)) = exported.get_mut("metadata")
            && let Some(Json::Object(labels)) = metadata.get_mut("labels")
        {
            labels.retain(|key, _| defaults[key.as_str()].is_null());
            if labels.is_empty() {
                metadata.remove("labels");
            }
        }
        Value::object([("manifest", Value::from_json(&exported))])
    }
}
