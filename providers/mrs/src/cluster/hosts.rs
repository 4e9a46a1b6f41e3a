//! Which node group each host belongs to. Clouds and versions say that in different ways.

use serde_json::Value as Json;
use tfplugin::Value;

use super::groups::{KINDS, LiveGroup, Role};
use crate::api::clusters::Cluster;
use crate::api::json::Lenient;

/// The addresses of one group's hosts, in numeric order.
pub fn addresses(cluster: &Cluster, hosts: &[Json], group: &str) -> Value {
    let members = hosts.iter().filter(|host| group_of(cluster, host).as_deref() == Some(group));
    let mut addresses: Vec<_> = members.filter_map(|host| host.text("ip")).collect();
    addresses.sort_by_key(|address| address.parse::<std::net::IpAddr>().ok());
    Value::list(addresses)
}

/// The surest sign comes first. Huawei Cloud gives the type `Core` to the hosts of every custom group.
fn group_of(cluster: &Cluster, host: &Json) -> Option<String> {
    let stated = host.text("node_group_name");
    let named = LiveGroup::all(cluster).find(|group| stated == Some(group.api_name()));
    if let Some(group) = named.or_else(|| group_in_name(cluster, host)) {
        return Some(group.name());
    }
    let host_type = host.text("type")?;
    match KINDS.iter().find(|kind| kind.host_type == host_type) {
        Some(kind) => kind.group.map(str::to_owned),
        None => only_group_of_type(cluster, &host_type),
    }
}

/// Huawei Cloud names a host `CLUSTER_GROUPxxxx`, perhaps with `-0001` after it.
fn group_in_name<'a>(cluster: &'a Cluster, host: &Json) -> Option<LiveGroup<'a>> {
    let name = host.text("name")?;
    let rest = name.strip_prefix(&format!("{}_", cluster.id()))?;
    let suffix_length = |group: &str| rest.strip_prefix(group)?.split('-').next().map(str::len);
    LiveGroup::all(cluster).find(|group| suffix_length(&group.api_name()) == Some(4))
}

/// Open Telekom Cloud says just `Core` or `CoreNode`, which is enough where one group has that role.
fn only_group_of_type(cluster: &Cluster, host_type: &str) -> Option<String> {
    let role = match host_type.strip_suffix("Node").unwrap_or(host_type) {
        "Master" => Role::Master,
        "Core" => Role::Core,
        "Task" => Role::Task,
        _ => return None,
    };
    let populated = |role| -> Vec<_> {
        LiveGroup::all(cluster).filter(|group| group.kind.role == role && group.size() > 0).collect()
    };
    let candidates = match populated(role) {
        none if none.is_empty() && role == Role::Core => populated(Role::Custom),
        some => some,
    };
    if let [only] = candidates.as_slice() { Some(only.name()) } else { None }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_host_is_in_one_group_or_in_none() {
        let (core, streaming) = ("core_node_analysis_group", "core_node_streaming_group");
        for (groups, host, expected) in [
            (
                &["core_node_default_group"][..],
                json!({"type": "Core", "name": "c_node_core_IQhiC"}),
                Some(core),
            ),
            (&[core], json!({"type": "CoreNode"}), Some(core)),
            (&[core, "hot"], json!({"type": "Core", "name": "c_hotAbCd-0001"}), Some("hot")),
            (&["hot", "hotter"], json!({"type": "Core", "name": "c_hotterAbCd"}), Some("hotter")),
            (&["hot"], json!({"type": "Core"}), Some("hot")),
            (&[core, streaming], json!({"type": "Streaming_Core"}), Some(streaming)),
            (&[core, streaming], json!({"type": "Core", "node_group_name": streaming}), Some(streaming)),
            (&[core, streaming], json!({"type": "Core"}), None),
            (&[core], json!({"type": "Task"}), None),
        ] {
            let listed: Json = groups.iter().map(|name| json!({"groupName": name, "nodeNum": 1})).collect();
            let cluster = Cluster(json!({"clusterId": "c", "nodeGroups": listed}));
            assert_eq!(group_of(&cluster, &host).as_deref(), expected, "{host} among {groups:?}");
        }
    }
}
