//! Jobs, and the long-running operations that change them.

use reqwest::Method;
use runs::{Backoff, Deadline};
use serde_json::Value as Json;

use super::{Error, GRACE, Google, error::explain, polling, text};
use crate::name::JobName;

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

    /// Begins to create a job, and returns the operation unless its reply was lost. It never takes over
    /// a job: one that turns up after a lost reply must pass `is_ours`.
    pub async fn create_job(
        &self,
        deadline: &Deadline,
        name: &JobName,
        job: Json,
        is_ours: impl Fn(&Json) -> bool,
    ) -> Result<Option<Json>, Error> {
        if self.job(deadline, name).await?.is_some() {
            return Err(Error::Exists);
        }
        let request =
            self.run(Method::POST, &format!("{}/jobs", name.parent())).query("jobId", &name.job).body(job);
        let mut backoff = Backoff::default();
        let mut may_have_arrived = false;
        loop {
            let error = match deadline
                .bound(self.send_once(&request))
                .await
                .unwrap_or_else(|stop| Err(stop.into()))
            {
                Ok(operation) => return Ok(Some(operation)),
                Err(error) => error,
            };
            may_have_arrived |= error.is_unclear();
            let is_conflict = error.code() == Some(409);
            if may_have_arrived || is_conflict {
                match self.job(&Deadline::grace(GRACE), name).await {
                    Ok(Some(found)) if may_have_arrived && is_ours(&found) => return Ok(None),
                    Ok(Some(_)) => return Err(Error::Exists),
                    // It may exist, so it must be saved. Waiting for it tells the rest.
                    Err(_) if may_have_arrived => return Ok(None),
                    Err(error) => return Err(error),
                    Ok(None) => {}
                }
            }
            if is_conflict {
                // A name stays taken for a while after a delete.
                error.pause_regardless(deadline, &mut backoff).await?;
            } else {
                error.pause(deadline, &mut backoff).await?;
            }
        }
    }

    /// Begins to replace a job with what `edit` makes of it, and starts over if someone else changes it first.
    pub async fn update_job(
        &self,
        deadline: &Deadline,
        name: &JobName,
        edit: impl Fn(&Json) -> Json,
    ) -> Result<Json, Error> {
        let path = name.to_string();
        let mut backoff = Backoff::default();
        loop {
            let live = self.send(deadline, &self.run(Method::GET, &path)).await?;
            let mut job = edit(&live);
            job["etag"] = live["etag"].clone();
            match deadline.bound(self.send_once(&self.run(Method::PATCH, &path).body(job))).await? {
                Err(error) => error.pause(deadline, &mut backoff).await?,
                operation => return operation,
            }
        }
    }

    /// Waits until a change has taken effect. `last_seen` gets the job as it then is, even if the change failed.
    pub async fn settle(
        &self,
        deadline: &Deadline,
        name: &JobName,
        operation: Option<Json>,
        last_seen: &mut Option<Json>,
    ) -> Result<(), Error> {
        let failure = match operation {
            Some(operation) => self.finish(deadline, operation).await?,
            None => None,
        };
        let mut pace = polling();
        loop {
            let found = self.poll(deadline, &self.run(Method::GET, &name.to_string())).await?;
            let Some(job) = found.filter(|job| job["deleteTime"].is_null()) else {
                return Err(Error::Failed(failure.unwrap_or_else(|| "The job does not exist".to_owned())));
            };
            let job = last_seen.insert(job);
            if failure.is_some() || has_failed(job) {
                return Err(Error::Failed(why_not_ready(failure, &job["terminalCondition"])));
            }
            if is_ready(job) {
                return Ok(());
            }
            deadline.sleep(pace.pause()).await?;
        }
    }

    pub async fn delete_job(&self, deadline: &Deadline, name: &JobName) -> Result<(), Error> {
        let mut backoff = Backoff::default();
        let operation = loop {
            match self.find(deadline, &self.run(Method::DELETE, &name.to_string())).await {
                Ok(Some(operation)) => break operation,
                Ok(None) => return Ok(()),
                Err(error) => error.pause(deadline, &mut backoff).await?,
            }
        };
        if let Some(failure) = self.finish(deadline, operation).await? {
            return Err(Error::Failed(failure));
        }
        let mut pace = polling();
        while self.job(deadline, name).await?.is_some() {
            deadline.sleep(pace.pause()).await?;
        }
        Ok(())
    }

    /// Waits for an operation, and returns its error if it has one. One that cannot be read has none:
    /// the job itself tells the outcome.
    async fn finish(&self, deadline: &Deadline, mut operation: Json) -> Result<Option<String>, Error> {
        let request = self.run(Method::GET, text(&operation["name"]));
        let mut pace = polling();
        while operation["done"] != true {
            deadline.sleep(pace.pause()).await?;
            operation = match self.send(deadline, &request).await {
                Err(Error::Foreign { .. } | Error::Refused { code: 403 | 404, .. }) => return Ok(None),
                answer => answer?,
            };
        }
        Ok(operation.get("error").map(explain))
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
