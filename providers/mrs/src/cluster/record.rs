//! What the service says of a cluster, as Terraform values.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value, nfc};

use super::groups::{self, Group, KINDS, LiveGroup, Role, cluster_type};
use super::{hosts, setup};
use crate::api::Error;
use crate::api::clusters::{Cluster, MARK_PREFIX};
use crate::api::json::Lenient;
use crate::arguments::is_empty;

/// What a refresh takes from the service, besides tags and sizes. No call can change the other arguments,
/// so a difference in one of them would replace the cluster.
const REFRESHED: [&str; 11] = [
    "id",
    "name",
    "charging_mode",
    "status",
    "total_node_number",
    "master_node_ip",
    "private_ip",
    "create_time",
    "update_time",
    "charging_start_time",
    "components",
];

/// Arguments that the service chooses when they are not written.
pub const DEFAULTED_BY_SERVICE: [&str; 6] = [
    "region",
    "eip_id",
    "public_ip",
    "security_group_ids",
    "mrs_ecs_default_agency",
    "enterprise_project_id",
];

/// A cluster with its hosts, tags and scaling policies, each of which is `None` if it could not be read.
pub struct Record {
    pub cluster: Cluster,
    pub region: String,
    pub hosts: Option<Vec<Json>>,
    pub tags: Option<BTreeMap<String, String>>,
    /// The groups that have an enabled scaling policy.
    pub autoscaled: Option<BTreeSet<String>>,
    /// Why the hosts or the tags of a running cluster are missing.
    pub gap: Option<Error>,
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
        let is_users = |key: &str| !key.starts_with("_sys_") && !key.starts_with(MARK_PREFIX);
        let tags = self.tags.iter().flatten().filter(|(key, _)| is_users(key));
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
                ("mrs_ecs_default_agency", "mrsEcsDefaultAgency"),
                ("enterprise_project_id", "enterpriseProjectId"),
            ],
        )
        .with("region", self.region.as_str())
        .with("type", cluster_type(&self.cluster))
        .with("charging_mode", if self.cluster.is_prepaid() { "prePaid" } else { "postPaid" })
        .with(setup::SCRIPTS, setup::describe_scripts(json))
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
            let populated = LiveGroup::all(&self.cluster)
                .filter(|group| group.kind.block == kind.block && group.size() > 0)
                .map(|group| group.describe().with("host_ips", self.host_ips(&group.name())));
            value.set(kind.block, Value::list(populated));
        }
        value
    }

    /// `known`, with what can change brought up to date.
    pub fn refresh(&self, known: &Value) -> Value {
        let live = self.describe();
        let mut value = known.clone();
        let unset_so_far = DEFAULTED_BY_SERVICE
            .into_iter()
            .filter(|name| known[*name].is_unknown() || is_empty(&known[*name]) && !is_empty(&live[*name]));
        for name in REFRESHED.into_iter().chain(unset_so_far) {
            value.set(name, &live[name]);
        }
        if live["name"].is_null() {
            value.set("name", &known["name"]);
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
            if let Some(addresses) = self.host_ips(group.name()) {
                block.set("host_ips", addresses);
            }
            block.set("node_number", self.size_for_state(&group).or(group.size()));
        }
        value
    }

    /// The plan, with its unknowns taken from this record. Any other difference is for the next refresh.
    pub fn fill(&self, planned: &Value) -> Value {
        let mut value = planned.clone();
        value.fill_unknowns(&self.refresh(planned));
        value
    }

    /// While a cluster starts, or after it failed to, its record is incomplete and says nothing of drift.
    pub fn shows_drift(&self) -> bool {
        !matches!(self.cluster.state().as_str(), "starting" | "failed")
            && self.cluster.groups().next().is_some()
    }

    pub fn warn_of_gap(&self, call: &Call) {
        if let Some(error) = &self.gap {
            let what = if self.hosts.is_none() { "hosts" } else { "tags" };
            let report =
                error.report(format!("Cannot read the {what} of MRS cluster {}", self.cluster.name()));
            let Diagnostic { summary, detail, .. } = report
                .advice("The cluster is running. State is not updated for them until a refresh succeeds.")
                .into();
            call.report(Diagnostic::warning(summary, detail));
        }
    }

    /// The group's live size, unless no resize could undo the difference, or a scaling policy may have made it.
    fn size_for_state(&self, group: &Group) -> Option<i64> {
        let may_be_autoscaled = self
            .autoscaled
            .as_ref()
            .map_or(group.kind.role.can_be_empty(), |names| names.contains(group.name()));
        match (groups::find(&self.cluster, group.name()), group.kind.role) {
            _ if !self.shows_drift() || may_be_autoscaled => None,
            (Some(live), Role::Master) if Some(live.size()) > group.size() => None,
            (Some(live), _) => Some(live.size()),
            (None, role) => (role == Role::Task).then_some(0),
        }
    }

    fn host_ips(&self, group: &str) -> Option<Value> {
        Some(hosts::addresses(&self.cluster, self.hosts.as_ref()?, group))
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
