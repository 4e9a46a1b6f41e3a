//! Reading, following and cancelling executions.

use operation::Deadline;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::error::Error;
use super::http::{Google, polling};
use crate::name::JobName;

/// Google keeps a job's last 1,000 executions, and an execution has at most 10,000 tasks.
const MAX_PAGES: usize = 200;

impl Google {
    /// Searches from the newest back.
    pub(super) async fn search_executions(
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

    /// Reads an execution until `has_ended` holds for it. `None` means that the execution vanished.
    pub async fn poll_execution(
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

    /// Asks for an execution to stop. It is no error if the execution has ended.
    pub async fn cancel(&self, deadline: &Deadline, id: &str) -> Result<(), Error> {
        match self.find(deadline, &self.run(Method::POST, &format!("{id}:cancel")).body(json!({}))).await {
            Err(error) if !error.has_status("FAILED_PRECONDITION") => Err(error),
            _ => Ok(()),
        }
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
