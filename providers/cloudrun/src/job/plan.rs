//! Planning a job.

use std::time::Duration;

use operation::{Deadline, Successor};
use tfplugin::{Call, Diagnostic, Path, Plan, PlanRequest, State, Value};

use super::hidden::Hidden;
use super::successor::NewJob;
use super::token::{self, Token, Usage};
use super::{apply, labels, messages, outputs, spec, unconfirmed};
use crate::client::Client;
use crate::google::READ_LIMIT;
use crate::name::JobName;
use crate::run::Runner;
use crate::schedule::{self, Schedules};

pub const NAME_PARTS: [&str; 3] = ["project", "location", "name"];
/// Google forgets all but this many executions of a job.
const EXECUTIONS_KEPT: i64 = 1000;
/// The apply checks for conflicts again, so the plan need not wait long for them.
const CONFLICT_CHECK_LIMIT: Duration = Duration::from_secs(10);

/// A configured value that state has masked is no change. It loses its mask when the job is next written.
pub async fn plan(call: &Call, client: &Client, mut request: PlanRequest) -> Result<Plan, Diagnostic> {
    let hidden = request.prior.as_ref().map(|prior| Hidden::load(&prior.private)).unwrap_or_default();
    let written = hidden.mask(&mut request.config);
    let mut plan = plan_masked(call, client, request).await?;
    // Only now has a schedule its default name, which is part of a variable's place.
    let in_schedules = hidden.mask(&mut plan.value);
    if plan.value["etag"].is_unknown() {
        written.unmask(&mut plan.value);
        in_schedules.unmask(&mut plan.value);
    }
    hidden.check(&plan.value)?;
    Ok(plan)
}

async fn plan_masked(call: &Call, client: &Client, request: PlanRequest) -> Result<Plan, Diagnostic> {
    let PlanRequest { config, prior: prior_state, .. } = &request;
    let prior = prior_state.as_ref().map_or(&Value::Null, |prior| &prior.value);
    let is_unconfirmed = prior_state.as_ref().is_some_and(|prior| unconfirmed::is_marked(&prior.private));
    let terraform_labels = labels::plan(config, prior, &client.default_labels, client.adds_attribution_label);
    let must_write =
        is_unconfirmed || !outputs::exists(prior) || terraform_labels != prior["terraform_labels"];

    let unchanged = prior_state.as_ref().filter(|_| !must_write);
    let as_imported =
        unchanged.and_then(|prior| spec::plan_as_imported(config, prior, &client.default_labels));
    let (State { value: mut planned, mut private }, changes_object) = match as_imported {
        Some(plan) if !has_new_token(call, client, config, prior).await? => plan,
        _ => spec::plan(config, prior_state.as_ref()),
    };
    if is_unconfirmed {
        token::drop_unconfigured(config, &mut planned);
    }
    planned.set("terraform_labels", terraform_labels);
    planned.set("in_doubt", Value::Null);
    client.locate(&mut planned, prior)?;
    // Keeping the old spelling keeps `id` and `run_uri` too, so nothing that refers to them changes.
    if let Ok(name) = JobName::of(prior)
        && client.is_project_of(call, &name, &planned["project"]).await?
    {
        planned.set("project", name.project);
    }
    fill_deletion_defaults(&mut planned);
    schedule::plan(config, prior, &mut planned, &client.universe_domain)?;
    outputs::plan(prior, must_write || changes_object, &mut planned, &client.universe_domain);

    let replace: Vec<_> = NAME_PARTS
        .into_iter()
        .filter(|part| !prior.is_null() && prior[*part] != planned[*part])
        .map(Path::new)
        .collect();
    check_protection(client, prior, &planned, !replace.is_empty())?;
    Successor::announce(&mut private, prior.is_null().then(|| NewJob::planned(&planned)));
    if prior.is_null() || !replace.is_empty() {
        check_grants(call, client, prior, &planned).await?;
    }
    // A replacement is planned once more, as a new job.
    if replace.is_empty() {
        explain_update(call, prior, is_unconfirmed);
        let deadline = Deadline::new(call, CONFLICT_CHECK_LIMIT);
        if let Ok(name) = JobName::of(&planned)
            && let Ok(runner) = Runner::new(call, client, &deadline, &name)
        {
            Schedules(&runner).report_conflicts(config, prior, &planned).await;
        }
    }
    Ok(Plan { replace, value: planned, private: Some(private) })
}

/// Refuses to replace a protected job. By the time of the delete, its runs would be cancelled already.
fn check_protection(
    client: &Client,
    prior: &Value,
    planned: &Value,
    is_replaced: bool,
) -> Result<(), Diagnostic> {
    if is_replaced {
        return apply::check_deletion(prior);
    }
    let Some(id) = planned["id"].as_str() else { return Ok(()) };
    if prior.is_null() {
        return client.protections.check_create(id);
    }
    client.protections.set(id.to_owned(), apply::check_deletion(prior).err());
    Ok(())
}

/// Refuses to replace a scheduled job by one that cannot be scheduled. Without an answer, the delete asks again.
///
/// The CLI plans `-replace` and a taint with no `prior`. Then only its schedule shows that there is an old job.
async fn check_grants(
    call: &Call,
    client: &Client,
    prior: &Value,
    planned: &Value,
) -> Result<(), Diagnostic> {
    let (successor, deadline) = (NewJob::planned(planned), Deadline::new(call, CONFLICT_CHECK_LIMIT));
    let Ok(name) = JobName::of(if prior.is_null() { planned } else { prior }) else { return Ok(()) };
    let Ok(old) = Runner::new(call, client, &deadline, &name) else { return Ok(()) };
    let loses_schedule = if prior.is_null() {
        Schedules(&old).is_scheduled(planned).await
    } else {
        !prior["schedule_id"].is_null() && prior["deletion_policy"].as_str() != Some("ABANDON")
    };
    if loses_schedule && let Ok(Some(refusal)) = successor.refusal(&old).await {
        return Err(refusal);
    }
    Ok(())
}

/// Whether the configuration of an imported job has a token that was never spent. The import could not read a
/// token that a later run had cleared, so only the token's execution can tell.
async fn has_new_token(
    call: &Call,
    client: &Client,
    config: &Value,
    imported: &Value,
) -> Result<bool, Diagnostic> {
    let is_unread = |token: &Token| !Token::all_in(imported).any(|read| read == *token);
    let Some(token) = Token::all_in(config).find(is_unread) else { return Ok(false) };
    if client.google.is_none()
        || imported["execution_count"].as_i64().is_none_or(|count| count > EXECUTIONS_KEPT)
    {
        return Ok(false);
    }
    let (name, deadline) = (JobName::of(imported)?, Deadline::new(call, READ_LIMIT));
    let usage = token.look_up(&Runner::new(call, client, &deadline, &name)?).await;
    Ok(matches!(
        usage.map_err(|error| messages::cannot("read the runs of", &name, &error))?,
        Usage::Unspent(_)
    ))
}

/// Gives the reason for an update that shows no changed argument.
fn explain_update(call: &Call, prior: &Value, is_unconfirmed: bool) {
    let Some(name) = prior["name"].as_str() else { return };
    if !outputs::exists(prior) {
        let detail = "This update creates it again, and keeps its schedule.";
        call.report(Diagnostic::warning(format!("Job {name} was deleted elsewhere"), detail));
    } else if is_unconfirmed {
        let detail = "This update writes it again. If it has a `run_execution_token`, the apply waits for that \
                      token's run, or runs the job again if the run has failed.";
        call.report(Diagnostic::warning(
            format!("The last change to job {name} was not seen to succeed"),
            detail,
        ));
    }
}

pub fn fill_deletion_defaults(job: &mut Value) {
    for (name, default) in [("deletion_protection", Value::from(true)), ("deletion_policy", "DELETE".into())]
    {
        if job[name].is_null() {
            job.set(name, default);
        }
    }
}
