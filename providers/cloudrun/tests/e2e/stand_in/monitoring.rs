//! Alert policies, and the one metric that the example's policy watches.

use serde_json::{Value, json};

use super::logging::matches;
use super::world::*;

impl World {
    pub(super) fn alert_policy_call(&mut self, request: &Request) -> Answer {
        if request.is("POST /alertPolicies") {
            let mut policy = request.body.clone();
            policy["name"] = json!(format!("projects/{PROJECT}/alertPolicies/{}", self.next_serial()));
            self.alert_policies.push(policy.clone());
            return Ok(policy);
        }
        let is_named = |policy: &&Value| {
            request.method == "GET" && request.path.ends_with(policy["name"].as_str().unwrap())
        };
        self.alert_policies.iter().find(is_named).cloned().ok_or(not_found(&request.path))
    }

    /// Whether the executions that have ended take some policy's count over its threshold.
    pub fn is_alerting(&self) -> bool {
        let ended = self.executions.iter().filter(|execution| !execution.object["completionTime"].is_null());
        let points: Vec<_> = ended.map(|execution| completed_execution(&execution.object)).collect();
        self.alert_policies.iter().any(|policy| {
            let condition = &policy["conditions"][0]["conditionThreshold"];
            assert_eq!(condition["comparison"], "COMPARISON_GT");
            let is_selected = |point: &&Value| {
                let mut terms = condition["filter"]
                    .as_str()
                    .unwrap()
                    .split(" AND ")
                    .map(|term| term.split_once('=').unwrap());
                terms.all(|(field, value)| matches(point, field, value.trim_matches('"')))
            };
            points.iter().filter(is_selected).count() as f64
                > condition["thresholdValue"].as_f64().unwrap_or(0.0)
        })
    }
}

fn completed_execution(execution: &Value) -> Value {
    let parts: Vec<_> = execution["name"].as_str().unwrap().split('/').collect();
    let result = if execution["failedCount"].is_null() { "succeeded" } else { "failed" };
    json!({
        "metric": {"type": "run.googleapis.com/job/completed_execution_count", "labels": {"result": result}},
        "resource": {
            "type": "cloud_run_job",
            "labels": {"project_id": parts[1], "location": parts[3], "job_name": parts[5]},
        },
    })
}
