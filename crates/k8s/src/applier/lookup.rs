//! Reading many objects with few requests.

use std::collections::{BTreeMap, BTreeSet};

use base::Call;
use serde_json::Value as Json;

use super::parallel::{self, REQUESTS};
use super::{Applier, Key};
use crate::client::{Error, Selection};
use crate::core::json::name;
use crate::core::{ApiKind, ObjectId, ObjectRef};
use crate::manager::Manager;

/// From this many objects of one kind in one namespace, a list by label is cheaper than reading each.
const FEW: usize = 2;
/// From this many, so is a list of all that the namespace has of that kind.
const MANY: usize = 20;

/// What a lookup found. An object that is in neither map does not exist.
#[derive(Default)]
pub struct Found {
    /// The objects that exist, each in the version that it was read in.
    pub objects: BTreeMap<Key, (ObjectRef, Json)>,
    /// Those whose API is down, as it is without its conversion webhook.
    pub unreadable: BTreeMap<Key, Error>,
}

impl Found {
    pub(super) fn extend(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.unreadable.extend(other.unreadable);
    }

    /// Fails, unless only the API of this kind is down. The set's own workloads may be what has to be mended.
    fn failing(group: &ObjectId, names: BTreeSet<String>, error: Error) -> Result<Self, Error> {
        let is_down = error.status().is_some_and(|status| status.code >= 500 || status.code == 429);
        if group.group_kind().is_built_in() || !is_down {
            return Err(error);
        }
        let unreadable =
            names.into_iter().map(|name| (Key::of(&ObjectId { name, ..group.clone() }), error.clone()));
        Ok(Self { unreadable: unreadable.collect(), ..Self::default() })
    }
}

impl Applier<'_> {
    /// Reads objects. Those that are expected to have the set's marks are listed by them.
    pub async fn find(self, ids: Vec<ObjectId>, are_marked: bool) -> Result<Found, Error> {
        let mut groups = BTreeMap::<_, BTreeSet<_>>::new();
        for mut id in ids {
            let name = std::mem::take(&mut id.name);
            groups.entry(id).or_default().insert(name);
        }
        let (manager, labels) = (self.manager, &are_marked.then(|| self.dialect.selector()));
        let list = |(group, names): (ObjectId, BTreeSet<String>)| async move {
            match list(manager, &group, names.clone(), labels.as_deref()).await {
                Err(error) => Ok((Found::failing(&group, names, error)?, Vec::new())),
                listed => listed,
            }
        };
        let (mut found, mut unlisted) = (Found::default(), Vec::new());
        for group in parallel::each(REQUESTS, groups.into_iter().collect(), list).await {
            let (listed, others) = group?;
            found.extend(listed);
            unlisted.extend(others);
        }
        let get = |object: ObjectRef| async move {
            let id = ObjectId::from(&object);
            match manager.get(&object).await {
                Ok(live) => Ok(Found {
                    objects: live.map(|live| (Key::of(&id), (object, live))).into_iter().collect(),
                    ..Found::default()
                }),
                Err(error) => Found::failing(&id, [object.name].into(), error),
            }
        };
        for object in parallel::each(REQUESTS, unlisted, get).await {
            found.extend(object?);
        }
        Ok(found)
    }

    /// The objects of these kinds that match a selection, as far as the user may list them. A user who may not list
    /// the whole cluster gets those in the namespace `fallback`.
    pub async fn search(
        self,
        kinds: Vec<ApiKind>,
        selection: Selection<'_>,
        fallback: Option<&str>,
    ) -> Result<Vec<Json>, Error> {
        // Kinds that the user never wrote would each give a warning of deprecation.
        let quiet = Call::new(self.manager.call.cancellation().clone());
        let manager = &Manager { call: &quiet, ..self.manager.clone() };
        let list = |kind: ApiKind| async move {
            match manager.list(&kind, &selection).await {
                Err(error) if error.is_forbidden() && kind.namespaced && fallback.is_some() => {
                    manager.list(&kind, &Selection { namespace: fallback, ..selection }).await
                }
                listed => listed,
            }
        };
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
}

/// Gives the objects that a list finds, and those that have to be read one by one.
async fn list(
    manager: &Manager<'_>,
    group: &ObjectId,
    mut names: BTreeSet<String>,
    labels: Option<&str>,
) -> Result<(Found, Vec<ObjectRef>), Error> {
    let Some(nameless) = manager.locate(group).await? else { return Ok(Default::default()) };
    let named = |name: String| ObjectRef { name, ..nameless.clone() };
    let mut found = Found::default();
    if names.len() >= if labels.is_some() { FEW } else { MANY } {
        let selection =
            Selection { namespace: nameless.namespace.as_deref(), labels, ..Selection::default() };
        match manager.list(&nameless.kind, &selection).await {
            Ok(listed) => {
                for live in listed {
                    if let Some(object) = names.take(name(&live)).map(named) {
                        found.objects.insert(Key::of(&ObjectId::from(&object)), (object, live));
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
