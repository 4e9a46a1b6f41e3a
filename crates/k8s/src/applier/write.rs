//! Writing one object of a set, and waiting for it.

use std::time::Duration;

use base::Deadline;
use serde_json::Value as Json;

use super::drift::with_marks;
use super::{Action, Applied, Applier, Notice, Object, Step};
use crate::core::drift::{Adjustments, Observed};
use crate::core::field_path::pointer;
use crate::core::field_set::FieldSet;
use crate::core::json::uid;
use crate::core::readiness::{Goal, WaitEnd};
use crate::core::ssa::Edit;
use crate::core::{GroupKind, ObjectRef};
use crate::manager::{self, Create, Refusal, Types, Update, WaitFailure};

/// For one look at an object whose turn to be waited for comes after the deadline.
const LAST_LOOK: Duration = Duration::from_secs(5);

/// An object just after its write.
pub(super) struct Written {
    pub object: Object,
    pub place: ObjectRef,
    pub live: Json,
    /// The configured fields before the write.
    pub before: Json,
}

impl Applier<'_> {
    /// Asks the server whether it would take a step of the set with this id. Nothing is written.
    pub async fn dry_run(self, id: &str, object: &Object, place: &ObjectRef, step: &Step) -> Option<Refusal> {
        let body = self
            .known_fields(&place.kind, step, with_marks(object.body(), &self.marks_for(object, id)))
            .await
            .ok()?;
        match &step.action {
            Action::Create => self.manager.dry_run_create(self.create(place, &body), None).await,
            Action::Replace(_) => {
                self.manager.dry_run_create(self.create(place, &body), Some(&object.id())).await
            }
            Action::Update { before, predecessors } => {
                let predecessors: Vec<_> = predecessors.iter().map(String::as_str).collect();
                self.manager.dry_run_update(self.update(place, step, [before, &body], &predecessors)).await
            }
            _ => None,
        }
    }

    /// Sends the request of a step, and gives the object as it then is.
    pub(super) async fn send(
        self,
        id: &str,
        object: &Object,
        step: &Step,
    ) -> Result<Written, manager::Error> {
        let manager = self.manager;
        let place = manager.locate_for_write(&object.id()).await?;
        let body = self
            .known_fields(&place.kind, step, with_marks(object.body(), &self.marks_for(object, id)))
            .await?;
        let (mut live, before) = match &step.action {
            Action::Create => (manager.create(self.create(&place, &body)).await?, Json::Null),
            Action::Replace(_) => {
                (manager.replace(self.create(&place, &body), step.uid.as_deref()).await?, Json::Null)
            }
            Action::Update { before, predecessors } => {
                let predecessors: Vec<_> = predecessors.iter().map(String::as_str).collect();
                (
                    manager.update(self.update(&place, step, [before, &body], &predecessors)).await?,
                    before.clone(),
                )
            }
            _ => (manager.get_planned(&place, step.uid.as_deref()).await?, Json::Null),
        };
        let has_old_pods =
            matches!(step.action, Action::Update { .. } | Action::Wait) && object.hook().is_none();
        if has_old_pods
            && self.dialect.conventions().recreates_pods
            && self.for_wait().delete_pods(&live).await?
        {
            live = manager.get_planned(&place, uid(&live)).await?;
        }
        Ok(Written { object: object.clone(), place, live, before })
    }

    pub(super) fn create<'c>(&'c self, object: &'c ObjectRef, body: &'c Json) -> Create<'c> {
        Create { object, body, types: Types::Verbatim, manager: self.dialect.field_manager() }
    }

    fn update<'u>(
        &'u self,
        object: &'u ObjectRef,
        step: &'u Step,
        [before, after]: [&'u Json; 2],
        predecessors: &'u [&'u str],
    ) -> Update<'u> {
        let edit =
            Edit { additions: &step.observed.added, ..Edit::new(before, after, self.writer(predecessors)) };
        Update { object, uid: step.uid.as_deref(), edit, types: Types::Verbatim }
    }

    /// What the record keeps of a write, and what the cluster did not store as it was sent.
    pub(super) async fn applied(
        self,
        step: &Step,
        Written { object, place, live, before }: &Written,
    ) -> (Applied, Vec<Notice>) {
        let (key, body) = (&object.key, object.body());
        let mut applied = Applied::from(object.clone());
        let is_new = matches!(step.action, Action::Create | Action::Replace(_));
        if !is_new {
            applied.observed =
                Observed { rules: Json::Null, added: FieldSet::default(), ..step.observed.clone() };
        }
        let known = if is_new { &Adjustments::default() } else { &step.adjustments };
        let (before, mut computed) =
            (if step.action == Action::Wait { &body } else { before }, self.computed(key, &body, live));
        computed.extend(self.dropped_paths(&place.kind, &body, live).await.unwrap_or_default());
        // The write is made, so this is no reason to fail. The next refresh compares again.
        let Ok(stored) = self.manager.stored(&place.kind, [before, &body], live, known, &computed).await
        else {
            return (applied, Vec::new());
        };
        applied.adjustments = stored.adjustments;
        if stored.unexplained.is_empty() && self.other_managers(&self.as_own(live)).is_empty() {
            applied.fingerprint = self.fingerprint(key, live);
        }
        let notices = [
            (!stored.newly_adjusted.is_empty()).then(|| Notice::Adjusted(key.clone(), stored.newly_adjusted)),
            (!stored.unexplained.is_empty()).then(|| Notice::NotStored(key.clone(), stored.unexplained)),
        ];
        (applied, notices.into_iter().flatten().collect())
    }

    /// Waits until an object that was written meets its goal. `looks_again` is for one that may have changed since.
    pub(super) async fn wait(
        self,
        written: &Written,
        goal: &Goal,
        looks_again: bool,
    ) -> Result<(), Box<WaitFailure>> {
        let (Written { object, place, live, before }, manager) = (written, self.manager);
        let is_overdue = manager.deadline.check().is_err() && !manager.call.cancellation().is_cancelled();
        let mut latest = None;
        if looks_again || is_overdue {
            let now = manager.until(Deadline::new(manager.call, LAST_LOOK)).get(place).await;
            latest = now.ok().flatten().filter(|now| uid(now) == uid(live));
        }
        let live = latest.as_ref().unwrap_or(live);
        let mut configured = [before.clone(), object.body()];
        for computed in self.computed(&object.key, &configured[1], live) {
            let fields = configured.iter_mut().filter_map(|fields| fields.pointer_mut(&pointer(&computed)));
            fields.for_each(|field| *field = Json::Null);
        }
        match manager.wait(place, live, goal, configured.each_ref()).await {
            Err(failure)
                if failure.end == WaitEnd::Vanished
                    && object.key.group_kind() == GroupKind::JOB
                    && self.has_succeeded_unseen(object, uid(live).unwrap_or_default()).await =>
            {
                Ok(())
            }
            waited => waited.map(drop),
        }
    }
}
