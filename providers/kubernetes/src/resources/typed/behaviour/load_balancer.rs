//! Services and Ingresses, whose status has the address of a load balancer.

use k8s_terraform::outcome::UNFINISHED;
use serde_json::Value as Json;
use tfplugin::{Call, Change, Failure, Plan, State, Value, async_trait};

use super::Behaviour;
use super::waiting::{INGRESS, SERVICE, Waiting};
use crate::resources::typed::bodies::Bodies;
use crate::resources::typed::write::Write;

pub(super) struct Service;

#[async_trait]
impl Behaviour for Service {
    fn plan(&self, _: &Call, prior: Option<&State>, _: &Value, plan: &mut Plan) {
        let may_have_one =
            |value: &Value| matches!(value["spec"][0]["type"].as_str(), None | Some("LoadBalancer"));
        if let Some(prior) = prior.filter(|prior| may_have_one(&prior.value) || may_have_one(&plan.value)) {
            let arguments = ["type", "load_balancer_ip", "load_balancer_class", "ip_family_policy"];
            plan_status(&SERVICE, &arguments, &prior.value, &mut plan.value);
        }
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
        SERVICE.apply(write).await
    }
}

pub(super) struct Ingress;

#[async_trait]
impl Behaviour for Ingress {
    fn plan(&self, _: &Call, prior: Option<&State>, _: &Value, plan: &mut Plan) {
        prior
            .into_iter()
            .for_each(|prior| plan_status(&INGRESS, &["ingress_class_name"], &prior.value, &mut plan.value));
    }

    async fn apply(&self, write: &Write<'_>) -> Result<State, Failure> {
        INGRESS.apply(write).await
    }
}

/// Makes the status unknown if the address can change: with one of these `arguments` of the spec, with an
/// annotation that steers a load balancer, or with a wait that has yet to see one.
fn plan_status(waiting: &Waiting, arguments: &[&str], prior: &Value, planned: &mut Value) {
    let steers = |key: &str| {
        ["load-balancer", "loadbalancer", "ingress.class", "static-ip", "alb.ingress"]
            .iter()
            .any(|word| key.to_lowercase().contains(word))
    };
    let [old, new] = [prior, &*planned].map(|value| &value["metadata"][0]["annotations"]);
    let is_steered = new.is_unknown()
        || old
            .entries()
            .keys()
            .chain(new.entries().keys())
            .any(|key| steers(key) && old[key.as_str()] != new[key.as_str()]);
    let is_edited = arguments.iter().any(|name| prior["spec"][0][*name] != planned["spec"][0][*name]);
    let lacks_address = prior["status"][0]["load_balancer"][0]["ingress"].items().is_empty();
    let awaits_one =
        lacks_address && waiting.is_on(planned) && (!prior[UNFINISHED].is_null() || planned != prior);
    if is_steered || is_edited || awaits_one {
        planned.set("status", Value::Unknown);
    }
}
