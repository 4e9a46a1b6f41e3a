//! What a bundle's state holds besides its arguments, and how that is made from a record.
//!
//! Nothing here lets a reader test a guess at a masked value. The inventory is an attribute, since the delete half of a
//! replacement is not given the state's private data.

use std::collections::{BTreeMap, BTreeSet};

use k8s::applier::{Content, Entry, Key, Progress, Record, SecretStorage, StorageError, digest};
use k8s::core::ordering::{Phase, Placement, Tier};
use k8s::manager::{Error, Manager};
use k8s_terraform::outcome::{PENDING, UNFINISHED};
use k8s_terraform::sets::{Masking, SharedField, Views};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Diagnostic, Value};

use super::dialect::Name;
use super::legacy::Legacy;

/// Release 0.2.0 wrote format 2, and did not say so.
pub(super) const FORMAT: u32 = 3;

/// The attribute `inventory`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Inventory {
    pub format: u32,
    /// The id of the bundle's record.
    pub id: String,
    /// The record's holder. With another, the record has passed to a successor or to another state.
    pub holder: String,
    /// Where the record is. It is empty until there is one.
    pub record_namespace: String,
    /// The namespace of objects that name none. It is empty where only the objects themselves can tell.
    pub namespace: String,
    /// Whether any apply has succeeded.
    pub is_created: bool,
    /// Whether the last refresh found no record, so that the next apply is an install.
    pub is_lost: bool,
    /// The [`Settings::stamp`] of the record that the views were made from.
    pub stamp: String,
    pub masking: Masking,
    /// The objects whose drift the last refresh found, and an apply repairs.
    pub drifted: BTreeSet<Key>,
    pub shared: Vec<SharedField>,
    /// Enough to prune or destroy the objects that outlive a lost record.
    pub objects: BTreeMap<Key, Remembered>,
    /// What release 0.2.0 knew, until the next write makes a record of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub legacy: Option<Legacy>,
}

/// An object's API version, uid and wave, and whether it is a hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Remembered(pub String, pub Option<String>, pub i32, pub bool);

impl Remembered {
    /// Its entry in a record.
    pub fn entry(&self, key: &Key) -> Entry {
        let Self(api_version, uid, wave, is_hook) = self;
        let placement = Placement { tier: Tier::of(key.group_kind()), wave: *wave, hook: None };
        let stage = placement.stages(None).pop().unwrap_or_else(|| placement.stage_in(Phase::Main));
        Entry { is_hook: *is_hook, ..Entry::new(api_version, uid.clone(), stage) }
    }
}

/// What a bundle keeps in its record's [`settings`](Progress::settings).
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    /// Differs for each apply.
    pub stamp: String,
    /// State lacks what a killed apply was told to mask.
    pub masking: Masking,
    pub namespace: String,
    pub default_labels: BTreeMap<String, String>,
    /// The inventory of a first apply by release 0.2.0 that failed, on its way from one half of a replacement to the
    /// other, with the name that its objects have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub legacy: Option<(Legacy, Name)>,
}

impl Settings {
    pub fn of(progress: &Progress) -> Self {
        Self::deserialize(&progress.settings).unwrap_or_default()
    }
}

impl Inventory {
    pub fn load(state: &Value) -> Result<Self, Diagnostic> {
        Self::parse(state["inventory"].as_str().unwrap_or("{}"))
    }

    pub fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
        serde_json::from_str(text).map_err(|_| {
            let detail = "Its `inventory` cannot be read. Remove the bundle from state, and import it.";
            Diagnostic::error("The bundle's state is damaged", detail)
        })
    }

    /// Where the record of the bundle with this state is, or would be.
    pub async fn storage(&self, manager: &Manager<'_>, state: &Value) -> Result<SecretStorage, Diagnostic> {
        let name = Name::of_resource(state);
        Ok(
            match [&self.record_namespace, &name.namespace]
                .into_iter()
                .find(|namespace| !namespace.is_empty())
            {
                Some(namespace) => name.storage(namespace),
                None => name.storage(&manager.cluster.default_namespace().await?),
            },
        )
    }

    /// The result of loading the record. A bundle of release 0.2.0 needs no right to read one until it is written.
    pub fn unless_unneeded(
        &self,
        loaded: Result<Option<Record>, StorageError>,
    ) -> Result<Option<Record>, StorageError> {
        match loaded {
            Err(StorageError::Cluster(Error::Client(error)))
                if error.is_forbidden() && self.legacy.is_some() =>
            {
                Ok(None)
            }
            other => other,
        }
    }

    /// Whether a record is this state's.
    pub fn holds(&self, progress: &Progress) -> bool {
        (&self.id, &self.holder) == (&progress.id, &progress.holder)
    }

    /// A record of the objects that state remembers, for an install that finds some of them still there.
    pub fn seed(&self) -> Record {
        let entry = |(key, object): (&Key, &Remembered)| (key.clone(), object.entry(key));
        let mut progress = Progress { entries: self.objects.iter().map(entry).collect(), ..Progress::new() };
        if !self.id.is_empty() {
            (progress.id, progress.holder, progress.is_created) =
                (self.id.clone(), self.holder.clone(), self.is_created);
        }
        Record { progress, content: Content::default() }
    }

    /// Takes from a record all but the views, and what only an apply may conclude.
    pub fn follow(&mut self, progress: &Progress, record_namespace: &str) {
        let remember = |(key, entry): (&Key, &Entry)| {
            (
                key.clone(),
                Remembered(entry.api_version.clone(), entry.uid.clone(), entry.stage.wave, entry.is_hook),
            )
        };
        let settings = Settings::of(progress);
        *self = Self {
            format: FORMAT,
            id: progress.id.clone(),
            holder: progress.holder.clone(),
            record_namespace: record_namespace.into(),
            namespace: settings.namespace,
            is_created: self.is_created,
            stamp: settings.stamp,
            masking: self.masking.union(&settings.masking),
            shared: std::mem::take(&mut self.shared),
            objects: progress.entries.iter().map(remember).collect(),
            ..Self::default()
        };
    }

    /// The whole views in a state.
    pub fn views(&self, state: &Value) -> Views {
        Views::load(&state["objects"], &self.shared)
    }

    /// Puts views into a state. `prior` is the attribute that they follow.
    pub fn set_views(&mut self, state: &mut Value, views: &Views, prior: &Value) {
        let (objects, shared) = views.store(prior);
        self.shared = shared;
        state.set("objects", objects);
    }

    /// `state` with this inventory.
    pub fn save(&self, state: Value, is_unfinished: bool) -> Value {
        let is_pending = is_unfinished || self.is_lost || !self.is_created;
        state
            .with("inventory", json!(self).to_string())
            .with(UNFINISHED, is_pending.then_some(PENDING))
            .with("summary", Value::Null)
    }
}

/// The attribute `yaml_digest`.
pub(super) fn digest_of(views: &Views) -> String {
    digest(&[&json!(views.0).to_string()])
}
