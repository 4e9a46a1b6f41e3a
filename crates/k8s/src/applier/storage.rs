//! Where a record is kept.

use std::io::{Read, Write};

use async_trait::async_trait;
use base::Backoff;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use tokio::sync::Mutex;

use super::{Content, Progress, Record, random_id};
use crate::client::{self, CreateBy};
use crate::core::compare::decoded;
use crate::core::json::{text, uid};
use crate::core::{ApiKind, ObjectRef};
use crate::manager::{self, Manager};

const TYPE: &str = "windlass/record";
const FIELD_MANAGER: &str = "windlass-record";

const FORMAT: &str = "windlass/format";
const CURRENT_FORMAT: &str = "1";
/// Tells a write of our own, whose reply was lost, from another run's.
const WRITER: &str = "windlass/writer";
/// For content that is in Secrets of its own: their slot and their number, such as `a/3`.
const PARTS: &str = "windlass/parts";

/// New content goes into the slot that is not in use, so the record is whole at every moment.
const SLOTS: [&str; 2] = ["a", "b"];
/// Larger content gets Secrets of its own, since the main one is written again every few seconds.
const MAX_INLINE_BYTES: usize = 32 << 10;
/// A Secret holds 1 MiB.
const PART_BYTES: usize = 960 << 10;
/// Several times what the largest set takes.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;

/// Keeps the record of one set.
#[async_trait]
pub trait Storage: Sync {
    /// The namespace that has to exist before the record can be saved.
    fn namespace(&self) -> &str;

    /// Whether there was no record when it was last loaded, and none has been saved since.
    async fn is_empty(&self) -> bool;

    /// The record's progress, if there is a record.
    async fn load_progress(&self, manager: &Manager<'_>) -> Result<Option<Progress>, StorageError>;

    /// The content that goes with the progress that was last loaded.
    async fn load_content(&self, manager: &Manager<'_>) -> Result<Content, StorageError>;

    /// Saves the progress, and the content if it is given. It fails with [`StorageError::Locked`] if anyone else has
    /// saved the record since it was last loaded.
    async fn save(
        &self,
        manager: &Manager<'_>,
        progress: &Progress,
        content: Option<&Content>,
    ) -> Result<(), StorageError>;

    /// Deletes the record that was last loaded or saved.
    async fn delete(&self, manager: &Manager<'_>) -> Result<(), StorageError>;

    /// The whole record, if there is one.
    async fn load(&self, manager: &Manager<'_>) -> Result<Option<Record>, StorageError> {
        let Some(progress) = self.load_progress(manager).await? else { return Ok(None) };
        Ok(Some(Record { progress, content: self.load_content(manager).await? }))
    }
}

/// Why a record could not be read or saved.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StorageError {
    /// The cluster refused, or could not be reached.
    #[error(transparent)]
    Cluster(#[from] manager::Error),
    /// Another run is writing the set.
    #[error("Another run is writing these objects.")]
    Locked,
    /// What is stored is no record, or not all of one.
    #[error("{0} does not hold a whole record.")]
    Damaged(Box<ObjectRef>),
    /// A later release wrote the record.
    #[error("{0} has format {1:?}, which only a later release can read.")]
    UnknownFormat(Box<ObjectRef>, String),
}

impl From<client::Error> for StorageError {
    fn from(error: client::Error) -> Self {
        Self::Cluster(error.into())
    }
}

/// A record in a Secret, as gzipped JSON under the keys `progress` and `content`.
pub struct SecretStorage {
    secret: ObjectRef,
    writer: String,
    /// The Secret as it was last read or written; null if there is none.
    last_seen: Mutex<Json>,
}

impl SecretStorage {
    /// Sends nothing yet.
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            secret: ApiKind::secrets().object(namespace, name),
            writer: random_id(),
            last_seen: Mutex::default(),
        }
    }

    /// The Secret.
    pub fn secret(&self) -> &ObjectRef {
        &self.secret
    }

    fn part(&self, slot: &str, index: usize) -> ObjectRef {
        ObjectRef { name: format!("{}.{slot}{index}", self.secret.name), ..self.secret.clone() }
    }

    fn unpack<T: DeserializeOwned>(&self, packed: &[u8]) -> Result<T, StorageError> {
        unpack(packed).ok_or_else(|| StorageError::Damaged(self.secret.clone().into()))
    }

    /// Puts content into `secret`, or into parts that it then names.
    async fn put_content(
        &self,
        manager: &Manager<'_>,
        secret: &mut Json,
        content: &Content,
    ) -> Result<(), StorageError> {
        let packed = pack(content);
        if packed.len() <= MAX_INLINE_BYTES {
            secret["data"]["content"] = BASE64_STANDARD.encode(packed).into();
            secret["metadata"]["annotations"][PARTS] = "".into();
            return Ok(());
        }
        self.ensure_unchanged(manager, secret).await?;
        let slot = SLOTS[usize::from(parts_of(secret).is_some_and(|(slot, _)| slot == SLOTS[0]))];
        for (index, bytes) in packed.chunks(PART_BYTES).enumerate() {
            let part = self.part(slot, index);
            let mut body = empty_secret(&part);
            body["data"]["content"] = BASE64_STANDARD.encode(bytes).into();
            match send(manager, &part, &body, false).await {
                // A run that was killed has left one.
                Err(error) if is_conflict(&error) => send(manager, &part, &body, true).await?,
                sent => sent?,
            };
        }
        secret["data"]["content"] = "".into();
        secret["metadata"]["annotations"][PARTS] =
            format!("{slot}/{}", packed.len().div_ceil(PART_BYTES)).into();
        Ok(())
    }

    /// Fails if another run has saved the record since it was as `secret` has it. The write of a part has no such
    /// guard, and would hit the slot that the other run has just filled.
    async fn ensure_unchanged(&self, manager: &Manager<'_>, secret: &Json) -> Result<(), StorageError> {
        let live = manager.cluster.get_for_create(manager.call, &manager.deadline, &self.secret).await?;
        let has_changed = live.is_some_and(|live| {
            live["metadata"]["resourceVersion"] != secret["metadata"]["resourceVersion"]
                && live["metadata"]["annotations"][WRITER] != self.writer
        });
        if has_changed { Err(StorageError::Locked) } else { Ok(()) }
    }

    async fn write(&self, manager: &Manager<'_>, secret: Json) -> Result<Json, StorageError> {
        save_object(manager, &self.secret, secret, &self.writer).await
    }

    /// Deletes the parts of a slot, the last one first so that a later run finds any that are left.
    async fn delete_parts(&self, manager: &Manager<'_>, slot: &str) -> Result<(), StorageError> {
        let mut parts = Vec::new();
        loop {
            let part = self.part(slot, parts.len());
            match manager.cluster.get_metadata(manager.call, &manager.deadline, &part).await? {
                Some(live) => parts.push((part, live)),
                None => break,
            }
        }
        for (part, live) in parts.iter().rev() {
            manager.start_deletion(part, uid(live)).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Storage for SecretStorage {
    fn namespace(&self) -> &str {
        self.secret.namespace.as_deref().unwrap_or_default()
    }

    async fn is_empty(&self) -> bool {
        self.last_seen.lock().await.is_null()
    }

    async fn load_progress(&self, manager: &Manager<'_>) -> Result<Option<Progress>, StorageError> {
        let mut secret = self.last_seen.lock().await;
        *secret = manager.get(&self.secret).await?.unwrap_or_default();
        match text(&secret["metadata"]["annotations"][FORMAT]) {
            _ if secret.is_null() => Ok(None),
            CURRENT_FORMAT | "" => {
                self.unpack(&decoded(&secret["data"]["progress"]).unwrap_or_default()).map(Some)
            }
            other => Err(StorageError::UnknownFormat(self.secret.clone().into(), other.into())),
        }
    }

    async fn load_content(&self, manager: &Manager<'_>) -> Result<Content, StorageError> {
        let secret = self.last_seen.lock().await;
        let bytes = |secret: &Json| decoded(&secret["data"]["content"]).unwrap_or_default();
        let (mut packed, (slot, count)) = (bytes(&secret), parts_of(&secret).unwrap_or_default());
        for index in 0..count {
            let part = manager.get(&self.part(slot, index)).await?;
            packed.extend(bytes(&part.ok_or_else(|| StorageError::Damaged(self.secret.clone().into()))?));
        }
        if packed.is_empty() { Ok(Content::default()) } else { self.unpack(&packed) }
    }

    async fn save(
        &self,
        manager: &Manager<'_>,
        progress: &Progress,
        content: Option<&Content>,
    ) -> Result<(), StorageError> {
        let mut last_seen = self.last_seen.lock().await;
        let mut secret = if last_seen.is_null() { empty_secret(&self.secret) } else { last_seen.clone() };
        secret["data"]["progress"] = BASE64_STANDARD.encode(pack(progress)).into();
        if let Some(content) = content {
            self.put_content(manager, &mut secret, content).await?;
        }
        let earlier = std::mem::replace(&mut *last_seen, self.write(manager, secret).await?);
        if let Some((slot, _)) = parts_of(&earlier).filter(|_| content.is_some())
            && let Err(error) = self.delete_parts(manager, slot).await
        {
            log::warn!("{}: its earlier content stays until the next save: {error}", self.secret);
        }
        Ok(())
    }

    async fn delete(&self, manager: &Manager<'_>) -> Result<(), StorageError> {
        let mut secret = self.last_seen.lock().await;
        // The Secret goes last, and must stay readable until then.
        if parts_of(&secret).is_some() {
            let mut emptied = secret.clone();
            emptied["metadata"]["annotations"][PARTS] = "".into();
            *secret = self.write(manager, emptied).await?;
        }
        for slot in SLOTS {
            self.delete_parts(manager, slot).await?;
        }
        manager.start_deletion(&self.secret, uid(&secret)).await?;
        *secret = Json::Null;
        Ok(())
    }
}

/// Writes the object that holds a record, unless another than `writer` has changed it since it was read. It is made if
/// `body` has no uid.
pub async fn save_object(
    manager: &Manager<'_>,
    object: &ObjectRef,
    mut body: Json,
    writer: &str,
) -> Result<Json, StorageError> {
    body["metadata"]["annotations"][WRITER] = writer.into();
    let mut backoff = Backoff::default();
    loop {
        match send(manager, object, &body, uid(&body).is_some()).await {
            Err(error) if is_conflict(&error) => {}
            written => return Ok(written?),
        }
        // A quota that two creates race for also answers 409, and a controller may have added a label.
        match manager.cluster.get_for_create(manager.call, &manager.deadline, object).await? {
            None if uid(&body).is_none() => manager.pause(backoff.pause()).await,
            Some(live) if live["metadata"]["annotations"][WRITER] == writer => {
                for name in ["uid", "resourceVersion"] {
                    body["metadata"][name] = live["metadata"][name].clone();
                }
            }
            _ => return Err(StorageError::Locked),
        }
    }
}

fn empty_secret(secret: &ObjectRef) -> Json {
    let metadata = json!({
        "name": secret.name,
        "namespace": secret.namespace,
        "labels": {TYPE: "true"},
        "annotations": {FORMAT: CURRENT_FORMAT},
    });
    json!({"apiVersion": "v1", "kind": "Secret", "type": TYPE, "metadata": metadata, "data": {}})
}

/// Whether an object is a record, or a part of one.
pub(super) fn is_record(live: &Json) -> bool {
    live["kind"] == "Secret" && live["type"] == TYPE
}

fn parts_of(secret: &Json) -> Option<(&str, usize)> {
    let (slot, count) = text(&secret["metadata"]["annotations"][PARTS]).split_once('/')?;
    Some((slot, count.parse().ok()?))
}

/// Reads gzipped JSON.
pub fn unpack<T: DeserializeOwned>(packed: &[u8]) -> Option<T> {
    let mut json = Vec::new();
    GzDecoder::new(packed).take(MAX_UNPACKED_BYTES).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

/// Gzipped JSON. It is packed quickly, unless that takes more than half of what a Secret holds.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    // Nothing here can fail: a record's maps have text for keys, and the writer is memory.
    let json = serde_json::to_vec(value).unwrap_or_default();
    let at = |level| {
        let mut encoder = GzEncoder::new(Vec::new(), level);
        let _ = encoder.write_all(&json);
        encoder.finish().unwrap_or_default()
    };
    Some(at(Compression::new(2)))
        .filter(|packed| packed.len() < PART_BYTES / 2)
        .unwrap_or_else(|| at(Compression::best()))
}

async fn send(
    manager: &Manager<'_>,
    secret: &ObjectRef,
    body: &Json,
    exists: bool,
) -> Result<Json, manager::Error> {
    let Manager { cluster, call, deadline, .. } = manager;
    let create =
        client::Create { manager: FIELD_MANAGER, by: CreateBy::Post, dry_run: false, may_resend: true };
    let write = || async {
        Ok(match exists {
            true => cluster.replace(call, deadline, secret, body, FIELD_MANAGER).await?,
            false => cluster.create(call, deadline, secret, body, create).await?,
        })
    };
    manager.retrying(secret, write).await
}

fn is_conflict(error: &manager::Error) -> bool {
    error.client().is_some_and(client::Error::is_conflict)
}
