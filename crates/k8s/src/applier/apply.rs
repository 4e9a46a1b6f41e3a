//! The course of an apply: each stage in order, with the record saved before it, and pruning last.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value as Json;

use super::drift::with_marks;
use super::entries::Earlier;
use super::lease::Lease;
use super::parallel::{self, REQUESTS, WATCHES};
use super::plan::Planner;
use super::write::Written;
use super::{
    Action, Applied, Applier, ChangeSet, Entry, Error, Key, Notice, Outcome, Plan, Reason, Record, Run, Set,
    Step, Storage, StorageError, Task,
};
use crate::client;
use crate::core::json::is_terminating;
use crate::core::ordering::{Event, Tier, Tool};
use crate::core::readiness::{Goal, WaitEnd};
use crate::core::{ApiKind, GroupKind, ObjectId, ObjectRef};
use crate::manager::{self, Goals};

/// How long a controller gets to write a first status, where nothing says that it will.
const FIRST_STATUS: Duration = Duration::from_secs(3);
/// How long a namespace may be missing, since something else in the same run may be making it.
const NAMESPACE_GRACE: Duration = Duration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_millis(500);

/// Says that the reason is in the change set.
#[derive(Clone, Copy)]
pub(super) struct Failed;

/// One apply or destroy.
pub(super) struct Execution<'a> {
    pub applier: Applier<'a>,
    pub lease: &'a Lease<'a>,
    pub record: &'a mut Record,
    pub set: &'a Set,
    pub changes: ChangeSet,
    /// The steps of the ordinary objects that have not had their turn.
    steps: BTreeMap<Key, Step>,
    /// What has been written. It joins the record's content at the end, and its entries are in doubt until then.
    pub written: BTreeMap<Key, Applied>,
    /// What this wave has written, and is not known to be ready.
    pub awaited: Vec<(Task, Written)>,
}

impl Applier<'_> {
    /// Carries out a plan for a record that was [opened](Self::open). However that ends, `record` says what was done.
    /// Without a `storage`, nothing is saved.
    pub async fn apply(
        self,
        storage: Option<&dyn Storage>,
        record: &mut Record,
        set: &Set,
        plan: Plan,
        event: Option<Event>,
    ) -> ChangeSet {
        if !plan.refusals.is_empty() {
            return ChangeSet { errors: plan.refusals, ..ChangeSet::default() };
        }
        let namespaces: BTreeSet<_> =
            set.namespace.as_deref().into_iter().chain(storage.map(Storage::namespace)).collect();
        for namespace in namespaces {
            if let Err(error) = self.ensure_namespace(set, namespace).await {
                return error.into();
            }
        }
        let lease = &Lease::new(self.manager, storage);
        let mut execution = Execution::new(self, lease, record, set, plan.steps);
        let result = lease.hold(execution.apply(event)).await;
        execution.end(result.err()).await
    }

    async fn ensure_namespace(self, set: &Set, name: &str) -> Result<(), Error> {
        let (manager, namespace) = (self.manager, ApiKind::namespaces().object("", name));
        let own = set.objects.get(&Key::namespace_named(name));
        let grace = manager.deadline.capped(NAMESPACE_GRACE);
        loop {
            match manager.get(&namespace).await {
                Ok(Some(live)) if !is_terminating(&live) => return Ok(()),
                // The first write tells whether it exists.
                Err(error) if error.is_forbidden() && own.is_none() && !set.creates_namespace => {
                    return Ok(());
                }
                Err(error) if !error.is_forbidden() => return Err(error.into()),
                _ if own.is_some() || set.creates_namespace => break,
                _ if grace.sleep(LOOK_AGAIN).await.is_ok() => {}
                _ => return Err(Error::MissingNamespace(name.into())),
            }
        }
        // There may be no record yet, and so no id that a later run would know.
        let body = match own {
            Some(object) => with_marks(object.body(), &self.dialect.marks(None)),
            None => ObjectId::from(&namespace).stub(),
        };
        match manager.create(self.create(&namespace, &body)).await {
            Ok(_) | Err(manager::Error::AlreadyExists { .. }) => Ok(()),
            Err(error) => Err(Error::Namespace(name.into(), error)),
        }
    }
}

impl<'a> Execution<'a> {
    pub fn new(
        applier: Applier<'a>,
        lease: &'a Lease<'a>,
        record: &'a mut Record,
        set: &'a Set,
        steps: BTreeMap<Key, Step>,
    ) -> Self {
        let (changes, written, awaited) = Default::default();
        Self { applier, lease, record, set, changes, steps, written, awaited }
    }

    async fn apply(&mut self, event: Option<Event>) -> Result<(), Failed> {
        let tasks = self.begin(event).await?;
        self.run_phases(&tasks).await?;
        let outgoing = self.outgoing(&tasks, event.is_some());
        self.remove(outgoing, Reason::Prune).await?;

        let (progress, set) = (&mut self.record.progress, self.set);
        // An ordinary object may have become a hook that has not run yet.
        for (key, entry) in progress.entries.iter_mut().filter(|(key, _)| !set.objects.contains_key(key)) {
            entry.is_hook |= set.hooks.iter().any(|hook| hook.key == *key);
        }
        progress.marks = self.applier.dialect.marks(Some(&progress.id));
        progress.revision = progress.revision.saturating_add(event.is_some().into()).max(1);
        (progress.digest, progress.pending, progress.is_created) = (set.digest.clone(), None, true);
        Ok(())
    }

    /// Takes the lease, and gives the event's tasks.
    pub async fn begin(&mut self, event: Option<Event>) -> Result<Vec<Task>, Failed> {
        let tasks = self.set.tasks(event, &self.record.progress);
        self.record.progress.begin(event, &self.set.digest, &tasks);
        self.record.content.hooks.clone_from(&self.set.hooks);
        let saved = self.lease.take(self.record).await;
        self.check(saved).map(|()| tasks)
    }

    /// Saves the whole record and gives the lease up, unless it was `lost`.
    pub async fn end(mut self, lost: Option<StorageError>) -> ChangeSet {
        let Record { progress, content } = self.record;
        for (key, applied) in self.written {
            progress.entries.entry(key.clone()).and_modify(|entry| entry.is_in_doubt = false);
            content.objects.insert(key, applied);
        }
        content.objects.retain(|key, _| progress.entries.get(key).is_some_and(|entry| !entry.is_hook));
        let error = match lost {
            None => self.lease.release(self.record).await.err(),
            lost => lost,
        };
        self.changes.errors.extend(error.map(Error::from));
        self.changes
    }

    pub async fn save(&mut self) -> Result<(), Failed> {
        let saved = self.lease.save(&self.record.progress).await;
        self.check(saved)
    }

    /// Moves an error to the change set.
    pub fn check<T>(&mut self, result: Result<T, impl Into<Error>>) -> Result<T, Failed> {
        result.map_err(|error| {
            self.changes.errors.push(error.into());
            Failed
        })
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner { applier: self.applier, record: self.record, set: self.set }
    }

    /// The entries that the set no longer has. What hooks have left stays until the next event.
    pub fn outgoing(&self, tasks: &[Task], prunes_hooks: bool) -> Vec<Key> {
        let hooks = self.set.hooks.iter().chain(tasks.iter().map(|task| &task.object));
        let wanted: BTreeSet<_> =
            hooks.map(|hook| &hook.key).chain(self.set.objects.keys()).chain(self.written.keys()).collect();
        let is_outgoing =
            |(key, entry): &(&Key, &Entry)| !wanted.contains(key) && (prunes_hooks || !entry.is_hook);
        self.record.progress.entries.iter().filter(is_outgoing).map(|(key, _)| key.clone()).collect()
    }

    pub async fn run_phase(&mut self, tasks: &[Task]) -> Result<(), Failed> {
        let mut rest = tasks;
        for batch in tasks.chunk_by(|one, next| one.order() == next.order()) {
            rest = &rest[batch.len()..];
            self.write(batch).await?;
            if batch.iter().any(|task| holds_up(task, rest)) {
                self.wait().await?;
            }
        }
        Ok(())
    }

    /// Writes the tasks of one stage at once. One whose object has appeared or gone meanwhile is decided again.
    async fn write(&mut self, batch: &[Task]) -> Result<(), Failed> {
        let mut work = Vec::new();
        for task in batch {
            match (&task.run_id, self.steps.get(&task.object.key)) {
                (Some(_), _) if self.planner().is_done(task) => {}
                (Some(_), _) | (None, Some(Step { action: Action::Unread, .. })) => work.push((task, None)),
                (None, _) => work.extend(self.steps.remove(&task.object.key).map(|step| (task, Some(step)))),
            }
        }
        let mut failures = self.attempt(work).await?;
        if self.prune_for_writes(&failures).await {
            failures = self.attempt_while_blocked(failures).await?;
        }
        let (stale, mut failures): (Vec<_>, Vec<_>) =
            failures.into_iter().partition(|(_, error)| is_stale(error));
        failures.extend(self.attempt(stale.into_iter().map(|(task, _)| (task, None)).collect()).await?);
        let result = if failures.is_empty() { Ok(()) } else { Err(Failed) };
        self.changes.errors.extend(failures.into_iter().map(|(_, error)| error));
        result
    }

    /// Decides the steps that are missing, saves the intent, and sends. Gives the tasks that failed.
    pub async fn attempt<'t>(
        &mut self,
        work: Vec<(&'t Task, Option<Step>)>,
    ) -> Result<Vec<(&'t Task, Error)>, Failed> {
        let (mut failures, mut intended) = (Vec::new(), Vec::new());
        let this = &*self;
        let prepare =
            |(task, step): (&'t Task, Option<Step>)| async move { (task, this.prepare(task, step).await) };
        for (task, prepared) in parallel::each(REQUESTS, work, prepare).await {
            match prepared {
                Ok((Step { action: Action::Conclude(outcome), .. }, _)) => {
                    self.conclude(task, outcome);
                    self.record_unwritten(task);
                    failures.extend(
                        (outcome == Outcome::Failed)
                            .then(|| (task, Error::Vanished(task.object.key.clone()))),
                    );
                }
                Ok((Step { action: Action::Record, .. }, _)) => self.record_unwritten(task),
                Ok((step, run)) => intended.push((task, self.intend(task, &step, run), step)),
                Err(error) => failures.push((task, error)),
            }
        }
        if intended.is_empty() {
            return Ok(failures);
        }
        self.save().await?;
        let this = &*self;
        let send = |(task, earlier, step): (&'t Task, Earlier, Step)| async move {
            (task, earlier, this.send(task, &step).await, step)
        };
        for (task, earlier, sent, step) in parallel::each(REQUESTS, intended, send).await {
            match sent {
                Ok((written, applied, notices)) => {
                    self.changes.notices.extend(notices);
                    self.record_written(task, &step, written, applied);
                }
                Err(error) => {
                    if !matches!(&error, Error::Write(_, cause) if cause.is_in_doubt()) {
                        self.withdraw(task, earlier);
                    }
                    failures.push((task, error));
                }
            }
        }
        Ok(failures)
    }

    /// The task's step, from a fresh look unless it is given, and the run that it starts, if any.
    async fn prepare(&self, task: &Task, step: Option<Step>) -> Result<(Step, Option<Run>), Error> {
        let (planner, object) = (self.planner(), &task.object);
        let step = match step {
            Some(step) => step,
            None => {
                let found = self
                    .read(task)
                    .await
                    .map_err(|error| Error::Write(object.clone().into(), error.into()))?;
                let found = found.as_ref().filter(|(_, live)| !is_terminating(live));
                if task.run_id.is_some() {
                    planner.hook_step(task, found).await?
                } else {
                    found.map_or(Ok(()), |(_, live)| planner.may_write(&object.key, live))?;
                    planner.step(object, found, false).await?
                }
            }
        };
        let is_new = matches!(step.action, Action::Create | Action::Replace(_));
        if !is_new || !(object.is_run() || task.run_id.is_some()) {
            return Ok((step, None));
        }
        let recorded = self.record.progress.entries.get(&object.key).and_then(|entry| entry.uid.clone());
        let run = self.applier.new_run(object, step.uid.iter().cloned().chain(recorded).collect()).await;
        Ok((step, Some(run.map_err(|error| Error::Write(object.clone().into(), error.into()))?)))
    }

    /// Unlike a refresh, this outlasts a conversion webhook that is still starting.
    async fn read(&self, task: &Task) -> Result<Option<(ObjectRef, Json)>, client::Error> {
        let manager = self.applier.manager;
        let Some(place) = manager.locate(&task.object.id()).await? else { return Ok(None) };
        Ok(manager
            .cluster
            .get_for_create(manager.call, &manager.deadline, &place)
            .await?
            .map(|live| (place, live)))
    }

    async fn send(&self, task: &Task, step: &Step) -> Result<(Written, Option<Applied>, Vec<Notice>), Error> {
        self.lease.confirm().await?;
        let sent = self.applier.send(&self.record.progress.id, &task.object, step).await;
        let written = sent.map_err(|error| Error::Write(task.object.clone().into(), error))?;
        if task.run_id.is_some() {
            return Ok((written, None, Vec::new()));
        }
        let (applied, notices) = self.applier.applied(step, &written).await;
        Ok((written, Some(applied), notices))
    }

    /// Waits for all that the wave has written, and records how each wait ended.
    async fn wait(&mut self) -> Result<(), Failed> {
        let (applier, mut goals, mut waits) = (self.applier, Goals::new(self.applier.manager), Vec::new());
        for (task, written) in std::mem::take(&mut self.awaited) {
            let (kind, live) = (&written.place.kind, &written.live);
            let goal = match kind.group_kind() {
                _ if !self.waits_for(&task) => Goal::default(),
                GroupKind::POD if task.object.is_run() => {
                    Goal { phases: vec!["Succeeded".into()], ..Goal::default() }
                }
                GroupKind::JOB if task.run_id.is_some() => Goal::ready(),
                _ => goals.of(kind, live).await,
            };
            let may_get_status = goals.may_get_status(kind, live).await;
            waits.push((task, written, goal, may_get_status));
        }
        if waits.iter().any(|(.., may_get_status)| *may_get_status) {
            applier.manager.pause(FIRST_STATUS).await;
        }
        let applier = Applier { manager: &applier.for_wait(), ..applier };
        let workloads: Vec<_> = waits.iter().map(|(_, written, ..)| &written.live).collect();
        let all = waits.iter().map(|(task, written, goal, looks_again)| async move {
            let whole = goal.clone().and(applier.dialect.goal(&task.object.key));
            (task, goal.is_empty(), applier.wait(written, &whole, *looks_again).await)
        });
        let waited = self.pruning_for(&workloads, parallel::each(WATCHES, all.collect(), |wait| wait)).await;
        let mut result = Ok(());
        for (task, is_unawaited, waited) in waited {
            match waited {
                Ok(()) => self.conclude(
                    task,
                    if is_unawaited && task.run_id.is_none() {
                        Outcome::Unawaited
                    } else {
                        Outcome::Succeeded
                    },
                ),
                Err(failure) => {
                    if failure.end == WaitEnd::Failed && task.object.is_run() {
                        self.conclude(task, Outcome::Failed);
                    }
                    result = self.check(Err(Error::Wait(task.object.clone().into(), failure)));
                }
            }
        }
        result
    }
}

/// Whether all that has been written must be ready before the `rest` of the phase begins. Within a wave little is
/// waited for, since a pod may need anything that comes after it.
fn holds_up(task: &Task, rest: &[Task]) -> bool {
    let Some(next) = rest.first() else { return true };
    let is_served = |later: &Task| {
        task.object
            .key
            .name()
            .split_once('.')
            .is_some_and(|(_, group)| group == later.object.key.group_kind().0)
    };
    next.stage.wave != task.stage.wave
        || task.is_of(Tool::Helm)
        || next.is_of(Tool::Helm)
        || task.stage.tier == Tier::Definitions
        || (task.stage.tier == Tier::Apis && rest.iter().any(is_served))
}

/// Whether a write failed only because its step was decided before the object appeared or went.
fn is_stale(error: &Error) -> bool {
    matches!(error, Error::Write(_, manager::Error::AlreadyExists { .. } | manager::Error::Gone(_)))
}
