//! The bodies that create and resize a cluster.

use serde_json::{Value as Json, json};
use tfplugin::Value;

use super::groups::{Group, Role};
use super::schema::password;
use super::setup;
use crate::api::clusters::tag_list;

/// What a create needs to know beyond the ids that the user gave.
pub struct Network {
    pub vpc_name: String,
    pub subnet_name: String,
    pub eip_id: Option<String>,
    pub eip_address: Option<String>,
}

pub fn create(planned: &Value, config: &Value, region: &str, network: &Network) -> Json {
    let joined = |name: &str| planned[name].strings().collect::<Vec<_>>().join(",");
    let is_on = |name: &str| planned[name].as_bool() == Some(true);
    let is_custom = planned["type"].as_str() == Some("CUSTOM");
    let mut body = json!({
        "cluster_name": planned["name"].as_str(),
        "cluster_version": planned["version"].as_str(),
        "cluster_type": planned["type"].as_str(),
        "charge_info": {"charge_mode": "postPaid"},
        "region": region,
        "availability_zone": planned["availability_zone"].as_str(),
        // Several VPCs may have one name.
        "vpc_id": planned["vpc_id"].as_str(),
        "vpc_name": network.vpc_name,
        "subnet_id": planned["subnet_id"].as_str(),
        "subnet_name": network.subnet_name,
        "security_groups_id": joined("security_group_ids"),
        "eip_id": network.eip_id,
        "eip_address": network.eip_address,
        "components": joined("component_list"),
        "safe_mode": if is_on("safe_mode") { "KERBEROS" } else { "SIMPLE" },
        "manager_admin_password": password(config, "manager_admin_pwd"),
        "login_mode": if planned["node_key_pair"].is_null() { "PASSWORD" } else { "KEYPAIR" },
        "node_keypair_name": planned["node_key_pair"].as_str(),
        "node_root_password": password(config, "node_admin_pwd"),
        "log_collection": u8::from(is_on("log_collection")),
        "mrs_ecs_default_agency": planned["mrs_ecs_default_agency"].as_str(),
        "enterprise_project_id": planned["enterprise_project_id"].as_str(),
        "template_id": planned["template_id"].as_str(),
        "tags": tag_list(planned["tags"].string_entries()),
        "node_groups": Group::all(planned).map(|group| node_group(&group, is_custom)).collect::<Json>(),
    });
    if let Some(fields) = body.as_object_mut() {
        fields.extend(setup::BLOCKS.map(|name| (name.to_owned(), setup::request(planned, name).into())));
        fields.retain(|_, field| ![Json::Null, json!(""), json!([])].contains(field));
    }
    body
}

/// Takes the group that the service calls `name` from `present` nodes to `wanted`.
pub fn resize(group: &Group, name: &str, present: i64, wanted: i64) -> Json {
    let mut parameters = json!({
        "scale_type": if wanted > present { "scale_out" } else { "scale_in" },
        "node_id": "node_orderadd",
        "node_group": name,
        "instances": wanted.abs_diff(present),
    });
    if present == 0 && group.kind.role == Role::Task {
        let volume = data_volume(group);
        parameters["task_node_info"] = json!({
            "node_size": group.value["flavor"].as_str(),
            "data_volume_type": volume["type"],
            "data_volume_size": volume["size"],
            "data_volume_count": group.value["data_volume_count"].as_i64(),
        });
    }
    json!({"parameters": parameters})
}

fn node_group(group: &Group, is_custom: bool) -> Json {
    let mut body = json!({
        "group_name": group.name(),
        "node_num": group.size(),
        "node_size": group.value["flavor"].as_str(),
        "root_volume": root_volume(group),
        "data_volume": data_volume(group),
        "data_volume_count": group.value["data_volume_count"].as_i64(),
    });
    if is_custom && !group.value["assigned_roles"].items().is_empty() {
        body["assigned_roles"] = group.value["assigned_roles"].strings().collect();
    }
    body
}

fn root_volume(group: &Group) -> Json {
    json!({"type": group.value["root_volume_type"].as_str(), "size": group.value["root_volume_size"].as_i64()})
}

/// The service wants one described even when there are none.
fn data_volume(group: &Group) -> Json {
    if !group.has_data_volumes() {
        return root_volume(group);
    }
    json!({"type": group.value["data_volume_type"].as_str(), "size": group.value["data_volume_size"].as_i64()})
}
