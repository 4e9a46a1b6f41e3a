//! Carrying out the plan of a create or an update.

use std::sync::OnceLock;

use k8s::core::drift::Observed;
use k8s::core::json::uid;
use k8s::core::readiness::Goal;
use k8s::core::ssa::Edit;
use k8s::core::{ObjectId, ObjectRef};
use k8s::manager::{Create, Error, Manager, Types, Update, WaitFailure};
use k8s_terraform::outcome::{self, PENDING, UNFINISHED};
use k8s_terraform::warnings;
use operation::Phase;
use serde_json::Value as Json;
use shape::{Mapping, Record};
use tfplugin::{Change, Failure, State, Value};

use super::bodies::{self, Bodies, PlannedUpdate, WRITER};
use super::drift_record::DriftRecord;
use super::identity;
use super::refusal::Refusals;
use crate::resources::shared::handover::Handover;
use crate::resources::shared::{handover, unconfirmed};

/// What a type adds to its table's conversion between values and fields.
pub(super) trait Conversion: Sync {
    /// The API version of a plan or a state.
    fn api_version(&self, value: &Value) -> &'static str;

    /// Adds to what is sent. `live` is null for a new object.
    fn amend(&self, change: &Change, live: &Json, bodies: &mut Bodies);

    /// Corrects a value that was just read from an object, given the one that guided the reading.
    fn tidy(&self, guide: &Value, value: &mut Value);
}

/// One create or update. A behaviour sends it, does what else it must, and asks it for the state.
pub(super) struct Write<'a> {
    pub manager: Manager<'a>,
    /// For a generated name, it has no name yet: see [`ObjectRef::named_as`].
    pub object: ObjectRef,
    pub change: Change,
    pub type_name: &'a str,
    /// Whether the cluster keeps the object.
    pub is_stored: bool,
    pub mapping: Mapping<'a>,
    pub conversion: &'a dyn Conversion,
    pub planned: PlannedUpdate,
    /// The record as the reply to the write has left it.
    pub drift: OnceLock<DriftRecord>,
}

impl Write<'_> {
    pub fn phase(&self) -> Phase {
        if self.change.prior.is_null() { Phase::Create } else { Phase::Update }
    }

    /// False for an update that changes only what Terraform alone knows.
    pub fn changes_object(&self) -> bool {
        self.phase() == Phase::Create || self.planned.changes_object
    }

    /// Whether an earlier apply has left a wait to finish.
    pub fn has_unfinished_wait(&self) -> bool {
        !self.change.prior[UNFINISHED].is_null()
    }

    /// The uid of the object that the plan showed.
    pub fn uid(&self) -> Option<&str> {
        identity::metadata(&self.change.prior)["uid"].as_text()
    }

    /// Writes, waits for `goal`, and gives the state.
    pub async fn send_and_wait(&self, goal: &Goal) -> Result<State, Failure> {
        let written = self.send(!goal.is_empty()).await?;
        if goal.is_empty() {
            return Ok(self.state(&written));
        }
        let (object, bodies) = (self.object.named_as(&written), self.bodies(&written));
        match self.manager.wait(&object, &written, goal, [&bodies.before, &bodies.after]).await {
            Ok(live) => Ok(self.state(&live)),
            Err(failure) => {
                let state = self.state(&failure.last);
                self.after_wait(&object, *failure, state).await
            }
        }
    }

    /// The result of a wait for `object` that failed.
    pub async fn after_wait(
        &self,
        object: &ObjectRef,
        failure: WaitFailure,
        state: State,
    ) -> Result<State, Failure> {
        let handover = Handover { manager: &self.manager, object, field_manager: WRITER.manager };
        handover.after_wait(&self.change.config, self.phase(), failure, state).await
    }

    /// Writes, and gives the object. If there is nothing to write it only reads. `waits` says that a wait follows,
    /// which a failure here must not make the next apply forget.
    pub async fn send(&self, waits: bool) -> Result<Json, Failure> {
        let written = match self.phase() {
            Phase::Create => self.create().await?,
            Phase::Update => self.update(waits).await?,
        };
        if !self.changes_object() {
            return Ok(written);
        }
        let applied = self.mapping.state_after_apply(&self.change.planned, &self.record(), &written);
        if applied.dropped.is_empty() {
            let mut drift = self.note_admission(&applied.value, &applied.record, &written);
            if self.phase() == Phase::Create {
                drift.observed = Some(Observed::default());
            }
            if let Some(observed) = &mut drift.observed {
                self.manager.update_rules(&self.object.kind, &written, observed).await;
            }
            self.drift.get_or_init(|| drift);
            return Ok(written);
        }
        let mut state = self.state(&written);
        state.value.set(UNFINISHED, waits.then_some(PENDING));
        Err(Failure::keeping(state, self.refusals().dropped(&applied.dropped).await))
    }

    /// The plan, with its unknowns filled from the object.
    pub fn state(&self, live: &Json) -> State {
        let applied = self.mapping.state_after_apply(&self.change.planned, &self.record(), live);
        let mut state = State { value: applied.value, private: self.change.private.clone() };
        applied.record.store(&mut state.private);
        self.conversion.tidy(&self.change.planned, &mut state.value);
        let mut drift = self.drift.get().cloned().unwrap_or_else(|| DriftRecord::load(&state.private));
        if self.phase() == Phase::Create {
            state.value.set("id", identity::id(&self.object.named_as(live)));
            drift.observed.get_or_insert_default();
        }
        drift.observed.iter_mut().for_each(|observed| observed.note_write(live, &WRITER));
        drift.store(&mut state.private);
        state
    }

    /// What to send, given the object as it is; null for a new one.
    pub fn bodies(&self, live: &Json) -> Bodies {
        let encode = |value, record| bodies::body(&self.mapping, &self.object, (value, record), live);
        let record = self.record();
        let mut bodies = Bodies {
            before: if self.phase() == Phase::Create {
                Json::Null
            } else {
                encode(&self.change.prior, &self.planned.prior_record)
            },
            after: encode(&self.change.planned, &record),
        };
        if self.phase() == Phase::Update {
            bodies.before["apiVersion"] = self.conversion.api_version(&self.change.prior).into();
        }
        self.conversion.amend(&self.change, live, &mut bodies);
        bodies
    }

    /// Changes the object, which was just read as `live`.
    pub async fn edit(&self, live: &Json) -> Result<Json, Error> {
        let (bodies, observed) =
            (self.bodies(live), DriftRecord::load(&self.change.private).observed.unwrap_or_default());
        let edit = Edit { additions: &observed.added, ..Edit::new(&bodies.before, &bodies.after, WRITER) };
        self.manager.update(Update { object: &self.object, uid: uid(live), edit, types: Types::Exact }).await
    }

    pub fn refusals(&self) -> Refusals<'_> {
        Refusals {
            manager: &self.manager,
            mapping: &self.mapping,
            object: &self.object,
            planned: &self.change.planned,
            phase: self.phase(),
        }
    }

    async fn create(&self) -> Result<Json, Failure> {
        let body = self.bodies(&Json::Null).after;
        let create =
            Create { object: &self.object, body: &body, types: Types::Exact, manager: WRITER.manager };
        let fingerprint = handover::fingerprint(&self.change.config);
        let error = match unconfirmed::create_or_claim(&self.manager, create, &fingerprint).await {
            Ok(created) => return Ok(created.live),
            Err(error) => error,
        };
        let diagnostic = self.refusals().of_write(&error).await;
        Err(match &error {
            Error::AlreadyExists { object, .. } => {
                outcome::with_import_block(diagnostic.at("metadata"), self.type_name, &identity::id(object))
                    .into()
            }
            Error::Unconfirmed { object, .. } if self.is_stored => {
                let state = self.state(&ObjectId::from(&**object).stub());
                outcome::unconfirmed_create(diagnostic, &fingerprint, state)
            }
            _ => diagnostic.into(),
        })
    }

    async fn update(&self, waits: bool) -> Result<Json, Failure> {
        let error = match self.manager.get_planned(&self.object, self.uid()).await {
            Ok(live) if !self.changes_object() => return Ok(live),
            Ok(live) => match self.edit(&live).await {
                Ok(written) => return Ok(written),
                Err(error) => error,
            },
            Err(Error::Gone(_) | Error::Recreated(_)) if !self.changes_object() && !waits => {
                return Ok(Json::Null);
            }
            Err(error) => error,
        };
        let mut unchanged = State { value: self.change.prior.clone(), private: self.change.private.clone() };
        self.planned.prior_record.store(&mut unchanged.private);
        let diagnostic = match error {
            Error::Gone(_) if !self.changes_object() => outcome::vanished(&self.object),
            _ => self.refusals().of_write(&error).await,
        };
        if !error.is_in_doubt() {
            return Err(Failure::keeping(unchanged, diagnostic));
        }
        let mut drift = DriftRecord::load(&unchanged.private);
        drift.observed.iter_mut().for_each(|observed| observed.is_update_in_doubt = true);
        drift.store(&mut unchanged.private);
        Err(outcome::update_in_doubt(diagnostic, waits, unchanged))
    }

    /// The record, with what the reply has instead of the values in `state`.
    fn note_admission(&self, state: &Value, record: &Record, written: &Json) -> DriftRecord {
        let encode = |value: &Value, record: &Record| self.mapping.encode_with_defaults(value, record);
        let (stored, stored_record) = self.mapping.refresh(state, record, written);
        let mut drift = DriftRecord::load(&self.change.private);
        drift.observed.iter_mut().for_each(|observed| observed.is_update_in_doubt = false);
        if stored != *state || !drift.adjusted.is_empty() {
            let before = if self.phase() == Phase::Create {
                Json::Null
            } else {
                encode(&self.change.prior, &self.planned.prior_record)
            };
            let (adjusted, new) =
                drift.adjusted.after_write(&before, &encode(state, record), &encode(&stored, &stored_record));
            let paths: Vec<_> =
                new.iter().map(|path| self.mapping.locate(state, &bodies::json_steps(path))).collect();
            warnings::adjusted(self.manager.call, self.object.named_as(written), &paths);
            drift.adjusted = adjusted;
        }
        drift
    }

    fn record(&self) -> Record {
        Record::load(&self.change.private)
    }
}
