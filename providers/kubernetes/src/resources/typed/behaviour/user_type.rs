//! The types that a user has added, which have a `wait` block and a `status`, as a manifest does.

use k8s::core::readiness::Goal;
use k8s_terraform::outcome::UNFINISHED;
use operation::Phase;
use tfplugin::{Block, Call, Failure, Plan, State, Value, async_trait};

use super::Behaviour;
use crate::resources::shared::wait;
use crate::resources::typed::identity::metadata;
use crate::resources::typed::write::Write;

pub(super) struct UserType;

#[async_trait]
impl Behaviour for UserType {
    fn extend(&self, block: Block) -> Block {
        block.block("wait", wait::block())
    }

    fn plan(&self, _: &Call, prior: Option<&State>, _: &Value, plan: &mut Plan) {
        let is_written = metadata(&plan.value)["resource_version"].is_unknown();
        let may_change = prior.is_some_and(|prior| is_written || is_wait_due(&prior.value, &plan.value));
        if may_change && plan.value.entries().contains_key("status") {
            plan.value.set("status", Value::Unknown);
        }
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        let (prior, planned) = (&write.change.prior, &write.change.planned);
        let is_due = write.phase() == Phase::Create || write.changes_object() || is_wait_due(prior, planned);
        write.send_and_wait(&if is_due { wait::goal(planned)? } else { Goal::default() }).await
    }
}

/// Whether there is something to wait for though the object does not change.
fn is_wait_due(prior: &Value, planned: &Value) -> bool {
    wait::is_asked_for(planned) && (planned["wait"] != prior["wait"] || !prior[UNFINISHED].is_null())
}
