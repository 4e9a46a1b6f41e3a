//! Resources that ask for a credential once, and leave nothing in the cluster.

use k8s::core::ApiKind;
use k8s::manager::Manager;
use operation::Phase;
use serde_json::Value as Json;
use tfplugin::{Call, Failure, Path, Plan, State, Value, async_trait};

use super::Behaviour;
use crate::resources::shared::certificate;
use crate::resources::typed::write::Write;

pub(super) struct Certificate;

#[async_trait]
impl Behaviour for Certificate {
    fn is_stored(&self) -> bool {
        false
    }

    fn plan(&self, _: &Call, prior: Option<&State>, _: &Value, plan: &mut Plan) {
        ask_again_if_changed(prior, plan);
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        if write.phase() == Phase::Update {
            return Ok(write.state(&Json::Null));
        }
        let request = write.send(false).await?;
        let approves = write.change.planned["auto_approve"].as_bool().unwrap_or(true);
        let certificate =
            certificate::collect(&write.manager, &write.object.named_as(&request), &request, approves)
                .await?;
        let state = write.state(&request);
        Ok(State { value: state.value.with("certificate", certificate), ..state })
    }
}

pub(super) struct Token;

#[async_trait]
impl Behaviour for Token {
    fn is_stored(&self) -> bool {
        false
    }

    fn plan(&self, _: &Call, prior: Option<&State>, _: &Value, plan: &mut Plan) {
        ask_again_if_changed(prior, plan);
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        if write.phase() == Phase::Update {
            return Ok(write.state(&Json::Null));
        }
        let (Manager { cluster, call, deadline, .. }, object) = (&write.manager, &write.object);
        let account =
            ApiKind::service_accounts().object(object.namespace.as_deref().unwrap_or_default(), &object.name);
        let request = write.bodies(&Json::Null).after;
        Ok(write.state(&cluster.post_subresource(call, deadline, &account, "token", &request).await?))
    }
}

fn ask_again_if_changed(prior: Option<&State>, plan: &mut Plan) {
    if prior.is_some_and(|prior| prior.value["metadata"] != plan.value["metadata"]) && plan.replace.is_empty()
    {
        plan.replace.push(Path::new("metadata"));
    }
}
