//! Services, whose node ports must stay as planned when their ports are edited.

use serde_json::Value as Json;
use tfplugin::{Block, Call, Change, Failure, Plan, State, Value, async_trait};

use super::{Behaviour, waiting::LOAD_BALANCER};
use crate::typed::write::{Bodies, Write};

pub(super) struct Service;

#[async_trait]
impl Behaviour for Service {
    fn extend(&self, block: Block) -> Block {
        LOAD_BALANCER.extend(block)
    }

    fn plan(&self, call: &Call, prior: Option<&State>, config: &Value, plan: &mut Plan) {
        LOAD_BALANCER.plan(call, prior, config, plan);
    }

    /// Left to itself, the server gives a renamed port a new node port, and a renumbered one its neighbour's.
    fn amend(&self, change: &Change, _: &Json, bodies: &mut Bodies) {
        if bodies.before["spec"]["ports"] == bodies.after["spec"]["ports"] {
            return;
        }
        let sent = bodies.after.pointer_mut("/spec/ports").and_then(Json::as_array_mut);
        for (port, planned) in sent.into_iter().flatten().zip(change.planned["spec"][0]["port"].items()) {
            if let Some(number) = planned["node_port"].as_i64().filter(|number| *number > 0) {
                port["nodePort"] = number.into();
            }
        }
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        LOAD_BALANCER.apply(write).await
    }
}
