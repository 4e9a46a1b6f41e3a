//! What the service says of a cluster, as Terraform values.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value as Json;
use tfplugin::{Value, nfc};

use super::groups::{Group, KINDS, Kind, cluster_type};
use crate::api::clusters::Cluster;
use crate::api::json::Lenient;
use crate::origin::is_empty;

/// What a refresh takes from the service. The other arguments cannot change, and the service
/// respells some, which must not replace a cluster.
const OUTPUTS: [&str; 9] = [
    "id",
    "status",
    "total_node_number",
    "master_node_ip",
    "private_ip",
    "create_time",
    "update_time",
    "charging_start_time",
    "components",
];

/// Arguments that the service settles when they are not written.
pub const SETTLED_BY_SERVICE: [&str; 4] = ["region", "eip_id", "public_ip", "security_group_ids"];

/// A cluster with its hosts and tags.
pub struct Record {
    pub cluster: Cluster,
    pub region: String,
    pub hosts: Vec<Json>,
    /// `None` if they could not be read.
    pub tags: Option<BTreeMap<String, String>>,
}

impl Record {
    /// Everything that can be read back, for an import or the data source.
    pub fn describe(&self) -> Value {
        let json = &self.cluster.0;
        let flag = |name| json.number(name).map(|number| number != 0);
        let time = |name| {
            let seconds = json.number(name).filter(|seconds| *seconds > 0)?;
            Some(Timestamp::from_second(seconds).ok()?.to_string())
        };
        let components = json.items("componentList");
        let groups = json.text("securityGroupsId").unwrap_or_default();
        let tags = self.tags.iter().flatten().filter(|(key, _)| !key.starts_with("_sys_"));
        let tags = Value::object(tags.map(|(key, value)| (nfc(key), nfc(value).into_owned())));

        let mut value = texts(
            json,
            &[
                ("id", "clusterId"),
                ("name", "clusterName"),
                ("version", "clusterVersion"),
                ("status", "clusterState"),
                ("availability_zone", "azCode"),
                ("vpc_id", "vpcId"),
                ("subnet_id", "subnetId"),
                ("node_key_pair", "nodePublicCertName"),
                ("master_node_ip", "masterNodeIp"),
                ("private_ip", "privateIpFirst"),
                ("eip_id", "eipId"),
                ("public_ip", "eipAddress"),
            ],
        )
        .with("region", self.region.as_str())
        .with("type", cluster_type(&self.cluster))
        .with("safe_mode", self.cluster.has_kerberos())
        .with("log_collection", flag("logCollection"))
        .with("total_node_number", json.number("totalNodeNum"))
        .with("create_time", time("createAt"))
        .with("update_time", time("updateAt"))
        .with("charging_start_time", time("chargingStartTime"))
        .with("security_group_ids", Value::list(groups.split(',').map(str::trim).filter(|id| !id.is_empty())))
        .with("component_list", Value::list(components.iter().filter_map(|each| each.text("componentName"))))
        .with("components", Value::list(components.iter().map(component)))
        .with("tags", Some(tags).filter(|tags| !tags.entries().is_empty()));
        for kind in &KINDS {
            let groups =
                self.cluster.groups().filter(|group| Kind::of(&self.cluster, group).block == kind.block);
            let populated = groups.filter(|group| group.number("nodeNum") != Some(0));
            value.set(kind.block, Value::list(populated.map(|group| self.describe_group(group))));
        }
        value
    }

    /// `known`, with what can change brought up to date.
    pub fn refresh(&self, known: &Value) -> Value {
        let live = self.describe();
        let mut value = known.clone();
        let unsettled = SETTLED_BY_SERVICE
            .into_iter()
            .filter(|name| known[*name].is_unknown() || is_empty(&known[*name]) && !is_empty(&live[*name]));
        for name in OUTPUTS.into_iter().chain(unsettled) {
            value.set(name, &live[name]);
        }
        if let Some(tags) = self.tags.as_ref().filter(|_| !known["tags"].is_null()) {
            let ours = tags.iter().filter(|(key, _)| known["tags"].entries().contains_key(&*nfc(key)));
            let unset = known["tags"].entries().iter().filter(|(_, value)| value.is_null());
            let ours = ours.map(|(key, value)| (nfc(key), Value::from(&*nfc(value))));
            value.set(
                "tags",
                Value::object(ours.chain(unset.map(|(key, value)| (key.into(), value.clone())))),
            );
        }
        for group in Group::all(known) {
            let Some(block) = value.at_mut(&group.path) else { continue };
            block.set("host_ips", self.host_ips(group.kind, group.name()));
            // While a cluster starts, or after it failed to, its counts say nothing of drift.
            if !matches!(self.cluster.state().as_str(), "starting" | "failed") {
                block.set("node_number", group.find_in(&self.cluster).map(|(_, size)| size).or(group.size()));
            }
        }
        value
    }

    fn describe_group(&self, group: &Json) -> Value {
        let (kind, name) = (Kind::of(&self.cluster, group), group.text("groupName").unwrap_or_default());
        let volumes = group.number("dataVolumeCount").unwrap_or(0);
        let mut value = texts(group, &[("flavor", "nodeSize"), ("root_volume_type", "rootVolumeType")])
            .with("node_number", group.number("nodeNum"))
            .with("root_volume_size", group.number("rootVolumeSize"))
            .with("data_volume_count", volumes)
            .with("data_volume_type", group.text("dataVolumeType").filter(|_| volumes > 0))
            .with("data_volume_size", group.number("dataVolumeSize").filter(|_| volumes > 0))
            .with("host_ips", self.host_ips(kind, &name));
        if kind.group.is_none() {
            value.set("group_name", name);
        }
        value
    }

    fn host_ips(&self, kind: &Kind, group: &str) -> Value {
        // The plainer spelling, such as `CoreNode`, serves where only one group has that role.
        let role = |kind: &Kind| kind.host_type.rsplit('_').next().unwrap_or_default();
        let rivals = self.cluster.groups().filter(|other| role(Kind::of(&self.cluster, other)) == role(kind));
        let plain_type = (rivals.count() == 1).then(|| format!("{}Node", role(kind)));
        let belongs = |host: &&Json| {
            host.text("type").is_some_and(|its| its == kind.host_type || Some(its) == plain_type)
                || host.text("node_group_name").or_else(|| self.group_in_name(host)).as_deref() == Some(group)
        };
        let mut addresses: Vec<_> =
            self.hosts.iter().filter(belongs).filter_map(|host| host.text("ip")).collect();
        addresses.sort_by_key(|address| address.parse::<std::net::IpAddr>().ok());
        Value::list(addresses)
    }

    /// A host is named `CLUSTER_GROUPxxxx`, perhaps with `-0001` after it.
    fn group_in_name(&self, host: &Json) -> Option<String> {
        let name = host.text("name")?;
        let rest = name.strip_prefix(&format!("{}_", self.cluster.id()))?;
        let names = self.cluster.groups().filter_map(|group| group.text("groupName"));
        let fits =
            |group: &String| rest.strip_prefix(group).and_then(|tail| tail.split('-').next()).map(str::len);
        names.into_iter().find(|group| fits(group) == Some(4))
    }
}

fn component(json: &Json) -> Value {
    let fields = [
        ("id", "componentId"),
        ("name", "componentName"),
        ("version", "componentVersion"),
        ("description", "componentDesc"),
    ];
    texts(json, &fields)
}

fn texts(json: &Json, fields: &[(&str, &str)]) -> Value {
    Value::object(fields.iter().map(|(attribute, field)| (*attribute, json.text(field))))
}
