//! What a few kinds do besides holding fields.

mod autoscaler;
mod credentials;
mod default_account;
mod job;
mod job_outputs;
mod secret;
mod service;
mod waiting;

use serde_json::Value as Json;
use tfplugin::{Block, Call, Change, Diagnostic, Failure, Plan, State, Value, async_trait};

use super::write::{Bodies, Write};
use crate::cluster::Propagation;
/// One operation on one object, which can also wait for it.
pub(super) use crate::wait::Waiter as Context;

/// The behaviour of the type `name`.
pub(super) fn of(name: &str, kind: &str) -> &'static dyn Behaviour {
    match kind {
        "CertificateSigningRequest" => &credentials::Certificate,
        "HorizontalPodAutoscaler" if name.ends_with("autoscaler") => &autoscaler::Unversioned,
        "Secret" => &secret::Secret,
        "ServiceAccount" if name.starts_with("kubernetes_default_") => &default_account::DefaultAccount,
        "TokenRequest" => &credentials::Token,
        "Job" => &job::Job,
        "DaemonSet" | "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
            &waiting::ROLLOUT
        }
        "Service" => &service::Service,
        "Ingress" => &waiting::INGRESS,
        "PersistentVolumeClaim" => &waiting::CLAIM,
        "CustomResourceDefinition" | "Pod" | "ResourceQuota" => &waiting::AFTER_CHANGES,
        "PersistentVolume" => &waiting::AFTER_CREATION,
        "Namespace" => &waiting::Namespace,
        _ => &Plain,
    }
}

/// Hooks into a typed resource's life, in the order that they run. The defaults do nothing more.
#[async_trait]
pub(super) trait Behaviour: Send + Sync {
    /// Adds attributes. The engine leaves them alone; a computed one is planned as it was, or as
    /// unknown for a new object.
    fn extend(&self, block: Block) -> Block {
        block
    }

    /// Reports what else is wrong with a configuration.
    fn validate(&self, _call: &Call, _config: &Value) {}

    /// Whether a configuration may leave the name out.
    fn has_default_name(&self) -> bool {
        false
    }

    /// The API version for this plan or state, if it is not the table's.
    fn api_version(&self, _value: &Value) -> Option<&'static str> {
        None
    }

    /// Whether the cluster keeps the object. If not, there is nothing to refresh, import or delete.
    fn is_stored(&self) -> bool {
        true
    }

    /// Corrects a value that was just read from an object, given the one that guided the reading.
    fn tidy(&self, _guide: &Value, _value: &mut Value) {}

    /// Gets the refreshed state, or the prior one if the object is gone, and gives what to save.
    async fn refreshed(
        &self,
        _context: Context<'_>,
        state: State,
        live: Option<&Json>,
    ) -> Result<Option<State>, Diagnostic> {
        Ok(live.map(|_| state))
    }

    /// Whether an update must write the object though none of its fields changes in the plan.
    fn rewrites(&self, _prior: &Value, _planned: &Value) -> bool {
        false
    }

    /// Has the last word on a plan, whose `private` is set.
    fn plan(&self, _call: &Call, _prior: Option<&State>, _config: &Value, _plan: &mut Plan) {}

    /// Adds to what is sent. `live` is null for a new object.
    fn amend(&self, _change: &Change, _live: &Json, _bodies: &mut Bodies) {}

    /// Carries out a create or an update.
    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        Ok(write.state(&write.send().await?))
    }

    /// What becomes of the object's dependents when it is deleted.
    fn propagation(&self) -> Propagation {
        Propagation::Background
    }
}

struct Plain;

impl Behaviour for Plain {}
