//! The revisions of one release in the cluster.

use base64::prelude::{BASE64_STANDARD, Engine};
use k8s::applier::{Content, Progress, Set, Storage, StorageError, random_id, save_object};
use k8s::client::Selection;
use k8s::core::compare::decoded;
use k8s::core::json::{name, put, text, uid};
use k8s::core::{ApiKind, ObjectRef};
use k8s::manager::Manager;
use serde_json::{Value as Json, json};
use tfplugin::async_trait;
use tokio::sync::Mutex;

use super::revision::{Annotation, FORMAT};
use super::{Objects, Revision, Status, derive};

/// The kind of object that holds a revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Secret,
    ConfigMap,
}

impl Driver {
    /// Reads `helm_driver` as Helm does. `None` for a driver that keeps nothing in the cluster.
    pub fn named(name: &str) -> Option<Self> {
        match name.to_lowercase().as_str() {
            "" | "secret" | "secrets" => Some(Self::Secret),
            "configmap" | "configmaps" => Some(Self::ConfigMap),
            _ => None,
        }
    }

    fn kind(self) -> ApiKind {
        match self {
            Self::Secret => ApiKind::secrets(),
            Self::ConfigMap => ApiKind::new("v1", "ConfigMap", "configmaps", true),
        }
    }

    /// The Secrets or ConfigMaps that have `owner=helm` and match the selector `labels`.
    pub async fn list(
        self,
        manager: &Manager<'_>,
        namespace: Option<&str>,
        labels: &str,
    ) -> Result<Vec<Json>, StorageError> {
        let labels = format!("owner=helm,{labels}");
        Ok(manager
            .list(&self.kind(), &Selection { namespace, labels: Some(&labels), ..Selection::default() })
            .await?)
    }

    /// The revision in a Secret or a ConfigMap.
    pub fn decode(self, stored: Json) -> Result<Revision, StorageError> {
        let reference = Box::new(self.reference_of(&stored));
        let encoded = match (self, &stored["data"]["release"]) {
            (Self::Secret, data) => decoded(data).unwrap_or_default(),
            (Self::ConfigMap, data) => text(data).into(),
        };
        let Some(revision) = Revision::decode(&encoded, stored) else {
            return Err(StorageError::Damaged(reference));
        };
        match revision.annotation.as_ref().map(|annotation| annotation.format) {
            Some(format) if format > FORMAT => {
                Err(StorageError::UnknownFormat(reference, format.to_string()))
            }
            _ => Ok(revision),
        }
    }

    fn reference_of(self, stored: &Json) -> ObjectRef {
        self.kind().object(text(&stored["metadata"]["namespace"]), name(stored))
    }
}

/// The storage of one release.
pub struct History {
    driver: Driver,
    namespace: String,
    name: String,
    writer: String,
    loaded: Mutex<Loaded>,
}

/// The revisions as they were last read or written.
#[derive(Clone, Default)]
pub struct Loaded {
    /// From the last one that succeeded, or else from the start of the install, to the newest.
    pub revisions: Vec<Revision>,
    /// The objects of each.
    pub sets: Vec<Set>,
    /// The newest revision of a release that was uninstalled with its history kept.
    uninstalled: i64,
    /// Earlier revisions that are still marked as deployed or pending.
    outdated: Vec<Revision>,
    /// What the newest is described as once it has succeeded.
    description: String,
}

impl Loaded {
    /// The version of the newest revision's chart; empty if there is no revision.
    pub fn chart_version(&self) -> String {
        self.newest().map(|(newest, _)| newest.chart("version").into()).unwrap_or_default()
    }

    pub fn newest(&self) -> Option<(&Revision, &Set)> {
        self.revisions.last().zip(self.sets.last())
    }

    /// The last revision that succeeded.
    pub fn deployed(&self) -> Option<(&Revision, &Set)> {
        self.revisions.first().zip(self.sets.first()).filter(|(first, _)| first.status().has_succeeded())
    }

    /// The objects of the [deployed](Self::deployed) revision.
    pub fn deployed_set(&self) -> Option<&Set> {
        self.deployed().map(|(_, set)| set)
    }

    pub fn next_number(&self) -> i64 {
        self.revisions.last().map_or(self.uninstalled, Revision::number).saturating_add(1)
    }

    /// Whether a run of ours has ended before it could mark the revisions before its own.
    pub fn has_outdated(&self) -> bool {
        !self.outdated.is_empty() && self.revisions.last().is_some_and(|newest| newest.progress().is_some())
    }
}

impl History {
    /// Sends nothing yet.
    pub fn new(driver: Driver, namespace: &str, name: &str) -> Self {
        Self {
            driver,
            namespace: namespace.into(),
            name: name.into(),
            writer: random_id(),
            loaded: Mutex::default(),
        }
    }

    pub async fn loaded(&self) -> Loaded {
        self.loaded.lock().await.clone()
    }

    /// A revision of any age.
    pub async fn revision(
        &self,
        manager: &Manager<'_>,
        number: i64,
    ) -> Result<Option<Revision>, StorageError> {
        manager.get(&self.reference(number)).await?.map(|stored| self.driver.decode(stored)).transpose()
    }

    /// Makes the next save begin a revision: a new one, or the newest again. `description` is for its success.
    pub async fn stage(&self, mut revision: Revision, set: Set, status: Status, description: String) {
        let mut loaded = self.loaded.lock().await;
        if loaded.revisions.last().is_some_and(|newest| newest.number() == revision.number()) {
            loaded.sets.pop();
            revision = loaded.revisions.pop().unwrap_or(revision);
        }
        revision.set_status(status, Some("In progress"));
        loaded.revisions.push(revision);
        loaded.sets.push(set);
        loaded.description = description;
    }

    /// Marks the revisions that the newest has outdated, and deletes the oldest until at most `limit` are left.
    pub async fn supersede(&self, manager: &Manager<'_>, limit: Option<usize>) -> Result<(), StorageError> {
        let mut loaded = self.loaded.lock().await;
        let Loaded { revisions, outdated, .. } = &mut *loaded;
        let Some((newest, earlier)) =
            revisions.split_last_mut().filter(|(newest, _)| !newest.stored.is_null())
        else {
            return Ok(());
        };
        let has_succeeded = newest.status().has_succeeded();
        let active = outdated.iter_mut().map(|revision| (revision, true));
        for (revision, is_superseded) in
            active.chain(earlier.iter_mut().map(|revision| (revision, has_succeeded)))
        {
            match revision.status() {
                Status::Deployed if is_superseded => revision.set_status(Status::Superseded, None),
                status if status.is_pending() => {
                    revision.set_status(Status::Failed, Some("It did not finish"))
                }
                _ => continue,
            }
            revision.annotation = None;
            self.write(manager, revision, &Json::Null).await?;
        }
        let Some(limit) = limit else { return Ok(()) };
        // Objects may still have the fields of any revision since the last one that succeeded.
        let needed = earlier.first().filter(|_| !has_succeeded).unwrap_or(newest).number();
        let all = self.all(manager).await?;
        for stored in
            all.iter().take(all.len().saturating_sub(limit)).filter(|stored| number_of(stored) < needed)
        {
            manager.start_deletion(&self.driver.reference_of(stored), uid(stored)).await?;
        }
        Ok(())
    }

    fn reference(&self, number: i64) -> ObjectRef {
        self.driver.kind().object(&self.namespace, &format!("sh.helm.release.v1.{}.v{number}", self.name))
    }

    async fn list(&self, manager: &Manager<'_>, labels: &str) -> Result<Vec<Json>, StorageError> {
        let mut all =
            self.driver.list(manager, Some(&self.namespace), &format!("name={}{labels}", self.name)).await?;
        all.sort_by_key(number_of);
        Ok(all)
    }

    async fn all(&self, manager: &Manager<'_>) -> Result<Vec<Json>, StorageError> {
        self.list(manager, "").await
    }

    /// A release can have hundreds of superseded revisions, which matter only while none is deployed.
    async fn read(&self, manager: &Manager<'_>) -> Result<Loaded, StorageError> {
        let mut stored = self.list(manager, ",status!=superseded").await?;
        if !stored.iter().any(|stored| stored["metadata"]["labels"]["status"] == "deployed") {
            stored = self.all(manager).await?;
        }
        let mut loaded = Loaded::default();
        while let Some(revision) = stored.pop().map(|stored| self.driver.decode(stored)).transpose()? {
            if revision.status() == Status::Uninstalled {
                loaded.uninstalled = revision.number();
                break;
            }
            loaded.sets.insert(0, Objects::of(&revision, manager).await?.set);
            loaded.revisions.insert(0, revision);
            if loaded.deployed().is_some() {
                break;
            }
        }
        let is_active = |stored: &Json| {
            let status = text(&stored["metadata"]["labels"]["status"]);
            status == "deployed" || status.starts_with("pending-")
        };
        loaded.outdated = stored
            .into_iter()
            .filter(is_active)
            .filter_map(|stored| self.driver.decode(stored).ok())
            .collect();
        Ok(loaded)
    }

    /// A new revision gets `labels`, since Helm passes on those that a user has added.
    async fn write(
        &self,
        manager: &Manager<'_>,
        revision: &mut Revision,
        labels: &Json,
    ) -> Result<(), StorageError> {
        let (reference, mut stored) = (self.reference(revision.number()), Json::clone(&revision.stored));
        if stored.is_null() {
            let metadata =
                json!({"name": reference.name, "namespace": reference.namespace, "labels": labels});
            stored = json!({"apiVersion": "v1", "kind": reference.kind.kind, "metadata": metadata});
            stored["metadata"]["labels"].as_object_mut().and_then(|labels| labels.remove("modifiedAt"));
            if self.driver == Driver::Secret {
                stored["type"] = "helm.sh/release.v1".into();
            }
        }
        if stored["metadata"]["labels"]["status"] != revision.status_name() || stored["data"].is_null() {
            let encoded = revision.encode();
            let data = if self.driver == Driver::Secret { BASE64_STANDARD.encode(encoded) } else { encoded };
            put(&mut stored, &["data", "release"], data.into());
        }
        revision.describe_in(&mut stored);
        revision.stored = save_object(manager, &reference, stored, &self.writer).await?.into();
        Ok(())
    }
}

#[async_trait]
impl Storage for History {
    fn namespace(&self) -> &str {
        &self.namespace
    }

    async fn is_empty(&self) -> bool {
        self.loaded.lock().await.revisions.last().is_none_or(|newest| newest.annotation.is_none())
    }

    async fn load_progress(&self, manager: &Manager<'_>) -> Result<Option<Progress>, StorageError> {
        let mut loaded = self.loaded.lock().await;
        *loaded = self.read(manager).await?;
        let derived = || derive::progress(&loaded);
        Ok(loaded.revisions.last().map(|newest| newest.progress().cloned().unwrap_or_else(derived)))
    }

    async fn load_content(&self, _: &Manager<'_>) -> Result<Content, StorageError> {
        let loaded = self.loaded.lock().await;
        Ok(derive::content(&loaded))
    }

    /// The save that gives the lease up also says how a pending revision has ended, so the two cannot disagree.
    async fn save(
        &self,
        manager: &Manager<'_>,
        progress: &Progress,
        content: Option<&Content>,
    ) -> Result<(), StorageError> {
        let mut loaded = self.loaded.lock().await;
        let Loaded { revisions, description, .. } = &mut *loaded;
        let Some((newest, earlier)) = revisions.split_last_mut() else { return Ok(()) };
        let mut next = newest.clone();
        match (&progress.lease, &progress.pending) {
            (None, None) if next.status().is_pending() => {
                next.set_status(Status::Deployed, Some(description))
            }
            (None, Some(_)) if next.status().is_pending() => {
                next.set_status(
                    Status::Failed,
                    Some("It failed or was interrupted. The output of that apply says why"),
                );
            }
            _ => {}
        }
        let written =
            content.map_or_else(|| next.annotation.take().unwrap_or_default().written, derive::written);
        next.annotation = Some(Annotation { format: FORMAT, progress: progress.clone(), written });
        let labels = earlier.last().map_or(&Json::Null, |earlier| &earlier.stored["metadata"]["labels"]);
        self.write(manager, &mut next, labels).await?;
        *newest = next;
        Ok(())
    }

    /// The newest goes last, so that a run which is stopped leaves the progress.
    async fn delete(&self, manager: &Manager<'_>) -> Result<(), StorageError> {
        for stored in self.all(manager).await? {
            manager.start_deletion(&self.driver.reference_of(&stored), uid(&stored)).await?;
        }
        *self.loaded.lock().await = Loaded::default();
        Ok(())
    }
}

fn number_of(stored: &Json) -> i64 {
    text(&stored["metadata"]["labels"]["version"]).parse().unwrap_or_default()
}
