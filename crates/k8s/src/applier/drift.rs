//! Comparing a set's objects with what its record says was written.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::parallel::{self, REQUESTS};
use super::{Applied, Applier, Entry, Found, Key, Notice, Outcome, Progress, Record, digest};
use crate::client::Error;
use crate::core::drift::Observed;
use crate::core::json::{at, entries, put};
use crate::core::{GroupKind, ObjectRef, managers};
use crate::manager::{self, Diff};

/// A larger object is read whole only if its metadata says that it has changed.
const LARGE_BYTES: usize = 16 << 10;

/// A Deployment's controller adds this just after every write.
const REVISION: &str = "deployment.kubernetes.io/revision";

/// How an object departs from the record.
#[derive(Debug, PartialEq)]
pub enum Drift {
    /// It is gone, or another object has its name.
    Missing,
    /// These are its configured fields as they are now, with what others have added. If they are the recorded ones,
    /// it has lost a mark.
    Changed(Json),
}

impl Applier<'_> {
    /// Reads the set's ordinary objects, and gives those that have drifted. A hook may be anything between its events.
    pub async fn inspect(self, record: &Record) -> Result<(BTreeMap<Key, Drift>, Vec<Notice>), Error> {
        let ordinary = record.progress.entries.iter().filter(|(_, entry)| !entry.is_hook);
        let unless_unchanged = |(key, entry): (&Key, &Entry)| {
            let (id, applied) = (key.id(&entry.api_version), record.content.objects.get(key));
            async move { (!self.is_large_and_unchanged(applied).await).then_some(id) }
        };
        let ids = parallel::each(REQUESTS, ordinary.map(unless_unchanged).collect(), |check| check).await;
        let ids: Vec<_> = ids.into_iter().flatten().collect();
        let keys = ids.iter().map(Key::of).collect();
        self.compare(record, keys, self.find(ids, true).await?).await
    }

    /// Like [`Self::inspect`], for some objects that have been read already.
    pub async fn compare(
        self,
        record: &Record,
        keys: Vec<Key>,
        Found { objects, unreadable }: Found,
    ) -> Result<(BTreeMap<Key, Drift>, Vec<Notice>), Error> {
        let (objects, progress) = (&objects, &record.progress);
        let compare = |key: Key| async move {
            let found = objects.get(&key).filter(|(_, live)| self.is_recorded(progress, &key, live));
            let Some((object, live)) = found else {
                let run = progress.entries.get(&key).and_then(|entry| entry.run.as_ref());
                let has_run = run.is_some_and(|run| run.outcome != Outcome::Failed);
                return Ok((key, (!has_run).then_some(Drift::Missing), Vec::new()));
            };
            self.manager.warn_if_terminating(object, live);
            let Some(applied) = record.content.objects.get(&key) else { return Ok((key, None, Vec::new())) };
            let Some(drift) = self.diff(progress, applied, object, live).await? else {
                return Ok((key, None, Vec::new()));
            };
            // An object gets the record's id only when it is next written.
            let marks = self.dialect.marks(None);
            let lacks_marks = marks_of(live, &[&marks]) != marks;
            let has_changed = lacks_marks || drift.manifest != applied.object.body();
            Ok::<_, Error>((key, has_changed.then_some(Drift::Changed(drift.manifest)), drift.withheld))
        };
        let (mut drifted, mut notices) = (BTreeMap::new(), Vec::new());
        let readable = keys.into_iter().filter(|key| !unreadable.contains_key(key)).collect();
        for compared in parallel::each(REQUESTS, readable, compare).await {
            let (key, drift, withheld) = compared?;
            notices.extend((!withheld.is_empty()).then(|| Notice::Withheld(key.clone(), withheld)));
            drifted.extend(drift.map(|drift| (key, drift)));
        }
        notices.extend(unreadable.into_iter().map(|(key, error)| Notice::Unreadable(key, error)));
        Ok((drifted, notices))
    }

    /// `None` if the object has not changed since it was written, or cannot be compared.
    pub(super) async fn diff(
        self,
        progress: &Progress,
        applied: &Applied,
        object: &ObjectRef,
        live: &Json,
    ) -> Result<Option<manager::Drift>, Error> {
        let key = &applied.object.key;
        // In another version, the same fields may have other names.
        if live["apiVersion"] != applied.object.api_version
            || applied.fingerprint == self.fingerprint(key, live)
        {
            return Ok(None);
        }
        let body = applied.object.body();
        let is_update_in_doubt = progress.entries.get(key).is_some_and(|entry| entry.is_in_doubt);
        let mut computed = self.computed(key, &body, live);
        computed.extend(mark_paths(&[&progress.marks, &self.dialect.marks(Some(&progress.id))]));
        computed.extend(self.dropped_paths(&object.kind, &body, live).await?);
        let diff = Diff {
            kind: &object.kind,
            manifest: &body,
            live: &self.as_own(live),
            writer: self.writer(&[]),
            computed: &computed,
            observed: &Some(Observed { is_update_in_doubt, ..applied.observed.clone() }),
            adjustments: &self.adjustments(progress, applied, &object.kind, live).await?,
        };
        self.manager.diff(diff).await.map(Some)
    }

    async fn is_large_and_unchanged(self, applied: Option<&Applied>) -> bool {
        let is_large =
            |applied: &&Applied| applied.object.json.len() > LARGE_BYTES && !applied.fingerprint.is_empty();
        let Some(Applied { object, fingerprint, .. }) = applied.filter(is_large) else { return false };
        let manager = self.manager;
        let Ok(Some(located)) = manager.locate(&object.id()).await else { return false };
        let Ok(Some(live)) = manager.cluster.get_metadata(manager.call, &manager.deadline, &located).await
        else {
            return false;
        };
        *fingerprint == self.fingerprint(&object.key, &live)
    }

    /// Stands for all that decides whether an object has drifted, and needs only its metadata.
    pub(super) fn fingerprint(self, key: &Key, live: &Json) -> String {
        let mut metadata = live["metadata"].clone();
        let has_generation = metadata["generation"].is_number() && counts_every_change(key.group_kind());
        if let Some(fields) = metadata.as_object_mut() {
            fields
                .retain(|name, _| name != "managedFields" && !(has_generation && name == "resourceVersion"));
            let mut annotations = fields.remove("annotations").unwrap_or(json!({}));
            annotations.as_object_mut().and_then(|annotations| annotations.remove(REVISION));
            fields.insert("annotations".into(), annotations);
        }
        let computed = self.dialect.computed_fields(key, &Json::Null);
        digest(&[&metadata.to_string(), &format!("{:?} {computed:?}", self.other_managers(live))])
    }

    /// Who owns fields of the object, besides this kind of set and Kubernetes itself.
    pub(super) fn other_managers(self, live: &Json) -> Vec<String> {
        let is_other = |name: &&str| *name != self.dialect.field_manager() && !managers::is_system(name);
        managers::names(live).into_iter().filter(is_other).map(Into::into).collect()
    }
}

/// Whether the server raises the generation for any change outside the metadata and the status.
fn counts_every_change(kind: GroupKind<'_>) -> bool {
    !kind.is_built_in() || matches!(kind, GroupKind::CRD | GroupKind("apps" | "batch", _))
}

/// The paths of the labels and annotations in some sets of marks.
fn mark_paths(marks: &[&Json]) -> Vec<Vec<String>> {
    let maps = marks.iter().flat_map(|marks| entries(&marks["metadata"]));
    let paths = maps.flat_map(|(map, keys)| {
        entries(keys).map(move |(key, _)| ["metadata", map, key].map(Into::into).into())
    });
    paths.collect()
}

/// What `live` has under the keys of these marks, as a partial object.
pub(super) fn marks_of(live: &Json, marks: &[&Json]) -> Json {
    let mut found = json!({});
    for path in mark_paths(marks) {
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        let value = at(live, &path);
        if !value.is_null() {
            put(&mut found, &path, value.clone());
        }
    }
    found
}

/// `body` with these marks.
pub(super) fn with_marks(mut body: Json, marks: &Json) -> Json {
    for (map, keys) in entries(&marks["metadata"]) {
        entries(keys).for_each(|(key, value)| put(&mut body, &["metadata", map, key], value.clone()));
    }
    body
}
