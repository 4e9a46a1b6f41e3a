//! Executions. Every `:run` that Google accepts starts one, so none is sent twice without looking first.

use std::time::Duration;

use reqwest::Method;
use runs::{Backoff, Deadline};
use serde_json::{Value as Json, json};

use super::{Error, GRACE, Google, REQUEST_TIMEOUT, error::explain, items, polling, text};
use crate::name::{JobName, short};

/// The variable by which a run is recognised after a lost reply.
const MARKER: &str = "WINDLASS_RUN_ID";
/// The pauses before each look for such a run, since it may be listed late.
const LOOKS: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(3)];
/// Google keeps a job's last 1,000 executions, and it has at most 10,000 tasks.
const MAX_PAGES: usize = 200;

/// What came of asking for a run.
pub enum Start {
    /// The execution.
    Started(Json),
    /// A run with our marker may exist, and this kept us from finding out.
    InDoubt(Error),
}

impl Google {
    /// Starts one execution of a job. An error means that none was started, unless it says otherwise.
    pub async fn start(
        &self,
        deadline: &Deadline,
        name: &JobName,
        overrides: Option<&Json>,
        run_id: &str,
    ) -> Result<Start, Error> {
        let job = self.send(deadline, &self.run(Method::GET, &name.to_string())).await?;
        let mut marker = Some(run_id);
        let mut backoff = Backoff::default();
        loop {
            deadline.check()?;
            let body =
                marker.map_or(json!({}), |run_id| json!({"overrides": marked(overrides, &job, run_id)}));
            let request = self.run(Method::POST, &format!("{name}:run")).body(body);
            // Ctrl-C does not cut this short, since the reply is the surest record of the run.
            let sent = Deadline::grace(REQUEST_TIMEOUT * 2).bound(self.send_once(&request)).await;
            let error = match sent.unwrap_or_else(|stop| Err(stop.into())) {
                Ok(mut operation) if operation["metadata"]["name"].is_string() => {
                    return Ok(Start::Started(operation["metadata"].take()));
                }
                Ok(operation) if operation["error"].is_object() => {
                    return Err(Error::Failed(explain(&operation["error"])));
                }
                Ok(_) => {
                    Error::Foreign { host: "Cloud Run".to_owned(), code: 200, retry_after: Duration::ZERO }
                }
                Err(error) => error,
            };
            if error.is_unclear() {
                match self.look_for_run(deadline, name, &job, marker).await {
                    Ok(Some(execution)) => return Ok(Start::Started(execution)),
                    Ok(None) => {}
                    Err(error) if marker.is_some() => return Ok(Start::InDoubt(error)),
                    Err(error) => {
                        let doubt =
                            "The reply was lost, so a run may have started. Check before applying again";
                        return Err(Error::Failed(format!("{doubt}.\n{error}")));
                    }
                }
            }
            // The marker is an override, which takes a permission that a plain run does not.
            if error.code() == Some(403)
                && error.to_string().contains("runWithOverrides")
                && overrides.is_none()
                && marker.take().is_some()
            {
                continue;
            }
            error.pause(deadline, &mut backoff).await?;
        }
    }

    /// Ours among the executions that are newer than what `job` knew of.
    async fn look_for_run(
        &self,
        deadline: &Deadline,
        name: &JobName,
        job: &Json,
        marker: Option<&str>,
    ) -> Result<Option<Json>, Error> {
        let latest_before = text(&job["latestCreatedExecution"]["name"]);
        let created = |execution: &Json| text(&execution["createTime"]).parse::<jiff::Timestamp>().ok();
        let is_old = |execution: &Json| {
            short(text(&execution["name"])) == short(latest_before)
                || created(execution) < created(&job["latestCreatedExecution"])
        };
        for pause in LOOKS {
            tokio::time::sleep(pause).await;
            let deadline = if deadline.remaining() > GRACE && deadline.check().is_ok() {
                deadline
            } else {
                &Deadline::grace(GRACE)
            };
            let mut candidates = Vec::new();
            self.search_executions(deadline, name, |execution| {
                if !is_old(execution) && marker_of(execution) == marker {
                    candidates.push(execution.clone());
                }
                is_old(execution)
            })
            .await?;
            if candidates.len() > 1 {
                let names: Vec<_> =
                    candidates.iter().map(|execution| short(text(&execution["name"]))).collect();
                return Err(Error::Failed(format!("It could be any of {}", names.join(", "))));
            }
            if let Some(execution) = candidates.pop() {
                return Ok(Some(execution));
            }
        }
        // The job names its latest run even while the list lags.
        let grace = Deadline::grace(GRACE);
        let now = self.send(&grace, &self.run(Method::GET, &name.to_string())).await?;
        let latest = short(text(&now["latestCreatedExecution"]["name"]));
        if latest.is_empty() || latest == short(latest_before) {
            return Ok(None);
        }
        let execution = self.execution(&grace, &format!("{name}/executions/{latest}")).await?;
        Ok(execution.filter(|execution| marker_of(execution) == marker))
    }

    /// The execution that was started with this marker, if any was.
    pub async fn marked_execution(
        &self,
        deadline: &Deadline,
        job: &JobName,
        run_id: &str,
    ) -> Result<Option<Json>, Error> {
        match self.search_executions(deadline, job, |execution| marker_of(execution) == Some(run_id)).await {
            Err(error) if error.is_not_found() => Ok(None),
            found => found,
        }
    }

    /// Searches from the newest back.
    async fn search_executions(
        &self,
        deadline: &Deadline,
        job: &JobName,
        wanted: impl FnMut(&Json) -> bool,
    ) -> Result<Option<Json>, Error> {
        let request = self.run(Method::GET, &format!("{job}/executions")).query("pageSize", "100");
        self.search(deadline, request, ("executions", MAX_PAGES), wanted).await
    }

    pub async fn execution(&self, deadline: &Deadline, id: &str) -> Result<Option<Json>, Error> {
        self.find(deadline, &self.run(Method::GET, id)).await
    }

    /// Waits until `has_ended` holds, which it is asked of every sighting. `None` means that the execution vanished.
    pub async fn follow(
        &self,
        deadline: &Deadline,
        id: &str,
        mut has_ended: impl FnMut(&Json) -> bool,
    ) -> Result<Option<Json>, Error> {
        let mut pace = polling();
        // A new execution may not be readable at once.
        let mut chances_to_appear = 5;
        loop {
            match self.poll(deadline, &self.run(Method::GET, id)).await? {
                Some(execution) if has_ended(&execution) => return Ok(Some(execution)),
                Some(_) => chances_to_appear = 0,
                None if chances_to_appear == 0 => return Ok(None),
                None => chances_to_appear -= 1,
            }
            deadline.sleep(pace.pause()).await?;
        }
    }

    /// Asks for an execution to stop. It fails with `FAILED_PRECONDITION` if it has ended.
    pub async fn cancel(&self, deadline: &Deadline, id: &str) -> Result<(), Error> {
        self.find(deadline, &self.run(Method::POST, &format!("{id}:cancel")).body(json!({}))).await.map(drop)
    }

    /// The first task for which `wanted` holds.
    pub async fn task(
        &self,
        deadline: &Deadline,
        execution: &str,
        wanted: impl FnMut(&Json) -> bool,
    ) -> Result<Option<Json>, Error> {
        let request = self.run(Method::GET, &format!("{execution}/tasks")).query("pageSize", "500");
        self.search(deadline, request, ("tasks", MAX_PAGES), wanted).await
    }
}

/// The user's overrides, with the marker on the first container that they name, or else on the job's first.
fn marked(overrides: Option<&Json>, job: &Json, run_id: &str) -> Json {
    let mut overrides = overrides.cloned().unwrap_or(json!({}));
    let mut containers = items(&overrides["containerOverrides"]).to_vec();
    if containers.is_empty() {
        let name = job["template"]["template"]["containers"][0].get("name");
        containers.push(name.map_or(json!({}), |name| json!({"name": name})));
    }
    if let Some(first) = containers.first_mut() {
        first["env"] =
            items(&first["env"]).iter().cloned().chain([json!({"name": MARKER, "value": run_id})]).collect();
    }
    overrides["containerOverrides"] = containers.into();
    overrides
}

fn marker_of(execution: &Json) -> Option<&str> {
    let mut variables =
        items(&execution["template"]["containers"]).iter().flat_map(|container| items(&container["env"]));
    variables.find(|variable| variable["name"] == MARKER)?["value"].as_str()
}
