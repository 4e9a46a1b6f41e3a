//! Carrying out the step of one object, and recording how it ended.

use k8s::core::drift::Adjustments;
use k8s::core::field_path::value_at;
use k8s::core::json::uid;
use k8s::core::{ObjectId, ObjectRef, ssa};
use k8s::manager::{Create, Error, Finding, Refusal, Types, Update};
use k8s_terraform::Diagnose;
use k8s_terraform::warnings;
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use super::desired::Object;
use super::inventory::{Record, Status};
use super::key::Key;
use super::owner::{self, MANAGER};
use super::refresh::fingerprint;
use super::release::Release;
use super::step::{Action, Step};
use super::view::{Viewer, is_schema_summary};

/// How the step of one object ended.
pub(super) struct Outcome<'a> {
    pub object: &'a Object,
    /// Its key as the cluster has it. An unserved kind was only assumed to be namespaced.
    pub key: Key,
    /// Its record from now on; `None` if it does not exist.
    pub record: Option<Record>,
    /// What a wait starts from, if anything was sent.
    pub result: Result<Option<Written>, Diagnostic>,
}

/// An object just after its write.
pub(super) struct Written {
    pub place: ObjectRef,
    pub live: Json,
    /// The configured fields before the write.
    pub before: Json,
}

/// One object's write.
pub(super) struct Write<'a, 'b> {
    pub release: Release<'a>,
    pub object: &'a Object,
    pub earlier: Option<&'b Record>,
    pub salt: &'b str,
}

impl<'a> Write<'a, '_> {
    pub async fn run(self, step: Step) -> Outcome<'a> {
        let (object, key) = (self.object, self.object.key.clone());
        let (record, result) = match step.action {
            Action::Record => (Some(self.unwritten()), Ok(None)),
            Action::Vanished => {
                let detail = "It was removed before the wait for it ended, so its outcome is unknown. The next apply \
                              counts it as finished. To run it again, change its pod or its name.";
                let record = Record { status: Status::Finished, ..self.unwritten() };
                (Some(record), Err(Diagnostic::error(format!("{key} has vanished"), detail)))
            }
            _ => match self.release.manager.locate_for_write(&object.id).await {
                Ok(place) => return self.at(place, step).await,
                Err(error) => (self.earlier.cloned(), Err(error.diagnostic(format!("Cannot apply {key}")))),
            },
        };
        Outcome { object, key, record, result }
    }

    async fn at(self, place: ObjectRef, mut step: Step) -> Outcome<'a> {
        let (object, key, body) = (self.object, Key::of(&ObjectId::from(&place)), self.object.body());
        let mut sent = self.send(&place, &step, &body).await;
        if matches!(sent, Err(Error::AlreadyExists { .. }))
            && let Some(takeover) = self.late_takeover(&place).await
        {
            step = takeover;
            sent = self.send(&place, &step, &body).await;
        }
        let (record, result) = match sent {
            Ok(live) => {
                let record = self.written(&place, &step, &live).await;
                let before = match step.action {
                    Action::Update { before, .. } => before,
                    _ => Json::Null,
                };
                (Some(record), Ok(Some(Written { place, live, before })))
            }
            // Its TTL has passed since the plan.
            Err(Error::Gone(_)) if self.earlier.is_some_and(|record| record.status == Status::Finished) => {
                (Some(Record { uid: None, ..self.unwritten() }), Ok(None))
            }
            Err(error) => {
                (self.after_failure(&step, &error), Err(error.diagnostic(format!("Cannot apply {key}"))))
            }
        };
        Outcome { object, key, record, result }
    }

    async fn send(&self, place: &ObjectRef, step: &Step, body: &Json) -> Result<Json, Error> {
        let manager = self.release.manager;
        let create = Create { object: place, body, types: Types::Exact, manager: MANAGER };
        match &step.action {
            Action::Create => manager.create(create).await,
            Action::Recreate(_) => {
                // The plan could not ask if the YAML was unknown.
                if let Some(Refusal { finding: Finding::Refused(error), is_fatal: true }) =
                    manager.dry_run_create(create, Some(&self.object.id)).await
                {
                    return Err(error);
                }
                manager.delete(place, step.uid.as_deref()).await?;
                manager.create(create).await
            }
            Action::Update { before, predecessors } => {
                let predecessors: Vec<_> = predecessors.iter().map(String::as_str).collect();
                manager.update(update(place, step, [before, body], &predecessors)).await
            }
            Action::Await | Action::Record | Action::Vanished => {
                manager.get_planned(place, step.uid.as_deref()).await
            }
        }
    }

    /// The step for an object that has appeared since the apply began, if the bundle may have it.
    async fn late_takeover(&self, place: &ObjectRef) -> Option<Step> {
        let live = self.release.manager.get(place).await.ok()??;
        self.release.may_take(&self.object.key, &live, None).then_some(())?;
        let step = self.release.take_over(self.object, place, &live, None).await.ok()?;
        (!matches!(step.action, Action::Recreate(_))).then_some(step)
    }

    /// The record of an object that needed no request.
    fn unwritten(&self) -> Record {
        let Record { view, digest, revisions, api_version, wave, is_hook, .. } = self.object.record.clone();
        let earlier = self.earlier.cloned().unwrap_or_default();
        let checked = if view == earlier.view { earlier.checked.clone() } else { String::new() };
        Record {
            view,
            digest,
            revisions,
            api_version,
            wave,
            is_hook,
            checked,
            has_drifted: false,
            is_in_doubt: false,
            ..earlier
        }
    }

    fn after_failure(&self, step: &Step, error: &Error) -> Option<Record> {
        let is_new = matches!(step.action, Action::Create | Action::Recreate(_));
        let unconfirmed = Record { is_in_doubt: true, status: Status::Pending, ..self.object.record.clone() };
        match self.earlier.cloned() {
            _ if matches!(error, Error::Unconfirmed { .. }) => Some(unconfirmed),
            Some(earlier) if error.is_in_doubt() => Some(Record { is_in_doubt: true, ..earlier }),
            None if error.is_in_doubt() && !is_new => Some(Record { uid: step.uid.clone(), ..unconfirmed }),
            earlier => earlier,
        }
    }

    /// The record of an object that is now `live`, with what admission made of its fields.
    async fn written(&self, place: &ObjectRef, step: &Step, live: &Json) -> Record {
        let (Release { manager, options, .. }, key) = (self.release, &self.object.key);
        let mut record =
            Record { uid: uid(live).map(Into::into), status: Status::Pending, ..self.object.record.clone() };
        let is_new = matches!(step.action, Action::Create | Action::Recreate(_));
        let earlier = self.earlier.filter(|earlier| !is_new && !earlier.is_in_doubt);
        if !is_new {
            record.observed = step.observed.clone();
            record.observed.rules = Json::Null;
        }
        record.observed.note_write(live, &owner::writer(&[]));

        let viewer = Viewer { key, sensitive: &options.sensitive, salt: self.salt };
        let (view, live) = (record.view(), viewer.of_live(live.clone(), &record.revisions));
        let computed = options.computed(key, &view, &live);
        let (known, before) = earlier.map_or((Adjustments::default(), Json::Null), |earlier| {
            (earlier.adjustments.clone(), earlier.view())
        });
        // The write is made, so this is no reason to fail. The next refresh compares again.
        let Ok(mut stored) = manager.stored(&place.kind, [&before, &view], &live, &known, &computed).await
        else {
            return record;
        };
        // The server drops the empty values in a schema, which changes its summary.
        stored.newly_adjusted.retain(|path| !value_at(&view, path).as_str().is_some_and(is_schema_summary));
        warnings::adjusted(manager.call, place, &stored.newly_adjusted);
        warnings::not_stored(manager.call, place, &stored.unexplained, "YAML");
        if stored.unexplained.is_empty() && owner::other_managers(&live).is_empty() {
            record.checked = fingerprint(manager, &live, &computed);
        }
        Record { adjustments: stored.adjustments, ..record }
    }
}

/// The update of a step, from the configured fields `before` to those `after`.
pub(super) fn update<'a>(
    object: &'a ObjectRef,
    step: &'a Step,
    [before, after]: [&'a Json; 2],
    predecessors: &'a [&'a str],
) -> Update<'a> {
    let edit = ssa::Edit {
        additions: &step.observed.added,
        ..ssa::Edit::new(before, after, owner::writer(predecessors))
    };
    Update { object, uid: step.uid.as_deref(), edit, types: Types::Exact }
}
