//! What an execution says of itself.

use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Type, Value};

use crate::google::{items, text};
use crate::name::short;

/// The outputs that change while it runs, besides `status`: the attribute, the field and what it tells.
const TIMES: [(&str, &str, &str); 2] = [
    ("start_time", "startTime", "When it started."),
    ("completion_time", "completionTime", "When it ended."),
];
const COUNTS: [(&str, &str, &str); 4] = [
    ("succeeded_count", "succeededCount", "How many tasks succeeded."),
    ("failed_count", "failedCount", "How many tasks failed."),
    ("cancelled_count", "cancelledCount", "How many tasks were cancelled."),
    ("retried_count", "retriedCount", "How many tasks were retried."),
];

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

    /// As a resource last saw it.
    pub fn recorded(state: &Value) -> Self {
        let known = [Self::Running, Self::Succeeded, Self::Failed, Self::Cancelled];
        known
            .into_iter()
            .find(|status| state["status"].as_str() == Some(status.name()))
            .unwrap_or(Self::Pending)
    }

    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }

    fn name(self) -> &'static str {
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

pub fn outputs() -> Block {
    let fixed = [
        ("id", "The execution's full name."),
        ("name", "Its short name."),
        ("status", "`PENDING`, `RUNNING`, `SUCCEEDED`, `FAILED` or `CANCELLED`, as last seen."),
        ("log_uri", "Its logs in the console."),
    ];
    let texts = fixed.into_iter().chain(TIMES.map(|(name, _, description)| (name, description)));
    let attributes = (texts
        .map(|(name, description)| (name, Attribute::computed(Type::String, description))))
    .chain(COUNTS.map(|(name, _, description)| (name, Attribute::computed(Type::Number, description))));
    attributes.fold(Block::default(), |block, (name, attribute)| block.attribute(name, attribute))
}

/// Writes the outputs.
pub fn record(execution: &Json, state: &mut Value) {
    if state["id"].as_str().is_none() {
        state.set("id", text(&execution["name"]));
        state.set("name", short(text(&execution["name"])));
    }
    state.set("status", Status::of(execution).name());
    state.set("log_uri", execution["logUri"].as_str());
    for (name, field, _) in TIMES {
        state.set(name, execution[field].as_str());
    }
    for (name, field, _) in COUNTS {
        state.set(name, execution[field].as_i64().unwrap_or(0));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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
