//! `kubernetes_manifest`: any object, written as in YAML, and the data sources that read any object.
//!
//! A refresh writes drift into the state's `manifest`: the live value of each configured field, and what others have
//! added. So a plan compares the state with the configuration and no more, and `ignore_changes` works as elsewhere.

mod apply;
mod arguments;
mod check;
mod data;
mod edit;
mod import;
mod job;
mod late_replacement;
mod object;
mod plan;
mod record;
mod refresh;

use k8s_terraform::connection::Connection;
use k8s_terraform::outcome;
use k8s_terraform::warnings;
use operation::{Operation, Successor};
use tfplugin::{
    Call, Catalog, Change, Diagnostic, Failure, IdentitySchema, Import, Moved, Plan, PlanRequest, Private,
    Resource, Schema, State, Value, async_trait,
};

use self::arguments::TIMEOUTS;
use self::edit::Edit;
use super::shared::{default_labels, handover, manifests};
use crate::resources::shared::handover::Handover;
use crate::resources::shared::imported_secret;

/// The resource and the data sources.
pub fn catalog() -> Catalog<Connection> {
    Catalog::default()
        .resource("kubernetes_manifest", Manifest)
        .data_source("kubernetes_resource", data::One)
        .data_source("kubernetes_resources", data::Many)
}

struct Manifest;

#[async_trait]
impl Resource<Connection> for Manifest {
    fn schema(&self) -> Schema {
        Schema { version: 1, block: job::declare(arguments::block()) }
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(IdentitySchema {
            version: 1,
            required: vec!["api_version", "kind", "name"],
            optional: vec!["namespace"],
        })
    }

    fn identity(&self, state: &Value) -> Value {
        import::identity(&record::id(state))
    }

    fn validate(&self, call: &Call, config: &Value) {
        arguments::validate(call, config);
        job::validate(call, config);
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let State { value, mut private } = state;
        if outcome::unfinished_create(&value).is_some() {
            Successor::forget(&mut private);
        }
        note_imported_secret(connection, &value);
        late_replacement::mark_refreshed(connection, &mut private);
        let value = match connection.manager_for(call, TIMEOUTS, &value, Operation::Read) {
            Ok(manager) => refresh::refresh(&manager, connection.default_labels(), value).await?,
            Err(_) => Some(value),
        };
        Ok(value.map(|value| State { value, private }))
    }

    async fn plan(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let own_labels =
            manifests::field(manifests::field(&request.config["manifest"], "metadata"), "labels");
        let labels = default_labels::planned(connection.default_labels(), own_labels);
        let config = request.config.clone().with(default_labels::ATTRIBUTE, labels);
        let Some(prior) = request.prior else {
            check::create(call, connection, &config, None).await;
            connection.run.creates.insert(&manifests::id_of(&config["manifest"]));
            let mut private = Private::default();
            handover::mark_successor(&mut private, &request.config);
            return Ok(Plan { private: Some(private), ..plan::create(config).into() });
        };
        note_imported_secret(connection, &prior.value);
        job::warn_of_rerun(call, &prior.value, &config);
        if plan::is_unchanged(&prior.value, &config) {
            return Ok(prior.value.into());
        }
        let manager = connection.manager_for(call, TIMEOUTS, &config, Operation::Read).ok();
        let edit = Edit::read(manager.as_ref(), connection.drift_policy(), &prior.value, &config).await?;
        let replacements = plan::replacements(&edit, &config);
        if !replacements.is_empty() && late_replacement::is_too_late(connection, &prior.private) {
            let private = Some(late_replacement::refusing(&replacements));
            return Ok(Plan { private, ..plan::update(&prior.value, config, &edit, &[]) });
        }
        check::update(call, connection, &prior.value, &config, &edit, &replacements).await;
        let private = Some(late_replacement::unmarked(prior.private));
        Ok(Plan { private, ..plan::update(&prior.value, config, &edit, &replacements) })
    }

    fn plan_destroy(&self, call: &Call, state: &State) {
        let id = record::id(&state.value);
        warnings::destroyed(call, id.group_kind(), &id);
    }

    async fn create(
        &self,
        call: &Call,
        connection: &Connection,
        mut change: Change,
    ) -> Result<State, Failure> {
        let manager = connection.manager_for(call, TIMEOUTS, &change.planned, Operation::Create)?;
        Successor::forget(&mut change.private);
        outcome::unless_interrupted(call, apply::create(&manager, change).await)
    }

    async fn update(&self, call: &Call, connection: &Connection, change: Change) -> Result<State, Failure> {
        if let Some(refusal) = late_replacement::refusal(&record::id(&change.prior), &change.private) {
            return Err(Failure::keeping(change.prior.into(), refusal));
        }
        let manager = connection.manager_for(call, TIMEOUTS, &change.planned, Operation::Update)?;
        let unfinished = outcome::unfinished_create(&change.prior).map(|_| change.prior.clone());
        let outcome = apply::update(&manager, change).await;
        if let Some(prior) = unfinished
            && let Ok(Some(object)) = manager.locate(&record::id(&prior)).await
        {
            Handover { manager: &manager, object: &object, field_manager: arguments::manager(&prior) }
                .keep(&prior)
                .await;
        }
        outcome
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let manager = connection.manager_for(call, TIMEOUTS, &state.value, Operation::Delete)?;
        let Some(object) = manager.locate(&record::id(&state.value)).await? else { return Ok(()) };
        let (uid, has_ttl) =
            (state.value["uid"].as_text(), handover::has_ttl(&state.value["manifest"].to_json()));
        let field_manager = arguments::manager(&state.value);
        Handover { manager: &manager, object: &object, field_manager }.delete(&state, uid, has_ttl).await
    }

    async fn import(&self, _: &Call, connection: &Connection, import: Import) -> Result<State, Diagnostic> {
        // Without a cluster, the refresh that follows would pass anything.
        connection.cluster()?;
        Ok(import::state(&import::imported_id(&import)?).into())
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        Ok(import::moved(&source)?.into())
    }
}

fn note_imported_secret(connection: &Connection, state: &Value) {
    if record::is_imported(state) || !state["previous_managers"].is_null() {
        imported_secret::note(connection, &record::id(state));
    }
}
