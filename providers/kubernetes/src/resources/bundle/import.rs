//! Finding a bundle's objects by their label.

use std::collections::BTreeSet;

use k8s::client::{Error, Selection};
use k8s::core::json::uid;
use k8s::core::ordering::Placement;
use k8s::core::{ApiKind, ObjectId, managers};
use k8s::manager::Manager;
use k8s_terraform::warnings::lines;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

use super::inventory::{Inventory, Record};
use super::key::Key;
use super::owner::{MANAGER, Owner, is_label_value};
use super::parallel::{self, REQUESTS};

/// The state of the bundle with this id, which is `name` or `namespace/name`.
///
/// It has only the objects' names, since which of their fields are sensitive is not known yet.
pub(super) async fn import(manager: &Manager<'_>, id: &str) -> Result<Value, Diagnostic> {
    let (namespace, name) =
        id.split_once('/').map_or((None, id), |(namespace, name)| (Some(namespace), name));
    if !is_label_value(name) {
        return Err(Diagnostic::error(
            "Invalid import id",
            "Write the bundle's `name`, or `namespace/name`.",
        ));
    }
    let wanted = Owner { name: name.into(), namespace: namespace.unwrap_or_default().into() };
    let mut objects = labelled(manager, &wanted).await?;
    // Controllers copy labels to the objects that they make.
    objects.retain(|live| managers::names(live).contains(MANAGER));
    objects.retain(|live| namespace.is_none() || Owner::of(live).as_ref() == Some(&wanted));
    let owners: BTreeSet<_> = objects.iter().filter_map(Owner::of).collect();
    let owner = match owners.first() {
        Some(owner) if owners.len() == 1 => owner,
        Some(_) => {
            let detail = format!(
                "Write the id as `namespace/name`, or `/name` for no namespace:\n\n{}",
                lines(&owners)
            );
            return Err(Diagnostic::error(format!("Several bundles are named {name:?}"), detail));
        }
        None => {
            let detail =
                "No object has its label. To take over objects that something else made, set `adopt = true`.";
            return Err(Diagnostic::error(format!("Cannot find {wanted}"), detail));
        }
    };
    let inventory = Inventory {
        is_created: true,
        releases: 1,
        records: objects.iter().map(record).collect(),
        ..Inventory::default()
    };
    let namespace = Some(owner.namespace.as_str()).filter(|namespace| !namespace.is_empty());
    Ok(inventory.save(Value::object([("name", Some(name)), ("namespace", namespace)])))
}

fn record(live: &Json) -> (Key, Record) {
    let (id, placement) = (ObjectId::of(live), Placement::of(live).ok());
    let record = Record {
        view: ObjectId { namespace: String::new(), ..id.clone() }.stub().to_string(),
        api_version: id.api_version.clone(),
        uid: uid(live).map(Into::into),
        is_in_doubt: true,
        wave: placement.as_ref().map_or(0, |placement| placement.wave),
        is_hook: placement.is_some_and(|placement| placement.hook.is_some()),
        ..Record::default()
    };
    (Key::of(&id), record)
}

/// The objects of every kind with the label of this name. A user who may not list the whole cluster gets those in
/// the bundle's namespace.
async fn labelled(manager: &Manager<'_>, owner: &Owner) -> Result<Vec<Json>, Error> {
    let labels = &owner.selector();
    let list = |kind: ApiKind| async move {
        // Kinds that the user never wrote would each give a warning of deprecation.
        let quiet = Call::new(manager.call.cancellation().clone());
        let (manager, everywhere) = (
            Manager { call: &quiet, ..manager.clone() },
            Selection { labels: Some(labels), ..Selection::default() },
        );
        match manager.list(&kind, &everywhere).await {
            Err(error) if error.is_forbidden() && kind.namespaced && !owner.namespace.is_empty() => {
                manager.list(&kind, &Selection { namespace: Some(&owner.namespace), ..everywhere }).await
            }
            listed => listed,
        }
    };
    let (kinds, broken) =
        manager.cluster.kinds_allowing(manager.call, &manager.deadline, &["list", "patch"]).await?;
    for error in broken {
        manager.call.report(Diagnostic::warning(
            "An API was not searched for the bundle's objects",
            error.to_string(),
        ));
    }
    let mut objects = Vec::new();
    for listed in parallel::each(REQUESTS, kinds, list).await {
        match listed {
            Ok(listed) => objects.extend(listed),
            Err(error) if error.is_forbidden() || error.is_not_served() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(objects)
}
