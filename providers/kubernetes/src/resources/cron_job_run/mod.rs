//! `kubernetes_cron_job_run`: one run of a CronJob. The resource owns the Job, so no history limit removes it.

mod apply;

use k8s::core::managers::TYPED;
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome::{self, UNFINISHED};
use operation::{Next, Operation, Outcome, Successor, Timeouts};
use tfplugin::{
    Attribute, Block, Call, Catalog, Change, Diagnostic, Failure, Path, Plan, PlanRequest, Private, Resource,
    Schema, State, Type, Value, async_trait,
};

use self::apply::{TIMEOUTS, job_of};
use super::shared::cron_job;
use super::shared::{handover, job_outputs};
use crate::resources::shared::handover::Handover;

pub fn catalog() -> Catalog<Connection> {
    Catalog::default().resource("kubernetes_cron_job_run", CronJobRun)
}

struct CronJobRun;

#[async_trait]
impl Resource<Connection> for CronJobRun {
    fn schema(&self) -> Schema {
        let triggers = "Any change to these runs the CronJob again.";
        job_outputs::declare(Block::new("One run of a CronJob."))
            .attribute("cron_job", Attribute::required(Type::String, "The CronJob's name."))
            .attribute("namespace", Attribute::optional(Type::String, "Its namespace, if not `default`."))
            .attribute("triggers", Attribute::optional(Type::map(Type::String), triggers))
            .attribute(job_outputs::WAIT, job_outputs::wait_attribute())
            .attribute(
                "id",
                Attribute::computed(Type::String, "The Job's namespace and name, joined by `/`."),
            )
            .attribute("job_name", Attribute::computed(Type::String, "The Job's name."))
            .attribute("uid", Attribute::computed(Type::String, "The Job's uid."))
            .attribute(UNFINISHED, outcome::unfinished_attribute())
            .block("timeouts", TIMEOUTS.block())
            .into()
    }

    fn validate(&self, call: &Call, config: &Value) {
        TIMEOUTS.validate(call, config);
    }

    async fn read(
        &self,
        call: &Call,
        connection: &Connection,
        mut state: State,
    ) -> Result<Option<State>, Diagnostic> {
        Successor::forget(&mut state.private);
        // A run that has ended stays so, whether or not the cluster remembers it.
        let has_ended =
            matches!(Outcome::recorded(&state.private), Some(Outcome::Succeeded | Outcome::Failed));
        let (false, Ok(manager)) =
            (has_ended, connection.manager_for(call, TIMEOUTS, &state.value, Operation::Read))
        else {
            return Ok(Some(state));
        };
        let live = apply::live_job(&manager, &state.value).await?;
        if handover::never_happened(&state.value, &apply::sent_ttl(&state.private), live.as_ref(), TYPED) {
            return Ok(None);
        }
        let Some(live) = live else { return Ok(Some(state)) };
        apply::record(&live, &mut state.value);
        job_outputs::note_success(&manager, &live, &mut state).await;
        Ok(Some(state))
    }

    async fn plan(&self, _: &Call, _: &Connection, request: PlanRequest) -> Result<Plan, Diagnostic> {
        let PlanRequest { prior, config, proposed: mut planned } = request;
        let Some(prior) = prior else {
            let mut private = Private::default();
            handover::mark_successor(&mut private, &config);
            self.schema().block.mark_computed_unknown(&mut planned);
            return Ok(Plan { private: Some(private), ..planned.into() });
        };
        let (mut replace, next) = (causes_of_a_new_run(&prior.value, &config), next(&prior, &config));
        planned.set(UNFINISHED, Value::Null);
        if next != Next::Nothing {
            job_outputs::forget(&mut planned);
            planned.set(UNFINISHED, Value::Unknown);
        }
        replace.extend((next == Next::RunAgain).then(|| Path::new("status")));
        Ok(Plan { value: planned, replace, private: None })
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
        let operation = Timeouts::for_resumed_wait(&change.planned);
        let (manager, prior) =
            (connection.manager_for(call, TIMEOUTS, &change.planned, operation)?, change.prior.clone());
        let outcome = apply::update(&manager, change).await;
        Handover { manager: &manager, object: &job_of(&prior), field_manager: TYPED }.keep(&prior).await;
        outcome
    }

    async fn delete(&self, call: &Call, connection: &Connection, state: State) -> Result<(), Diagnostic> {
        let manager = connection.manager_for(call, TIMEOUTS, &state.value, Operation::Delete)?;
        let object = job_of(&state.value);
        // Private data, which says whether the Job has a TTL, is the successor's by now. But a refresh has dropped an
        // unconfirmed Job that is missing and has none.
        let (uid, has_ttl) = (state.value["uid"].as_text(), outcome::unconfirmed(&state.value).is_some());
        Handover { manager: &manager, object: &object, field_manager: TYPED }
            .delete(&state, uid, has_ttl)
            .await
    }
}

/// Only a change of meaning counts: writing out the default namespace must not repeat a run.
fn causes_of_a_new_run(prior: &Value, config: &Value) -> Vec<Path> {
    let changes = [
        ("cron_job", prior["cron_job"] != config["cron_job"]),
        ("namespace", cron_job::namespace(prior) != cron_job::namespace(config)),
        ("triggers", prior["triggers"].entries() != config["triggers"].entries()),
    ];
    let changed = changes.into_iter().filter(|(name, differs)| *differs || config[*name].is_unknown());
    changed.map(|(name, _)| Path::new(name)).collect()
}

/// A run has no outcome if it was not waited for, or if its create got no reply.
fn next(prior: &State, config: &Value) -> Next {
    match Outcome::recorded(&prior.private) {
        None if job_outputs::is_awaited(config) => Next::Wait,
        _ => Next::after(&prior.private, job_outputs::is_awaited(config)),
    }
}
