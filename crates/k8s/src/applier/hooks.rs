//! When a hook is made, made again and deleted. Each follows the rules of the tool whose annotation it has.

use serde_json::Value as Json;

use super::apply::{Execution, Failed};
use super::plan::Planner;
use super::{Action, Error, Key, Outcome, Owner, Step, Task};
use crate::core::ObjectRef;
use crate::core::json::uid;
use crate::core::ordering::{Phase, Tool};

impl Planner<'_> {
    /// The step of a hook whose turn has come, given what has its name now.
    pub async fn hook_step(self, task: &Task, found: Option<&(ObjectRef, Json)>) -> Result<Step, Error> {
        let (Self { applier, record, .. }, object) = (self, &task.object);
        let run = record.progress.run_of(task);
        let Some((place, live)) = found else {
            return Ok(match run {
                Some(run) => applier.action_for_absent(object, run).await.into(),
                None => Action::Create.into(),
            });
        };
        self.may_write(&object.key, live)?;
        let with_uid = |action: Action| Step { uid: uid(live).map(Into::into), ..action.into() };
        let is_current = match run {
            Some(run) => run.outcome == Outcome::Started && run.is_of(uid(live).unwrap_or_default()),
            // A run of release 0.2.0 that was killed has left no trace but the object's marks.
            None => {
                !record.progress.entries.contains_key(&object.key)
                    && applier.dialect.owner(live, &record.progress.id) == Owner::Namesake
            }
        };
        if is_current && (object.is_run() || run.is_some()) {
            return Ok(with_uid(Action::Wait));
        }
        let is_renewed = object.hook().is_some_and(|hook| hook.deletes_before_creation);
        if object.is_run() || (is_renewed && !applier.is_protected(&object.key, live).await?) {
            return Ok(with_uid(Action::Replace(Vec::new())));
        }
        let step = self.take_over(object, place, live).await?;
        self.may_replace(object, live, &step.action).map(|()| step)
    }

    /// Whether a hook has nothing to do: it has succeeded, or an ordinary object of its name does its work.
    pub fn is_done(self, task: &Task) -> bool {
        let (progress, key) = (&self.record.progress, &task.object.key);
        let is_ordinary = progress.entries.get(key).is_some_and(|entry| !entry.is_hook)
            && self.set.objects.contains_key(key);
        is_ordinary || progress.has_succeeded(task)
    }
}

impl Execution<'_> {
    /// Runs the phases in order, with what their hooks ask for afterwards.
    pub async fn run_phases(&mut self, tasks: &[Task]) -> Result<(), Failed> {
        let (ordinary, for_failure) =
            tasks.split_at(tasks.partition_point(|task| task.stage.phase < Phase::Failure));
        let mut result = Ok(());
        for phase in ordinary.chunk_by(|one, next| one.stage.phase == next.stage.phase) {
            result = self.run_phase(phase).await;
            result = result.and(self.delete_hooks(phase, Tool::Helm, result.is_ok()).await);
            if result.is_err() {
                break;
            }
        }
        if result.is_err() && !self.is_cut_short(tasks) {
            // The apply has failed whatever these do, and their own errors are reported beside its.
            let _ = self.run_phase(for_failure).await;
        }
        result.and(self.delete_hooks(tasks, Tool::ArgoCd, result.is_ok()).await)
    }

    /// Whether a failure leaves something running, which may still need the other hooks.
    fn is_cut_short(&self, tasks: &[Task]) -> bool {
        let is_running =
            |task: &Task| task.object.is_run() && self.outcome_of(task) == Some(Outcome::Started);
        self.applier.manager.deadline.check().is_err() || tasks.iter().any(is_running)
    }

    fn outcome_of(&self, task: &Task) -> Option<Outcome> {
        Some(self.record.progress.run_of(task)?.outcome)
    }

    /// Deletes the hooks of one tool whose policies ask for that. Helm goes by each hook's own outcome, and Argo CD by
    /// that of the whole sync.
    async fn delete_hooks(&mut self, tasks: &[Task], tool: Tool, has_succeeded: bool) -> Result<(), Failed> {
        if !has_succeeded && self.is_cut_short(tasks) {
            return Ok(());
        }
        let is_asked_for = |task: &&Task| {
            let Some((hook, outcome)) = task.object.hook().zip(self.outcome_of(task)) else { return false };
            let is_success = if tool == Tool::Helm { outcome == Outcome::Succeeded } else { has_succeeded };
            hook.tool == tool && if is_success { hook.deletes_on_success } else { hook.deletes_on_failure }
        };
        let asked: Vec<_> = tasks.iter().filter(is_asked_for).collect();
        let mut keys = Vec::<Key>::new();
        for Task { object, run_id, .. } in asked {
            let progress = &mut self.record.progress;
            let Some((pending, run_id)) = progress.pending.as_mut().zip(run_id.as_ref()) else { continue };
            // A later phase, or an ordinary object, may have taken the name.
            let entry = progress.entries.get(&object.key).filter(|entry| entry.is_hook);
            if entry.is_some_and(|entry| {
                entry.uid.is_some() && entry.uid == pending.hooks.get(run_id).and_then(|run| run.uid.clone())
            }) {
                keys.push(object.key.clone());
            }
            // The run that failed will need this account or ConfigMap again.
            if !has_succeeded && !object.is_run() {
                pending.hooks.remove(run_id);
            }
        }
        if keys.is_empty() {
            return Ok(());
        }
        // The outcome of a run must be saved before its object, the only other proof of it, is gone.
        self.save().await?;
        self.remove_hooks(keys).await
    }
}
