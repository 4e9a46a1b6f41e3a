//! Jobs, and the long-running operations that change them.

use operation::{Backoff, Deadline, Transient, WaitLog};
use reqwest::Method;
use serde_json::{Map, Value as Json, json};

use super::error::{Error, explain};
use super::http::{GRACE, Google, polling};
use crate::json::{items, text};
use crate::name::JobName;
use crate::secrets;

/// Whether the job's latest change has taken effect.
pub fn is_ready(job: &Json) -> bool {
    job["reconciling"] != true
        && job["terminalCondition"]["state"] == "CONDITION_SUCCEEDED"
        && job.get("observedGeneration").is_none_or(|observed| *observed == job["generation"])
}

fn has_failed(job: &Json) -> bool {
    job["reconciling"] != true && job["terminalCondition"]["state"] == "CONDITION_FAILED"
}

impl Google {
    /// A job that is being deleted counts as gone.
    pub async fn job(&self, deadline: &Deadline, name: &JobName) -> Result<Option<Json>, Error> {
        let job = self.find(deadline, &self.run(Method::GET, &name.to_string())).await?;
        Ok(job.filter(|job| job["deleteTime"].is_null()))
    }

    /// Whether two names, which differ in how they spell the project, are of one job.
    pub async fn is_same_job(
        &self,
        deadline: &Deadline,
        known: &JobName,
        other: &JobName,
    ) -> Result<bool, Error> {
        let Some(job) = self.job(deadline, known).await? else { return Ok(false) };
        match self.job(deadline, other).await {
            // We may read the job, so a project where we may not is another project.
            Err(error @ Error::Refused { code: 403, .. }) if error.retry_after().is_none() => Ok(false),
            found => Ok(found?.is_some_and(|found| found["uid"] == job["uid"])),
        }
    }

    /// Begins to create a job that was just seen not to exist, and returns the operation unless its reply was lost.
    /// It never takes over a job: a job that turns up after a lost reply must pass `is_ours`.
    pub async fn create_job(
        &self,
        deadline: &Deadline,
        name: &JobName,
        job: Json,
        is_ours: impl Fn(&Json) -> bool,
    ) -> Result<Option<Json>, Error> {
        let request =
            self.run(Method::POST, &format!("{}/jobs", name.parent())).query("jobId", &name.job).body(job);
        let (mut backoff, mut progress) = (Backoff::default(), progress_of(name));
        let mut may_have_arrived = false;
        loop {
            let error = match self.write_once(&request).await {
                Ok(operation) => return Ok(Some(operation)),
                Err(error) => error,
            };
            may_have_arrived |= error.is_in_doubt();
            let is_conflict = error.code() == Some(409);
            if may_have_arrived || is_conflict {
                match self.job(&Deadline::grace(GRACE), name).await {
                    Ok(Some(found)) if may_have_arrived && is_ours(&found) => return Ok(None),
                    Ok(Some(_)) => return Err(Error::Exists),
                    // The job may exist. Waiting for it will tell, and has the whole timeout for that.
                    Err(_) if may_have_arrived => return Ok(None),
                    Err(error) => return Err(error),
                    Ok(None) => {}
                }
            }
            let paused = if is_conflict {
                progress.report("waiting until the name is free, as it is a while after a delete");
                error.pause_regardless(deadline, &mut backoff).await
            } else {
                error.pause(deadline, &mut backoff).await
            };
            // After a timeout or Ctrl-C, a request that was held up may still arrive.
            paused.map_err(
                |error| if error.is_in_doubt() { error.in_doubt_if(may_have_arrived) } else { error },
            )?;
        }
    }

    /// Begins to replace the job that has this `uid` with what `edit` makes of it, and starts over if someone
    /// else changes it first. Returns the operation unless its reply was lost.
    pub async fn update_job(
        &self,
        deadline: &Deadline,
        name: &JobName,
        uid: &str,
        edit: impl Fn(&Json) -> Json,
    ) -> Result<Option<Json>, Error> {
        let path = name.to_string();
        let mut backoff = Backoff::default();
        let mut may_have_arrived = false;
        loop {
            let live = self.send(deadline, &self.run(Method::GET, &path)).await;
            let live = live.map_err(|error| error.in_doubt_if(may_have_arrived))?;
            if is_successor(&live, uid) {
                return Err(Error::Failed(
                    "It was deleted and created again after the plan. Plan again".into(),
                ));
            }
            let mut job = edit(&live);
            job["etag"] = live["etag"].clone();
            let error = match self.write_once(&self.run(Method::PATCH, &path).body(job)).await {
                Ok(operation) => return Ok(Some(operation)),
                // What exists is the execution of the job's token, so the earlier attempt did arrive.
                Err(error) if may_have_arrived && error.has_status("ALREADY_EXISTS") => return Ok(None),
                Err(error) => error,
            };
            may_have_arrived |= error.is_in_doubt();
            error.pause(deadline, &mut backoff).await.map_err(|error| error.in_doubt_if(may_have_arrived))?;
        }
    }

    /// Sets or removes one annotation of a job, and writes all else back as it was read. A job that is gone needs neither.
    pub async fn annotate(
        &self,
        deadline: &Deadline,
        name: &JobName,
        key: &str,
        value: Option<&str>,
    ) -> Result<(), Error> {
        let Some(live) = self.job(deadline, name).await? else { return Ok(()) };
        if live["annotations"][key].as_str() == value {
            return Ok(());
        }
        if has_unreadable_source(&live) {
            return Err(Error::Failed("The job has inlined source code, which a write would lose".into()));
        }
        let edit = |live: &Json| {
            let mut job = live.clone();
            if let Some(fields) = job.as_object_mut() {
                // A token that is sent again would start a run, or be refused.
                fields.retain(|field, _| !field.ends_with("ExecutionToken"));
            }
            set_annotation(&mut job, key, value);
            job
        };
        let operation = self.update_job(deadline, name, text(&live["uid"]), edit).await?;
        let mut last_seen = None;
        match self.wait_until_ready(deadline, name, operation, &mut last_seen).await {
            // A job that is not ready has the annotation all the same.
            Err(_) if last_seen.is_some_and(|job| job["annotations"][key].as_str() == value) => Ok(()),
            ready => ready,
        }
    }

    /// Waits until a change has taken effect. `last_seen` gets the job as it then is, even if the change failed.
    pub async fn wait_until_ready(
        &self,
        deadline: &Deadline,
        name: &JobName,
        operation: Option<Json>,
        last_seen: &mut Option<Json>,
    ) -> Result<(), Error> {
        let mut progress = progress_of(name);
        let failure = match operation {
            Some(operation) => {
                self.wait_for_operation(deadline, operation, |job| progress.report(&describe_change(job)))
                    .await?
            }
            None => None,
        };
        let mut pace = polling();
        loop {
            let found = self.poll(deadline, &self.run(Method::GET, &name.to_string())).await?;
            let Some(job) = found.filter(|job| job["deleteTime"].is_null()) else {
                return Err(Error::Failed(failure.unwrap_or_else(|| "The job does not exist".to_owned())));
            };
            let job = last_seen.insert(job);
            progress.report(&describe_change(job));
            if failure.is_some() || has_failed(job) {
                let reason = why_not_ready(failure, &job["terminalCondition"]);
                return Err(Error::Failed(secrets::of(job).redact(&reason)));
            }
            if is_ready(job) {
                return Ok(());
            }
            deadline.sleep(pace.pause()).await?;
        }
    }

    /// Deletes the job that has this `uid`, and spares a later job of the same name.
    pub async fn delete_job(&self, deadline: &Deadline, name: &JobName, uid: &str) -> Result<(), Error> {
        let (path, is_target) = (name.to_string(), |job: &Json| !is_successor(job, uid));
        let (mut backoff, mut progress) = (Backoff::default(), progress_of(name));
        let operation = loop {
            let live = self.find(deadline, &self.run(Method::GET, &path)).await?;
            let Some(job) = live.filter(is_target) else { return Ok(()) };
            let request = self.run(Method::DELETE, &path).query("etag", text(&job["etag"]));
            match self.write_once(&request).await {
                Ok(operation) => break operation,
                Err(error) if error.is_not_found() => return Ok(()),
                Err(error) => error.pause(deadline, &mut backoff).await?,
            }
        };
        progress.report("Cloud Run is deleting it");
        if let Some(failure) = self.wait_for_operation(deadline, operation, |_| ()).await? {
            return Err(Error::Failed(failure));
        }
        let mut pace = polling();
        while self.job(deadline, name).await?.filter(is_target).is_some() {
            deadline.sleep(pace.pause()).await?;
        }
        progress.report("deleted");
        Ok(())
    }

    /// Waits for an operation, and returns its error if it has one. An operation that cannot be read counts as
    /// done, since the job itself tells the outcome. `observe` gets the job as the unfinished operation has it.
    async fn wait_for_operation(
        &self,
        deadline: &Deadline,
        mut operation: Json,
        mut observe: impl FnMut(&Json),
    ) -> Result<Option<String>, Error> {
        let request = self.run(Method::GET, text(&operation["name"]));
        let mut pace = polling();
        while operation["done"] != true {
            observe(&operation["metadata"]);
            deadline.sleep(pace.pause()).await?;
            operation = match self.send(deadline, &request).await {
                Err(Error::NotGoogle { .. } | Error::Refused { code: 403 | 404, .. }) => return Ok(None),
                answer => answer?,
            };
        }
        Ok(operation.get("error").map(explain))
    }
}

pub fn set_annotation(job: &mut Json, key: &str, value: Option<&str>) {
    match (value, job.get_mut("annotations").and_then(Json::as_object_mut)) {
        (Some(value), Some(annotations)) => drop(annotations.insert(key.to_owned(), value.into())),
        (Some(value), None) => job["annotations"] = json!({key: value}),
        (None, Some(annotations)) => drop(annotations.remove(key)),
        (None, None) => {}
    }
}

/// Google takes `inlinedSource`, and never gives it back.
fn has_unreadable_source(job: &Json) -> bool {
    let mut sources =
        items(&job["template"]["template"]["containers"]).iter().map(|each| &each["sourceCode"]);
    sources.any(|source| source.as_object().is_some_and(Map::is_empty))
}

/// A job whose create was never confirmed has no `uid` in state, and then any job of its name is taken for it.
fn is_successor(job: &Json, uid: &str) -> bool {
    !uid.is_empty() && job["uid"] != uid
}

fn progress_of(name: &JobName) -> WaitLog {
    WaitLog::about(format!("Job {}", name.job))
}

fn describe_change(job: &Json) -> String {
    let state = if is_ready(job) {
        "ready"
    } else if has_failed(job) {
        "not ready"
    } else if job["runExecutionToken"].is_string() {
        "waiting until the execution of `run_execution_token` has succeeded"
    } else {
        "Cloud Run is applying the change"
    };
    match text(&job["terminalCondition"]["message"]) {
        "" => state.to_owned(),
        message => format!("{state}; {}", secrets::of(job).redact(message)),
    }
}

fn why_not_ready(operation_error: Option<String>, condition: &Json) -> String {
    let message = text(&condition["message"]);
    let explanation = match operation_error {
        Some(error) if error.contains(message) => error,
        Some(error) => format!("{error}\n{message}"),
        None => message.to_owned(),
    };
    match condition["reason"].as_str() {
        Some(reason) => format!("The job is not ready ({reason}): {explanation}"),
        None => format!("The job is not ready: {explanation}"),
    }
}
