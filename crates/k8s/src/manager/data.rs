//! Finding out whether deleting an object would take data with it.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::Manager;
use crate::client::{Error, Selection};
use crate::core::json::{items, text, uid};
use crate::core::{ApiKind, GroupKind, ObjectId, data};

impl Manager<'_> {
    /// The uids of those `objects` that [hold data](data::holds_data), or own something that does, at any remove.
    /// Where the owned objects may not be read, every custom resource counts.
    pub async fn holders_of_data(&self, objects: &[&Json]) -> Result<HashSet<String>, Error> {
        let mut holders = HashSet::new();
        // A pod's claims are its ephemeral volumes, and no other built-in kind is known to own any.
        let is_custom = |object: &&&Json| !GroupKind::of(object).is_built_in();
        let namespaces: HashSet<_> =
            objects.iter().filter(is_custom).map(|object| object["metadata"]["namespace"].as_str()).collect();
        for namespace in namespaces {
            match self.owners_of_data(namespace).await {
                Ok(owners) => holders.extend(owners),
                Err(error) if error.is_forbidden() => {
                    holders.extend(
                        objects.iter().filter(is_custom).filter_map(|object| uid(object)).map(Into::into),
                    );
                }
                Err(error) => return Err(error),
            }
        }
        let plain = objects.iter().filter(|object| data::holds_data(object));
        holders.extend(plain.filter_map(|object| uid(object)).map(Into::into));
        Ok(holders)
    }

    /// Follows owner references up from the data in a namespace, or without one in the whole cluster.
    async fn owners_of_data(&self, namespace: Option<&str>) -> Result<HashSet<String>, Error> {
        let mut kinds = vec![ApiKind::new("v1", GroupKind::CLAIM.1, "persistentvolumeclaims", true)];
        if namespace.is_none() {
            let volumes = ApiKind::new("v1", GroupKind::VOLUME.1, "persistentvolumes", false);
            kinds.extend([volumes, ApiKind::namespaces(), ApiKind::definitions()]);
        }
        let (mut owned, mut owners) = (Vec::new(), HashSet::new());
        for kind in kinds {
            owned.extend(self.list(&kind, &Selection { namespace, ..Selection::default() }).await?);
        }
        while let Some(object) = owned.pop() {
            for owner in items(&object["metadata"]["ownerReferences"]) {
                let id = ObjectId {
                    api_version: text(&owner["apiVersion"]).into(),
                    kind: text(&owner["kind"]).into(),
                    namespace: text(&object["metadata"]["namespace"]).into(),
                    name: text(&owner["name"]).into(),
                };
                if id.group_kind() != GroupKind::POD && owners.insert(text(&owner["uid"]).to_owned()) {
                    owned.extend(self.find(&id).await?.map(|(_, live)| live));
                }
            }
        }
        Ok(owners)
    }
}
