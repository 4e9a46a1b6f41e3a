//! The objects that a set should have, and the order in which they are written.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use super::{Key, Progress, digest};
use crate::core::json::put;
use crate::core::ordering::{Event, Hook, Phase, Placement, Stage, Tool};
use crate::core::{GroupKind, ObjectId, deep_json};
use crate::manager::generated_name;

/// One object as it should be, without the set's marks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Object {
    /// Its name, which the body need not repeat in full.
    pub key: Key,
    /// The version that its fields are in.
    pub api_version: String,
    /// Its place in the order.
    pub placement: Placement,
    /// For a hook that gets a new name for each event, how that name begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generate_name: Option<String>,
    /// Where it comes from, for errors.
    #[serde(skip)]
    pub origin: String,
    /// Its fields as JSON text, which takes a fraction of a tree's memory.
    #[serde(serialize_with = "serialize_text", deserialize_with = "deserialize_text")]
    pub json: Arc<str>,
}

/// All that a set should have.
#[derive(Clone, Debug, Default)]
pub struct Set {
    /// The objects that are kept in step with their configuration.
    pub objects: BTreeMap<Key, Object>,
    /// The objects that are written on events. One may have the name of another, or of an ordinary object.
    pub hooks: Vec<Object>,
    /// Objects that are neither written nor deleted.
    pub skipped: BTreeSet<Key>,
    /// Stands for the content. Each hook runs once for each digest.
    pub digest: String,
    /// The namespace that has to exist before anything is written, if any has.
    pub namespace: Option<String>,
    /// Whether that namespace, and the record's, are made if they are missing. They are never deleted.
    pub creates_namespace: bool,
}

/// One write of one object. A hook may have several in one event.
#[derive(Clone, Debug)]
pub struct Task {
    /// The object, under the name that it gets.
    pub object: Object,
    /// When it is written.
    pub stage: Stage,
    /// For a hook, what the record calls this run of it.
    pub run_id: Option<String>,
    /// For a hook, its position among the set's.
    pub hook: Option<usize>,
}

impl Object {
    /// An object with these fields.
    pub fn new(id: &ObjectId, body: &Json, placement: Placement) -> Self {
        Self {
            key: Key::of(id),
            api_version: id.api_version.clone(),
            placement,
            generate_name: None,
            origin: String::new(),
            json: body.to_string().into(),
        }
    }

    /// The fields to write.
    pub fn body(&self) -> Json {
        deep_json::parse(self.json.as_bytes()).unwrap_or_default()
    }

    /// Its name in full.
    pub fn id(&self) -> ObjectId {
        self.key.id(&self.api_version)
    }

    /// `None` for an ordinary object.
    pub fn hook(&self) -> Option<&Hook> {
        self.placement.hook.as_ref()
    }

    /// Whether making the object does some work, which must not be done twice.
    pub fn is_run(&self) -> bool {
        match self.key.group_kind() {
            GroupKind::JOB => true,
            GroupKind::POD | GroupKind::WORKFLOW => self.hook().is_some(),
            _ => self.generate_name.is_some(),
        }
    }

    /// Stands for the work of a Job. Another pod means another run.
    pub fn run_digest(&self) -> String {
        digest(&[&self.body()["spec"]["template"].to_string()])
    }

    fn named(&self, name: String) -> Self {
        let mut body = self.body();
        put(&mut body, &["metadata", "name"], name.as_str().into());
        Self { key: Key::of(&ObjectId { name, ..self.id() }), json: body.to_string().into(), ..self.clone() }
    }
}

impl Set {
    /// The ordinary objects, and then the hooks.
    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.objects.values().chain(&self.hooks)
    }

    /// The writes of an event, in order. Without an event there are no hooks among them.
    pub fn tasks(&self, event: Option<Event>, progress: &Progress) -> Vec<Task> {
        let of_object = |(index, object): (usize, &Object)| {
            let (stages, hook) =
                (object.placement.stages(event).into_iter(), index.checked_sub(self.objects.len()));
            stages.map(|stage| Task { hook, ..Task::new(object, stage, event, progress) }).collect::<Vec<_>>()
        };
        let mut tasks: Vec<_> = self.all().enumerate().flat_map(of_object).collect();
        tasks.sort_by(|one, other| one.order().cmp(&other.order()));
        tasks
    }

    /// The hooks that an event will run if nothing fails, in order.
    pub fn hooks_to_run(&self, event: Option<Event>, progress: &Progress) -> Vec<&Object> {
        let (tasks, mut progress) = (self.tasks(event, progress), progress.clone());
        progress.begin(event, &self.digest, &tasks);
        let is_due = |task: &&Task| task.stage.phase != Phase::Failure && !progress.has_succeeded(task);
        tasks.iter().filter(is_due).filter_map(|task| self.hooks.get(task.hook?)).collect()
    }
}

impl Task {
    fn new(object: &Object, stage: Stage, event: Option<Event>, progress: &Progress) -> Self {
        let run_id = object.hook().map(|_| {
            let trigger = serde_json::json!([event, stage.phase]).to_string();
            format!("{} {}", object.key.as_str(), digest(&[&trigger, &object.json]))
        });
        // The name must be the same when a later run goes on with this event.
        let object = match object.generate_name.as_ref().zip(run_id.as_ref()) {
            Some((prefix, run_id)) => {
                let seed = digest(&[&progress.id, &progress.revision.to_string(), run_id]);
                object.named(generated_name(prefix, u64::from_str_radix(&seed, 16).unwrap_or_default()))
            }
            None => object.clone(),
        };
        Self { object, stage, run_id, hook: None }
    }

    /// Tasks that are equal in this are written together. Helm runs the hooks of one weight one by one, by name.
    pub(super) fn order(&self) -> impl Ord + Copy {
        let name = self.is_of(Tool::Helm).then(|| self.object.key.name());
        (self.stage.phase, self.stage.wave, name, self.stage.tier)
    }

    /// Whether it is a hook of this tool's.
    pub(super) fn is_of(&self, tool: Tool) -> bool {
        self.object.hook().is_some_and(|hook| hook.tool == tool)
    }
}

fn serialize_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

fn deserialize_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<str>, D::Error> {
    String::deserialize(deserializer).map(Into::into)
}
