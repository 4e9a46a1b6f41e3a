//! Starts, resumes and removes a job, and decides what is saved when that is cut short.
//!
//! A create that loses contact with MRS has to fail, or the job's dependents would go ahead. The CLI then
//! taints the job, and the next apply deletes and creates it. So that this does not run it twice, the job is
//! saved with `lost_contact`: the delete then waits for it instead of killing it, and hands a success to the
//! create. That is an attribute because a replacement's delete gets its successor's private data.

use operation::{Ending, Outcome, Phase, Report};
use tfplugin::{Call, Diagnostic, Failure, State, Value};

use super::doubt::{self, Doubt, Finding};
use super::namesakes::Namesakes;
use super::schema::{has_lost_contact, id, waits};
use super::spec::Spec;
use super::submit::{Sent, Submission};
use super::{plan, progress};
use crate::api::Error;
use crate::api::jobs::{Jobs, Version};

const NEXT_APPLY: &str = "It is saved in state. The next apply finds out what became of it, waits for it, and \
                          runs it only if it failed or never started.";

/// One operation on one job.
pub struct Run<'a> {
    pub call: &'a Call,
    pub jobs: Jobs<'a>,
    pub namesakes: &'a Namesakes,
    /// The job's name in messages.
    pub title: String,
    pub state: State,
}

impl Run<'_> {
    /// Submits the job, and waits for it if the configuration asks for that.
    pub async fn start(mut self, phase: Phase) -> Result<State, Failure> {
        let Some((version, sent)) = self.submit().await? else {
            Outcome::Succeeded.record(&mut self.state.private);
            return Ok(self.state);
        };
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
            Sent::InDoubt { doubt, reason } => self.save_in_doubt(phase, &doubt, reason),
        }
    }

    /// Takes up a run that an earlier apply left unfinished or in doubt.
    pub async fn resume(mut self) -> Result<State, Failure> {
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

    /// Kills the job if it runs, and deletes its record.
    pub async fn remove(mut self) -> Result<(), Diagnostic> {
        match doubt::resolve_saved(&self.jobs, &mut self.state).await {
            Finding::Started(_) => {}
            Finding::NotStarted => return Ok(()),
            Finding::Unclear(why) => return Err(self.still_in_doubt(&why).into()),
        }
        if has_lost_contact(&self.state.value) && self.ends_in_success().await? {
            let detail = "The last apply lost contact with MRS before it saw that. The job's record is left in \
                          the cluster, and the job does not run again unless its arguments have changed.";
            self.call.report(Diagnostic::warning(format!("{} has succeeded", self.title), detail));
            self.namesakes.lock(&self.state.value).await.succeeded.push(self.state.value);
            return Ok(());
        }
        let removed = progress::remove(&self.jobs, id(&self.state.value), &self.title).await;
        Ok(removed.map_err(|error| error.report(format!("Cannot stop and delete {}", self.title)))?)
    }

    /// `None` means that the job it replaces had done the same work, and that the state now shows that job.
    async fn submit(&mut self) -> Result<Option<(Version, Sent)>, Diagnostic> {
        let value = &mut self.state.value;
        let summary = format!("Cannot submit {}", self.title);
        let spec =
            Spec::from_value(value).ok_or_else(|| Diagnostic::bug("The job's arguments are incomplete."))?;
        let locked = self.jobs.api.deadline.bound(self.namesakes.lock(value)).await;
        let mut history = locked.map_err(|stop| Error::from(stop).report(&summary))?;

        let is_same = |done: &Value| {
            Spec::from_value(done).as_ref() == Some(&spec) && done["triggers"] == value["triggers"]
        };
        if let Some(index) = history.succeeded.iter().position(is_same) {
            let done = history.succeeded.swap_remove(index);
            for name in ["id", "api_version", "region"].into_iter().chain(plan::PROGRESS) {
                value.set(name, &done[name]);
            }
            return Ok(None);
        }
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
        Ok(Some((version, sent)))
    }

    async fn wait(mut self, phase: Phase, is_new: bool) -> Result<State, Failure> {
        if !waits(&self.state.value) {
            return Ok(self.state);
        }
        match progress::wait(&self.jobs, &self.title, &mut self.state.value, is_new).await {
            Ok(ending) => operation::conclude(self.call, &self.title, phase, ending, self.state),
            Err(report) => Err(self.lost_contact(phase, report)),
        }
    }

    fn save_in_doubt(mut self, phase: Phase, doubt: &Doubt, reason: String) -> Result<State, Failure> {
        doubt.save(&mut self.state.private);
        let summary = Doubt::summary(&self.title);
        if waits(&self.state.value) {
            if !self.jobs.api.is_interrupted() {
                return Err(self.lost_contact(phase, Report::new(summary, reason)));
            }
            Outcome::Pending.record(&mut self.state.private);
        }
        self.call.report(Diagnostic::warning(summary, format!("{reason}\n\n{NEXT_APPLY}")));
        Ok(self.state)
    }

    fn lost_contact(mut self, phase: Phase, report: Report) -> Failure {
        Outcome::Pending.record(&mut self.state.private);
        self.state.value.set("lost_contact", (phase == Phase::Create).then_some(true));
        Failure::keeping(self.state, report.advice(NEXT_APPLY))
    }

    /// Waits for a job that has `lost_contact`. After an error it stays in state as it was.
    async fn ends_in_success(&mut self) -> Result<bool, Report> {
        if let Some(outcome) = progress::outcome(&self.state.value) {
            return Ok(outcome == Outcome::Succeeded);
        }
        match progress::wait(&self.jobs, &self.title, &mut self.state.value, false).await? {
            Ending::Succeeded => Ok(true),
            Ending::Failed(_) | Ending::Vanished => Ok(false),
            Ending::Abandoned(report) => {
                Err(report.advice("To give this run up, stop it in the MRS console."))
            }
            Ending::Interrupted => {
                Err(Report::new(format!("Stopped waiting for {}", self.title), NEXT_APPLY))
            }
        }
    }

    fn still_in_doubt(&self, why: &str) -> Report {
        Report::new(Doubt::summary(&self.title), why).advice(format!(
            "It was not sent again. If this lasts, look at the cluster's jobs in the MRS console, and remove this \
             resource with `state rm`. If the job is there, import it with the id {}/JOB_ID.",
            self.jobs.cluster_id
        ))
    }
}
