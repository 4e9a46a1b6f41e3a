//! The course of a destroy: hooks, the objects in the reverse of their order, hooks again, the record, and Namespaces.

use std::collections::BTreeMap;

use super::apply::{Execution, Failed};
use super::lease::Lease;
use super::{Applier, ChangeSet, Error, Key, Reason, Record, Set, Storage, Task};
use crate::core::GroupKind;
use crate::core::ordering::{Event, Phase};

impl Applier<'_> {
    /// Removes all the objects of a record that was [opened](Self::open), and the record. Without a `storage`, the
    /// record is only what the caller remembers, and nothing is saved.
    pub async fn destroy(
        self,
        storage: Option<&dyn Storage>,
        record: &mut Record,
        reason: Reason,
    ) -> ChangeSet {
        let set = &Set { hooks: record.content.hooks.clone(), ..Set::default() };
        let (lease, unsaved) = (&Lease::new(self.manager, storage), &Lease::new(self.manager, None));
        let mut execution = Execution::new(self, lease, record, set, BTreeMap::new());
        match lease.hold(execution.empty(reason)).await {
            Ok(Ok(())) => {}
            stopped => return execution.end(stopped.err()).await,
        }
        // The record may be in one of the Namespaces, and would be a reason to spare it.
        if let Some(storage) = storage {
            let deleted = storage.delete(self.manager).await;
            if execution.check(deleted).is_err() {
                return execution.changes;
            }
        }
        execution.lease = unsaved;
        let namespaces = execution.keys(|_| true);
        // Any error is in the change set.
        let _ = execution.remove(namespaces, reason).await;
        execution.changes
    }

    /// Removes some objects of a record that was [opened](Self::open), as if the set had dropped them.
    pub async fn prune(self, storage: &dyn Storage, record: &mut Record, keys: Vec<Key>) -> ChangeSet {
        let (set, lease) = (&Set::default(), &Lease::new(self.manager, Some(storage)));
        if let Err(error) = lease.take(record).await {
            return Error::from(error).into();
        }
        let mut execution = Execution::new(self, lease, record, set, BTreeMap::new());
        let result = lease.hold(execution.remove(keys, Reason::Prune)).await;
        execution.end(result.err()).await
    }
}

impl Execution<'_> {
    /// Runs the hooks, and removes all but the Namespaces, which those need.
    async fn empty(&mut self, reason: Reason) -> Result<(), Failed> {
        let tasks = self.begin(Some(Event::Delete)).await?;
        let (before, after) = tasks.split_at(tasks.partition_point(|task| task.stage.phase < Phase::After));
        let has_begun = |task: &Task| self.record.progress.run_of(task).is_some();
        let is_no_namespace = |key: &Key| key.group_kind() != GroupKind::NAMESPACE;
        if !after.iter().any(has_begun) {
            self.run_phases(before).await?;
            self.save().await?;
            self.remove(self.keys(is_no_namespace), reason).await?;
        }
        self.run_phases(after).await?;
        self.save().await?;
        self.remove(self.keys(is_no_namespace), reason).await
    }

    fn keys(&self, is_wanted: impl Fn(&Key) -> bool) -> Vec<Key> {
        self.record.progress.entries.keys().filter(|key| is_wanted(key)).cloned().collect()
    }
}
