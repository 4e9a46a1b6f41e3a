//! Starts, resumes and removes a job, and decides what is saved when that is cut short.
//!
//! A create that times out or loses contact with MRS has to fail, or the job's dependents would go ahead. The CLI
//! then taints the job, and the next apply deletes and creates it. So that this does not run it twice, the job is
//! saved with `lost_contact`, which tells the delete to leave it [unclaimed](super::unclaimed) for the create.
//! That is an attribute because a replacement's delete gets its successor's private data.

use std::time::Duration;

use operation::{Claims, Ending, Outcome, Phase, Report, Successor};
use tfplugin::{Call, Diagnostic, Failure, State};

use super::doubt::{self, Doubt, Finding};
use super::namesakes::Namesakes;
use super::schema::{has_lost_contact, id, title, waits};
use super::spec::Spec;
use super::submit::{Sent, Submission};
use super::{find, progress, unclaimed};
use crate::api::jobs::{Jobs, Version};
use crate::api::{Api, Error};

/// How long a destroy tries to delete the record of a job that has ended.
const TIDYING_LIMIT: Duration = Duration::from_secs(15);
const NEXT_APPLY: &str = "It is saved in state. The next apply finds out what became of it, waits for it, and \
                          runs it only if it failed or never started.";

/// One operation on one job.
pub struct Run<'a> {
    pub call: &'a Call,
    pub jobs: Jobs<'a>,
    pub namesakes: &'a Namesakes,
    pub claims: &'a Claims,
    /// The job's name in messages.
    pub title: String,
    pub state: State,
}

impl Run<'_> {
    /// Takes over the job that an earlier apply left unclaimed, or else starts one.
    pub async fn create(mut self) -> Result<State, Failure> {
        let taken = self.take_over().await;
        if !taken.map_err(|error| error.report(format!("Cannot submit {}", self.title)))? {
            return self.start(Phase::Create).await;
        }
        let (call, api) = (self.call, self.jobs.api.clone());
        release(call, &api, self.wait(Phase::Create, false).await).await
    }

    /// Puts an unclaimed job with this configuration into the state. False if there is none that has not failed.
    async fn take_over(&mut self) -> Result<bool, Error> {
        while let Some(id) = unclaimed::claim(&self.jobs, self.claims, &self.state.value).await? {
            let mut value = self.state.value.clone().with("region", self.jobs.api.region.as_str());
            value.set("id", id.as_str());
            // If it is gone, the wait says so.
            if let Some(job) = find(&self.jobs, &id).await? {
                progress::record(&mut value, &job);
                if progress::outcome(&value) == Some(Outcome::Failed) {
                    unclaimed::unmark(&self.jobs.api, &value).await?;
                    continue;
                }
                self.jobs.version = job.version;
            }
            self.state.value = value;
            return Ok(true);
        }
        Ok(false)
    }

    /// Submits the job, and waits for it if the configuration asks for that.
    async fn start(mut self, phase: Phase) -> Result<State, Failure> {
        let (version, sent) = self.submit().await?;
        self.jobs.version = version;
        let value = &mut self.state.value;
        value.set("region", self.jobs.api.region.as_str());
        value.set("api_version", version.name());
        value.set("result", "UNDEFINED");
        match sent {
            Sent::Started { id } => {
                value.set("id", id);
                value.set("status", "SUBMITTED");
                self.wait(phase, true).await
            }
            Sent::Failed { id, reason } => {
                value.set("id", id);
                ["status", "result"].into_iter().for_each(|name| value.set(name, "FAILED"));
                let report =
                    Report::new(format!("{} failed", self.title), format!("Its submission failed: {reason}"));
                operation::conclude(self.call, &self.title, phase, Ending::Failed(report), self.state)
            }
            Sent::InDoubt { doubt, reason } => self.save_in_doubt(phase, &doubt, reason).await,
        }
    }

    /// Takes up a run that an earlier apply left unfinished or in doubt.
    pub async fn resume(self, may_be_marked: bool) -> Result<State, Failure> {
        let (call, api) = (self.call, self.jobs.api.clone());
        let resumed = self.find_and_wait().await;
        if may_be_marked { release(call, &api, resumed).await } else { resumed }
    }

    async fn find_and_wait(mut self) -> Result<State, Failure> {
        match doubt::resolve_saved(&self.jobs, &mut self.state).await {
            // MRS may have forgotten the job since a refresh saw it succeed.
            _ if Outcome::recorded(&self.state.private) == Some(Outcome::Succeeded) => Ok(self.state),
            Finding::Started(_) => self.wait(Phase::Update, false).await,
            Finding::NotStarted => {
                self.jobs.version = Version::V2;
                self.start(Phase::Update).await
            }
            Finding::Unclear(why) => {
                let report = self.still_in_doubt(&why);
                Err(Failure::keeping(self.state, report))
            }
        }
    }

    /// Kills the job if it runs, and deletes its record. One that its replacement will take over is only marked.
    pub async fn remove(mut self) -> Result<(), Diagnostic> {
        match doubt::resolve_saved(&self.jobs, &mut self.state).await {
            Finding::Started(_) => {}
            Finding::NotStarted => return Ok(()),
            Finding::Unclear(why) => return Err(self.still_in_doubt(&why).into()),
        }
        let State { value, private } = &self.state;
        if self.claims.is_taken(id(value)) {
            return Ok(());
        }
        let successor: Option<String> = Successor::of(private);
        let is_wanted = successor.is_some() && successor == unclaimed::configuration(value);
        if has_lost_contact(value) && is_wanted && progress::outcome(value) != Some(Outcome::Failed) {
            return unclaimed::mark(&self.jobs.api, value).await.map_err(|error| {
                let report = error.report(format!("Cannot keep {} for its replacement", self.title));
                let advice =
                    "That takes a tag on the cluster. To keep the job without one, `untaint` the resource.";
                report.advice(advice).into()
            });
        }
        let failed = |error: Error| error.report(format!("Cannot stop and delete {}", self.title));
        if has_lost_contact(value) {
            unclaimed::unmark(&self.jobs.api, value).await.map_err(failed)?;
        }
        if !progress::has_ended(value) {
            return Ok(progress::remove(&self.jobs, id(value), &self.title).await.map_err(failed)?);
        }
        // Nothing runs, so a job API that fails must not block the destroy of the cluster.
        let mut jobs = self.jobs.clone();
        jobs.api.deadline = jobs.api.deadline.capped(TIDYING_LIMIT);
        match progress::remove(&jobs, id(value), &self.title).await {
            Err(error) if jobs.api.is_interrupted() => return Err(failed(error).into()),
            Err(error) => self.call.report(Diagnostic::warning(
                format!("The record of {} is left in its cluster", self.title),
                format!("The job has ended, and is removed from state. Deleting its record failed: {error}"),
            )),
            Ok(()) => {}
        }
        Ok(())
    }

    async fn submit(&self) -> Result<(Version, Sent), Diagnostic> {
        let value = &self.state.value;
        let summary = format!("Cannot submit {}", self.title);
        let spec =
            Spec::from_value(value).ok_or_else(|| Diagnostic::bug("The job's arguments are incomplete."))?;
        let locked = self.jobs.api.deadline.bound(self.namesakes.lock(value)).await;
        let mut history = locked.map_err(|stop| Error::from(stop).report(&summary))?;

        if history.has_doubt {
            let detail = "Another job of this name may or may not have started, and the two could be confused. \
                          This one was not sent. Apply again.";
            return Err(Diagnostic::error(summary, detail));
        }

        let submission = Submission {
            call: self.call,
            jobs: self.jobs.clone(),
            spec: &spec,
            syncs_user: value["sync_iam_user"].as_bool() == Some(true),
            namesakes: &history.started,
        };
        let (version, sent) = submission.run().await?;
        match &sent {
            Sent::Started { id } | Sent::Failed { id, .. } => history.started.extend([id.clone()]),
            Sent::InDoubt { .. } => history.has_doubt = true,
        }
        Ok((version, sent))
    }

    async fn wait(mut self, phase: Phase, is_new: bool) -> Result<State, Failure> {
        if !waits(&self.state.value) {
            return Ok(self.state);
        }
        match progress::wait(&self.jobs, &self.title, &mut self.state.value, is_new).await {
            Ending::Abandoned(report) => Err(self.outcome_unseen(phase, report).await),
            ending => operation::conclude(self.call, &self.title, phase, ending, self.state),
        }
    }

    async fn save_in_doubt(mut self, phase: Phase, doubt: &Doubt, reason: String) -> Result<State, Failure> {
        doubt.save(&mut self.state.private);
        let summary = Doubt::summary(&self.title);
        if waits(&self.state.value) {
            if !self.jobs.api.is_interrupted() {
                return Err(self.outcome_unseen(phase, Report::new(summary, reason)).await);
            }
            Outcome::Pending.record(&mut self.state.private);
        }
        self.call.report(Diagnostic::warning(summary, format!("{reason}\n\n{NEXT_APPLY}")));
        Ok(self.state)
    }

    async fn outcome_unseen(mut self, phase: Phase, report: Report) -> Failure {
        Outcome::Pending.record(&mut self.state.private);
        let mut report = report.advice(NEXT_APPLY);
        if phase == Phase::Create {
            let value = &mut self.state.value;
            value.set("lost_contact", true);
            // The delete marks it too, but `create_before_destroy` puts the create first.
            if id(value).is_empty() || unclaimed::mark(&self.jobs.api.in_grace(), value).await.is_err() {
                report = report.advice("If it has `create_before_destroy`, `untaint` it before that apply.");
            }
        }
        Failure::keeping(self.state, report)
    }

    fn still_in_doubt(&self, why: &str) -> Report {
        Report::new(Doubt::summary(&self.title), why).advice(format!(
            "It was not sent again. If this lasts, look at the cluster's jobs in the MRS console, and remove this \
             resource with `state rm`. If the job is there, import it with the id {}/JOB_ID.",
            self.jobs.cluster_id
        ))
    }
}

/// Removes the mark of a job that is claimed now, or a later create would take the job for its own.
async fn release(call: &Call, api: &Api<'_>, waited: Result<State, Failure>) -> Result<State, Failure> {
    let state = waited.as_ref().map_or_else(|failure| failure.state.as_deref(), Some);
    let Some(state) = state.filter(|state| !has_lost_contact(&state.value)) else { return waited };
    let Err(error) = unclaimed::unmark(&api.after_wait(), &state.value).await else { return waited };
    let report = error.report(format!("Cannot remove the tag of {} from its cluster", title(&state.value)));
    let kept =
        State { value: state.value.clone().with("lost_contact", true), private: state.private.clone() };
    if let Err(failure) = waited {
        call.report(failure.diagnostic);
    }
    Err(Failure::keeping(kept, report.advice("The next apply tries again, and keeps this job.")))
}
