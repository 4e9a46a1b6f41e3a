//! Kinds whose apply ends only when the object is of use, and whose failed wait is not forgotten.

use runs::Phase;
use tfplugin::{Attribute, Block, Call, Change, Failure, Plan, State, Type, Value, async_trait};

use super::{Behaviour, Context};
use crate::cluster::ApiKind;
use crate::readiness::Goal;
use crate::typed::write::Write;

/// Set while a wait is owed. Every plan clears it, which makes an update of a plan that would be empty.
const UNFINISHED: &str = "unfinished_wait";

/// How a kind waits.
pub(super) struct Waiting {
    /// The argument that turns the wait on and off, if it has one.
    switch: Option<&'static str>,
    /// Whether it waits when that argument is not written.
    by_default: bool,
    /// Whether a change to the object is waited for, and not only its creation.
    after_changes: bool,
}

pub(super) const ROLLOUT: Waiting = Waiting { switch: Some("wait_for_rollout"), ..AFTER_CHANGES };
pub(super) const LOAD_BALANCER: Waiting = Waiting { switch: Some("wait_for_load_balancer"), ..AFTER_CHANGES };
pub(super) const INGRESS: Waiting = Waiting { by_default: false, ..LOAD_BALANCER };
pub(super) const CLAIM: Waiting = Waiting { switch: Some("wait_until_bound"), ..AFTER_CREATION };
pub(super) const AFTER_CHANGES: Waiting = Waiting { switch: None, by_default: true, after_changes: true };
pub(super) const AFTER_CREATION: Waiting = Waiting { after_changes: false, ..AFTER_CHANGES };

#[async_trait]
impl Behaviour for Waiting {
    fn extend(&self, mut block: Block) -> Block {
        // hashicorp/kubernetes gives the older workloads no way not to wait.
        if let Some(switch) = self.switch.filter(|switch| !block.attributes.contains_key(*switch)) {
            let description = "Whether apply waits until every replica is available. Unless it is set, a \
                ReplicaSet does, and a ReplicationController waits only until its pods exist.";
            block = block.attribute(switch, Attribute::optional(Type::Bool, description));
        }
        let description =
            "`pending` after a wait that failed or was interrupted. The next apply waits again.";
        block.attribute(UNFINISHED, Attribute::computed(Type::String, description))
    }

    fn plan(&self, _: &Call, _: Option<&State>, _: &Value, plan: &mut Plan) {
        plan.value.set(UNFINISHED, Value::Null);
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let written = write.send().await.map_err(|mut failure| {
            // The write was made, though a field was dropped from it.
            if let Some(state) =
                failure.state.as_mut().filter(|state| state.value != write.change.prior && self.is_due(write))
            {
                state.value.set(UNFINISHED, "pending");
            }
            failure
        })?;
        if !self.is_due(write) {
            return Ok(write.state(&written));
        }
        let object = write.object(&written);
        let waiter = Context { object: &object, ..write.context };
        if written.is_null() {
            return Err(waiter.vanished().into());
        }
        let goal = goal(&object.kind, &write.change);
        match waiter.until(written, &goal).await {
            Ok(live) => Ok(write.state(&live)),
            Err(failure) => {
                let mut state = write.state(&failure.last);
                state.value.set(UNFINISHED, "pending");
                waiter.conclude(*failure, write.phase(), state)
            }
        }
    }
}

impl Waiting {
    fn is_due(&self, write: &Write<'_>) -> bool {
        let (prior, planned) = (&write.change.prior, &write.change.planned);
        let switch = |value: &Value| self.switch.and_then(|name| value[name].as_bool());
        switch(planned).unwrap_or(self.by_default)
            && (write.phase() == Phase::Create
                || !prior[UNFINISHED].is_null()
                || switch(prior) == Some(false)
                || (self.after_changes && write.changes_object()))
    }
}

fn goal(kind: &ApiKind, Change { prior, planned, .. }: &Change) -> Goal {
    // As in hashicorp/kubernetes, it is enough that its pods exist.
    if kind.kind == "ReplicationController" && planned["wait_for_rollout"].is_null() {
        return Goal { pods_exist: true, ..Goal::default() };
    }
    if kind.kind != "Pod" {
        return Goal::ready();
    }
    let mut phases: Vec<String> = planned["target_state"].strings().map(Into::into).collect();
    if phases.is_empty() {
        phases.push("Running".into());
    }
    if prior.is_null() {
        return Goal { phases, ..Goal::default() };
    }
    // An edit leaves the phase as it is, even when it breaks a container.
    let containers = |pod: &Value| pod["spec"][0]["container"].items().to_vec();
    let is_reimaged =
        |(old, new): &(Value, Value)| old["image"] != new["image"] || !prior[UNFINISHED].is_null();
    let reimaged = containers(prior).into_iter().zip(containers(planned)).filter(is_reimaged);
    let reimaged = reimaged
        .filter(|_| phases == ["Running"])
        .filter_map(|(_, new)| new["name"].as_str().map(Into::into));
    Goal { reimaged: reimaged.collect(), ..Goal::default() }
}

/// Whether a switch that is on by default is on.
pub(super) fn is_on(value: &Value, switch: &str) -> bool {
    value[switch].as_bool() != Some(false)
}

/// A namespace, in which no pod can be made until Kubernetes has given it its default account.
pub(super) struct Namespace;

#[async_trait]
impl Behaviour for Namespace {
    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let written = write.send().await?;
        let state = write.state(&written);
        let waits = write.change.planned["wait_for_default_service_account"].as_bool() == Some(true);
        if write.phase() == Phase::Update || !waits {
            return Ok(state);
        }
        let accounts = ApiKind::new("v1", "ServiceAccount", "serviceaccounts", true);
        let account = accounts.object(&write.object(&written).name, "default");
        match (Context { object: &account, ..write.context }).until_present().await {
            Ok(()) => Ok(state),
            Err(diagnostic) => Err(Failure::keeping(state, diagnostic)),
        }
    }
}
