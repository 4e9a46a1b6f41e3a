//! What a plan does to a set's objects, beyond what their views show.

use std::collections::BTreeSet;

use k8s::applier::{Action, Applier, Disposition, Key, Object, Outcome, Reason, Record, Set};
use k8s::core::data;
use k8s::core::ordering::Event;
use serde_json::Value as Json;

use super::Names;

/// Each object is given by its name in the plan.
#[derive(Default)]
pub struct Effects {
    /// The hooks of the set and of its record.
    pub hooks: BTreeSet<String>,
    /// Objects that have drifted, perhaps in what no view shows.
    pub drifted: BTreeSet<Key>,
    /// Objects that are deleted and made again, and Jobs that run again.
    pub replaced: BTreeSet<Key>,
    /// Objects that leave the set and stay in the cluster.
    pub orphaned: BTreeSet<Key>,
    /// Objects whose fields, or whose presence, only the apply can tell.
    pub unknown: BTreeSet<Key>,
    /// The hooks that run, in order.
    pub hooks_run: Vec<Key>,
}

impl Effects {
    /// The effects of applying a set to its record.
    pub async fn of(
        applier: Applier<'_>,
        record: &Record,
        set: &Set,
        event: Option<Event>,
        drifted: &BTreeSet<Key>,
        names: Names<'_>,
    ) -> Self {
        let all =
            names.all(set.objects.values(), &set.hooks).into_iter().chain(names.recorded(&record.content));
        let stays = |object: &&Object| {
            let body = object.body();
            set.skipped.contains(&object.key)
                || applier.disposition(&object.key, &body, data::holds_data(&body), Reason::Prune)
                    != Disposition::Delete
        };
        let recorded = record.content.objects.values().map(|applied| &applied.object);
        let outgoing = recorded.filter(|object| !set.objects.contains_key(&object.key));
        Self {
            hooks: all.filter(|(_, object)| object.hook().is_some()).map(|(name, _)| name).collect(),
            drifted: drifted.iter().map(|key| names.of(key)).collect(),
            replaced: replaced(applier, record, set).await.iter().map(|key| names.of(key)).collect(),
            orphaned: outgoing.filter(stays).map(|object| names.of(&object.key)).collect(),
            unknown: BTreeSet::new(),
            hooks_run: set
                .hooks_to_run(event, &record.progress)
                .iter()
                .map(|hook| names.of(&hook.key))
                .collect(),
        }
    }
}

/// The record names the candidates. The cluster is asked only for their immutable fields, which cannot change
/// between two plans: an edit that writes out such a field's value replaces nothing.
async fn replaced(applier: Applier<'_>, record: &Record, set: &Set) -> BTreeSet<Key> {
    let (Record { progress, content }, mut replaced, mut candidates) =
        (record, BTreeSet::new(), Set::default());
    for (key, object) in &set.objects {
        let run = progress.entries.get(key).and_then(|entry| entry.run.as_ref());
        let edited = content.objects.get(key).filter(|applied| applied.object.json != object.json);
        if let Some(run) = run {
            replaced.extend(
                (run.outcome == Outcome::Failed || run.digest != object.run_digest()).then(|| key.clone()),
            );
        } else if edited.is_some_and(|applied| {
            !applied
                .observed
                .replacements(key.group_kind(), &Json::Null, [&applied.object.body(), &object.body()])
                .is_empty()
        }) {
            candidates.objects.insert(key.clone(), object.clone());
        }
    }
    let plan = applier.plan(record, &candidates, &BTreeSet::new()).await.unwrap_or_default();
    let is_in_place = |key: &Key| {
        plan.steps.get(key).is_some_and(|step| matches!(step.action, Action::Update { .. } | Action::Wait))
    };
    replaced.into_iter().chain(candidates.objects.into_keys().filter(|key| !is_in_place(key))).collect()
}
