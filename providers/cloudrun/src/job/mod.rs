//! `cloudrun_job`: a job, and its schedule.

mod additions;
mod apply;
mod arguments;
mod cloud_sql;
mod data_source;
mod exclusive;
mod generation;
mod hidden;
mod labels;
mod messages;
mod outputs;
mod plan;
mod spec;
mod spelling;
mod successor;
mod table;
mod token;
mod unclaimed;
mod unconfirmed;
mod write;

use google_auth::DEFAULT_UNIVERSE_DOMAIN;
use operation::{Deadline, Successor};
use serde_json::Value as Json;
use tfplugin::{
    Attribute, Call, Change, Diagnostic, Failure, IdentitySchema, Import, Moved, Plan, PlanRequest, Resource,
    Schema, State, Type, Value, async_trait,
};

use self::apply::TIMEOUTS;
use self::arguments::{validate_name, with_name};
pub use self::data_source::JobDataSource;
use self::hidden::Hidden;
pub use self::labels::validate_default_labels;
use self::messages::{absent, cannot};
use self::plan::{NAME_PARTS, fill_deletion_defaults};
use crate::client::Client;
use crate::google::READ_LIMIT;
use crate::name::{JobName, parse_reference};
use crate::run::Runner;
use crate::schedule::{self, Schedules};

const DELETION_POLICIES: [&str; 3] = ["DELETE", "PREVENT", "ABANDON"];

pub struct JobResource;

#[async_trait]
impl Resource<Client> for JobResource {
    fn schema(&self) -> Schema {
        let protection = "Makes a destroy or a replacement fail. On by default.";
        let policy =
            "What a destroy does: `DELETE` (the default), `PREVENT`, or `ABANDON` to leave the job alone.";
        let in_doubt = "True after a create that did not finish, until an apply finishes it.";
        let mut block = schedule::add_to(outputs::add_to(with_name(spec::block())))
            .attribute("deletion_protection", Attribute::optional_computed(Type::Bool, protection))
            .attribute("deletion_policy", Attribute::optional_computed(Type::String, policy))
            .attribute("in_doubt", Attribute::computed(Type::Bool, in_doubt))
            .block("timeouts", TIMEOUTS.block());
        block.description = "A Cloud Run job, and its schedules.".into();
        block.into()
    }

    fn legacy_type_system(&self) -> bool {
        true
    }

    fn identity_schema(&self) -> Option<IdentitySchema> {
        Some(IdentitySchema { version: 1, required: vec!["name"], optional: vec!["project", "location"] })
    }

    fn identity(&self, state: &Value) -> Value {
        Value::object(NAME_PARTS.map(|part| (part, &state[part])))
    }

    fn validate(&self, call: &Call, config: &Value) {
        validate_name(call, config);
        spec::validate(call, config);
        exclusive::validate(call, config);
        token::validate(call, config);
        cloud_sql::warn_of_other_paths(call, config);
        schedule::validate(call, config);
        TIMEOUTS.validate(call, config);
        if let Some(policy) = config["deletion_policy"].as_str().filter(|it| !DELETION_POLICIES.contains(it))
        {
            let detail = format!("It must be one of {}, not {policy:?}.", DELETION_POLICIES.join(", "));
            call.report(Diagnostic::error("Invalid deletion policy", detail).at("deletion_policy"));
        }
    }

    fn upgrade(&self, _version: i64, mut stored: Json) -> Result<Json, Diagnostic> {
        let job = Value::from_json(&stored);
        let Ok(name) = JobName::of(&job) else { return Ok(stored) };
        for (output, derived) in [
            ("terraform_labels", labels::derive(&job)),
            ("schedule_ids", Value::list(job["schedule_id"].as_str())),
            ("failure_metric_filter", name.failure_metric_filter().into()),
        ] {
            if stored[output].is_null() {
                stored[output] = derived.to_json();
            }
        }
        Ok(stored)
    }

    async fn plan(&self, call: &Call, client: &Client, request: PlanRequest) -> Result<Plan, Diagnostic> {
        plan::plan(call, client, request).await
    }

    async fn create(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        apply::create(call, client, change).await
    }

    async fn update(&self, call: &Call, client: &Client, mut change: Change) -> Result<State, Failure> {
        let hidden = Hidden::load(&change.private);
        let still_hidden = Hidden::load(&change.private).except_shown_in(&change.planned);
        for job in [&mut change.prior, &mut change.planned, &mut change.config] {
            hidden.unmask(job);
        }
        let mut outcome = apply::update(call, client, change).await;
        match &mut outcome {
            Ok(state) => still_hidden.save(state),
            Err(failure) => failure.state.iter_mut().for_each(|state| still_hidden.save(state)),
        }
        outcome
    }

    fn plan_destroy(&self, call: &Call, state: &State) {
        if let Err(refusal) = apply::check_deletion(&state.value) {
            call.report(refusal);
        }
    }

    async fn delete(&self, call: &Call, client: &Client, state: State) -> Result<(), Diagnostic> {
        apply::delete(call, client, state).await
    }

    async fn read(
        &self,
        call: &Call,
        client: &Client,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        Successor::forget(&mut state.private);
        let Some(google) = &client.google else { return Ok(Some(state)) };
        let (name, deadline) = (JobName::of(&state.value)?, Deadline::new(call, READ_LIMIT));
        let live = google.job(&deadline, &name).await.map_err(|error| cannot("read", &name, &error))?;
        let shown = state.value.clone();
        Hidden::load(&state.private).unmask(&mut state.value);
        Schedules(&Runner::new(call, client, &deadline, &name)?).refresh(&mut state.value).await?;
        match live {
            Some(live) => {
                spec::refresh(&live, &mut state);
                generation::refresh(&live, &mut state, &client.universe_domain);
                client.protections.set(name.to_string(), apply::check_deletion(&state.value).err());
                labels::refresh(&live, &mut state.value);
                unconfirmed::refresh(&live, &mut state);
            }
            None if state.value["schedule_id"].is_null() => return Ok(None),
            // Forgetting the job would leave its trigger firing for ever. So it stays in state, and the
            // next apply creates it again or deletes the trigger.
            None => state.value.set("uid", Value::Null),
        }
        Hidden::all_in(&state.value).except_shown_in(&shown).save(&mut state);
        Ok(Some(state))
    }

    async fn import(&self, call: &Call, client: &Client, import: Import) -> Result<State, Diagnostic> {
        let google = client.google()?;
        let mut job = match import {
            Import::Id(id) => parse_reference(id.trim())?,
            Import::Identity(parts) => parts,
        };
        let (name, deadline) = (client.resolve(&mut job)?, Deadline::new(call, READ_LIMIT));
        let live = google.job(&deadline, &name).await.map_err(|error| cannot("read", &name, &error))?;
        let live = live.ok_or_else(|| absent(&name))?;
        let mut state = spec::import(&live, &job);
        outputs::record(&live, &mut state.value, &client.universe_domain);
        state.value.set("terraform_labels", labels::derive(&state.value));
        Schedules(&Runner::new(call, client, &deadline, &name)?).import(&mut state.value).await;
        fill_deletion_defaults(&mut state.value);
        Hidden::all_in(&state.value).save(&mut state);
        Ok(state)
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        if source.type_name != "google_cloud_run_v2_job" {
            return Err(source.refusal());
        }
        let mut job = Value::from_stored(&source.stored, &self.schema().block.implied_type())?;
        // A move has no provider configuration. The refresh that follows has.
        outputs::address(&mut job, DEFAULT_UNIVERSE_DOMAIN);
        fill_deletion_defaults(&mut job);
        schedule::restore(&Value::Null, &mut job);
        if job["terraform_labels"].entries().is_empty() {
            job.set("terraform_labels", labels::derive(&job));
        }
        // The old state stands in for the live job of an import. Unlike that job, it has only the configured labels.
        Ok(spec::import(&spec::encode(&job), &job))
    }
}
