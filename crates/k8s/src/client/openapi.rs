//! The cluster's OpenAPI documents. Each is fetched when it is first needed, and a failure is never remembered.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base::{Backoff, Call, Deadline};
use serde_json::Value as Json;
use tokio::time::Instant;

use super::{Cluster, Error};
use crate::core::ApiKind;
use crate::core::reference::group_version_path;
use crate::core::schema::{KindSchema, take_definitions};

const ROOT: &str = "/openapi/v3";

/// How long a new CRD's schema may take to be published after its kind is served.
const PUBLISHING: Duration = Duration::from_secs(5);

/// What is known of each API version. Its lock makes parallel resources share one request.
#[derive(Default)]
pub(super) struct Cache(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Document>>>>);

#[derive(Default)]
struct Document {
    definitions: Arc<Json>,
    /// Kinds that it lacked even after a wait, as those of an aggregated API may.
    unpublished: HashSet<String>,
}

/// One version of an API group, as the cluster describes it.
pub struct PublishedVersion {
    /// The kinds whose objects can be made, read and changed.
    pub kinds: Vec<ApiKind>,
    /// The `components.schemas` of its document, with their descriptions.
    pub definitions: Json,
}

impl Cluster {
    /// Every version of an API group. There are none if the cluster lacks it.
    pub async fn published_group(
        &self,
        call: &Call,
        deadline: &Deadline,
        group: &str,
    ) -> Result<Vec<PublishedVersion>, Error> {
        let mut versions = Vec::new();
        for api_version in self.versions_of(call, deadline, group).await? {
            let kinds =
                self.kinds_of_version(call, deadline, &api_version, &["create", "get", "patch"]).await?;
            // This waits for the schemas of new CRDs.
            for kind in &kinds {
                self.schema(call, deadline, kind).await?;
            }
            let Some(kind) = kinds.first() else { continue };
            let path = format!("{ROOT}{}", group_version_path(&kind.group, &kind.version));
            let mut document = self.get_path(call, deadline, &path).await?;
            let definitions = document.pointer_mut("/components/schemas").map(Json::take).unwrap_or_default();
            versions.push(PublishedVersion { kinds, definitions });
        }
        Ok(versions)
    }

    /// The schema of a kind that the cluster serves. It says nothing only if the cluster publishes none.
    pub async fn schema(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
    ) -> Result<KindSchema, Error> {
        let slot = self.schemas.slots().entry(kind.api_version()).or_default().clone();
        let stopped = |stop| Error::new(format!("read the schema of {}", kind.kind), stop);
        let mut document = deadline.bound(slot.lock()).await.map_err(stopped)?;
        let (began, mut backoff) = (Instant::now(), Backoff::default());
        let mut schema = KindSchema::find(document.definitions.clone(), kind.group_kind());
        while !schema.is_published() && !document.unpublished.contains(&kind.kind) {
            let is_last_try = began.elapsed() > PUBLISHING;
            match self.fetch_definitions(call, deadline, kind).await {
                Ok(definitions) => document.definitions = definitions.into(),
                // Only a missing path is retried here. The request has retried other faults itself.
                Err(error) if is_last_try || !error.is_path_missing() => return Err(error),
                Err(error) => log::debug!("{error}"),
            }
            schema = KindSchema::find(document.definitions.clone(), kind.group_kind());
            if !schema.is_published() && is_last_try {
                document.unpublished.insert(kind.kind.clone());
            } else if !schema.is_published() {
                deadline.sleep(backoff.pause()).await.map_err(stopped)?;
            }
        }
        Ok(schema)
    }

    /// Makes the next call fetch the schema of this kind again.
    pub(crate) fn forget_schema(&self, kind: &ApiKind) {
        self.schemas.slots().remove(&kind.api_version());
    }

    /// Null only if the server's own index bears out that there is no such document.
    async fn fetch_definitions(
        &self,
        call: &Call,
        deadline: &Deadline,
        kind: &ApiKind,
    ) -> Result<Json, Error> {
        let path = group_version_path(&kind.group, &kind.version);
        let error = match self.get_path(call, deadline, &format!("{ROOT}{path}")).await {
            Ok(mut document) => return Ok(take_definitions(&mut document).unwrap_or_default()),
            Err(error) if error.is_path_missing() => error,
            Err(error) => return Err(error),
        };
        let index = self.get_path(call, deadline, ROOT).await?;
        let is_unlisted = index["paths"].as_object().is_some_and(|paths| !paths.contains_key(&path[1..]));
        if is_unlisted { Ok(Json::Null) } else { Err(error) }
    }
}

impl Cache {
    fn slots(&self) -> std::sync::MutexGuard<'_, HashMap<String, Arc<tokio::sync::Mutex<Document>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
