//! Kinds whose apply ends only when the object is of use, and whose failed wait is not forgotten.

use k8s::core::readiness::Goal;
use operation::Phase;
use tfplugin::{Attribute, Block, Failure, State, Type, Value, async_trait};

use super::Behaviour;
use crate::resources::typed::write::Write;

/// How a kind waits.
pub(super) struct Waiting {
    /// The argument that turns the wait on and off, if it has one.
    switch: Option<&'static str>,
    /// Whether it waits when that argument is not written.
    by_default: bool,
    /// Whether a change to the object is waited for, and not only its creation.
    after_changes: bool,
    goal: fn(&Write<'_>) -> Goal,
}

pub(super) const AFTER_CHANGES: Waiting =
    Waiting { switch: None, by_default: true, after_changes: true, goal: |_| Goal::ready() };
pub(super) const AFTER_CREATION: Waiting = Waiting { after_changes: false, ..AFTER_CHANGES };
pub(super) const CLAIM: Waiting = Waiting { switch: Some("wait_until_bound"), ..AFTER_CREATION };
pub(super) const SERVICE: Waiting = Waiting { switch: Some("wait_for_load_balancer"), ..AFTER_CHANGES };
pub(super) const INGRESS: Waiting = Waiting { by_default: false, ..SERVICE };
pub(super) const POD: Waiting = Waiting { goal: pod_goal, ..AFTER_CHANGES };
pub(super) const ROLLOUT: Waiting = Waiting { switch: Some("wait_for_rollout"), ..AFTER_CHANGES };

#[async_trait]
impl Behaviour for Waiting {
    /// hashicorp/kubernetes gives the older workloads no way not to wait.
    fn extend(&self, block: Block) -> Block {
        let Some(switch) = self.switch.filter(|switch| !block.attributes.contains_key(*switch)) else {
            return block;
        };
        let description = "Whether apply waits until every replica is available. The default is true.";
        block.attribute(switch, Attribute::optional(Type::Bool, description))
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        write.send_and_wait(&if self.is_due(write) { (self.goal)(write) } else { Goal::default() }).await
    }
}

impl Waiting {
    /// Whether a plan or a state asks for the wait.
    pub fn is_on(&self, value: &Value) -> bool {
        self.switch.and_then(|name| value[name].as_bool()).unwrap_or(self.by_default)
    }

    fn is_due(&self, write: &Write<'_>) -> bool {
        let was_off = self.switch.is_some_and(|name| write.change.prior[name].as_bool() == Some(false));
        self.is_on(&write.change.planned)
            && (write.phase() == Phase::Create
                || write.has_unfinished_wait()
                || was_off
                || (self.after_changes && write.changes_object()))
    }
}

fn pod_goal(write: &Write<'_>) -> Goal {
    let (prior, planned) = (&write.change.prior, &write.change.planned);
    let mut phases: Vec<String> = planned["target_state"].strings().map(Into::into).collect();
    if phases.is_empty() {
        phases.push("Running".into());
    }
    if prior.is_null() || (write.has_unfinished_wait() && phases != ["Running"]) {
        return Goal { phases, ..Goal::default() };
    }
    // An edit leaves the phase as it is, even when it breaks a container.
    let containers =
        prior["spec"][0]["container"].items().iter().zip(planned["spec"][0]["container"].items());
    let reimaged = containers.filter(|(old, new)| {
        phases == ["Running"] && (old["image"] != new["image"] || write.has_unfinished_wait())
    });
    Goal {
        reimaged: reimaged.filter_map(|(_, new)| new["name"].as_str().map(Into::into)).collect(),
        ..Goal::default()
    }
}
