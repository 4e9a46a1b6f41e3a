//! What a few kinds do besides holding fields.

mod autoscaler;
mod binding;
mod credentials;
mod default_account;
mod job;
mod load_balancer;
mod namespace;
pub(super) mod secret;
mod user_type;
mod waiting;

use k8s::core::GroupKind;
use k8s::core::readiness::Goal;
use k8s::manager::Manager;
use serde_json::Value as Json;
use tfplugin::{Block, Call, Change, Diagnostic, Failure, Plan, State, Value, async_trait};

use super::bodies::Bodies;
use super::tables::Row;
use super::write::Write;

/// The behaviour of the type `name`.
pub(super) fn of(name: &str, row: &Row) -> &'static dyn Behaviour {
    let GroupKind(group, kind) = row.group_kind();
    match (group, kind) {
        _ if row.is_added() => &user_type::UserType,
        ("", "Namespace") => &namespace::Namespace,
        ("", "PersistentVolume") => &waiting::AFTER_CREATION,
        ("", "PersistentVolumeClaim") => &waiting::CLAIM,
        ("", "Pod") => &waiting::POD,
        ("", "ReplicationController") => &waiting::ROLLOUT,
        ("", "ResourceQuota") | ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            &waiting::AFTER_CHANGES
        }
        ("", "Secret") => &secret::Secret,
        ("", "Service") => &load_balancer::Service,
        ("", "ServiceAccount") if name.starts_with("kubernetes_default_") => &default_account::DefaultAccount,
        ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet") => &waiting::ROLLOUT,
        ("authentication.k8s.io", "TokenRequest") => &credentials::Token,
        ("autoscaling", "HorizontalPodAutoscaler") if name.ends_with("autoscaler") => {
            &autoscaler::Unversioned
        }
        ("batch", "Job") => &job::Job,
        ("certificates.k8s.io", "CertificateSigningRequest") => &credentials::Certificate,
        ("networking.k8s.io", "Ingress") => &load_balancer::Ingress,
        ("rbac.authorization.k8s.io", "ClusterRoleBinding") => &binding::ClusterBinding,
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

    /// Paths in the object where this state lacks fields that are ours all the same.
    fn hidden_fields(&self, _state: &Value) -> Vec<Vec<String>> {
        Vec::new()
    }

    /// Corrects a value that was just read from an object, given the one that guided the reading.
    fn tidy(&self, _guide: &Value, _value: &mut Value) {}

    /// Gets the refreshed state, or the prior one if the object is gone, and gives what to save.
    async fn refreshed(
        &self,
        _manager: &Manager<'_>,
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
        write.send_and_wait(&Goal::default()).await
    }
}

struct Plain;

impl Behaviour for Plain {}
