//! The job that replaces another, and whether Google would let it be scheduled.
//!
//! A job's policy goes with the job, so its successor needs every grant anew. If that is refused only after the
//! delete, a working schedule is lost.

use operation::Successor;
use serde::{Deserialize, Serialize};
use tfplugin::{Diagnostic, Private, Value};

use super::messages;
use crate::google::{Error, SET_POLICY};
use crate::run::Runner;

/// What the delete of a job is told of its successor.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct NewJob {
    /// Its full name, if the plan knows it.
    pub id: Option<String>,
    /// Whether a `schedule` block will write its policy, or may turn out to.
    pub grants: bool,
}

impl NewJob {
    pub fn planned(job: &Value) -> Self {
        let may_grant = |block: &Value| block["grant_invoker"].as_bool() != Some(false);
        Self {
            id: job["id"].as_str().map(str::to_owned),
            grants: job["schedule"].is_unknown() || job["schedule"].items().iter().any(may_grant),
        }
    }

    /// A plain destroy has a successor with no name and no grants.
    pub fn of(private: &Private) -> Self {
        Successor::of(private).unwrap_or_default()
    }

    /// Why the runner's job must not make way for this one, if it must not.
    ///
    /// Only a job that exists can be asked about, so the old job answers for the new one.
    pub async fn refusal(&self, old: &Runner<'_>) -> Result<Option<Diagnostic>, Error> {
        let Runner { google, deadline, job, .. } = *old;
        let project = format!("projects/{}/", job.project);
        if !self.grants
            || self.id.as_ref().is_some_and(|id| !id.starts_with(&project))
            || google.may_set_policy(deadline, job).await?
            || google.job(deadline, job).await?.is_none()
        {
            return Ok(None);
        }
        let detail = format!(
            "Its successor could not be scheduled, because this account lacks the permission {SET_POLICY}. The \
             job and its schedule are as they were.\n\nGive the account roles/run.admin on the project first. If \
             the schedule's account may run jobs anyway, set `grant_invoker = false`."
        );
        Ok(Some(Diagnostic::error(format!("Cannot replace job {}", job.job), detail)))
    }

    /// As [`Self::refusal`], for the delete, which does not go ahead without an answer.
    pub async fn check(&self, old: &Runner<'_>) -> Result<(), Diagnostic> {
        let refusal =
            self.refusal(old).await.map_err(|error| messages::cannot("replace", old.job, &error))?;
        refusal.map_or(Ok(()), Err)
    }
}
