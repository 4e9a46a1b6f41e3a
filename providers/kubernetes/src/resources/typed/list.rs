//! Bulk import for every generated type.

use k8s::core::export::is_importable;
use k8s::core::json::name;
use k8s::core::schema::KindSchema;
use k8s::core::{ApiKind, ObjectId, ObjectRef};
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use serde_json::Value as Json;
use tfplugin::{Block, Call, Diagnostic, Value, async_trait};

use super::conventions::KubernetesConventions;
use super::generated_config::Generator;
use super::identity;
use super::model::Typed;
use super::user_types::rows;
use crate::resources::shared::listing::{self, Importable};

/// Every type that can be imported.
pub(crate) fn importables() -> impl Iterator<Item = Box<dyn Importable>> {
    stored_types().map(|typed| Box::new(typed) as _)
}

/// The current types of a kind, each with its API version. That of `kind` comes first, and then the newest.
pub(crate) fn importables_of(kind: &ApiKind) -> Vec<(&'static str, Box<dyn Importable>)> {
    let current = stored_types().filter(|typed| {
        typed.row.group_kind() == kind.group_kind()
            && typed.row.successor.is_none()
            && !typed.behaviour.has_default_name()
    });
    // Names sort by version.
    let mut found: Vec<_> =
        current.rev().map(|typed| (typed.row.api_version, Box::new(typed) as _)).collect();
    found.sort_by_key(|(api_version, _)| *api_version != kind.api_version());
    found
}

fn stored_types() -> impl DoubleEndedIterator<Item = Typed> {
    let all = rows().resources.iter().map(|(name, row)| Typed::new(name, row));
    all.filter(|typed| typed.behaviour.is_stored() && !typed.row.read_only)
}

#[async_trait]
impl Importable for Typed {
    fn type_name(&self) -> &'static str {
        self.name
    }

    fn resource_block(&self) -> Block {
        self.block()
    }

    fn list_block(&self) -> Block {
        let block = Block::new(format!("Finds each {} to import.", self.row.kind));
        if self.row.namespaced { listing::with_namespaces(block) } else { block }
    }

    async fn kind(&self, _: &Manager<'_>, _: &Value) -> Result<ApiKind, Diagnostic> {
        Ok(self.row.api_kind(self.row.api_version))
    }

    fn includes(&self, live: &Json, includes_generated: bool) -> bool {
        match self.behaviour.has_default_name() {
            true => name(live) == "default",
            false => includes_generated || is_importable(live),
        }
    }

    fn object_id(&self, state: &Value) -> ObjectId {
        ObjectId::from(&self.row.object(self.row.api_version, state))
    }

    fn import_id(&self, object: &ObjectRef) -> String {
        identity::id(object)
    }

    fn stub(&self, object: &ObjectRef) -> Value {
        self.skeleton(object).value
    }

    fn state(&self, connection: &Connection, object: &ObjectRef, live: &Json) -> Value {
        // Any warning comes again when the object is imported.
        self.refresh(
            &Call::default(),
            connection,
            (object, &KindSchema::default()),
            self.skeleton(object),
            live,
        )
        .value
    }

    fn config(&self, connection: &Connection, object: &ObjectRef, live: &Json, exported: Json) -> Value {
        let conventions = KubernetesConventions::new(self.row, Some(connection));
        let [imported, written] = [live, &exported].map(|fields| self.state(connection, object, fields));
        let generator =
            Generator { table: self.row.table(), mapping: conventions.mapping(), conventions: &conventions };
        generator.block(conventions.mapping().root(), &imported, &written)
    }
}
