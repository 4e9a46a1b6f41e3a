//! The end of an execution's log.

use std::time::Duration;

use operation::{Deadline, LOG_LINES};
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::error::Error;
use super::http::{Google, Request};
use crate::json::text;
use crate::name::{JobName, short};

/// A project may read only 60 pages a minute.
const MAX_PAGES: usize = 8;
/// Entries can be read only some seconds after they are written.
const LAG: Duration = Duration::from_secs(3);

impl Google {
    /// The last lines that an execution wrote, oldest first: those of one task, if they can be told apart.
    pub async fn log_tail(
        &self,
        deadline: &Deadline,
        job: &JobName,
        execution: &Json,
        task: Option<i64>,
    ) -> Result<String, Error> {
        let name = json!(short(text(&execution["name"])));
        let mut whole =
            format!(r#"{} AND labels."run.googleapis.com/execution_name"={name}"#, job.log_filter());
        if let Ok(created) = text(&execution["createTime"]).parse::<jiff::Timestamp>() {
            whole += &format!(r#" AND timestamp>="{created}""#);
        }
        let of_task =
            task.map(|index| format!(r#"{whole} AND labels."run.googleapis.com/task_index"="{index}""#));
        for pause in [Duration::ZERO, LAG, LAG] {
            deadline.sleep(pause).await?;
            for filter in of_task.iter().chain([&whole]) {
                let lines = self.last_lines(deadline, &job.project, filter).await?;
                if !lines.is_empty() {
                    return Ok(lines.join("\n"));
                }
            }
        }
        Ok(String::new())
    }

    async fn last_lines(
        &self,
        deadline: &Deadline,
        project: &str,
        filter: &str,
    ) -> Result<Vec<String>, Error> {
        let query = json!({
            "resourceNames": [format!("projects/{project}")],
            "filter": filter,
            "orderBy": "timestamp desc",
            "pageSize": 50,
        });
        let mut request = Request::new(Method::POST, &self.endpoints.logging, "entries:list").body(query);
        request.project = project.to_owned();
        let mut lines = Vec::new();
        let has_enough = |entry: &Json| {
            lines.extend(line_of(entry));
            lines.len() >= LOG_LINES
        };
        self.search(deadline, request, ("entries", MAX_PAGES), has_enough).await?;
        lines.reverse();
        Ok(lines)
    }
}

/// Audit entries match the filter too, and have neither payload.
fn line_of(entry: &Json) -> Option<String> {
    let structured = entry.get("jsonPayload");
    let message = entry["textPayload"].as_str().or_else(|| structured?["message"].as_str());
    message.map(|message| message.trim_end().to_owned()).or(structured.map(Json::to_string))
}
