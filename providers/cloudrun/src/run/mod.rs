//! Starting an execution, waiting for it and reporting how it ended. Nothing here needs a resource's state.

mod failure;
mod status;

use operation::{Deadline, Report, WaitLog};
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic};

pub use self::failure::with_link;
pub use self::status::Status;
use crate::client::Client;
use crate::google::{Error, GRACE, Google};
pub use crate::google::{RunId, Start};
use crate::name::{JobName, short};

/// The runs of one job, during one operation.
pub struct Runner<'a> {
    pub call: &'a Call,
    pub google: &'a Google,
    pub deadline: &'a Deadline,
    pub job: &'a JobName,
    pub client: &'a Client,
}

/// How an execution ended.
pub enum End {
    Succeeded,
    /// It failed or was cancelled. The report has the task, its log and the console link.
    Failed(Report),
    /// It was deleted before its outcome was seen.
    Vanished,
}

impl<'a> Runner<'a> {
    pub fn new(
        call: &'a Call,
        client: &'a Client,
        deadline: &'a Deadline,
        job: &'a JobName,
    ) -> Result<Self, Diagnostic> {
        Ok(Self { call, google: client.google()?, deadline, job, client })
    }

    /// Reads the job, for [`Self::start`].
    pub async fn read_job(&self) -> Result<Json, Diagnostic> {
        self.google.job_to_run(self.deadline, self.job).await.map_err(|error| self.cannot_run(&error))
    }

    /// Starts one execution. An error means that none was started.
    pub async fn start(&self, job: &Json, overrides: Option<&Json>) -> Result<(RunId, Start), Diagnostic> {
        let mut run_id = RunId::random();
        let start = self.google.start(self.deadline, self.job, job, overrides, &mut run_id).await;
        Ok((run_id, start.map_err(|error| self.cannot_run(&error))?))
    }

    pub fn cannot_run(&self, error: &Error) -> Diagnostic {
        error.diagnostic(format!("Cannot run job {}", self.job.job)).at("job")
    }

    /// Waits for the execution with this full name to end, and logs its progress. `observe` gets each reading
    /// of the execution, and its state in words. After an error the execution may still be going.
    pub async fn wait(&self, id: &str, mut observe: impl FnMut(&Json, &str)) -> Result<End, Error> {
        let mut progress = WaitLog::about(format!("Execution {}", short(id)));
        let has_ended = |execution: &Json| {
            let state = status::describe(execution);
            progress.report(&state);
            observe(execution, &state);
            Status::of(execution).has_ended()
        };
        Ok(match self.google.poll_execution(self.deadline, id, has_ended).await? {
            Some(execution) if Status::of(&execution) == Status::Succeeded => End::Succeeded,
            Some(execution) => {
                let deadline = Deadline::new(self.call, GRACE * 2);
                End::Failed(
                    failure::explain(self.google, &deadline, self.job, &execution, self.client.shows_logs)
                        .await,
                )
            }
            None => End::Vanished,
        })
    }

    /// Cancels an execution unless it has ended, and waits until it has stopped.
    pub async fn cancel(&self, id: &str) -> Result<(), Error> {
        self.google.cancel(self.deadline, id).await?;
        let mut progress = WaitLog::about(format!("Execution {}", short(id)));
        let has_ended = |execution: &Json| {
            progress.report(&status::describe(execution));
            Status::of(execution).has_ended()
        };
        self.google.poll_execution(self.deadline, id, has_ended).await.map(drop)
    }
}
