//! When an object that runs no pods is of use: storage, addresses, quotas and APIs.

use serde_json::Value as Json;

use super::Readiness::{self, Failed, Ready, Waiting};
use super::{condition, explain, items, join, text, true_condition};

pub(super) fn claim(claim: &Json) -> Readiness {
    match text(&claim["status"]["phase"]) {
        "Bound" => Ready,
        "Lost" => Failed("the volume that it was bound to is gone".into()),
        _ => Waiting("it is not bound to a volume".into()),
    }
}

pub(super) fn volume(volume: &Json) -> Readiness {
    match text(&volume["status"]["phase"]) {
        "Available" | "Bound" | "Released" => Ready,
        "Failed" => Failed(join(["its phase is Failed", &explain(&volume["status"])])),
        _ => Waiting("it is not available yet".into()),
    }
}

/// Admission goes by the limits in the status, so until then a quota is not in force.
pub(super) fn quota(quota: &Json) -> Readiness {
    if quota["status"]["hard"] == quota["spec"]["hard"] {
        Ready
    } else {
        Waiting("its controller has not put the limits in force".into())
    }
}

pub(super) fn service(service: &Json) -> Readiness {
    if service["spec"]["type"] == "LoadBalancer" { load_balancer(service) } else { Ready }
}

pub(super) fn load_balancer(object: &Json) -> Readiness {
    if items(&object["status"]["loadBalancer"]["ingress"]).is_empty() {
        Waiting("no load balancer has given it an address".into())
    } else {
        Ready
    }
}

pub(super) fn definition(definition: &Json) -> Readiness {
    match condition(definition, "NamesAccepted").filter(|names| names["status"] == "False") {
        Some(names) => Failed(join(["its names were not accepted", &explain(names)])),
        None if true_condition(definition, "Established").is_some() => Ready,
        None => Waiting("it is not established".into()),
    }
}

pub(super) fn api_service(service: &Json) -> Readiness {
    match condition(service, "Available") {
        Some(available) if available["status"] == "True" => Ready,
        available => Waiting(join(["it is not available", &available.map(explain).unwrap_or_default()])),
    }
}
