//! Reading many objects with few requests.

use std::collections::{BTreeMap, BTreeSet};

use k8s::client::{Error, Selection};
use k8s::core::json::name;
use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::Manager;
use serde_json::Value as Json;

use super::key::Key;
use super::owner::Owner;
use super::parallel::{self, REQUESTS};

/// From this many objects of one kind in one namespace, a list by label is cheaper than reading each.
const FEW: usize = 2;
/// From this many, so is a list of all that the namespace has of that kind.
const MANY: usize = 20;

/// The objects that exist, each in the version that it was read in.
pub(super) type Found = BTreeMap<Key, (ObjectRef, Json)>;

/// Reads objects. Those that are expected to have an `owner` are listed by its label.
pub(super) async fn find(
    manager: &Manager<'_>,
    ids: Vec<ObjectId>,
    owner: Option<&Owner>,
) -> Result<Found, Error> {
    let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
    for mut id in ids {
        let name = std::mem::take(&mut id.name);
        groups.entry(id).or_default().insert(name);
    }
    let groups = groups.into_iter().collect();
    let (mut found, mut unlisted) = (Found::new(), Vec::new());
    for group in parallel::each(REQUESTS, groups, |(group, names)| list(manager, group, names, owner)).await {
        let (listed, others) = group?;
        found.extend(listed);
        unlisted.extend(others);
    }
    let get = |(key, object)| async move {
        Ok::<_, Error>(manager.get(&object).await?.map(|live| (key, (object, live))))
    };
    for object in parallel::each(REQUESTS, unlisted, get).await {
        found.extend(object?);
    }
    Ok(found)
}

/// Gives the objects that a list finds, and those that have to be read one by one.
async fn list(
    manager: &Manager<'_>,
    group: ObjectId,
    mut names: BTreeSet<String>,
    owner: Option<&Owner>,
) -> Result<(Found, Vec<(Key, ObjectRef)>), Error> {
    let Some(place) = manager.locate(&group).await? else { return Ok(Default::default()) };
    let named = |name: String| {
        (Key::of(&ObjectId { name: name.clone(), ..group.clone() }), ObjectRef { name, ..place.clone() })
    };
    let (labels, mut found) = (owner.map(Owner::selector), Found::new());
    if names.len() >= if labels.is_some() { FEW } else { MANY } {
        let selection = Selection {
            namespace: place.namespace.as_deref(),
            labels: labels.as_deref(),
            ..Selection::default()
        };
        match manager.list(&place.kind, &selection).await {
            Ok(listed) => {
                for live in listed {
                    if let Some((key, object)) = names.take(name(&live)).map(named) {
                        found.insert(key, (object, live));
                    }
                }
                // An object that has lost its label is not gone.
                names.retain(|_| labels.is_some());
            }
            Err(error) if error.is_forbidden() || error.is_not_served() => {}
            Err(error) => return Err(error),
        }
    }
    Ok((found, names.into_iter().map(named).collect()))
}
