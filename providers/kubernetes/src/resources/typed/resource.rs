//! The one resource behind every generated type.

use k8s::core::ObjectId;
use k8s::core::managers::TYPED;
use k8s::manager::{AdmissionChanges, Manager};
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome;
use k8s_terraform::warnings;
use operation::{Operation, Successor, Timeouts};
use serde_json::Value as Json;
use shape::{Mapping, Planned, Record};
use tfplugin::{
    Call, Change, Diagnostic, Failure, IdentitySchema, Import, Moved, Plan, PlanRequest, Resource, Schema,
    State, Value, async_trait,
};

use super::behaviour::secret;
use super::bodies::{self, PlannedUpdate};
use super::conventions::KubernetesConventions;
use super::drift_record::DriftRecord;
use super::model::Typed;
use super::plan::Inputs;
use super::write::Write;
use super::{automount, check, identity, stored};
use crate::resources::shared::handover;
use crate::resources::shared::handover::Handover;
use crate::resources::shared::{imported_secret, unconfirmed, wait};

#[async_trait]
impl Resource<Connection> for Typed {
    fn schema(&self) -> Schema {
        Schema { version: self.row.version, block: self.block() }
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(self.row.identity_schema())
    }

    fn identity(&self, state: &Value) -> Value {
        self.row.identity(state)
    }

    fn validate(&self, call: &Call, config: &Value) {
        let faults = KubernetesConventions::new(self.row, None).mapping().validate(config);
        faults
            .into_iter()
            .chain(self.row.deprecation(self.name))
            .for_each(|diagnostic| call.report(diagnostic));
        Timeouts(&self.timeouts()).validate(call, config);
        self.behaviour.validate(call, config);
        if self.row.is_added() {
            wait::validate(call, config, &ObjectId::from(&self.object(config)));
        }

        let metadata = identity::metadata(config);
        let lacks = |name: &str| metadata[name].is_null() || metadata[name].as_str() == Some("");
        if !config["metadata"].is_unknown()
            && !metadata.is_unknown()
            && lacks("name")
            && lacks("generate_name")
            && !self.behaviour.has_default_name()
        {
            call.report(
                Diagnostic::error("Missing name", "Set `name` or `generate_name` in `metadata`.")
                    .at("metadata"),
            );
        }
    }

    fn upgrade(&self, version: i64, mut stored: Json) -> Result<Json, Diagnostic> {
        if version < self.row.version {
            stored::upgrade_from_version_0(&mut stored);
        }
        if self.row.is_added() {
            stored::forget_retyped(self.row.table(), self.row.shape, &mut stored);
        }
        Ok(stored)
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        Successor::forget(&mut state.private);
        self.note_imported_secret(connection, &state);
        let (true, Ok(manager)) =
            (self.behaviour.is_stored(), self.manager(call, connection, &state.value, Operation::Read))
        else {
            return Ok(Some(state));
        };
        let (object, record) = (self.object(&state.value), Record::load(&state.private));
        let live = manager.get(&object).await?;
        if outcome::unconfirmed(&state.value).is_some()
            && handover::never_happened(&state.value, &self.stored_body(&state), live.as_ref(), TYPED)
        {
            return Ok(None);
        }
        let state = match &live {
            Some(live) => {
                manager.warn_if_terminating(&object, live);
                unconfirmed::note(&state.value, live);
                let schema = manager.crd_schema(&object.kind).await;
                let mut state = self.refresh(call, connection, (&object, &schema), state, live);
                DriftRecord::save_rules(&schema, live, &mut state.private);
                state
            }
            None if record.is_importing() => return Ok(None),
            None => state,
        };
        self.behaviour.refreshed(&manager, state, live.as_ref()).await
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let PlanRequest { prior, config, .. } = request;
        prior.iter().for_each(|prior| self.note_imported_secret(connection, prior));
        let manual_keys =
            prior.as_ref().map(|prior| DriftRecord::load(&prior.private).manual_keys).unwrap_or_default();
        let conventions = KubernetesConventions::new(self.row, Some(connection)).with_user_keys(manual_keys);
        let mapping = conventions.mapping();
        let inputs = Inputs {
            mapping,
            prior: prior.as_ref(),
            config: &config,
            default_labels: connection.default_labels(),
        };
        let planned = self.plan_fields(call, connection, &inputs).await?;
        if self.row.read_only && planned.changes_object {
            let detail = self.row.move_advice(self.name).unwrap_or_default();
            return Err(Diagnostic::error(
                format!("{} cannot write to today's Kubernetes", self.name),
                detail,
            ));
        }
        prior.iter().for_each(|prior| {
            check::warn_of_unconfigured(call, &mapping, self.row.group_kind(), prior, &planned)
        });
        let plan = self.complete_plan(call, &inputs, planned);
        if prior.is_none() {
            connection.run.creates.insert(&ObjectId::from(&self.object(&plan.value)));
        }
        if self.behaviour.is_stored() && prior.as_ref().is_none_or(|prior| prior.value != plan.value) {
            self.check_plan(call, connection, &inputs, &plan).await;
        }
        Ok(plan)
    }

    fn plan_destroy(&self, call: &Call, state: &State) {
        warnings::destroyed(call, self.row.group_kind(), self.object(&state.value));
    }

    async fn create(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        outcome::unless_interrupted(call, self.apply(call, connection, change, Operation::Create).await)
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        self.apply(call, connection, change, Operation::Update).await
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        if !self.behaviour.is_stored() {
            return Ok(());
        }
        let (manager, object) =
            (self.manager(call, connection, &state.value, Operation::Delete)?, self.object(&state.value));
        let uid = identity::metadata(&state.value)["uid"].as_text();
        let has_ttl = handover::has_ttl(&self.stored_body(&state));
        Handover { manager: &manager, object: &object, field_manager: TYPED }
            .delete(&state, uid, has_ttl)
            .await
    }

    async fn import(
        &self,
        _call: &Call,
        connection: &Connection,
        import: Import,
    ) -> Result<State, Diagnostic> {
        if !self.behaviour.is_stored() {
            let detail =
                "What it holds is given out once and not kept by the cluster. Declare it and apply instead.";
            return Err(Diagnostic::error(format!("{} cannot be imported", self.name), detail));
        }
        connection.cluster()?;
        Ok(self.skeleton(&self.row.imported(&import)?))
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        self.take_over(source)
    }
}

impl Typed {
    /// The engine's plan.
    async fn plan_fields(
        &self,
        call: &Call,
        connection: &Connection,
        inputs: &Inputs<'_>,
    ) -> Result<Planned, Diagnostic> {
        let Inputs { mapping, prior, config, .. } = inputs;
        let Some(prior) = prior else { return Ok(mapping.plan(config, None)) };
        let record = Record::load(&prior.private);
        let planned = mapping.plan(config, Some((&prior.value, &record)));

        // With `-refresh=false` straight after a switch, we have yet to learn which of the state's
        // zeros the object really has. That changes only the record, never the planned values.
        if record.is_foreign()
            && planned.changes_object
            && self.behaviour.is_stored()
            && let Ok(manager) = self.manager(call, connection, &prior.value, Operation::Read)
            && let Some(live) = manager.get(&self.object(&prior.value)).await?
        {
            let marked =
                mapping.plan(config, Some((&prior.value, &mapping.refresh(&prior.value, &record, &live).1)));
            return Ok(Planned { record: marked.record, prior_record: marked.prior_record, ..planned });
        }
        Ok(planned)
    }

    /// Tries the write that a plan leads to. For a replacement that is the create of the successor.
    async fn check_plan(&self, call: &Call, connection: &Connection, inputs: &Inputs<'_>, plan: &Plan) {
        let replaces = !plan.replace.is_empty();
        let fresh = || {
            self.complete_plan(
                &Call::default(),
                &Inputs { prior: None, ..*inputs },
                inputs.mapping.plan(inputs.config, None),
            )
        };
        let Plan { value: planned, private, .. } = if replaces { fresh() } else { plan.clone() };
        let prior = inputs.prior.filter(|_| !replaces).map(|prior| prior.value.clone()).unwrap_or_default();
        let change =
            Change { prior, planned, config: inputs.config.clone(), private: private.unwrap_or_default() };
        self.note_admission_change(connection, inputs.mapping, &change);
        let Some(manager) = connection.dry_runner(call) else { return };
        let write = self.write(manager, inputs.mapping, change);
        if write.changes_object() {
            let predecessor =
                inputs.prior.filter(|_| replaces).map(|prior| ObjectId::from(&self.object(&prior.value)));
            let is_new = write.change.prior.is_null();
            let data = ["data", "binary_data", "data_wo", "binary_data_wo"];
            if is_new && data.iter().all(|name| inputs.config[*name].is_null()) {
                let replaced = predecessor.clone().unwrap_or_else(|| ObjectId::from(&write.object));
                imported_secret::refuse_empty_successor(connection, &write.manager, &replaced).await;
            }
            if self.row.is_added() && is_new {
                check::served(&write).await;
            }
            check::dry_run(&write, predecessor.as_ref()).await;
        }
    }

    /// The fields that a state stands for.
    fn stored_body(&self, State { value, private }: &State) -> Json {
        let conventions = KubernetesConventions::new(self.row, None);
        bodies::body(
            &conventions.mapping(),
            &self.object(value),
            (value, &Record::load(private)),
            &Json::Null,
        )
    }

    fn note_imported_secret(&self, connection: &Connection, state: &State) {
        if secret::was_imported(&state.private) {
            imported_secret::note(connection, &ObjectId::from(&self.object(&state.value)));
        }
    }

    fn note_admission_change(
        &self,
        connection: &Connection,
        mapping: Mapping<'_>,
        Change { planned, private, .. }: &Change,
    ) {
        if AdmissionChanges::concerns(self.row.group_kind()) {
            let body =
                bodies::body(&mapping, &self.object(planned), (planned, &Record::load(private)), &Json::Null);
            connection.run.admission_changes.note(&body);
        }
    }

    async fn apply(
        &self,
        call: &Call,
        connection: &Connection,
        mut change: Change,
        operation: Operation,
    ) -> Result<State, Failure> {
        let manager = self.manager(call, connection, &change.planned, operation)?;
        Successor::forget(&mut change.private);
        if operation == Operation::Create {
            automount::follow_account(&manager, &self.object(&change.planned), &mut change).await;
        }
        let conventions = KubernetesConventions::new(self.row, Some(connection));
        let write = self.write(manager, conventions.mapping(), change);
        let outcome = self.behaviour.apply(&write).await;
        Handover { manager: &write.manager, object: &write.object, field_manager: TYPED }
            .keep(&write.change.prior)
            .await;
        outcome
    }

    fn write<'a>(&'a self, manager: Manager<'a>, mapping: Mapping<'a>, mut change: Change) -> Write<'a> {
        Write {
            manager,
            object: self.object(&change.planned),
            planned: PlannedUpdate::take(&mut change.private),
            change,
            type_name: self.name,
            is_stored: self.behaviour.is_stored(),
            mapping,
            conversion: self,
            drift: Default::default(),
        }
    }
}
