//! What a Job's successful pods wrote to their termination logs.

use std::collections::HashSet;

use serde_json::Value as Json;

use crate::core::json::{count, items, name, text};

/// The successful pods of one Job, as far as they have been seen.
#[derive(Default)]
pub(crate) struct JobResult {
    pods: HashSet<String>,
    /// When the message was written, by which pod, and its text. RFC 3339 in UTC sorts as text.
    latest: Option<[String; 3]>,
}

impl JobResult {
    /// Takes any state of one of the Job's pods.
    pub fn observe(&mut self, pod: &Json) {
        if pod["status"]["phase"] != "Succeeded" {
            return;
        }
        self.pods.insert(name(pod).into());
        // Statuses are sorted by name, and the main container is the first in the spec.
        let written = items(&pod["spec"]["containers"]).iter().find_map(|container| {
            let statuses = items(&pod["status"]["containerStatuses"]);
            let end =
                &statuses.iter().find(|status| status["name"] == container["name"])?["state"]["terminated"];
            let message = end["message"].as_str().filter(|message| !message.is_empty())?;
            Some([text(&end["finishedAt"]), name(pod), message].map(str::to_owned))
        });
        self.latest = self.latest.take().max(written);
    }

    /// Whether every pod that `job` counts as successful has been seen.
    pub fn is_complete(&self, job: &Json) -> bool {
        self.pods.len() as i64 >= count(&job["status"]["succeeded"])
    }

    /// The message of the last pod to succeed with one.
    pub fn into_message(self) -> Option<String> {
        self.latest.map(|[_, _, message]| message)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(name: &str, phase: &str, time: &str, message: &str) -> Json {
        let status = |name, message| json!({"name": name, "state": {"terminated": {"finishedAt": time, "message": message}}});
        json!({
            "metadata": {"name": name},
            "spec": {"containers": [{"name": "main"}, {"name": "helper"}]},
            "status": {"phase": phase, "containerStatuses": [status("helper", "noise"), status("main", message)]},
        })
    }

    #[test]
    fn the_main_container_of_the_last_successful_pod_wins_in_any_order() {
        let pods = [
            pod("a", "Succeeded", "2", "last"),
            pod("b", "Succeeded", "1", "first"),
            pod("c", "Failed", "3", "error"),
        ];
        for order in [[0, 1, 2], [2, 1, 0]] {
            let mut result = JobResult::default();
            order.into_iter().for_each(|index| result.observe(&pods[index]));
            assert!(result.is_complete(&json!({"status": {"succeeded": 2}})));
            assert!(!result.is_complete(&json!({"status": {"succeeded": 3}})));
            assert_eq!(result.into_message().as_deref(), Some("last"));
        }
    }
}
