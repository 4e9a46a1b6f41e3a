//! `cloudrun_job`: a job, and its schedule.

mod additions;
mod apply;
mod data_source;
mod outputs;
mod spec;
mod spelling;

use std::time::Duration;

use runs::{Deadline, Operation, Timeouts};

use tfplugin::{
    Attribute, Block, Call, Change, Diagnostic, Failure, IdentitySchema, Import, Moved, Path, Plan,
    PlanRequest, Resource, Schema, State, Type, Value, async_trait,
};

pub use self::data_source::JobDataSource;
use crate::google::{Error, READ_LIMIT, is_ready};
use crate::name::{JobName, Part, parse_reference};
use crate::provider::Client;
use crate::schedule;

const LIMIT: Duration = Duration::from_secs(20 * 60);
const TIMEOUTS: Timeouts =
    Timeouts(&[(Operation::Create, LIMIT), (Operation::Update, LIMIT), (Operation::Delete, LIMIT)]);
const NAME_PARTS: [&str; 3] = ["project", "location", "name"];
const DELETION_POLICIES: [&str; 3] = ["DELETE", "PREVENT", "ABANDON"];
/// In private data: our last write was not seen to take effect, so the next apply repeats it.
const UNSETTLED: &str = "windlass_unsettled";

pub struct JobResource;

#[async_trait]
impl Resource<Client> for JobResource {
    fn schema(&self) -> Schema {
        let protection = "Makes a destroy or a replacement fail. On by default.";
        let policy =
            "What a destroy does: `DELETE` (the default), `PREVENT`, or `ABANDON` to leave the job alone.";
        let mut block = schedule::add_to(outputs::add_to(with_name(spec::block())))
            .attribute("deletion_protection", Attribute::optional_computed(Type::Bool, protection))
            .attribute("deletion_policy", Attribute::optional_computed(Type::String, policy))
            .block("timeouts", TIMEOUTS.block());
        block.description = "A Cloud Run job, and its schedule.".into();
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
        schedule::validate(call, config);
        TIMEOUTS.validate(call, config);
        if let Some(policy) = config["deletion_policy"].as_str().filter(|it| !DELETION_POLICIES.contains(it))
        {
            let detail = format!("It must be one of {}, not {policy:?}.", DELETION_POLICIES.join(", "));
            call.report(Diagnostic::error("Invalid deletion policy", detail).at("deletion_policy"));
        }
    }

    async fn plan(&self, _call: &Call, client: &Client, request: PlanRequest) -> Result<Plan, Diagnostic> {
        let (State { value: mut planned, private }, changes_object) =
            spec::plan(&request.config, request.prior.as_ref());
        let prior = request.prior.unwrap_or_default().value;
        client.locate(&mut planned, &prior)?;
        fill_deletion_defaults(&mut planned);
        schedule::plan(&request.config, &prior, &mut planned);
        let will_write = changes_object || !outputs::exists(&prior) || private.get(UNSETTLED) == Some(true);
        outputs::plan(&prior, will_write, &mut planned);
        let causes = NAME_PARTS
            .into_iter()
            .chain(["uid"])
            .filter(|part| !prior.is_null() && prior[*part] != planned[*part]);
        Ok(Plan { replace: causes.map(Path::new).collect(), value: planned, private: Some(private) })
    }

    async fn create(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        apply::create(call, client, change).await
    }

    async fn update(&self, call: &Call, client: &Client, change: Change) -> Result<State, Failure> {
        apply::update(call, client, change).await
    }

    async fn delete(&self, call: &Call, client: &Client, state: State) -> Result<(), Diagnostic> {
        apply::delete(call, client, state.value).await
    }

    async fn read(
        &self,
        call: &Call,
        client: &Client,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        let Some(google) = client.google_if_known() else { return Ok(Some(state)) };
        let (name, deadline) = (JobName::of(&state.value)?, Deadline::new(call, READ_LIMIT));
        let live = google.job(&deadline, &name).await.map_err(cannot("read", &name))?;
        schedule::refresh(google, &deadline, &name, &mut state.value).await?;
        let Some(live) = live else {
            // Forgetting the job would leave its trigger firing for ever. It is replaced or destroyed instead.
            state.value.set("uid", Value::Null);
            return Ok((!state.value["schedule_id"].is_null()).then_some(state));
        };
        spec::refresh(&live, &mut state);
        outputs::record(&live, &mut state.value);
        if is_ready(&live) {
            state.private.set(UNSETTLED, None::<bool>);
        }
        Ok(Some(state))
    }

    async fn import(&self, call: &Call, client: &Client, import: Import) -> Result<State, Diagnostic> {
        let google = client.google()?;
        let mut job = match import {
            Import::Id(id) => parse_reference(id.trim())?,
            Import::Identity(parts) => parts,
        };
        let (name, deadline) = (client.resolve(&mut job)?, Deadline::new(call, READ_LIMIT));
        let live = google.job(&deadline, &name).await.map_err(cannot("read", &name))?;
        let mut state = spec::import(&live.ok_or_else(|| absent(&name))?, &job);
        schedule::adopt(google, &deadline, &name, &mut state.value).await;
        fill_deletion_defaults(&mut state.value);
        Ok(state)
    }

    fn move_from(&self, source: Moved) -> Result<State, Diagnostic> {
        if source.type_name != "google_cloud_run_v2_job" {
            return Err(source.refusal());
        }
        let mut job = Value::from_stored(&source.stored, &self.schema().block.implied_type())?;
        outputs::address(&mut job);
        fill_deletion_defaults(&mut job);
        schedule::restore(&Value::Null, &mut job);
        // Its state is taken as an import would take the job, but has only the labels that were configured.
        Ok(spec::import(&spec::encode(&job), &job))
    }
}

fn with_name(block: Block) -> Block {
    block
        .attribute("name", Attribute::required(Type::String, "The job's name."))
        .attribute(
            "project",
            Attribute::optional_computed(Type::String, "Defaults to the provider's `project`."),
        )
        .attribute(
            "location",
            Attribute::optional_computed(Type::String, "Defaults to the provider's `region`."),
        )
}

fn validate_name(call: &Call, config: &Value) {
    Part::Project.validate(call, config, "project");
    Part::Region.validate(call, config, "location");
    Part::Job.validate(call, config, "name");
}

fn fill_deletion_defaults(job: &mut Value) {
    for (name, default) in [("deletion_protection", Value::from(true)), ("deletion_policy", "DELETE".into())]
    {
        if job[name].is_null() {
            job.set(name, default);
        }
    }
}

fn absent(name: &JobName) -> Diagnostic {
    let detail = format!("{name} does not exist. Check its name, project and region.");
    Diagnostic::error(format!("There is no job {}", name.job), detail)
}

fn cannot(action: &str, name: &JobName) -> impl FnOnce(Error) -> Diagnostic + use<> {
    let summary = format!("Cannot {action} job {}", name.job);
    move |error| error.diagnostic(summary)
}
