//! Restarting a workload's pods, as `kubectl rollout restart` does.

use serde_json::{Value as Json, json};

use super::{Error, Manager};
use crate::core::ObjectRef;

const MANAGER: &str = "windlass-restart";

/// Why a change to the pod template of this workload would restart nothing.
pub fn restart_obstacle(live: &Json) -> Option<&'static str> {
    if live["spec"]["paused"] == true {
        Some("Its rollouts are paused. Resume them first.")
    } else if live["spec"]["updateStrategy"]["type"] == "OnDelete" {
        Some("Its update strategy is OnDelete, so its pods are replaced only when someone deletes them.")
    } else {
        None
    }
}

impl Manager<'_> {
    /// Starts a rollout of the same template, and gives the workload. A request that is sent again has the same
    /// time in it, so it starts no second one.
    pub async fn restart(&self, object: &ObjectRef) -> Result<Json, Error> {
        let annotations = json!({"kubectl.kubernetes.io/restartedAt": jiff::Timestamp::now().to_string()});
        let patch = json!({"spec": {"template": {"metadata": {"annotations": annotations}}}});
        self.retrying(object, || async {
            Ok(self.cluster.merge_patch(self.call, &self.deadline, object, &patch, MANAGER).await?)
        })
        .await
    }
}
