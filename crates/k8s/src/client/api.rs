//! What the manager asks of a cluster. [`Cluster`] is the real one, and documents each request.

use async_trait::async_trait;
use base::{Call, Deadline};
use serde_json::Value as Json;

use super::{Apply, Cluster, Create, Delete, Error, Logs, Selection, Watch, WatchAll};
use crate::core::schema::KindSchema;
use crate::core::{ApiKind, ObjectRef};

/// Declares [`Api`] with these requests, and hands each on to the method of [`Cluster`] that has its name.
macro_rules! requests {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $reply:ty;)*) => {
        /// A Kubernetes API.
        #[async_trait]
        pub trait Api: Send + Sync {
            $(
                #[doc = concat!("See `Cluster::", stringify!($name), "`.")]
                async fn $name(&self, call: &Call, deadline: &Deadline, $($argument: $type),*) -> Result<$reply, Error>;
            )*

            /// See [`Cluster::default_namespace`].
            async fn default_namespace(&self) -> Result<String, Error>;

            /// Has the next request for a kind's schema fetch it anew.
            fn forget_schema(&self, kind: &ApiKind);

            /// See [`Cluster::watch`].
            fn watch(&self, object: &ObjectRef, last_seen: Option<&Json>) -> Box<dyn Changes<Option<Json>> + '_>;

            /// See [`Cluster::watch_all`].
            fn watch_all(&self, kind: &ApiKind, selection: &Selection<'_>, since: Option<&str>) -> Box<dyn Changes<Json> + '_>;
        }

        #[async_trait]
        impl Api for Cluster {
            $(
                async fn $name(&self, call: &Call, deadline: &Deadline, $($argument: $type),*) -> Result<$reply, Error> {
                    Cluster::$name(self, call, deadline, $($argument),*).await
                }
            )*

            async fn default_namespace(&self) -> Result<String, Error> {
                Cluster::default_namespace(self).await
            }

            fn forget_schema(&self, kind: &ApiKind) {
                Cluster::forget_schema(self, kind);
            }

            fn watch(&self, object: &ObjectRef, last_seen: Option<&Json>) -> Box<dyn Changes<Option<Json>> + '_> {
                Box::new(Cluster::watch(self, object, last_seen))
            }

            fn watch_all(&self, kind: &ApiKind, selection: &Selection<'_>, since: Option<&str>) -> Box<dyn Changes<Json> + '_> {
                Box::new(Cluster::watch_all(self, kind, selection, since))
            }
        }
    };
}

requests! {
    fn resolve(api_version: &str, kind: &str) -> Option<ApiKind>;
    fn resolve_any_version(group: &str, kind: &str) -> Option<ApiKind>;
    fn known_kinds(api_version: &str) -> Vec<String>;
    fn await_kind(api_version: &str, kind: &str) -> ApiKind;
    fn kinds_allowing(verbs: &[&str]) -> (Vec<ApiKind>, Vec<Error>);
    fn schema(kind: &ApiKind) -> KindSchema;
    fn version() -> Json;

    fn get(object: &ObjectRef) -> Option<Json>;
    fn get_metadata(object: &ObjectRef) -> Option<Json>;
    fn get_for_create(object: &ObjectRef) -> Option<Json>;
    fn list(kind: &ApiKind, selection: &Selection<'_>) -> Vec<Json>;
    fn resource_version(object: &ObjectRef) -> String;
    fn logs(pod: &ObjectRef, logs: Logs<'_>) -> String;

    fn create(object: &ObjectRef, body: &Json, options: Create<'_>) -> Json;
    fn apply(object: &ObjectRef, body: &Json, options: Apply<'_>) -> Json;
    fn merge_patch(object: &ObjectRef, patch: &Json, manager: &str) -> Json;
    fn replace(object: &ObjectRef, body: &Json, manager: &str) -> Json;
    fn delete(object: &ObjectRef, options: Delete<'_>) -> Option<Json>;
    fn post_subresource(object: &ObjectRef, subresource: &str, body: &Json) -> Json;
    fn put_subresource(object: &ObjectRef, subresource: &str, body: &Json) -> Json;
}

/// The states that a watch sees, in order.
#[async_trait]
pub trait Changes<T>: Send + Sync {
    /// The next one. Dropping the future loses nothing.
    async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<T, Error>;
}

#[async_trait]
impl Changes<Option<Json>> for Watch<'_> {
    async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<Option<Json>, Error> {
        Watch::next(self, call, deadline).await
    }
}

#[async_trait]
impl Changes<Json> for WatchAll<'_> {
    async fn next(&mut self, call: &Call, deadline: &Deadline) -> Result<Json, Error> {
        WatchAll::next(self, call, deadline).await
    }
}
