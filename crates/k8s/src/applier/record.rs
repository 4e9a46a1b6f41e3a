//! What is known of a set. It is stored in the cluster, so its names and shapes are a format.

use std::collections::BTreeMap;

use aws_lc_rs::digest::{Context, SHA256};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Key, Object, Task};
use crate::core::drift::{Adjustments, Observed};
use crate::core::ordering::{Event, Stage};

/// All that is known of a set.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The part that is saved before each stage.
    pub progress: Progress,
    /// The part that is saved when a run ends. It lags for the entries that are in doubt.
    pub content: Content,
}

/// Which objects a set has, and how far its last apply came.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Tells the set from others of its name. Its objects carry it.
    pub id: String,
    /// Changes whenever another caller takes the record over, so that the earlier one can tell.
    pub holder: String,
    /// A secret, for the digests that a caller keeps where the record's readers are not the only ones to look.
    pub salt: String,
    /// What the caller needs to know of its last apply.
    pub settings: Json,
    /// Whether any apply has finished. Until then, the next caller to come may go on with the record.
    pub is_created: bool,
    /// How many installs and upgrades have finished.
    pub revision: u32,
    /// The [digest](super::Set::digest) of the last of them.
    pub digest: String,
    /// The marks that the last finished apply gave the objects.
    pub marks: Json,
    /// The apply or destroy that has begun and not finished.
    pub pending: Option<Pending>,
    /// Changes every few seconds while a run is writing.
    pub lease: Option<String>,
    /// Each object that exists or may exist, and each Job that has run.
    pub entries: BTreeMap<Key, Entry>,
}

/// An apply or a destroy that is under way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pending {
    /// `None` for a repair, which runs no hooks.
    pub event: Option<Event>,
    /// The digest of the content that it writes.
    pub digest: String,
    /// The hooks that it has begun, by [`Task::run_id`](super::Task::run_id).
    pub hooks: BTreeMap<String, Run>,
}

/// One object of a set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The version that it was written in.
    pub api_version: String,
    /// `None` until it is known to have been made.
    pub uid: Option<String>,
    /// When it was written.
    pub stage: Stage,
    /// Whether a hook wrote it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_hook: bool,
    /// Whether it may have other fields than the [`Content`] says.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_in_doubt: bool,
    /// Whether it has yet to be seen ready.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_awaited: bool,
    /// For an ordinary Job, its last run.
    #[serde(default, skip_serializing_if = "is_default")]
    pub run: Option<Run>,
}

/// One run of a Job or a hook. It is saved before its object is made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// See [`Object::run_digest`].
    pub digest: String,
    /// How far it has come.
    pub outcome: Outcome,
    /// Its object's uid, once that is known.
    pub uid: Option<String>,
    /// The uids of the objects that had its name before it.
    #[serde(skip_serializing_if = "is_default")]
    pub predecessors: Vec<String>,
    /// When it was about to be made, in seconds since 1970.
    pub started_at: i64,
}

/// How far a run has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Its object may have been made, and nobody has seen it end.
    #[default]
    Started,
    /// Its object was made, and the user does not wait for it.
    Unawaited,
    /// It was seen to succeed.
    Succeeded,
    /// It failed, or was lost, and the next apply starts it again.
    Failed,
}

/// The fields that were last written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    /// The ordinary objects.
    pub objects: BTreeMap<Key, Applied>,
    /// All hooks, of which a destroy needs those for deletion.
    pub hooks: Vec<Object>,
}

/// An object as it was written, and what the cluster made of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Applied {
    /// Its configuration.
    pub object: Object,
    /// What others had added to it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub observed: Observed,
    /// What admission changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub adjustments: Adjustments,
    /// Stands for the live object, if that matched its configuration after the write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fingerprint: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The first 64 bits of the SHA-256 of `parts`, in hexadecimal.
pub fn digest(parts: &[&str]) -> String {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(part.as_bytes());
        context.update(&[0]);
    }
    hex::encode(&context.finish().as_ref()[..8])
}

/// 64 random bits, in hexadecimal.
pub fn random_id() -> String {
    let mut bytes = [0; 8];
    // aws-lc ends the process rather than fail here.
    let _ = aws_lc_rs::rand::fill(&mut bytes);
    format!("{:016x}", u64::from_le_bytes(bytes))
}

impl Progress {
    /// The progress of a set that has written nothing, with a new id.
    pub fn new() -> Self {
        Self { id: random_id(), holder: random_id(), salt: random_id() + &random_id(), ..Self::default() }
    }

    /// The event for applying content with this digest, for a caller that has no other way to choose.
    pub fn event_for(&self, digest: &str) -> Option<Event> {
        let unfinished = self.pending.as_ref().and_then(|pending| pending.event);
        match unfinished.filter(|event| *event != Event::Delete) {
            None if self.revision == 0 => Some(Event::Install),
            None => (self.digest != digest).then_some(Event::Upgrade),
            unfinished => unfinished,
        }
    }

    /// Whether the next apply has something to finish, even if nothing has changed.
    pub fn is_unfinished(&self) -> bool {
        !self.is_created || self.pending.is_some()
    }

    /// Begins an event with these tasks. One that is unfinished goes on, and repeats no hook for the same content.
    pub(super) fn begin(&mut self, event: Option<Event>, digest: &str, tasks: &[Task]) {
        let earlier = self.pending.take().filter(|pending| pending.event == event).unwrap_or_default();
        // Newer content is no reason to repeat what is only for an install, unless that hook itself has changed.
        let is_lasting = |task: &&Task| {
            let is_for_install = task.object.hook().is_some_and(|hook| !hook.runs_on(Event::Upgrade));
            earlier.digest == digest
                || (event == Some(Event::Install) && is_for_install && task.object.is_run())
        };
        let lasting = tasks
            .iter()
            .filter(is_lasting)
            .filter_map(|task| earlier.hooks.get_key_value(task.run_id.as_ref()?));
        let hooks = lasting.map(|(run_id, run)| (run_id.clone(), run.clone())).collect();
        self.pending = Some(Pending { event, digest: digest.into(), hooks });
    }

    /// The run of a hook that the unfinished event has begun.
    pub(super) fn run_of(&self, task: &Task) -> Option<&Run> {
        self.pending.as_ref()?.hooks.get(task.run_id.as_ref()?)
    }

    pub(super) fn has_succeeded(&self, task: &Task) -> bool {
        self.run_of(task).is_some_and(|run| run.outcome == Outcome::Succeeded)
    }
}

impl Entry {
    /// The entry of an ordinary object that is neither in doubt nor waited for.
    pub fn new(api_version: &str, uid: Option<String>, stage: Stage) -> Self {
        Self {
            api_version: api_version.into(),
            uid,
            stage,
            is_hook: false,
            is_in_doubt: false,
            is_awaited: false,
            run: None,
        }
    }
}

impl Run {
    /// Whether the object with this uid, which has the run's name, is the run's own.
    pub(super) fn is_of(&self, uid: &str) -> bool {
        self.uid
            .as_ref()
            .map_or_else(|| self.predecessors.iter().all(|earlier| earlier != uid), |own| own == uid)
    }
}

impl From<Object> for Applied {
    fn from(object: Object) -> Self {
        Self {
            object,
            observed: Observed::default(),
            adjustments: Adjustments::default(),
            fingerprint: String::new(),
        }
    }
}
