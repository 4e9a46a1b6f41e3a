//! Log entries, and as much of the query language as `field="value"` and `timestamp>="time"`.

use serde_json::{Value, json};

use super::world::*;

impl World {
    pub(super) fn log(&mut self, execution: &str, task_index: i64, line: &str) {
        let parts: Vec<_> = execution.split('/').collect();
        let mut entry = json!({
            "timestamp": now(),
            "resource": {
                "type": "cloud_run_job",
                "labels": {"project_id": parts[1], "location": parts[3], "job_name": parts[5]},
            },
            "labels": {"run.googleapis.com/execution_name": parts[7]},
        });
        if self.is_awkward() {
            let mut audit = entry.clone();
            audit["protoPayload"] = json!({"methodName": "/Jobs.RunJob"});
            self.log_entries.push(audit);
            entry["jsonPayload"] = json!({"message": line});
        } else {
            entry["labels"]["run.googleapis.com/task_index"] = json!(task_index.to_string());
            entry["textPayload"] = json!(line);
        }
        self.log_entries.push(entry);
    }

    pub(super) fn list_log_entries(&self, query: &Value) -> Answer {
        if query["resourceNames"][0].as_str().is_none_or(|name| !name.starts_with("projects/")) {
            return Err(bad_field("resourceNames", "a project is required"));
        }
        let mut entries = self.log_entries.clone();
        for term in query["filter"].as_str().unwrap_or_default().split(" AND ") {
            let (field, value) = term.split_once('=').ok_or(bad_field("filter", term))?;
            let value: String = serde_json::from_str(value).map_err(|_| bad_field("filter", term))?;
            entries.retain(|entry| matches(entry, field, &value));
        }
        if query["orderBy"] == "timestamp desc" {
            entries.reverse();
        }
        Ok(page("entries", &entries, query["pageToken"].as_str()))
    }
}

pub(super) fn matches(entry: &Value, field: &str, value: &str) -> bool {
    if field == "timestamp>" {
        let time = |text: &str| text.parse::<jiff::Timestamp>().unwrap();
        return time(entry["timestamp"].as_str().unwrap()) >= time(value);
    }
    match field.split_once(".\"") {
        Some((map, key)) => entry[map][key.trim_end_matches('"')] == value,
        None => field.split('.').fold(entry, |inner, name| &inner[name]) == value,
    }
}
