//! From an object's name as it was written to the object.

use serde_json::Value as Json;

use super::Manager;
use crate::client::{Error, Selection};
use crate::core::{ApiKind, ObjectId, ObjectRef};

impl Manager<'_> {
    /// Where the object is, in another API version if its own is served no more. `None` if the kind is gone.
    pub async fn locate(&self, id: &ObjectId) -> Result<Option<ObjectRef>, Error> {
        let Self { cluster, call, deadline, .. } = self;
        let kind = match cluster.resolve(call, deadline, &id.api_version, &id.kind).await? {
            None => cluster.resolve_any_version(call, deadline, id.group_kind().0, &id.kind).await?,
            found => found,
        };
        match kind {
            Some(kind) => self.place(&kind, id).await.map(Some),
            None => Ok(None),
        }
    }

    /// Where to write the object, in just its own API version. This waits a little for a CRD that was just made.
    pub async fn locate_for_write(&self, id: &ObjectId) -> Result<ObjectRef, Error> {
        self.place(&self.cluster.await_kind(self.call, &self.deadline, &id.api_version, &id.kind).await?, id)
            .await
    }

    /// Locates and reads the object, if it exists.
    pub async fn find(&self, id: &ObjectId) -> Result<Option<(ObjectRef, Json)>, Error> {
        let Some(object) = self.locate(id).await? else { return Ok(None) };
        Ok(self.get(&object).await?.map(|live| (object, live)))
    }

    /// The object as it is now, if it exists.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Json>, Error> {
        self.cluster.get(self.call, &self.deadline, object).await
    }

    /// The objects of a kind that match a selection.
    pub async fn list(&self, kind: &ApiKind, selection: &Selection<'_>) -> Result<Vec<Json>, Error> {
        self.cluster.list(self.call, &self.deadline, kind, selection).await
    }

    /// An object that names no namespace is in the context's.
    pub(super) async fn place(&self, kind: &ApiKind, id: &ObjectId) -> Result<ObjectRef, Error> {
        Ok(match id.namespace.as_str() {
            "" => kind.object(&self.cluster.default_namespace().await?, &id.name),
            namespace => kind.object(namespace, &id.name),
        })
    }
}
