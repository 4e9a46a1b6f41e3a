//! Finding a bundle whose state was lost: by its record, or failing that by its objects' labels.

use std::collections::BTreeSet;

use k8s::applier::{Applier, Dialect, Key, Storage};
use k8s::client::Selection;
use k8s::core::json::{text, uid};
use k8s::core::ordering::Placement;
use k8s::core::{ApiKind, ObjectId, managers};
use k8s_terraform::connection::Connection;
use k8s_terraform::sets::Masking;
use k8s_terraform::warnings::lines;
use operation::Operation;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

use super::arguments::TIMEOUTS;
use super::dialect::{BundleDialect, MANAGER, Name, id_of, is_label_value};
use super::legacy::{Legacy, LegacyObject};
use super::state::Inventory;
use super::{Bundle, reporter};

impl Bundle {
    /// The state of the bundle with this id, which is `name` or `namespace/name`. The refresh that follows adds the views.
    pub(super) async fn find(
        &self,
        call: &Call,
        connection: &Connection,
        id: &str,
    ) -> Result<Value, Diagnostic> {
        let manager = &connection.manager_for(call, TIMEOUTS, &Value::Null, Operation::Read)?;
        let (namespace, name) =
            id.split_once('/').map_or((None, id), |(namespace, name)| (Some(namespace), name));
        if !is_label_value(name) {
            return Err(Diagnostic::error(
                "Invalid import id",
                "Write the bundle's `name`, or `namespace/name`.",
            ));
        }
        let wanted = &BundleDialect::named(Name {
            name: name.into(),
            namespace: namespace.unwrap_or_default().into(),
        });
        let applier = self.applier(manager, wanted);
        let mut objects = labelled(applier, wanted).await?;
        objects.retain(|live| namespace.is_none() || Name::of(live).as_ref() == Some(&wanted.name));
        let names: BTreeSet<_> = objects.iter().filter_map(Name::of).collect();
        if names.len() > 1 {
            let detail = format!(
                "Write the id as `namespace/name`, or `/name` for no namespace:\n\n{}",
                lines(&names)
            );
            return Err(Diagnostic::error(format!("Several bundles are named {name:?}"), detail));
        }
        let name = names.first().unwrap_or(&wanted.name);
        let inventory = match recorded(applier, name, &objects).await? {
            Some(inventory) => inventory,
            None if objects.is_empty() => {
                let detail = "It has no record, and no object has its label. To take over objects that something else \
                              made, set `adopt = true`.";
                return Err(Diagnostic::error(format!("Cannot find {name}"), detail));
            }
            None => unrecorded(&objects),
        };
        let namespace = Some(name.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let state = Value::object([("name", Some(name.name.as_str())), ("namespace", namespace)]);
        Ok(inventory.save(state.with("objects", Value::object::<&str, &str>([])), false))
    }
}

/// The inventory from the bundle's record, which may be in any namespace.
async fn recorded(
    applier: Applier<'_>,
    name: &Name,
    objects: &[Json],
) -> Result<Option<Inventory>, Diagnostic> {
    let manager = applier.manager;
    let usual = if name.namespace.is_empty() {
        manager.cluster.default_namespace().await?
    } else {
        name.namespace.clone()
    };
    let fields = format!("metadata.name={}", name.record_name());
    let secrets = applier
        .search(vec![ApiKind::secrets()], Selection { fields: Some(&fields), ..Selection::default() }, None)
        .await?;
    let elsewhere = secrets.iter().map(|secret| text(&secret["metadata"]["namespace"]));
    let ids: BTreeSet<_> = objects.iter().map(id_of).filter(|id| !id.is_empty()).collect();
    for namespace in [usual.as_str()].into_iter().chain(elsewhere) {
        let progress = name.storage(namespace).load_progress(manager).await;
        let progress =
            progress.map_err(|error| reporter(manager.call, &Masking::default()).storage_error(&error))?;
        if let Some(progress) =
            progress.filter(|progress| ids.is_empty() || ids.contains(progress.id.as_str()))
        {
            let mut inventory = Inventory { is_created: true, ..Inventory::default() };
            inventory.follow(&progress, namespace);
            inventory.stamp.clear();
            return Ok(Some(inventory));
        }
    }
    Ok(None)
}

/// The inventory of objects whose record is lost, or that release 0.2.0 made. It has only their names.
fn unrecorded(objects: &[Json]) -> Inventory {
    let record = |live: &Json| {
        let (id, placement) = (ObjectId::of(live), Placement::of(live).ok());
        let object = LegacyObject {
            view: ObjectId { namespace: String::new(), ..id.clone() }.stub().to_string(),
            api_version: id.api_version.clone(),
            uid: uid(live).map(Into::into),
            is_in_doubt: true,
            wave: placement.as_ref().map_or(0, |placement| placement.wave),
            is_hook: placement.is_some_and(|placement| placement.hook.is_some()),
            ..LegacyObject::default()
        };
        (Key::of(&id), object)
    };
    let legacy = Legacy {
        is_created: true,
        releases: 1,
        records: objects.iter().map(record).collect(),
        ..Legacy::default()
    };
    let mut inventory = legacy.inventory(Masking::default());
    if let Some(id) = objects.iter().map(id_of).find(|id| !id.is_empty()) {
        inventory.id = id.into();
    }
    inventory
}

/// The objects of every kind that a bundle of this name has written.
async fn labelled(applier: Applier<'_>, dialect: &BundleDialect) -> Result<Vec<Json>, Diagnostic> {
    let (manager, labels) = (applier.manager, dialect.selector());
    let (kinds, broken) =
        manager.cluster.kinds_allowing(manager.call, &manager.deadline, &["list", "patch"]).await?;
    for error in broken {
        manager.call.report(Diagnostic::warning(
            "An API was not searched for the bundle's objects",
            error.to_string(),
        ));
    }
    let fallback = Some(dialect.name.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    let mut objects =
        applier.search(kinds, Selection { labels: Some(&labels), ..Selection::default() }, fallback).await?;
    // Controllers copy labels to the objects that they make.
    objects.retain(|live| managers::names(live).contains(MANAGER));
    Ok(objects)
}
