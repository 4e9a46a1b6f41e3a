//! The course of an apply: refusals first, then each stage in order, and pruning last.

use std::collections::{BTreeMap, BTreeSet};

use k8s::core::GroupKind;
use k8s::core::ordering::{Event, Phase, Stage, Tier};
use k8s::core::readiness::Goal;
use k8s_terraform::Diagnose;
use tfplugin::Diagnostic;

use super::desired::Object;
use super::inventory::{Inventory, Record, Status};
use super::key::Key;
use super::parallel::{self, REQUESTS, WATCHES};
use super::release::{self, Release};
use super::remove::{Reason, Removal};
use super::step::{Action, Step};
use super::wait::{self, Awaited};
use super::write::{Outcome, Write, Written};
use super::{adoption, hooks};

type Errors = Vec<Diagnostic>;

/// Brings the cluster to the release. However that ends, `inventory` says what was done.
pub(super) async fn apply(
    release: Release<'_>,
    fingerprint: &str,
    inventory: &mut Inventory,
) -> Result<(), Errors> {
    let found = release.look_up(inventory).await.map_err(|error| vec![error])?;
    let held: Vec<_> = release
        .foreign(&found, inventory)
        .into_iter()
        .filter_map(|(key, owner)| owner.map(|_| key))
        .collect();
    release.transfers.await_notice(&release.manager.deadline, &held).await;
    none_of(release::refusals(&release.foreign(&found, inventory)))?;
    let steps = release.steps(inventory, &found).await.map_err(|error| vec![error])?;
    none_of(steps.iter().filter_map(|(key, step)| release.refusal(key, step)).collect())?;

    adoption::note(release, &found, &steps, inventory);
    drop(found);
    let event = inventory.event(fingerprint);
    inventory.is_upgrading = event == Some(Event::Upgrade);
    let mut run = Run { release, inventory, steps, awaited: Vec::new(), keys: BTreeSet::new() };
    run.stages(event).await?;
    run.record_hooks();

    let Run { keys, .. } = run;
    let dropped = inventory.records.keys().filter(|key| !keys.contains(key)).cloned().collect();
    let Release { manager, options, transfers, .. } = release;
    Removal { manager, options, transfers, reason: Reason::Prune }.run(inventory, dropped).await?;
    inventory.releases = inventory.releases.saturating_add(event.is_some().into());
    (inventory.released, inventory.is_upgrading) = (fingerprint.into(), false);
    Ok(())
}

fn none_of(errors: Errors) -> Result<(), Errors> {
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

struct Run<'a, 'b> {
    release: Release<'a>,
    inventory: &'b mut Inventory,
    steps: BTreeMap<Key, Step>,
    /// What this wave has written, and is not known to be ready.
    awaited: Vec<Awaited<'a>>,
    /// The objects that have had their turn.
    keys: BTreeSet<Key>,
}

impl<'a> Run<'a, '_> {
    async fn stages(&mut self, event: Option<Event>) -> Result<(), Errors> {
        let mut stages = BTreeMap::<Stage, Vec<_>>::new();
        for object in self.release.objects.values() {
            object
                .placement
                .stages(event)
                .into_iter()
                .for_each(|stage| stages.entry(stage).or_default().push(object));
        }
        let stages: Vec<_> = stages.into_iter().collect();
        let phases: Vec<_> = stages.chunk_by(|(one, _), (next, _)| one.phase == next.phase).collect();
        for phase in phases {
            let result = self.phase(phase).await;
            let objects = phase.iter().flat_map(|(_, objects)| objects).copied().collect();
            let cleaned = self.delete_hooks(objects, result.is_ok()).await;
            result.and(cleaned)?;
        }
        Ok(())
    }

    async fn phase(&mut self, stages: &[(Stage, Vec<&'a Object>)]) -> Result<(), Errors> {
        for (index, (stage, objects)) in stages.iter().enumerate() {
            self.write(stage.phase, objects.clone()).await?;
            // Within a wave only CRDs are waited for, since a pod may need anything that comes after it.
            if stage.tier == Tier::Definitions
                || stages.get(index + 1).is_none_or(|(next, _)| next.wave != stage.wave)
            {
                self.wait().await?;
            }
        }
        Ok(())
    }

    async fn write(&mut self, phase: Phase, objects: Vec<&'a Object>) -> Result<(), Errors> {
        let work = objects.into_iter().map(|object| (object, self.steps.remove(&object.key))).collect();
        let (release, inventory) = (self.release, &*self.inventory);
        let outcomes =
            parallel::each(REQUESTS, work, |(object, step)| write(release, inventory, phase, object, step))
                .await;
        let mut errors = Vec::new();
        for Outcome { object, key, record, result } in outcomes {
            self.keys.insert(key.clone());
            self.inventory.records.extend(record.map(|record| (key.clone(), record)));
            match result {
                Ok(written) => self.awaited.extend(written.map(|written| Awaited { object, key, written })),
                Err(error) => errors.push(release.about(object, error)),
            }
        }
        none_of(errors)
    }

    async fn wait(&mut self) -> Result<(), Errors> {
        let mut errors = Vec::new();
        for (key, status, error) in wait::all(self.release, std::mem::take(&mut self.awaited)).await {
            self.inventory.records.entry(key).and_modify(|record| record.status = status);
            errors.extend(error);
        }
        none_of(errors)
    }

    async fn delete_hooks(&mut self, mut hooks: Vec<&'a Object>, has_succeeded: bool) -> Result<(), Errors> {
        let (release, records) = (self.release, &self.inventory.records);
        hooks.retain(|hook| {
            records
                .get(&hook.key)
                .is_some_and(|record| hooks::is_deleted(release, hook, record, has_succeeded))
        });
        let delete = |hook: &'a Object| async move {
            if let Some(place) = release.manager.locate(&hook.id).await? {
                let uid = records.get(&hook.key).and_then(|record| record.uid.as_deref());
                let deleted = release.manager.delete(&place, uid).await;
                deleted.map_err(|error| error.diagnostic(format!("Cannot delete {place}")))?;
            }
            Ok(hook.key.clone())
        };
        let mut errors = Vec::new();
        for deleted in parallel::each(WATCHES, hooks, delete).await {
            match deleted {
                Ok(key) => {
                    self.inventory.records.entry(key).and_modify(|record| record.uid = None);
                }
                Err(error) => errors.push(error),
            }
        }
        none_of(errors)
    }

    /// Every hook is in `objects`, whether or not it had a turn, and none is owed anything now.
    fn record_hooks(&mut self) {
        for hook in self.release.objects.values().filter(|object| object.is_hook()) {
            let earlier = self.inventory.records.remove(&hook.key).unwrap_or_default();
            self.inventory
                .records
                .insert(hook.key.clone(), Record { uid: earlier.uid, ..hook.record.clone() });
            self.keys.insert(hook.key.clone());
        }
    }
}

/// Writes one object. Its outcome has something to wait for only if that is needed.
async fn write<'a>(
    release: Release<'a>,
    inventory: &Inventory,
    phase: Phase,
    object: &'a Object,
    step: Option<Step>,
) -> Outcome<'a> {
    let (earlier, occasion) = (inventory.records.get(&object.key), (inventory.releases, phase as u8));
    let step = match step {
        Some(step) => step,
        None => match hooks::step(release, object, earlier, occasion).await {
            Ok(step) => step,
            Err(error) => {
                return Outcome { object, key: object.key.clone(), record: None, result: Err(error) };
            }
        },
    };
    let is_attempted = !matches!(step.action, Action::Record | Action::Vanished);
    let mut outcome = Write { release, object, earlier, salt: &inventory.salt }.run(step).await;
    let Some(record) =
        outcome.record.as_mut().filter(|record| is_attempted && record.status == Status::Pending)
    else {
        return outcome;
    };
    if let Some(run) = record.run.as_mut().filter(|run| object.is_hook() && run.occasion.is_none()) {
        run.occasion = Some(occasion);
    }
    if let Ok(Some(Written { live, .. })) = &outcome.result {
        let is_hook_run = object.is_hook() && record.run.is_some();
        let waits = object.key.group_kind() == GroupKind::CRD || (release.options.waits && !object.is_hook());
        if !is_hook_run && (!waits || wait::is_ready_at_once(live)) {
            let has_finished = record.run.is_some() && Goal::ready().is_met(live);
            (record.status, outcome.result) =
                (if has_finished { Status::Finished } else { Status::Applied }, Ok(None));
        }
    }
    outcome
}
