//! The node blocks, and the service's node groups behind them.

use serde_json::Value as Json;
use tfplugin::{Path, Value};

use crate::api::clusters::Cluster;
use crate::api::json::Lenient;

/// The types of cluster, in the order of the service's numbers for them.
pub const TYPES: [&str; 4] = ["ANALYSIS", "STREAMING", "MIXED", "CUSTOM"];

/// What a group's nodes do, which decides how the group can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The group can grow, but not shrink.
    Master,
    /// The nodes hold data, so the group cannot be emptied.
    Core,
    /// The nodes hold no data. The group can be made and emptied at any time.
    Task,
    /// The group can be resized and emptied, but only a create or the console can make one.
    Custom,
}

/// One kind of node block.
pub struct Kind {
    pub block: &'static str,
    /// The service's name for the group. Custom groups bring their own.
    pub group: Option<&'static str>,
    /// The `type` of its hosts on Huawei Cloud.
    pub host_type: &'static str,
    pub role: Role,
}

const CUSTOM: Kind = Kind { block: "custom_nodes", group: None, host_type: "", role: Role::Custom };

pub const KINDS: [Kind; 6] = [
    kind("master_nodes", "master_node_default_group", "Master", Role::Master),
    kind("analysis_core_nodes", "core_node_analysis_group", "Analysis_Core", Role::Core),
    kind("streaming_core_nodes", "core_node_streaming_group", "Streaming_Core", Role::Core),
    kind("analysis_task_nodes", "task_node_analysis_group", "Analysis_Task", Role::Task),
    kind("streaming_task_nodes", "task_node_streaming_group", "Streaming_Task", Role::Task),
    CUSTOM,
];

const fn kind(block: &'static str, group: &'static str, host_type: &'static str, role: Role) -> Kind {
    Kind { block, group: Some(group), host_type, role }
}

impl Role {
    pub fn can_be_empty(self) -> bool {
        matches!(self, Self::Task | Self::Custom)
    }
}

pub fn cluster_type(Cluster(record): &Cluster) -> Option<&'static str> {
    let numbered = record.number("clusterType").and_then(|number| TYPES.get(usize::try_from(number).ok()?));
    numbered.or(TYPES.iter().find(|name| record.field("clusterType") == **name)).copied()
}

/// The kind of the group that the service calls `api_name`.
pub fn kind_of(cluster: &Cluster, api_name: &str) -> &'static Kind {
    // Older clusters say `default` where newer ones say `analysis` or `streaming`.
    let infix = if cluster_type(cluster) == Some("STREAMING") { "_streaming_" } else { "_analysis_" };
    let spellings = [api_name, &api_name.replace("_default_", infix)];
    KINDS.iter().find(|kind| spellings.iter().any(|name| kind.group == Some(name))).unwrap_or(&CUSTOM)
}

/// One node group in the service's record of a cluster.
pub struct LiveGroup<'a> {
    pub kind: &'static Kind,
    record: &'a Json,
}

impl<'a> LiveGroup<'a> {
    pub fn all(cluster: &'a Cluster) -> impl Iterator<Item = Self> {
        cluster.groups().map(move |record| Self {
            kind: kind_of(cluster, &record.text("groupName").unwrap_or_default()),
            record,
        })
    }

    /// The name that [`Group::name`] gives for its block.
    pub fn name(&self) -> String {
        self.kind.group.map_or_else(|| self.api_name(), str::to_owned)
    }

    /// The name that this cluster knows it by.
    pub fn api_name(&self) -> String {
        self.record.text("groupName").unwrap_or_default()
    }

    pub fn size(&self) -> i64 {
        self.record.number("nodeNum").unwrap_or(0)
    }

    /// The group as a node block, without `host_ips`.
    pub fn describe(&self) -> Value {
        let record = self.record;
        let volumes = record.number("dataVolumeCount").unwrap_or(0);
        let block = Value::Null
            .with("flavor", record.text("nodeSize"))
            .with("node_number", self.size())
            .with("root_volume_type", record.text("rootVolumeType"))
            .with("root_volume_size", record.number("rootVolumeSize"))
            .with("data_volume_count", volumes)
            .with("data_volume_type", record.text("dataVolumeType").filter(|_| volumes > 0))
            .with("data_volume_size", record.number("dataVolumeSize").filter(|_| volumes > 0));
        if self.kind.role == Role::Custom { block.with("group_name", self.api_name()) } else { block }
    }
}

pub fn find<'a>(cluster: &'a Cluster, name: &str) -> Option<LiveGroup<'a>> {
    LiveGroup::all(cluster).find(|group| group.name() == name)
}

/// A group's number of nodes. MRS may stop listing a group when it is emptied.
pub fn size(cluster: &Cluster, name: &str) -> i64 {
    find(cluster, name).map_or(0, |group| group.size())
}

/// One node block of a cluster's value.
pub struct Group<'a> {
    pub kind: &'static Kind,
    pub path: Path,
    pub value: &'a Value,
}

impl<'a> Group<'a> {
    pub fn all(cluster: &'a Value) -> impl Iterator<Item = Self> {
        KINDS.iter().flat_map(|kind| {
            let blocks = cluster[kind.block].items().iter().enumerate();
            blocks.map(move |(index, value)| Self { kind, path: Path::new(kind.block).index(index), value })
        })
    }

    /// Groups are paired by name, so reordering custom ones changes nothing.
    pub fn named(cluster: &'a Value, name: &str) -> Option<Self> {
        Self::all(cluster).find(|group| group.name() == name)
    }

    pub fn name(&self) -> &str {
        self.kind.group.or(self.value["group_name"].as_str()).unwrap_or_default()
    }

    pub fn size(&self) -> Option<i64> {
        self.value["node_number"].as_i64()
    }

    pub fn has_data_volumes(&self) -> bool {
        self.value["data_volume_count"].as_i64() != Some(0)
    }

    /// Whether this is a custom group that may store something, going by its roles. An import has none on record.
    pub fn may_hold_data(&self) -> bool {
        let roles = &self.value["assigned_roles"];
        let only_computes =
            !roles.items().is_empty() && roles.strings().all(|role| COMPUTE_ROLES.contains(&role));
        self.kind.role == Role::Custom && !only_computes
    }

    /// Whether the argument `name` asks for something other than the block `other` has.
    pub fn differs(&self, name: &str, other: &Value) -> bool {
        // MRS takes a flavor with or without a suffix such as `.linux.bigdata`.
        let stem = |flavor: &Value| flavor.as_str()?.split(".linux").next().map(str::to_owned);
        match name {
            "flavor" => self.value[name].is_unknown() || stem(&self.value[name]) != stem(&other[name]),
            "data_volume_type" | "data_volume_size" if !self.has_data_volumes() => false,
            _ => self.value[name] != other[name],
        }
    }

    /// Whether this is a task group that must be emptied and filled again to get from `old` to its plan.
    pub fn needs_new_nodes(&self, old: &Value) -> bool {
        self.kind.role == Role::Task && TASK_NODE_INFO.iter().any(|name| self.differs(name, old))
    }
}

/// The roles that keep nothing on their nodes.
const COMPUTE_ROLES: [&str; 5] = ["NodeManager", "Supervisor", "KerberosClient", "SlapdClient", "meta"];
/// The arguments that a resize can set for an empty task group.
pub const TASK_NODE_INFO: [&str; 4] = ["flavor", "data_volume_count", "data_volume_type", "data_volume_size"];
/// The arguments that only a create can set.
pub const ROOT_VOLUME: [&str; 2] = ["root_volume_type", "root_volume_size"];
