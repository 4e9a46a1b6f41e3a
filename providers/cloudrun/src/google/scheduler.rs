//! Cloud Scheduler's jobs, called triggers here to tell them from Cloud Run's.

use std::time::Duration;

use operation::{Backoff, Deadline, Stop, WaitLog};
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::error::Error;
use super::http::{GRACE, Google, Request};
use crate::name::short;

const MANAGED_FIELDS: &str = "description,schedule,timeZone,httpTarget,attemptDeadline,retryConfig";
/// How long past its timeout an apply tries to pause a trigger. Scheduler stays busy for minutes after a run.
const PAUSE_OVERTIME: Duration = Duration::from_mins(10);

impl Google {
    pub async fn trigger(&self, deadline: &Deadline, id: &str) -> Result<Option<Json>, Error> {
        self.find(deadline, &self.scheduler(Method::GET, id)).await
    }

    /// Fails with `ALREADY_EXISTS` if the name is taken, which may be by this call's own first attempt.
    pub async fn create_trigger(&self, deadline: &Deadline, id: &str, trigger: &Json) -> Result<Json, Error> {
        let collection = id.rsplit_once('/').map_or(id, |(collection, _)| collection);
        self.mutate(deadline, id, &self.scheduler(Method::POST, collection).body(trigger.clone())).await
    }

    pub async fn update_trigger(
        &self,
        deadline: &Deadline,
        id: &str,
        trigger: &Json,
        is_paused: bool,
    ) -> Result<Json, Error> {
        let request =
            self.scheduler(Method::PATCH, id).query("updateMask", MANAGED_FIELDS).body(trigger.clone());
        let is_about_state = |error: &Error| {
            error.has_status("FAILED_PRECONDITION")
                || error.code() == Some(400) && error.to_string().contains("ENABLED")
        };
        match self.patch(deadline, id, &request).await {
            // Scheduler has at times refused to change a paused job.
            Err(error) if is_paused && is_about_state(&error) => {
                let updated = async {
                    self.resume(deadline, id).await?;
                    self.patch(deadline, id, &request).await
                };
                let updated = updated.await;
                let paused = self.pause(deadline, id).await?;
                updated.map(|_| paused)
            }
            answer => answer,
        }
    }

    /// An enabled trigger starts runs that nobody wants, so this outlasts the timeout, and Ctrl-C for a moment.
    pub async fn pause(&self, deadline: &Deadline, id: &str) -> Result<Json, Error> {
        let limit = Deadline::grace(deadline.remaining().saturating_add(PAUSE_OVERTIME));
        let goes_on = || limit.check().is_ok() && deadline.check() != Err(Stop::Interrupted);
        loop {
            match self.set_paused(&Deadline::grace(GRACE), id, true).await {
                Err(Error::Stopped { .. }) if goes_on() => {}
                paused => return paused.map_err(|error| Error::NotPaused(Box::new(error))),
            }
        }
    }

    pub async fn resume(&self, deadline: &Deadline, id: &str) -> Result<Json, Error> {
        self.set_paused(deadline, id, false).await
    }

    async fn set_paused(&self, deadline: &Deadline, id: &str, paused: bool) -> Result<Json, Error> {
        let (verb, state) = if paused { ("pause", "PAUSED") } else { ("resume", "ENABLED") };
        match self
            .mutate(deadline, id, &self.scheduler(Method::POST, &format!("{id}:{verb}")).body(json!({})))
            .await
        {
            // A repeat after a lost reply is refused, since the trigger is in that state already.
            Err(error) if error.code() == Some(400) => {
                self.trigger(deadline, id).await?.filter(|trigger| trigger["state"] == state).ok_or(error)
            }
            answer => answer,
        }
    }

    pub async fn delete_trigger(&self, deadline: &Deadline, id: &str) -> Result<(), Error> {
        match self.mutate(deadline, id, &self.scheduler(Method::DELETE, id)).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// Repeats an update for as long as it leaves the trigger in the state `UPDATE_FAILED`.
    async fn patch(&self, deadline: &Deadline, id: &str, request: &Request) -> Result<Json, Error> {
        let (mut backoff, mut progress) = (Backoff::default(), progress_of(id));
        loop {
            let trigger = self.mutate(deadline, id, request).await?;
            if trigger["state"] != "UPDATE_FAILED" {
                return Ok(trigger);
            }
            progress.report("its state is UPDATE_FAILED, so the update is being repeated");
            Error::Failed("Its state is UPDATE_FAILED".into())
                .pause_regardless(deadline, &mut backoff)
                .await?;
        }
    }

    /// Scheduler answers 409 ABORTED, "sync mutate calls cannot be queued", while it is busy with a job, as for
    /// minutes after a run. A create can get that too: <https://github.com/GoogleCloudPlatform/magic-modules/pull/17750>.
    async fn mutate(&self, deadline: &Deadline, id: &str, request: &Request) -> Result<Json, Error> {
        let (mut backoff, mut progress) = (Backoff::default(), progress_of(id));
        loop {
            match self.send(deadline, request).await {
                Err(error) if error.code() == Some(409) && !error.has_status("ALREADY_EXISTS") => {
                    progress.report("waiting until Cloud Scheduler takes changes again");
                    error.pause_regardless(deadline, &mut backoff).await?
                }
                answer => return answer,
            }
        }
    }

    fn scheduler(&self, method: Method, path: &str) -> Request {
        Request::new(method, &self.endpoints.scheduler, path)
    }
}

fn progress_of(id: &str) -> WaitLog {
    WaitLog::about(format!("Cloud Scheduler job {}", short(id)))
}
