//! Counts how often a wait's containers fail, for users who would rather hear of it early than wait it out.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::pods::statuses;
use crate::core::json::{count, name, text};
use crate::core::managers;

/// The failed pulls of each container, by pod and container.
pub(crate) struct FailureCount<'a> {
    limit: u32,
    /// When the object was last written. The pods of an earlier version may be the reason for this one.
    since: &'a str,
    /// How many there were, and whether the last state seen was one.
    pulls: HashMap<(String, String), (u32, bool)>,
}

impl<'a> FailureCount<'a> {
    pub fn new(limit: u32, written: &'a Json) -> Self {
        let writes =
            managers::entries(written).iter().filter(|entry| managers::is_terraform(text(&entry["manager"])));
        // RFC 3339 in UTC sorts as text.
        Self {
            limit,
            since: writes.map(|entry| text(&entry["time"])).max().unwrap_or_default(),
            pulls: HashMap::new(),
        }
    }

    /// Takes a pod's next state, and says so if one of its containers has reached the limit.
    pub fn observe(&mut self, pod: &Json) -> Option<String> {
        statuses(pod).filter(|_| text(&pod["metadata"]["creationTimestamp"]) >= self.since).find_map(
            |status| {
                let container = &status["name"];
                // The kubelet counts no pulls. It reports this after each, and a back-off in between.
                let has_failed = status["state"]["waiting"]["reason"] == "ErrImagePull";
                let (pulls, had_failed) =
                    self.pulls.entry((name(pod).into(), container.to_string())).or_default();
                *pulls += u32::from(has_failed && !*had_failed);
                *had_failed = has_failed;
                let restarts = count(&status["restartCount"]);
                if *pulls >= self.limit {
                    Some(format!(
                        "container {container} has failed to pull its image {}",
                        times((*pulls).into())
                    ))
                } else {
                    (restarts >= self.limit.into() && status["ready"] != true)
                        .then(|| format!("container {container} has been restarted {}", times(restarts)))
                }
            },
        )
    }
}

fn times(count: i64) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(created: &str, reason: &str, restarts: u8) -> Json {
        let status =
            json!({"name": "main", "restartCount": restarts, "state": {"waiting": {"reason": reason}}});
        json!({"metadata": {"name": "a", "creationTimestamp": created}, "status": {"containerStatuses": [status]}})
    }

    #[test]
    fn each_pull_counts_once_and_the_pods_of_an_earlier_version_not_at_all() {
        let written = json!({"metadata": {"managedFields": [{"manager": "Windlass", "time": "2"}]}});
        let mut failures = FailureCount::new(2, &written);
        assert_eq!(failures.observe(&pod("1", "CrashLoopBackOff", 9)), None);
        for reason in ["ErrImagePull", "ErrImagePull", "ImagePullBackOff"] {
            assert_eq!(failures.observe(&pod("2", reason, 0)), None);
        }
        assert!(failures.observe(&pod("2", "ErrImagePull", 0)).unwrap().ends_with("pull its image 2 times"));
        let crashing = FailureCount::new(2, &written).observe(&pod("3", "CrashLoopBackOff", 2));
        assert_eq!(crashing.unwrap(), "container \"main\" has been restarted 2 times");
    }
}
