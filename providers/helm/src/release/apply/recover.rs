//! What `cleanup_on_fail` and `atomic` do after a revision has failed.

use std::collections::BTreeSet;

use k8s::applier::{Change, ChangeSet, Error, Key, Reason, Set, random_id};
use k8s::core::data::may_hold_data;
use k8s::core::ordering::Event;
use k8s_terraform::sets::Masking;
use serde_json::json;
use tfplugin::Diagnostic;

use super::Apply;
use crate::release::dialect::ReleaseDialect;
use crate::release::record::{Settings, Status};
use crate::release::uninstall::uninstall;
use crate::schema::is_set;

impl Apply<'_> {
    /// Reports why the revision failed, and gives the last error. `before` has the objects that the release had.
    pub(super) async fn recover(
        &mut self,
        changes: ChangeSet,
        event: Event,
        before: &BTreeSet<Key>,
        masking: &Masking,
    ) -> Diagnostic {
        let (context, created) =
            (self.context, changes.keys(Change::Created).cloned().collect::<BTreeSet<_>>());
        // Without the record, nothing was written, or another run is writing now.
        let has_record = !changes.errors.iter().any(|error| matches!(error, Error::Storage(_)))
            && context
                .history
                .loaded()
                .await
                .revisions
                .last()
                .is_some_and(|newest| newest.progress().is_some());
        let Err(failure) = context.reporter(masking).report(changes) else {
            return Diagnostic::bug("The failure has no cause.");
        };
        if !has_record || context.manager.deadline.check().is_err() {
            return failure;
        }
        let recovered = match event {
            // To Helm, what follows a failed revision of its own is an upgrade, which `atomic` never uninstalls.
            Event::Install
                if is_set(context.arguments, "atomic")
                    && self.loaded.revisions.iter().all(|earlier| earlier.settings().is_some()) =>
            {
                self.undo_install(before, &created, masking).await.map(Some)
            }
            Event::Install => Ok(None),
            _ => self.undo_upgrade(created.difference(before).cloned().collect(), masking).await,
        };
        self.supersede().await;
        match recovered {
            Ok(None) => failure,
            Ok(Some(outcome)) => Diagnostic { detail: format!("{}\n\n{outcome}", failure.detail), ..failure },
            Err(error) => {
                context.call().report(failure);
                Diagnostic {
                    detail: format!(
                        "{}\n\nThis happened while the failed revision was being undone.",
                        error.detail
                    ),
                    ..error
                }
            }
        }
    }

    /// What the install has only taken over stays, and so does what an earlier attempt may have taken over or filled.
    async fn undo_install(
        &mut self,
        before: &BTreeSet<Key>,
        created: &BTreeSet<Key>,
        masking: &Masking,
    ) -> Result<String, Diagnostic> {
        let mut dialect = ReleaseDialect::of(self.context.arguments);
        let keys =
            self.record.progress.entries.iter().filter(|(_, entry)| !entry.is_hook).map(|(key, _)| key);
        let is_disposable =
            |key: &Key| !is_set(self.context.arguments, "take_ownership") && !may_hold_data(key.group_kind());
        let is_own =
            |key: &Key| if before.contains(key) { is_disposable(key) } else { created.contains(key) };
        dialect.kept = keys.filter(|key| !is_own(key)).cloned().collect();
        uninstall(self.context, &dialect, &mut self.record, masking, Reason::Destroy).await?;
        Ok("The release was uninstalled, since `atomic` is set.".into())
    }

    async fn undo_upgrade(
        &mut self,
        mut added: Vec<Key>,
        masking: &Masking,
    ) -> Result<Option<String>, Diagnostic> {
        let (context, loaded) = (self.context, self.context.history.loaded().await);
        added.retain(|key| self.record.progress.entries.get(key).is_some_and(|entry| !entry.is_hook));
        if is_set(context.arguments, "cleanup_on_fail") && !added.is_empty() {
            let dialect = &ReleaseDialect::of(context.arguments);
            context
                .reporter(masking)
                .report(context.applier(dialect).prune(&context.history, &mut self.record, added).await)?;
        }
        let Some((deployed, set)) = loaded.deployed().filter(|_| is_set(context.arguments, "atomic")) else {
            return Ok(None);
        };
        let earlier = masking.union(&self.earlier_masking());
        self.record.progress.settings =
            json!(deployed.settings().map(|settings| Settings { earlier: earlier.clone(), ..settings }));
        let (revision, number) = (deployed.begin_as(loaded.next_number(), Some(deployed)), deployed.number());
        context
            .history
            .stage(revision, set.clone(), Status::PendingRollback, format!("Rollback to {number}"))
            .await;
        let changes = self.write(&Set { digest: random_id(), ..set.clone() }, Some(Event::Rollback)).await?;
        context.reporter(&earlier).report(changes)?;
        Ok(Some(format!("The release was rolled back to revision {number}, since `atomic` is set.")))
    }
}
