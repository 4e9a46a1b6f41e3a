//! The node blocks, and the service's node groups behind them.

use serde_json::Value as Json;
use tfplugin::{Path, Value};

use super::schema::TYPES;
use crate::api::clusters::Cluster;
use crate::api::json::Lenient;

/// One kind of node block.
pub struct Kind {
    pub block: &'static str,
    /// The service's name for the group. Custom groups bring their own.
    pub group: Option<&'static str>,
    /// The `type` of its hosts.
    pub host_type: &'static str,
    pub most_nodes: i64,
    pub is_resizable: bool,
}

const CUSTOM: Kind =
    Kind { block: "custom_nodes", group: None, host_type: "", most_nodes: 500, is_resizable: false };

pub const KINDS: [Kind; 6] = [
    Kind {
        most_nodes: 9,
        is_resizable: false,
        ..workers("master_nodes", "master_node_default_group", "Master")
    },
    workers("analysis_core_nodes", "core_node_analysis_group", "Analysis_Core"),
    workers("streaming_core_nodes", "core_node_streaming_group", "Streaming_Core"),
    workers("analysis_task_nodes", "task_node_analysis_group", "Analysis_Task"),
    workers("streaming_task_nodes", "task_node_streaming_group", "Streaming_Task"),
    CUSTOM,
];

const fn workers(block: &'static str, group: &'static str, host_type: &'static str) -> Kind {
    Kind { block, group: Some(group), host_type, most_nodes: 500, is_resizable: true }
}

impl Kind {
    /// The block for one of a cluster's groups. Older clusters say `default` for the workers' role.
    pub fn of(cluster: &Cluster, group: &Json) -> &'static Self {
        let name = group.text("groupName").unwrap_or_default();
        let role = if cluster_type(cluster) == Some("STREAMING") { "_streaming_" } else { "_analysis_" };
        let spellings = [name.replace("_default_", role), name];
        KINDS.iter().find(|kind| spellings.iter().any(|name| kind.group == Some(name))).unwrap_or(&CUSTOM)
    }
}

pub fn cluster_type(Cluster(record): &Cluster) -> Option<&'static str> {
    let numbered = record.number("clusterType").and_then(|number| TYPES.get(usize::try_from(number).ok()?));
    numbered.or(TYPES.iter().find(|name| record.field("clusterType") == **name)).copied()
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

    pub fn name(&self) -> &str {
        self.kind.group.or(self.value["group_name"].as_str()).unwrap_or_default()
    }

    pub fn size(&self) -> Option<i64> {
        self.value["node_number"].as_i64()
    }

    /// The service's name for this group, and its size. A task group vanishes when it is emptied.
    pub fn find_in(&self, cluster: &Cluster) -> Option<(String, i64)> {
        let is_it = |group: &&Json| match self.kind.group {
            Some(_) => Kind::of(cluster, group).block == self.kind.block,
            None => group.text("groupName").as_deref() == Some(self.name()),
        };
        match cluster.groups().find(is_it) {
            Some(group) => group.text("groupName").zip(group.number("nodeNum")),
            None => {
                (self.is_task() && cluster.groups().next().is_some()).then(|| (self.name().to_owned(), 0))
            }
        }
    }

    fn is_task(&self) -> bool {
        self.kind.host_type.ends_with("Task")
    }

    pub fn has_data_volumes(&self) -> bool {
        self.value["data_volume_count"].as_i64() != Some(0)
    }
}
