//! Why an execution failed. Nothing that goes wrong while gathering evidence changes the outcome.

use operation::{Deadline, Report};
use serde_json::Value as Json;

use super::status::{Status, completed};
use crate::google::{GRACE, Google};
use crate::json::{items, text};
use crate::name::{JobName, short};
use crate::secrets;

pub async fn explain(
    google: &Google,
    deadline: &Deadline,
    job: &JobName,
    execution: &Json,
    shows_logs: bool,
) -> Report {
    let id = text(&execution["name"]);
    let ending = if Status::of(execution) == Status::Cancelled { "was cancelled" } else { "failed" };
    let secrets = secrets::of(execution);
    let mut report =
        Report::new(format!("Execution {} {ending}", short(id)), secrets.redact(&reason(execution)));

    let task = google.task(&deadline.capped(GRACE), id, has_failed).await;
    report = match &task {
        Ok(Some(task)) => {
            let message = task["lastAttemptResult"]["status"]["message"].as_str();
            report.section(describe(task), message.map(|message| secrets.redact(message)))
        }
        Ok(None) => report,
        Err(error) => report.section("Its tasks could not be read:", error.to_string().lines()),
    };
    if shows_logs {
        let is_one_of_many = execution["taskCount"].as_i64() > Some(1);
        let index =
            task.ok().flatten().filter(|_| is_one_of_many).map(|task| task["index"].as_i64().unwrap_or(0));
        report = match google.log_tail(&deadline.capped(GRACE), job, execution, index).await {
            Ok(log) if log.is_empty() => report.section("No log lines have arrived yet.", [""; 0]),
            Ok(log) => report.log("Last log lines:", &secrets.redact(&log)),
            Err(error) => report.section("Its log could not be read:", error.to_string().lines()),
        };
    }
    with_link(report, job, id, execution["logUri"].as_str())
}

/// Adds the console link. It is advice, so that it is never cut short, and indented, so that the CLI never wraps it.
pub fn with_link(report: Report, job: &JobName, execution: &str, log_uri: Option<&str>) -> Report {
    let JobName { project, region, .. } = job;
    let name = short(execution);
    let page = format!(
        "https://console.cloud.google.com/run/jobs/executions/details/{region}/{name}?project={project}"
    );
    report.advice(format!(" Console: {}", log_uri.unwrap_or(&page)))
}

/// The `Completed` condition, then any other failed condition, which is where a missing image shows.
fn reason(execution: &Json) -> String {
    let others = items(&execution["conditions"]).iter().filter(|each| each["state"] == "CONDITION_FAILED");
    let mut lines: Vec<String> = Vec::new();
    for condition in [completed(execution)].into_iter().chain(others) {
        let parts = ["reason", "executionReason", "message"].map(|field| text(&condition[field]));
        let line = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
        if !line.is_empty() && !lines.contains(&line) {
            lines.push(line);
        }
    }
    if let (Some(failed), Some(all @ 2..)) =
        (execution["failedCount"].as_i64(), execution["taskCount"].as_i64())
    {
        lines.push(format!("{failed} of {all} tasks failed."));
    }
    if lines.is_empty() { "Cloud Run gave no reason.".to_owned() } else { lines.join("\n") }
}

/// Tasks that were cancelled because another failed are not the cause.
fn has_failed(task: &Json) -> bool {
    const CANCELLED: i64 = 1;
    let (result, completed) = (&task["lastAttemptResult"], completed(task));
    let is_set = |number: &Json| number.as_i64().is_some_and(|number| number != 0);
    (is_set(&result["exitCode"]) || is_set(&result["termSignal"]) || is_set(&result["status"]["code"]))
        && result["status"]["code"] != CANCELLED
        && completed["executionReason"] != "CANCELLED"
        && completed["state"] != "CONDITION_SUCCEEDED"
}

fn describe(task: &Json) -> String {
    let result = &task["lastAttemptResult"];
    let how = match (result["exitCode"].as_i64(), result["termSignal"].as_i64()) {
        (Some(code), _) => format!("failed with exit code {code}"),
        (None, Some(signal)) => format!("was killed by signal {signal}"),
        (None, None) => "failed".to_owned(),
    };
    let attempts =
        task["retried"].as_i64().map(|retried| format!(" on attempt {}", retried.saturating_add(1)));
    format!("Task {} {how}{}.", short(text(&task["name"])), attempts.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_task_is_described_by_how_it_ended() {
        let task = |result| json!({"name": "e/tasks/e-task0", "lastAttemptResult": result});
        assert_eq!(describe(&task(json!({"termSignal": 9}))), "Task e-task0 was killed by signal 9.");
        assert!(has_failed(&task(json!({"status": {"code": 4, "message": "Timed out."}}))));
        assert!(!has_failed(&task(json!({"status": {}}))));
        assert!(!has_failed(&task(json!({"status": {"code": 1}, "termSignal": 15}))));
    }

    #[test]
    fn a_fault_in_setting_up_is_part_of_the_reason() {
        let execution = json!({"conditions": [
            {"type": "ContainerReady", "state": "CONDITION_FAILED", "reason": "CONTAINER_MISSING", "message": "No image."},
            {"type": "Completed", "state": "CONDITION_FAILED"},
        ]});
        assert_eq!(reason(&execution), "CONTAINER_MISSING: No image.");
    }
}
