//! What a bundle's state holds besides its arguments.
//!
//! It is an attribute, since the delete half of a replacement is not given the state's private data.

use std::collections::BTreeMap;

use aws_lc_rs::rand::{SystemRandom, generate};
use k8s::core::ObjectId;
use k8s::core::drift::{Adjustments, Observed};
use k8s::core::ordering::Event;
use k8s_terraform::outcome::{PENDING, UNFINISHED};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Value};

use super::key::Key;
use super::owner::Owner;
use super::view::Revisions;

/// All that a bundle has written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Inventory {
    /// For the digests of whatever may be secret. It is empty until the first apply.
    pub salt: String,
    /// Whether any apply has succeeded.
    pub is_created: bool,
    /// How many installs and upgrades have finished.
    pub releases: u32,
    /// The fingerprint of the YAML of the last of them. It is empty after an import.
    pub released: String,
    /// Whether an upgrade has begun and not finished.
    pub is_upgrading: bool,
    pub records: BTreeMap<Key, Record>,
}

/// What is known of one object.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// Its entry in `objects`: the view of what was last written, with any drift.
    #[serde(skip)]
    pub view: String,
    pub api_version: String,
    /// `None` if it is not known to exist.
    pub uid: Option<String>,
    /// The salted digest of what was last written.
    pub digest: String,
    #[serde(skip_serializing_if = "is_default")]
    pub status: Status,
    /// Whether the object may be other than `view` says, so that an apply has to compare it with the cluster.
    #[serde(skip_serializing_if = "is_default")]
    pub is_in_doubt: bool,
    /// Whether a refresh has changed `view` since the last write.
    #[serde(skip_serializing_if = "is_default")]
    pub has_drifted: bool,
    /// The fingerprint of the live object when it was last found to match `view`.
    #[serde(skip_serializing_if = "is_default")]
    pub checked: String,
    #[serde(skip_serializing_if = "is_default")]
    pub wave: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub is_hook: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub run: Option<Run>,
    #[serde(skip_serializing_if = "is_default")]
    pub revisions: Revisions,
    #[serde(skip_serializing_if = "is_default")]
    pub adjustments: Adjustments,
    #[serde(skip_serializing_if = "is_default")]
    pub observed: Observed,
}

/// How far an object has come since it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    /// Nothing is owed.
    #[default]
    Applied,
    /// A wait is owed.
    Pending,
    /// A run has succeeded.
    Finished,
    /// A run has failed, and the next apply starts it again.
    Failed,
}

/// One run of a Job, or of a Pod that is a hook.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Run {
    /// The salted digest of its pod. Another pod means another run.
    pub pod: String,
    /// Whether Kubernetes removes it once it has ended.
    pub has_ttl: bool,
    /// For a hook, when it ran.
    pub occasion: Option<Occasion>,
}

/// How many releases had finished, and the number of the phase.
pub(super) type Occasion = (u32, u8);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Inventory {
    pub fn load(state: &Value) -> Result<Self, Diagnostic> {
        let mut inventory: Self =
            serde_json::from_str(state["inventory"].as_str().unwrap_or("{}")).map_err(|_| {
                let detail = "Its `inventory` cannot be read. Remove the bundle from state, and import it.";
                Diagnostic::error("The bundle's state is damaged", detail)
            })?;
        for (key, record) in &mut inventory.records {
            record.view = state["objects"][key.as_str()].as_str().unwrap_or_default().into();
        }
        Ok(inventory)
    }

    /// `state` with this inventory, and the `objects` in it.
    pub fn save(&self, state: Value) -> Value {
        let shown = self.records.iter().filter(|(_, record)| !record.view.is_empty());
        let objects = Value::object(shown.map(|(key, record)| (key.as_str(), record.view.as_str())));
        let owes =
            |record: &Record| record.is_in_doubt || matches!(record.status, Status::Pending | Status::Failed);
        let is_unfinished = !self.is_created || self.is_upgrading || self.records.values().any(owes);
        state
            .with("objects", objects)
            .with("inventory", json!(self).to_string())
            .with(UNFINISHED, is_unfinished.then_some(PENDING))
    }

    pub fn ensure_salt(&mut self) -> Result<(), Diagnostic> {
        if self.salt.is_empty() {
            let random: [u8; 16] =
                generate(&SystemRandom::new()).map_err(|_| Diagnostic::bug("No random numbers."))?.expose();
            self.salt = format!("{:x}", u128::from_le_bytes(random));
        }
        Ok(())
    }

    /// The hook event for applying YAML with this fingerprint. Repairing drift runs no hooks.
    pub fn event(&self, fingerprint: &str) -> Option<Event> {
        let has_changed = !self.released.is_empty() && self.released != fingerprint;
        match self.releases {
            0 => Some(Event::Install),
            _ => (has_changed || self.is_upgrading).then_some(Event::Upgrade),
        }
    }

    pub fn ids(&self) -> Vec<ObjectId> {
        self.records.iter().map(|(key, record)| key.id(&record.api_version)).collect()
    }
}

impl Record {
    pub fn view(&self) -> Json {
        serde_json::from_str(&self.view).unwrap_or_default()
    }

    /// Whether this is a run that may have ended and been removed, and so must not simply be made again.
    pub fn may_have_run(&self) -> bool {
        self.run.as_ref().is_some_and(|run| match self.status {
            Status::Finished => true,
            Status::Applied | Status::Pending => run.has_ttl,
            Status::Failed => false,
        })
    }

    /// Whether the object that has this record's name is still the bundle's. A rename may have stopped halfway.
    pub fn is_of(&self, live: &Json, owner: &Owner) -> bool {
        match Owner::of(live) {
            Some(found) => found == *owner || Some(found) == Owner::of(&self.view()),
            None => self.uid.is_some(),
        }
    }
}
