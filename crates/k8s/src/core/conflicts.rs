//! Whether one object holds something that another needs: a port, an address or a share of a quota.

use serde_json::Value as Json;

use super::GroupKind;
use super::json::{items, name, text};

/// How the server words a refusal by a ResourceQuota.
pub const OVER_QUOTA: &str = "exceeded quota";
/// How the scheduler words a host port that is taken on every node.
const NO_FREE_PORTS: &str = "free ports";

/// Whether two Services ask for the same node port or address.
pub fn share_an_allocation(one: &Json, other: &Json) -> bool {
    fn allocations(service: &Json) -> impl Iterator<Item = &Json> {
        let spec = &service["spec"];
        let ports = items(&spec["ports"]).iter().map(|port| &port["nodePort"]);
        let all =
            ports.chain([&spec["healthCheckNodePort"], &spec["clusterIP"]]).chain(items(&spec["clusterIPs"]));
        all.filter(|value| !value.is_null() && **value != "None" && **value != "" && **value != 0)
    }
    [one, other].map(GroupKind::of) == [GroupKind::SERVICE; 2]
        && allocations(one).any(|value| allocations(other).any(|other| other == value))
}

/// Whether the object makes pods.
pub fn is_workload(object: &Json) -> bool {
    object["spec"]["template"]["spec"]["containers"].is_array()
}

/// Whether an event says that the pods of `workload` lack something that those of `other` hold.
pub fn is_held_up_by(workload: &Json, other: &Json, event: &Json) -> bool {
    let (message, subject) = (text(&event["message"]), &event["involvedObject"]);
    // A controller names what it makes after itself.
    let subject_name = text(&subject["name"]);
    match text(&event["reason"]) {
        "FailedScheduling" => {
            subject_name.starts_with(name(workload))
                && message.contains(NO_FREE_PORTS)
                && host_ports(workload).any(|port| host_ports(other).any(|held| held == port))
        }
        "FailedCreate" => {
            let deployment = subject_name.rsplit_once('-').filter(|_| subject["kind"] == "ReplicaSet");
            (subject_name == name(workload) || deployment.is_some_and(|(owner, _)| owner == name(workload)))
                && message.contains(OVER_QUOTA)
                && workload["metadata"]["namespace"] == other["metadata"]["namespace"]
        }
        _ => false,
    }
}

fn host_ports(workload: &Json) -> impl Iterator<Item = (i64, &str)> {
    let pod = &workload["spec"]["template"]["spec"];
    let field = if pod["hostNetwork"] == true { "containerPort" } else { "hostPort" };
    let ports = items(&pod["containers"]).iter().flat_map(|container| items(&container["ports"]));
    ports.filter_map(move |port| Some((port[field].as_i64()?, port["protocol"].as_str().unwrap_or("TCP"))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_quota_holds_up_only_the_workload_that_it_refused() {
        let web = json!({"metadata": {"name": "web"}});
        let holds_up = |kind, name| {
            let subject = json!({"kind": kind, "name": name});
            is_held_up_by(
                &web,
                &web,
                &json!({"reason": "FailedCreate", "message": OVER_QUOTA, "involvedObject": subject}),
            )
        };
        assert!(holds_up("StatefulSet", "web") && holds_up("ReplicaSet", "web-5d9f"));
        assert!(!holds_up("StatefulSet", "web-admin") && !holds_up("ReplicaSet", "web-admin-5d9f"));
    }

    #[test]
    fn only_the_holder_of_the_same_port_is_in_the_way() {
        let workload = |name: &str, port: i64| json!({"metadata": {"name": name}, "spec": {"template": {"spec": {"containers": [{"ports": [{"hostPort": port}]}]}}}});
        let event = |message| json!({"reason": "FailedScheduling", "message": message, "involvedObject": {"name": "new-x1"}});
        let holds_up =
            |port, message| is_held_up_by(&workload("new", 80), &workload("old", port), &event(message));
        assert!(holds_up(80, "1 node(s) didn't have free ports for the requested pod ports"));
        assert!(!holds_up(81, "1 node(s) didn't have free ports") && !holds_up(80, "1 Insufficient cpu"));

        let service = |spec| json!({"apiVersion": "v1", "kind": "Service", "spec": spec});
        let port = |number| service(json!({"clusterIP": "None", "ports": [{"nodePort": number}]}));
        assert!(
            share_an_allocation(&port(30001), &port(30001))
                && !share_an_allocation(&port(30001), &port(30002))
        );
    }
}
