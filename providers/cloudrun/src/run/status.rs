//! An execution's status.

use serde_json::Value as Json;

use crate::json::{items, text};
use crate::secrets;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pending,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

impl Status {
    /// Only the `Completed` condition is trusted: a cancelled run's operation ends without an error.
    pub fn of(execution: &Json) -> Self {
        let completed = completed(execution);
        let was_cancelled = completed["executionReason"] == "CANCELLED"
            || (execution["cancelledCount"].as_i64() > Some(0)
                && execution["failedCount"].as_i64() <= Some(0));
        match text(&completed["state"]) {
            "CONDITION_SUCCEEDED" => Self::Succeeded,
            "CONDITION_FAILED"
                if completed["executionReason"] == "JOB_STATUS_SERVICE_POLLING_ERROR"
                    && execution["completionTime"].is_null() =>
            {
                Self::Running
            }
            "CONDITION_FAILED" if was_cancelled => Self::Cancelled,
            "CONDITION_FAILED" => Self::Failed,
            "CONDITION_RECONCILING" => Self::Running,
            _ => Self::Pending,
        }
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "PENDING",
            Self::Running => "RUNNING",
            Self::Succeeded => "SUCCEEDED",
            Self::Failed => "FAILED",
            Self::Cancelled => "CANCELLED",
        }
    }
}

pub fn completed(execution: &Json) -> &Json {
    items(&execution["conditions"])
        .iter()
        .find(|condition| condition["type"] == "Completed")
        .unwrap_or(&Json::Null)
}

/// An execution's state in words, such as "running; 1 of 3 tasks succeeded, 2 running".
pub fn describe(execution: &Json) -> String {
    let state = match Status::of(execution) {
        status if !status.has_ended() && completed(execution)["executionReason"] == "CANCELLING" => {
            "being cancelled"
        }
        Status::Pending => "waiting to start",
        Status::Running => "running",
        Status::Succeeded => "succeeded",
        Status::Failed => "failed",
        Status::Cancelled => "cancelled",
    };
    let count = |field: &str| execution[field].as_i64().unwrap_or(0);
    let mut words = format!("{state}; {} of {} tasks succeeded", count("succeededCount"), count("taskCount"));
    for what in ["running", "failed", "retried", "cancelled"] {
        if let tasks @ 1.. = count(&format!("{what}Count")) {
            words += &format!(", {tasks} {what}");
        }
    }
    match text(&completed(execution)["message"]) {
        "" => words,
        message => format!("{words}; {}", secrets::of(execution).redact(message)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn progress_is_told_in_words() {
        let execution = json!({
            "conditions": [{"type": "Completed", "state": "CONDITION_RECONCILING", "message": "Waiting for quota."}],
            "taskCount": 3, "succeededCount": 1, "runningCount": 2, "retriedCount": 1,
        });
        assert_eq!(
            describe(&execution),
            "running; 1 of 3 tasks succeeded, 2 running, 1 retried; Waiting for quota."
        );
    }

    #[test]
    fn the_completed_condition_decides() {
        for (state, reason, count, expected) in [
            ("CONDITION_PENDING", "", "runningCount", Status::Pending),
            ("CONDITION_RECONCILING", "CANCELLING", "failedCount", Status::Running),
            ("CONDITION_FAILED", "JOB_STATUS_SERVICE_POLLING_ERROR", "runningCount", Status::Running),
            ("CONDITION_SUCCEEDED", "", "retriedCount", Status::Succeeded),
            ("CONDITION_FAILED", "NON_ZERO_EXIT_CODE", "failedCount", Status::Failed),
            ("CONDITION_FAILED", "CANCELLED", "succeededCount", Status::Cancelled),
            ("CONDITION_FAILED", "", "cancelledCount", Status::Cancelled),
        ] {
            let conditions = json!([
                {"type": "Retry", "state": "CONDITION_SUCCEEDED"},
                {"type": "Completed", "state": state, "executionReason": reason},
            ]);
            assert_eq!(
                Status::of(&json!({"conditions": conditions, count: 1})),
                expected,
                "{state} {reason}"
            );
        }
    }
}
