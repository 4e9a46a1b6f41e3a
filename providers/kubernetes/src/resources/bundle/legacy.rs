//! Opening the state of release 0.2.0, whose bundles had no record.
//!
//! It has a masked view of each object, and salted digests. Until the bundle's next write, each run makes a record of
//! those, with the real values wherever the YAML or the live object shows what they were.

use std::collections::{BTreeMap, BTreeSet};

use k8s::applier::{
    Applied, Dialect, Entry, Found, Key, Object, Outcome, Pending, Progress, Record, Run, Set, Task, digest,
};
use k8s::core::body::writable;
use k8s::core::drift::{Adjustments, Observed};
use k8s::core::json::{entries, items, put, to_text};
use k8s::core::ordering::{Event, Placement, Tier};
use k8s::core::pairing::counterpart;
use k8s::core::{ObjectId, deep_json};
use k8s_terraform::sets::{Earlier, Masking, OnChange, Views, revision_of, summary_of};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tfplugin::{Diagnostic, Value};

use super::arguments;
use super::dialect::{BundleDialect, Name, unmark};
use super::state::{FORMAT, Inventory, Remembered};

/// The inventory of release 0.2.0. An import of objects that have no record makes one too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Legacy {
    pub salt: String,
    pub is_created: bool,
    /// How many installs and upgrades have finished.
    pub releases: u32,
    /// The fingerprint of the YAML of the last of them. It is empty after an import.
    pub released: String,
    pub is_upgrading: bool,
    pub records: BTreeMap<Key, LegacyObject>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LegacyObject {
    /// The view of what was last written, with any drift. Release 0.2.0 had it in `objects`.
    pub view: String,
    pub api_version: String,
    pub uid: Option<String>,
    /// The salted digest of what was last written.
    pub digest: String,
    pub status: Status,
    pub is_in_doubt: bool,
    pub has_drifted: bool,
    pub wave: i32,
    pub is_hook: bool,
    pub run: Option<LegacyRun>,
    /// The revision of each masked value, by a salted digest of the value and its field's name.
    pub revisions: BTreeMap<String, u32>,
    pub adjustments: Adjustments,
    pub observed: Observed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    #[default]
    Applied,
    Pending,
    Finished,
    Failed,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct LegacyRun {
    /// The salted digest of its pod.
    pod: String,
    /// For a hook: how many releases had finished when it ran, and the number of its phase.
    occasion: Option<(u32, u8)>,
}

/// Where the real values come from.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    None,
    Live(&'a Found),
    /// The YAML, and its fingerprint as release 0.2.0 made it.
    Configured(&'a Set, &'a str),
}

/// Rewrites the state of release 0.2.0, and leaves any later one as it is.
pub(super) fn upgrade(mut stored: Json) -> Result<Json, Diagnostic> {
    let Some(text) = stored["inventory"].as_str() else { return Ok(stored) };
    if Inventory::parse::<Inventory>(text)?.format >= FORMAT {
        return Ok(stored);
    }
    let mut legacy: Legacy = Inventory::parse(text)?;
    for (key, object) in &mut legacy.records {
        object.view = stored["objects"][key.as_str()].as_str().unwrap_or_default().into();
    }
    let mut state = Value::from_json(&stored);
    let mut inventory = legacy.inventory(arguments::masking(&state));
    inventory.set_views(&mut state, &legacy.views(&inventory.masking), &Value::Null);
    put(&mut stored, &["objects"], state["objects"].to_json());
    put(&mut stored, &["inventory"], json!(inventory).to_string().into());
    Ok(stored)
}

impl Legacy {
    /// The id is not random, so that this state knows the record of an apply that was killed.
    pub fn inventory(&self, masking: Masking) -> Inventory {
        let uids: String = self.records.values().filter_map(|object| object.uid.as_deref()).collect();
        let id = digest(&["id", &self.salt, &uids]);
        let remember = |(key, object): (&Key, &LegacyObject)| (key.clone(), object.remembered());
        Inventory {
            format: FORMAT,
            holder: id.clone(),
            id,
            is_created: self.is_created,
            masking,
            drifted: self.drifted().collect(),
            objects: self.records.iter().map(remember).collect(),
            legacy: Some(self.clone()),
            ..Inventory::default()
        }
    }

    /// The objects whose views have drift in them.
    pub fn drifted(&self) -> impl Iterator<Item = Key> {
        self.records.iter().filter(|(_, object)| object.has_drifted).map(|(key, _)| key.clone())
    }

    /// Its views in the current format.
    pub fn views(&self, masking: &Masking) -> Views {
        let view = |(key, object): (&Key, &LegacyObject)| {
            let view = &object.fields();
            (
                key.as_str().to_owned(),
                masking.view(key, view, Earlier { body: view, view }, OnChange::NextRevision),
            )
        };
        Views(self.records.iter().filter(|(_, object)| !object.view.is_empty()).map(view).collect())
    }

    pub fn ids(&self) -> Vec<ObjectId> {
        let ordinary = self.records.iter().filter(|(_, object)| !object.is_hook);
        ordinary.map(|(key, object)| key.id(&object.api_version)).collect()
    }

    /// The record that release 0.2.0 would have made. `seed` has the ids, and `name` is the one that the objects have.
    pub fn record(&self, seed: Record, name: &Name, values: Values<'_>) -> Record {
        let Record { mut progress, mut content } = seed;
        let dialect = BundleDialect::named(name.clone());
        (progress.revision, progress.marks) = (self.releases, dialect.marks(Some(&progress.id)));
        progress.entries =
            self.records.iter().map(|(key, object)| (key.clone(), self.entry(key, object, values))).collect();
        for (key, object) in
            self.records.iter().filter(|(_, object)| !object.is_hook && !object.digest.is_empty())
        {
            let applied = Applied::from(self.object(key, object, &dialect.marks(None), values));
            let (observed, adjustments) = (object.observed.clone(), object.adjustments.clone());
            content.objects.insert(key.clone(), Applied { observed, adjustments, ..applied });
        }
        let event = if self.releases == 0 {
            Some(Event::Install)
        } else {
            self.is_upgrading.then_some(Event::Upgrade)
        };
        let is_unfinished = |object: &LegacyObject| {
            object.is_in_doubt || matches!(object.status, Status::Pending | Status::Failed)
        };
        if event.is_some() || self.records.values().any(is_unfinished) {
            progress.pending = Some(Pending { event, ..Pending::default() });
        }
        if let Values::Configured(set, fingerprint) = values {
            progress.digest =
                if self.released == fingerprint { set.digest.clone() } else { self.released.clone() };
            content.hooks.clone_from(&set.hooks);
            let hooks = self.hook_runs(set, event, &progress);
            progress
                .pending
                .iter_mut()
                .for_each(|pending| (pending.digest, pending.hooks) = (set.digest.clone(), hooks.clone()));
        }
        Record { progress, content }
    }

    fn entry(&self, key: &Key, object: &LegacyObject, values: Values<'_>) -> Entry {
        let configured = match values {
            Values::Configured(set, _) => set.objects.get(key),
            _ => None,
        };
        Entry {
            is_in_doubt: object.is_in_doubt,
            is_awaited: object.status == Status::Pending && !object.is_hook,
            run: self.run(object, configured).filter(|_| !object.is_hook),
            ..object.remembered().entry(key)
        }
    }

    /// An object's run. It has a digest only if its pod is that of `configured`.
    fn run(&self, object: &LegacyObject, configured: Option<&Object>) -> Option<Run> {
        let pod = &object.run.as_ref()?.pod;
        let is_same = |configured: &&Object| {
            let spec = &configured.body()["spec"];
            [&spec["template"], spec]
                .into_iter()
                .any(|fields| digest(&[&self.salt, &fields.to_string()]) == *pod)
        };
        let outcome = match object.status {
            Status::Applied => Outcome::Unawaited,
            Status::Pending => Outcome::Started,
            Status::Finished => Outcome::Succeeded,
            Status::Failed => Outcome::Failed,
        };
        let digest = configured.filter(is_same).map(Object::run_digest).unwrap_or_default();
        Some(Run { digest, outcome, uid: object.uid.clone(), ..Run::default() })
    }

    /// The hooks that the unfinished event has begun. A record has only a hook's later run, if it ran before and after.
    fn hook_runs(&self, set: &Set, event: Option<Event>, progress: &Progress) -> BTreeMap<String, Run> {
        let run = |task: Task| {
            let object = self.records.get(&set.hooks.get(task.hook?)?.key)?;
            let (occasion, turn) = (object.run.as_ref()?.occasion?, (self.releases, task.stage.phase as u8));
            let run = self
                .run(object, Some(&task.object))
                .filter(|run| !run.digest.is_empty() && occasion >= turn)?;
            Some((
                task.run_id?,
                if occasion > turn { Run { outcome: Outcome::Succeeded, ..run } } else { run },
            ))
        };
        set.tasks(event, progress).into_iter().filter_map(run).collect()
    }

    /// What was last written to an object, as far as that can be told.
    fn object(&self, key: &Key, object: &LegacyObject, marks: &Json, values: Values<'_>) -> Object {
        let real = match values {
            Values::None => Json::Null,
            Values::Live(found) => found.objects.get(key).map(|(_, live)| live.clone()).unwrap_or_default(),
            Values::Configured(set, _) => {
                let configured = set.objects.get(key);
                let body = configured.map(Object::body).unwrap_or_default();
                let mut written = writable(&body);
                entries(&marks["metadata"]["labels"]).for_each(|(name, value)| {
                    put(&mut written, &["metadata", "labels", name], value.clone())
                });
                if let Some(same) =
                    configured.filter(|_| digest(&[&self.salt, &written.to_string()]) == object.digest)
                {
                    return same.clone();
                }
                body
            }
        };
        let placement = Placement { tier: Tier::of(key.group_kind()), wave: object.wave, hook: None };
        Object::new(
            &key.id(&object.api_version),
            &self.unmasked(object, "", &object.fields(), &real),
            placement,
        )
    }

    /// A view, with each value of `real` that it stands for. What remains masked differs from any real value.
    fn unmasked(&self, object: &LegacyObject, name: &str, view: &Json, real: &Json) -> Json {
        match view {
            Json::Object(fields) => fields
                .iter()
                .map(|(name, field)| (name, self.unmasked(object, name, field, &real[name])))
                .collect(),
            Json::Array(list) => {
                let item = |(index, item)| {
                    self.unmasked(
                        object,
                        name,
                        item,
                        &real[counterpart(items(real), item, index).unwrap_or(index)],
                    )
                };
                list.iter().enumerate().map(item).collect()
            }
            Json::String(text) if text.starts_with('(') => {
                let summary = summary_of(if real.is_string() { "text" } else { "a schema" }, &to_text(real));
                let revision = object.revisions.get(&digest(&[&self.salt, name, &to_text(real)]));
                let is_same = revision.is_some_and(|revision| Some(*revision) == revision_of(view))
                    || summary == *view
                    || object.adjustments.0.values().any(|stored| *stored == summary);
                if is_same { real.clone() } else { view.clone() }
            }
            _ => view.clone(),
        }
    }

    /// Whether its namespaced objects are all gone, as they are once their namespace or cluster has been made anew.
    pub fn is_gone(&self, found: &Found) -> bool {
        let lasting = self
            .records
            .iter()
            .filter(|(_, object)| !object.is_hook && object.run.is_none())
            .map(|(key, _)| key);
        let (namespaced, cluster_wide): (BTreeSet<_>, BTreeSet<_>) =
            lasting.partition(|key| !key.namespace().is_empty());
        let telling = if namespaced.is_empty() { cluster_wide } else { namespaced };
        !telling.is_empty()
            && telling
                .into_iter()
                .all(|key| !found.objects.contains_key(key) && !found.unreadable.contains_key(key))
    }
}

impl LegacyObject {
    fn remembered(&self) -> Remembered {
        Remembered(self.api_version.clone(), self.uid.clone(), self.wave, self.is_hook)
    }

    /// Its view, without the bundle's labels.
    fn fields(&self) -> Json {
        let mut view = deep_json::parse(self.view.as_bytes()).unwrap_or_default();
        unmark(&mut view);
        if let Some(Json::Object(metadata)) = view.get_mut("metadata") {
            metadata.retain(|name, field| name != "labels" || *field != json!({}));
        }
        view
    }
}
