//! `cloudrun_job_execution`: one run of a job.

mod action;
mod apply;
mod state;
mod unclaimed;

use operation::{Deadline, Next, Outcome, Successor};
use tfplugin::{
    Attribute, Call, Change, Diagnostic, Failure, Path, Plan, PlanRequest, Private, Resource, Schema, State,
    Type, Value, async_trait,
};

pub use self::action::RunJob;
use self::apply::TIMEOUTS;
use self::state::{job_of, title, written_job};
pub use self::unclaimed::PREFIX as UNCLAIMED_RUN_PREFIX;
use crate::client::Client;
use crate::google::READ_LIMIT;
use crate::name::Part;
use crate::overrides;
use crate::run::Status;

pub struct ExecutionResource;

#[async_trait]
impl Resource<Client> for ExecutionResource {
    fn schema(&self) -> Schema {
        let place = |description| Attribute::optional_computed(Type::String, description);
        let in_doubt = "True after a create that timed out or lost contact, until an apply finds out.";
        let mut block = state::outputs()
            .attribute("job", Attribute::required(Type::String, "The job's id or name."))
            .attribute("project", place("The job's project, if `job` is a name. Defaults to the provider's."))
            .attribute("location", place("The job's region, if `job` is a name. Defaults to the provider's."))
            .attribute(
                "triggers",
                Attribute::optional(Type::map(Type::String), "A change here starts a new run."),
            )
            .attribute(
                "wait",
                Attribute::optional_computed(Type::Bool, "Whether apply waits for success. On by default."),
            )
            .attribute(
                "run_id",
                Attribute::computed(Type::String, "The mark by which the provider knows its own run."),
            )
            .attribute("in_doubt", Attribute::computed(Type::Bool, in_doubt))
            .block("overrides", overrides::block())
            .block("timeouts", TIMEOUTS.block());
        block.description = "One run of a Cloud Run job.".into();
        block.into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        Part::Project.validate(call, config, "project");
        Part::Region.validate(call, config, "location");
        overrides::validate(call, config, &Path::new("overrides"));
        TIMEOUTS.validate(call, config);
        if let Err(error) = written_job(config) {
            call.report(error);
        }
    }

    async fn plan(&self, call: &Call, client: &Client, request: PlanRequest) -> Result<Plan, Diagnostic> {
        let prior = request.prior.as_ref().map_or(&Value::Null, |prior| &prior.value);
        let mut job = written_job(&request.config)?;
        client.locate(&mut job, prior)?;
        let mut planned =
            request.proposed.with("project", &job["project"]).with("location", &job["location"]);
        if request.config["wait"].is_null() {
            planned.set("wait", true);
        }
        let Some(State { value: prior, private }) = &request.prior else {
            self.schema().block.mark_computed_unknown(&mut planned);
            let mut private = Private::default();
            Successor::announce(&mut private, apply::successor(&job, &planned));
            let value = planned.with("in_doubt", Value::Null);
            return Ok(Plan { value, replace: Vec::new(), private: Some(private) });
        };

        let mut replace = causes_of_a_new_run(prior, &planned, &job);
        if !client.is_project_of(call, &job_of(prior)?, &job["project"]).await? {
            replace.push("project".into());
        }
        let waits = planned["wait"].as_bool() != Some(false);
        let begins_to_wait = waits
            && prior["wait"].as_bool() == Some(false)
            && state::recorded_status(prior) != Status::Succeeded;
        let next = Next::after(private, waits);
        if next == Next::RunAgain {
            let detail =
                format!("It will be run again. Its logs: {}", prior["log_uri"].as_str().unwrap_or("none"));
            call.report(Diagnostic::warning(format!("{} did not succeed", title(prior)), detail));
            replace.push("status".into());
        }
        if next != Next::Nothing || begins_to_wait {
            let outputs = state::outputs().attributes.into_keys();
            let changing =
                outputs.filter(|name| !matches!(name.as_str(), "id" | "name") || prior["id"].is_null());
            changing.for_each(|name| planned.set(name, Value::Unknown));
        }
        Ok(Plan { value: planned.with("in_doubt", Value::Null), replace, private: None })
    }

    async fn create(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        apply::create(call, client, change.planned).await
    }

    async fn update(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        apply::update(call, client, change).await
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
        // A run that has ended stays so, whether or not Google remembers it.
        let has_ended = state::recorded_status(&state.value).has_ended();
        let Some(google) = client.google.as_ref().filter(|_| !has_ended) else { return Ok(Some(state)) };
        let Some(execution) = apply::look_up(google, &Deadline::new(call, READ_LIMIT), &state.value).await?
        else {
            let was_started = !state.value["id"].is_null();
            return Ok(was_started.then_some(state));
        };
        state::record(&execution, &mut state.value);
        if Outcome::recorded(&state.private).is_some() {
            let waits = state.value["wait"].as_bool() == Some(true);
            match Status::of(&execution) {
                Status::Succeeded => Outcome::Succeeded.record(&mut state.private),
                Status::Failed | Status::Cancelled if waits => Outcome::Failed.record(&mut state.private),
                _ => {}
            }
        }
        Ok(Some(state))
    }
}

/// Only a change of meaning counts: a job's id in place of its name must not repeat a migration.
fn causes_of_a_new_run(prior: &Value, planned: &Value, job: &Value) -> Vec<Path> {
    let (triggers, overrides) = (&planned["triggers"], &planned["overrides"]);
    let changes = [
        ("job", written_job(prior).is_ok_and(|before| before["name"] != job["name"])),
        ("location", prior["location"] != job["location"]),
        ("triggers", triggers.has_unknown() || prior["triggers"].entries() != triggers.entries()),
        (
            "overrides",
            overrides.has_unknown() || overrides::encode(&prior["overrides"]) != overrides::encode(overrides),
        ),
    ];
    changes.into_iter().filter(|(_, has_changed)| *has_changed).map(|(name, _)| name.into()).collect()
}
