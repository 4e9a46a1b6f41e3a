//! Restarting a workload's pods: as `kubectl rollout restart` does, or by deleting them.

use futures_util::future::try_join_all;
use serde_json::{Value as Json, json};

use super::{Error, Manager};
use crate::client::Selection;
use crate::core::diagnosis::pods;
use crate::core::json::{name, uid};
use crate::core::{ApiKind, GroupKind, ObjectRef};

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
    /// Deletes the pods of a workload that keeps some running, all at once, and says whether there were any.
    pub async fn delete_pods(&self, workload: &Json) -> Result<bool, Error> {
        let keeps_pods =
            matches!(GroupKind::of(workload), GroupKind("apps", _) | GroupKind("", "ReplicationController"));
        let Some(labels) = pods::selector(workload).filter(|_| keeps_pods) else { return Ok(false) };
        let (kind, namespace) = (ApiKind::pods(), workload["metadata"]["namespace"].as_str());
        let mut pods =
            self.list(&kind, &Selection { namespace, labels: Some(&labels), ..Selection::default() }).await?;
        pods.retain(|pod| pods::owns(workload, pod));
        let places: Vec<_> =
            pods.iter().map(|pod| kind.object(namespace.unwrap_or_default(), name(pod))).collect();
        let deletions: Vec<_> =
            places.iter().zip(&pods).map(|(place, pod)| self.delete(place, uid(pod))).collect();
        Ok(!try_join_all(deletions).await?.is_empty())
    }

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
