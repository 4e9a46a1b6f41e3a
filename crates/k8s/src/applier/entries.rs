//! How an apply keeps the record's entries true: before a write, after it, and after its wait.

use super::apply::Execution;
use super::write::Written;
use super::{Action, Applied, Change, Entry, Key, Outcome, Run, Step, Task};
use crate::core::json::uid;
use crate::core::ordering::Tool;
use crate::core::readiness::{self, Goal};
use crate::core::{GroupKind, ObjectId};

/// What the record had for a task before its intent was saved: the entry, and a hook's run.
pub(super) type Earlier = (Option<Entry>, Option<Run>);

impl Execution<'_> {
    /// Records that a task's request is about to be sent, and starts `run` if it is given.
    pub fn intend(&mut self, task: &Task, step: &Step, run: Option<Run>) -> Earlier {
        let (Task { object, stage, run_id, .. }, progress) = (task, &mut self.record.progress);
        let earlier = (progress.entries.get(&object.key).cloned(), progress.run_of(task).cloned());
        let is_new = matches!(step.action, Action::Create | Action::Replace(_));
        let mut entry = Entry {
            is_hook: run_id.is_some(),
            is_in_doubt: true,
            is_awaited: run_id.is_none(),
            ..Entry::new(&object.api_version, step.uid.clone().filter(|_| !is_new), *stage)
        };
        // An object that is taken over as it is, or updated in place, goes on with the run that it has.
        let lasting = |known: Option<&Run>| {
            let is_own = |run: &&Run| step.uid.as_ref().is_some_and(|uid| run.is_of(uid));
            // One that nobody waited for may be waited for now.
            let outcome =
                known.filter(is_own).map(|run| run.outcome).filter(|outcome| *outcome != Outcome::Unawaited);
            let outcome = outcome.unwrap_or_default();
            Run { digest: object.run_digest(), outcome, uid: step.uid.clone(), ..Run::default() }
        };
        match run_id.as_ref().zip(progress.pending.as_mut()) {
            // An update that may not have been sent has to be decided again.
            Some(_) if matches!(step.action, Action::Update { .. }) => {}
            Some((run_id, pending)) => {
                drop(pending.hooks.insert(run_id.clone(), run.unwrap_or_else(|| lasting(earlier.1.as_ref()))))
            }
            None if object.is_run() => {
                entry.run = Some(
                    run.unwrap_or_else(|| lasting(earlier.0.as_ref().and_then(|entry| entry.run.as_ref()))),
                );
            }
            None => {}
        }
        progress.entries.insert(object.key.clone(), entry);
        earlier
    }

    /// Takes back the intent of a request that was refused.
    pub fn withdraw(&mut self, Task { object, run_id, .. }: &Task, (entry, run): Earlier) {
        let progress = &mut self.record.progress;
        progress.entries.remove(&object.key);
        progress.entries.extend(entry.map(|entry| (object.key.clone(), entry)));
        if let Some((run_id, pending)) = run_id.as_ref().zip(progress.pending.as_mut()) {
            pending.hooks.remove(run_id);
            pending.hooks.extend(run.map(|run| (run_id.clone(), run)));
        }
    }

    /// Records a request that was carried out, and the wait that it needs.
    pub fn record_written(&mut self, task: &Task, step: &Step, written: Written, applied: Option<Applied>) {
        // A kind that was not served yet was only assumed to be namespaced.
        let (mut task, key) = (task.clone(), Key::of(&ObjectId::from(&written.place)));
        let (progress, live_uid) = (&mut self.record.progress, uid(&written.live).map(str::to_owned));
        let Some(mut entry) = progress.entries.remove(&task.object.key) else { return };
        task.object.key = key.clone();
        let run = match task.run_id.as_ref().zip(progress.pending.as_mut()) {
            Some((run_id, pending)) => Some(pending.hooks.entry(run_id.clone()).or_default()),
            None => entry.run.as_mut(),
        };
        run.into_iter().for_each(|run| run.uid.clone_from(&live_uid));
        progress.entries.insert(key.clone(), Entry { uid: live_uid, is_in_doubt: !entry.is_hook, ..entry });
        self.written
            .extend(applied.map(|applied| (key.clone(), Applied { object: task.object.clone(), ..applied })));

        let change = match step.action {
            Action::Create => Some(Change::Created),
            Action::Replace(_) => Some(Change::Replaced),
            Action::Update { .. } => Some(Change::Updated),
            _ => None,
        };
        self.changes.changes.extend(change.map(|change| (key, change)));
        let kind = task.object.key.group_kind();
        let is_ready = kind.is_built_in()
            && !(kind == GroupKind::POD && task.object.is_run())
            && (!readiness::has_rule(kind) || Goal::ready().is_met(&written.live));
        if !self.applier.dialect.goal(&task.object.key).is_empty() {
            self.awaited.push((task, written));
        } else if is_ready || (task.run_id.is_some() && !self.waits_for(&task)) {
            self.conclude(&task, Outcome::Succeeded);
        } else if self.waits_for(&task) {
            self.awaited.push((task, written));
        } else {
            self.conclude(&task, Outcome::Unawaited);
        }
    }

    /// Records the configuration of a Job that has come and gone.
    pub fn record_unwritten(&mut self, task: &Task) {
        if task.run_id.is_none() {
            self.written.insert(task.object.key.clone(), task.object.clone().into());
        }
    }

    /// Records that nothing more is waited for.
    pub fn conclude(&mut self, task: &Task, outcome: Outcome) {
        let progress = &mut self.record.progress;
        let entry = progress.entries.get_mut(&task.object.key);
        let run = match task.run_id.as_ref().zip(progress.pending.as_mut()) {
            Some((run_id, pending)) => pending.hooks.get_mut(run_id),
            None => entry.and_then(|entry| {
                entry.is_awaited = false;
                entry.run.as_mut()
            }),
        };
        run.into_iter().for_each(|run| run.outcome = outcome);
    }

    /// Helm waits for no hook but a Job or a Pod.
    pub fn waits_for(&self, task: &Task) -> bool {
        let key = &task.object.key;
        match key.group_kind() {
            GroupKind::CRD => true,
            GroupKind::JOB | GroupKind::POD if task.run_id.is_some() => true,
            _ if task.is_of(Tool::Helm) => false,
            _ => (task.run_id.is_some() && task.object.is_run()) || self.applier.dialect.waits_for(key),
        }
    }
}
