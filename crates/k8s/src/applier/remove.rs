//! Taking objects out of a set: which are deleted, in what order, and what becomes of the others.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::apply::{Execution, Failed};
use super::drift::marks_of;
use super::parallel::{self, REQUESTS, WATCHES};
use super::storage::is_record;
use super::{Applier, Change, Error, Key, Owner};
use crate::client::{self, Selection};
use crate::core::diagnosis::deletion::defined_kind;
use crate::core::json::{is_terminating, name, text, uid};
use crate::core::ordering::{Phase, Stage, Tier, asks_to_be_kept, deletion_order};
use crate::core::ssa::Edit;
use crate::core::{GroupKind, ObjectId, ObjectRef, managers};
use crate::manager::{self, Types, Update};

/// Why objects are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// They have left the set.
    Prune,
    /// The set is about to be installed again, and will take back what holds data.
    Replace,
    /// The set is destroyed, with its data.
    Destroy,
}

/// What becomes of an object that leaves its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// It is deleted.
    Delete,
    /// It stays, as the user or the object asks.
    Keep,
    /// It stays, since deleting it could lose data or other objects.
    Protect,
}

/// An object to remove, as it is now.
pub(super) struct Target {
    pub key: Key,
    pub place: ObjectRef,
    pub live: Json,
    pub disposition: Disposition,
    stage: Stage,
    is_hook: bool,
}

impl Applier<'_> {
    /// What becomes of an object, whatever it contains.
    pub fn disposition(self, key: &Key, object: &Json, holds_data: bool, reason: Reason) -> Disposition {
        if self.dialect.keeps(key, object) {
            Disposition::Keep
        } else if holds_data && reason != Reason::Destroy && !self.dialect.allows_data_loss(key) {
            Disposition::Protect
        } else {
            Disposition::Delete
        }
    }

    /// Whether an upgrade may not delete the object.
    pub(super) async fn is_protected(self, key: &Key, live: &Json) -> Result<bool, client::Error> {
        let holds_data = !self.manager.holders_of_data(&[live]).await?.is_empty();
        Ok(self.disposition(key, live, holds_data, Reason::Prune) != Disposition::Delete)
    }
}

impl Execution<'_> {
    /// Removes these objects stage by stage, and with each its entry. It stops after a stage with errors.
    pub async fn remove(&mut self, mut keys: Vec<Key>, reason: Reason) -> Result<(), Failed> {
        if self.applier.dialect.conventions().leaves_hooks {
            let entries = &mut self.record.progress.entries;
            keys.retain(|key| {
                !entries.get(key).is_some_and(|entry| entry.is_hook) || entries.remove(key).is_none()
            });
        }
        self.applier.transfers.give_up(&self.record.progress.id, keys.iter().cloned());
        let targets = self.take_targets(&keys, reason).await?;
        let ordered = self.ordered(targets).await;
        for stage in self.check(ordered)? {
            self.remove_stage(stage).await?;
        }
        Ok(())
    }

    /// Deletes what these hooks have made, as their policies ask. One that is kept or holds data stays in the set.
    pub async fn remove_hooks(&mut self, keys: Vec<Key>) -> Result<(), Failed> {
        let mut targets = self.take_targets(&keys, Reason::Prune).await?;
        targets.retain(|target| target.disposition == Disposition::Delete);
        self.remove_stage(targets).await
    }

    /// Those of the objects that still are the set's. The others lose their entries.
    async fn take_targets(&mut self, keys: &[Key], reason: Reason) -> Result<Vec<Target>, Failed> {
        let found = self.targets(keys, reason).await;
        let (targets, mut unreadable) = self.check(found)?;
        if let Some((key, error)) = unreadable.pop_first() {
            return self.check(Err(Error::Remove(key, error.into())));
        }
        let present: BTreeSet<_> = targets.iter().map(|target| &target.key).collect();
        for key in keys.iter().filter(|key| !present.contains(key)) {
            self.record.progress.entries.remove(key);
        }
        Ok(targets)
    }

    /// Reads those of the objects that still are the set's, and gives them and those that cannot be read.
    pub async fn targets(
        &self,
        keys: &[Key],
        reason: Reason,
    ) -> Result<(Vec<Target>, BTreeMap<Key, client::Error>), client::Error> {
        let (applier, progress) = (self.applier, &self.record.progress);
        let ids = keys.iter().filter_map(|key| Some(key.id(&progress.entries.get(key)?.api_version)));
        let mut found = applier.find(ids.collect(), true).await?;
        // A key that wrongly has a namespace finds the cluster-wide object, under another key.
        let asked: BTreeSet<_> = keys.iter().collect();
        found
            .objects
            .retain(|key, (_, live)| asked.contains(key) && applier.is_recorded(progress, key, live));
        let checked: Vec<_> =
            found.objects.values().map(|(_, live)| live).filter(|_| reason != Reason::Destroy).collect();
        let holders = applier.manager.holders_of_data(&checked).await?;
        let target = |(key, (place, live)): (Key, (ObjectRef, Json))| {
            let entry = progress.entries.get(&key)?;
            let disposition = match self.set.skipped.contains(&key) {
                true => Disposition::Keep,
                false => applier.disposition(&key, &live, holders.contains(uid(&live)?), reason),
            };
            Some(Target { key, place, live, disposition, stage: entry.stage, is_hook: entry.is_hook })
        };
        Ok((found.objects.into_iter().filter_map(target).collect(), found.unreadable))
    }

    /// The stages of a removal. A CRD that has others' objects goes while the controllers that finalize them still run.
    async fn ordered(&self, mut targets: Vec<Target>) -> Result<Vec<Vec<Target>>, client::Error> {
        let own: BTreeSet<_> = targets.iter().map(|target| target.key.clone()).collect();
        let last_wave = targets.iter().map(|target| target.stage.wave).max().unwrap_or_default();
        let is_deleted_crd = |target: &&mut Target| {
            target.key.group_kind() == GroupKind::CRD && target.disposition == Disposition::Delete
        };
        let own = &own;
        let has_others = targets.iter_mut().filter(is_deleted_crd).map(|target| async move {
            let contents = self.contents(&target.live).await?;
            Ok::<_, client::Error>(
                contents
                    .iter()
                    .any(|live| !own.contains(&Key::of(&ObjectId::of(live))))
                    .then_some(target.key.clone()),
            )
        });
        let mut early = BTreeMap::new();
        for key in parallel::each(REQUESTS, has_others.collect(), |check| check).await {
            early.extend(key?.map(|key| (key, last_wave)));
        }
        for definition in targets.iter().filter(|target| target.key.group_kind() == GroupKind::CRD) {
            let waves = targets
                .iter()
                .filter(|other| contains(&definition.live, &other.key))
                .map(|other| other.stage.wave);
            early.entry(definition.key.clone()).and_modify(|wave| *wave = waves.min().unwrap_or(*wave));
        }
        let mut stages = BTreeMap::<_, Vec<_>>::new();
        for target in targets {
            let after_objects = |wave: &i32| Stage { phase: Phase::Main, wave: *wave, tier: Tier::Apis };
            let stage = early.get(&target.key).map_or(target.stage, after_objects);
            stages.entry(deletion_order(&target.live, stage, target.is_hook)).or_default().push(target);
        }
        Ok(stages.into_values().collect())
    }

    async fn remove_stage(&mut self, targets: Vec<Target>) -> Result<(), Failed> {
        let (this, waiting) = (&*self, &self.applier.for_wait());
        let skips_waits = self.applier.dialect.conventions().skips_deletion_waits;
        let start = |target: Target| async move { (this.start_removal(&target).await, target) };
        let finish = |(started, target): (Result<(Change, bool), Error>, Target)| async move {
            let result = match started {
                Ok((change, true)) if !skips_waits => {
                    let deleted = waiting.delete(&target.place, uid(&target.live)).await;
                    deleted.map(|()| change).map_err(|error| Error::Remove(target.key.clone(), error))
                }
                other => other.map(|(change, _)| change),
            };
            (target.key, result)
        };
        let started = parallel::each(REQUESTS, targets, start).await;
        let mut result = Ok(());
        for (key, removed) in parallel::each(WATCHES, started, finish).await {
            match self.check(removed) {
                Ok(change) => {
                    self.record.progress.entries.remove(&key);
                    self.changes.changes.push((key, change));
                }
                Err(failed) => result = Err(failed),
            }
        }
        result
    }

    /// Also says whether a deletion is still going on.
    async fn start_removal(&self, target: &Target) -> Result<(Change, bool), Error> {
        let (Applier { manager, dialect, transfers }, key) = (self.applier, &target.key);
        let failed = |error| Error::Remove(key.clone(), error);
        let is_container = matches!(key.group_kind(), GroupKind::NAMESPACE | GroupKind::CRD);
        let is_occupied = is_container
            && target.disposition == Disposition::Delete
            && self.is_occupied(&target.live).await?;
        self.lease.confirm().await?;
        let wanted = transfers.wanted().await;
        let is_needed = is_container && wanted.keys().any(|other| contains(&target.live, other));
        let (change, marks) = match (wanted.get(key).filter(|_| !target.is_hook), target.disposition) {
            (Some(marks), _) => (Change::Transferred, marks.clone()),
            (None, Disposition::Keep) => (Change::Kept, dialect.orphan_marks()),
            (None, Disposition::Delete) if !is_occupied && !is_needed => {
                let left = manager.start_deletion(&target.place, uid(&target.live)).await.map_err(failed)?;
                return Ok((Change::Deleted, left.is_some()));
            }
            (None, _) => (Change::Protected, dialect.orphan_marks()),
        };
        self.relabel(target, &marks).await.map(|()| (change, false)).map_err(failed)
    }

    async fn relabel(&self, Target { place, live, .. }: &Target, marks: &Json) -> Result<(), manager::Error> {
        let (applier, progress) = (self.applier, &self.record.progress);
        let before = marks_of(live, &[&progress.marks, &applier.dialect.marks(Some(&progress.id)), marks]);
        if before == *marks {
            return Ok(());
        }
        let edit = Edit::new(&before, marks, applier.writer(&[]));
        match applier
            .manager
            .update(Update { object: place, uid: uid(live), edit, types: Types::Verbatim })
            .await
        {
            Ok(_) | Err(manager::Error::Gone(_) | manager::Error::Recreated(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Whether a Namespace or a CRD still has an object that was kept, or that belongs to a set.
    async fn is_occupied(&self, container: &Json) -> Result<bool, client::Error> {
        let Applier { dialect, .. } = self.applier;
        let has_stayed = |(key, change): &(Key, Change)| {
            matches!(change, Change::Kept | Change::Protected | Change::Transferred)
                && contains(container, key)
        };
        let must_stay = |live: &Json| {
            // Controllers copy labels and annotations to the objects that they make.
            let is_copy = live["metadata"]["ownerReferences"].is_array();
            let is_marked = managers::names(live).contains(dialect.field_manager())
                && dialect.owner(live, &self.record.progress.id) != Owner::Nobody;
            let is_released = live["metadata"]["annotations"][super::plan::HELM_RELEASE].is_string();
            !is_terminating(live)
                && !is_copy
                && (is_marked || is_released || is_record(live) || asks_to_be_kept(live))
        };
        Ok(self.changes.changes.iter().any(has_stayed)
            || self.set.objects.keys().any(|key| contains(container, key))
            || self.contents(container).await?.iter().any(must_stay))
    }

    /// What deleting a Namespace or a CRD would delete, as far as the user may see it.
    async fn contents(&self, container: &Json) -> Result<Vec<Json>, client::Error> {
        let manager = self.applier.manager;
        if GroupKind::of(container) == GroupKind::CRD {
            return self
                .applier
                .search(defined_kind(container).into_iter().collect(), Selection::default(), None)
                .await;
        }
        let (mut kinds, _) =
            manager.cluster.kinds_allowing(manager.call, &manager.deadline, &["list", "patch"]).await?;
        kinds.retain(|kind| kind.namespaced && !matches!(kind.kind.as_str(), "Event" | "Endpoints"));
        self.applier
            .search(kinds, Selection { namespace: Some(name(container)), ..Selection::default() }, None)
            .await
    }
}

/// Whether deleting `container`, a Namespace or a CRD, would delete the object with this key.
fn contains(container: &Json, key: &Key) -> bool {
    let spec = &container["spec"];
    match GroupKind::of(container) {
        GroupKind::NAMESPACE => name(container) == key.namespace(),
        _ => key.group_kind() == GroupKind(text(&spec["group"]), text(&spec["names"]["kind"])),
    }
}
