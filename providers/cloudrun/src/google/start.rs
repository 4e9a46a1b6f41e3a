//! Starting an execution exactly once.
//!
//! `:run` has no idempotency key, so every call that Google accepts starts an execution. After a lost reply
//! the call is repeated only when the job's executions show that it did not arrive.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use operation::{Backoff, Deadline};
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::error::{Error, explain};
use super::http::{GRACE, Google};
use crate::json::{items, text};
use crate::name::{JobName, short};

/// The environment variable by which a run is recognised after a lost reply.
const MARKER: &str = "WINDLASS_RUN_ID";
/// The pauses before each search for such a run, since it may be listed late.
const SEARCH_PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(3)];

/// What came of asking for a run.
pub enum Start {
    /// The execution.
    Started(Json),
    /// The run may have started, and this error kept us from finding out.
    InDoubt(Error),
}

/// What tells our run from a job's other executions. It displays as the attribute `run_id`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunId {
    /// The value of [`MARKER`]. An account that may not override starts its run without one.
    marker: Option<String>,
    /// The short name of the job's latest execution before ours, and when that was created.
    previous: (String, Option<Timestamp>),
}

impl RunId {
    pub fn random() -> Self {
        Self { marker: Some(format!("{:032x}", fastrand::u128(..))), ..Self::default() }
    }

    pub fn of(execution: &Json) -> Self {
        Self { marker: marker_of(execution).map(str::to_owned), ..Self::default() }
    }

    pub fn parse(run_id: &str) -> Self {
        match run_id.strip_prefix("after ").and_then(|previous| previous.split_once(' ')) {
            Some((name, time)) => Self { marker: None, previous: (name.to_owned(), time.parse().ok()) },
            None => Self { marker: Some(run_id.to_owned()), ..Self::default() },
        }
    }

    fn is_earlier(&self, execution: &Json) -> bool {
        let (name, time) = &self.previous;
        short(text(&execution["name"])) == name || create_time(execution) < *time
    }

    fn matches(&self, execution: &Json) -> bool {
        marker_of(execution) == self.marker.as_deref()
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, time) = &self.previous;
        match &self.marker {
            Some(marker) => f.write_str(marker),
            None => write!(f, "after {name} {}", time.map(|time| time.to_string()).unwrap_or_default()),
        }
    }
}

impl Google {
    /// Reads a job that must exist.
    pub async fn job_to_run(&self, deadline: &Deadline, name: &JobName) -> Result<Json, Error> {
        self.send(deadline, &self.run(Method::GET, &name.to_string())).await
    }

    /// Starts one execution of the `job` that was just read, and leaves in `run_id` how to find it. An error means
    /// that none was started.
    pub async fn start(
        &self,
        deadline: &Deadline,
        name: &JobName,
        job: &Json,
        overrides: Option<&Json>,
        run_id: &mut RunId,
    ) -> Result<Start, Error> {
        let latest = &job["latestCreatedExecution"];
        run_id.previous = (short(text(&latest["name"])).to_owned(), create_time(latest));
        let mut backoff = Backoff::default();
        let mut may_have_arrived = false;
        loop {
            deadline.check()?;
            let marked = |marker| json!({"overrides": with_marker(overrides, job, marker)});
            let error = match self.request_run(name, run_id.marker.as_deref().map_or(json!({}), marked)).await
            {
                Ok(execution) => return Ok(Start::Started(execution)),
                Err(error) => error,
            };
            if error.is_in_doubt() {
                may_have_arrived = true;
                match self.search_after_lost_reply(deadline, name, job, run_id).await {
                    Ok(Some(execution)) => return Ok(Start::Started(execution)),
                    Ok(None) => {}
                    Err(error) => return Ok(Start::InDoubt(error)),
                }
            }
            // The marker is an override, which takes a permission that a plain run does not.
            let may_not_override =
                error.code() == Some(403) && error.to_string().contains("runWithOverrides");
            if may_not_override && overrides.is_none() && run_id.marker.take().is_some() {
                continue;
            }
            match error.pause(deadline, &mut backoff).await {
                Err(error) if may_have_arrived => return Ok(Start::InDoubt(error)),
                paused => paused?,
            }
        }
    }

    /// The execution that `run_id` stands for, if it was started. Runs without a marker are all alike, so the
    /// earliest of them counts.
    pub async fn find_run(
        &self,
        deadline: &Deadline,
        name: &JobName,
        run_id: &RunId,
    ) -> Result<Option<Json>, Error> {
        let Some(job) = self.job(deadline, name).await? else { return Ok(None) };
        let executions = self.executions_since(deadline, name, &job, run_id).await?;
        Ok(executions.into_iter().rfind(|execution| run_id.matches(execution)))
    }

    async fn request_run(&self, name: &JobName, body: Json) -> Result<Json, Error> {
        let mut operation =
            self.write_once(&self.run(Method::POST, &format!("{name}:run")).body(body)).await?;
        if operation["metadata"]["name"].is_string() {
            Ok(operation["metadata"].take())
        } else if operation["error"].is_object() {
            Err(Error::Failed(explain(&operation["error"])))
        } else {
            Err(Error::NotGoogle { host: "Cloud Run".to_owned(), code: 200, retry_after: Duration::ZERO })
        }
    }

    /// `None` means that every execution since `job_before` has been seen, and that none is ours.
    async fn search_after_lost_reply(
        &self,
        deadline: &Deadline,
        name: &JobName,
        job_before: &Json,
        run_id: &RunId,
    ) -> Result<Option<Json>, Error> {
        let count = |job: &Json| job["executionCount"].as_u64().unwrap_or(0);
        let mut unlisted = 0;
        for pause in SEARCH_PAUSES {
            tokio::time::sleep(pause).await;
            let has_time = deadline.remaining() > GRACE && deadline.check().is_ok();
            let deadline = if has_time { deadline } else { &Deadline::grace(GRACE) };
            let job = self.send(deadline, &self.run(Method::GET, &name.to_string())).await?;
            let mut found = self.executions_since(deadline, name, &job, run_id).await?;
            unlisted = count(&job).saturating_sub(count(job_before)).saturating_sub(found.len() as u64);
            found.retain(|execution| run_id.matches(execution));
            if found.len() > 1 {
                let names: Vec<_> = found.iter().map(|execution| short(text(&execution["name"]))).collect();
                return Err(Error::Failed(format!(
                    "The reply was lost, and it could be any of {}",
                    names.join(", ")
                )));
            }
            if let Some(execution) = found.pop() {
                return Ok(Some(execution));
            }
        }
        if unlisted > 0 {
            return Err(Error::Failed(
                "The reply was lost, and Google does not list all new executions yet".into(),
            ));
        }
        Ok(None)
    }

    /// The executions that are not earlier than `run_id`, newest first. The search ends at its marker.
    async fn executions_since(
        &self,
        deadline: &Deadline,
        name: &JobName,
        job: &Json,
        run_id: &RunId,
    ) -> Result<Vec<Json>, Error> {
        let mut found = Vec::new();
        self.search_executions(deadline, name, |execution| {
            let is_earlier = run_id.is_earlier(execution);
            found.extend((!is_earlier).then(|| execution.clone()));
            is_earlier || run_id.marker.is_some() && run_id.matches(execution)
        })
        .await?;
        // The job names its latest execution even while the list lags.
        let latest = short(text(&job["latestCreatedExecution"]["name"]));
        let is_listed = found.iter().any(|execution| short(text(&execution["name"])) == latest);
        if !latest.is_empty() && latest != run_id.previous.0 && !is_listed {
            found.splice(..0, self.execution(deadline, &name.execution(latest)).await?);
        }
        Ok(found)
    }
}

/// The user's overrides, with the marker on the first container that they name, or else on the job's first.
fn with_marker(overrides: Option<&Json>, job: &Json, marker: &str) -> Json {
    let mut overrides = overrides.cloned().unwrap_or(json!({}));
    let mut containers = items(&overrides["containerOverrides"]).to_vec();
    if containers.is_empty() {
        let name = job["template"]["template"]["containers"][0].get("name");
        containers.push(name.map_or(json!({}), |name| json!({"name": name})));
    }
    if let Some(first) = containers.first_mut() {
        first["env"] =
            items(&first["env"]).iter().cloned().chain([json!({"name": MARKER, "value": marker})]).collect();
    }
    overrides["containerOverrides"] = containers.into();
    overrides
}

fn marker_of(execution: &Json) -> Option<&str> {
    let mut variables =
        items(&execution["template"]["containers"]).iter().flat_map(|container| items(&container["env"]));
    variables.find(|variable| variable["name"] == MARKER)?["value"].as_str()
}

fn create_time(execution: &Json) -> Option<Timestamp> {
    text(&execution["createTime"]).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_id_survives_state() {
        let after =
            RunId { marker: None, previous: ("job-abcde".into(), "2026-01-02T03:04:05.6Z".parse().ok()) };
        for run_id in [RunId::random(), RunId::default(), after] {
            assert_eq!(RunId::parse(&run_id.to_string()), run_id);
        }
    }
}
