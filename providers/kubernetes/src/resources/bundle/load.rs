//! From a configuration to its objects: reading, parsing, and asking the cluster which kinds are namespaced.

use std::collections::{BTreeMap, BTreeSet};

use k8s::core::ObjectId;
use k8s::manager::Manager;
use k8s_terraform::connection::Connection;
use tfplugin::{Call, Diagnostic, Value};

use super::arguments::Options;
use super::desired::{Context, Object, Scopes, kind_of, known_scopes};
use super::inventory::Inventory;
use super::key::Key;
use super::parallel::{self, REQUESTS};
use super::{documents, source};

/// A configuration's objects.
pub(super) struct Loaded {
    pub objects: BTreeMap<Key, Object>,
    /// See [`documents::fingerprint`].
    pub fingerprint: String,
    /// Whether the keys are certain. Not while the cluster is unknown, or lacks a kind that the bundle does not define.
    pub is_placed: bool,
    /// The kinds that the bundle's own CRDs define, by group and kind.
    pub defined: BTreeSet<(String, String)>,
}

/// Whether the arguments that decide the objects are known.
pub(super) fn is_known(connection: &Connection, config: &Value) -> bool {
    let arguments = ["name", "namespace", "path", "yaml", "sensitive_fields"];
    !connection.default_labels().has_unknown() && arguments.iter().all(|name| !config[*name].has_unknown())
}

pub(super) async fn load(
    call: &Call,
    connection: &Connection,
    manager: Option<&Manager<'_>>,
    config: &Value,
    inventory: &Inventory,
) -> Result<Loaded, Diagnostic> {
    let argument = if config["path"].is_null() { "yaml" } else { "path" };
    let invalid = |detail| Diagnostic::error("The bundle's YAML is invalid", detail).at(argument);
    let documents = documents::parse(source::read(call, config).await?).map_err(invalid)?;
    let mut scopes = known_scopes(&documents, inventory);
    if let Some(manager) = manager {
        let ids = documents.iter().map(|document| &document.id);
        let unknown = ids.filter(|id| !scopes.contains_key(&kind_of(id.group_kind())));
        let kinds = unknown
            .map(|id| ObjectId { name: String::new(), namespace: String::new(), ..id.clone() })
            .collect();
        discover(manager, kinds, &mut scopes).await;
    }
    let namespace = match (config["namespace"].as_text(), manager) {
        (Some(namespace), _) => Some(namespace.to_owned()),
        (None, Some(manager)) => Some(manager.cluster.default_namespace().await?),
        (None, None) => None,
    };
    let is_placed = documents.iter().all(|document| match scopes.get(&kind_of(document.id.group_kind())) {
        Some(true) => namespace.is_some() || !document.id.namespace.is_empty(),
        scope => scope.is_some(),
    });
    let fingerprint = documents::fingerprint(&documents);
    let defined = documents.iter().filter_map(|document| Some(document.defines.clone()?.0)).collect();
    let context = Context {
        options: &Options::of(config),
        inventory,
        scopes: &scopes,
        namespace: &namespace.unwrap_or_default(),
        default_labels: connection.default_labels(),
    };
    Ok(Loaded { objects: context.objects(documents).map_err(invalid)?, fingerprint, is_placed, defined })
}

/// A kind that cannot be found now is left out. Its first write finds it, or says why not.
async fn discover(manager: &Manager<'_>, kinds: BTreeSet<ObjectId>, scopes: &mut Scopes) {
    let locate = |id: ObjectId| async move { manager.locate_for_dry_run(&id).await.ok().flatten() };
    for found in parallel::each(REQUESTS, kinds.into_iter().collect(), locate).await.into_iter().flatten() {
        scopes.insert(kind_of(found.kind.group_kind()), found.kind.namespaced);
    }
}
