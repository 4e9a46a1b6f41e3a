//! Autoscaling policies, which v1.1 writes and v2 reads.

use serde_json::{Value as Json, json};

use super::{Cluster, Outcome, Reply, Request, refuse};

impl Cluster {
    pub(super) fn policy_call(&mut self, request: &Request, version: &str) -> Outcome {
        match (request.method.as_str(), version) {
            ("POST", "v1.1") if self.state != "running" => {
                refuse("12000018", "The cluster is being resized.")
            }
            ("POST", "v1.1") => {
                let body = request.json();
                self.policies
                    .insert(body["node_group"].as_str().unwrap().into(), body["auto_scaling_policy"].clone());
                Ok(Reply::new(200, json!({"result": "succeeded"})))
            }
            ("GET", "v2") if !self.is_telekom => {
                Ok(Reply::new(200, self.policies.iter().map(record).collect()))
            }
            _ => Err(Reply::no_route()),
        }
    }
}

/// It leaves out the scripts, and fills in and respells whatever the service might.
fn record((group, policy): (&String, &Json)) -> Json {
    let mut policy = policy.clone();
    policy.as_object_mut().unwrap().remove("exec_scripts");
    let rules = policy["rules"].as_array_mut().unwrap();
    rules.reverse();
    for rule in rules {
        rule["description"] = json!(rule["description"].as_str().unwrap_or_default());
        let trigger = &mut rule["trigger"];
        trigger["comparison_operator"] = json!(trigger["comparison_operator"].as_str().unwrap_or("GT"));
        let threshold: f64 = trigger["metric_value"].as_str().unwrap().parse().unwrap();
        trigger["metric_value"] = json!(format!("{threshold:.2}"));
    }
    json!({"node_group_name": group, "resource_pool_name": "default", "auto_scaling_policy": policy})
}
