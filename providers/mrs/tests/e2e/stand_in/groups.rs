//! A cluster's node groups, their hosts, and both ways to resize them.

use serde_json::{Value as Json, json};

use super::{Cluster, Outcome, Reply, refuse};

pub fn is_task(group: &Json) -> bool {
    group["group_name"].as_str().unwrap().starts_with("task_node")
}

impl Cluster {
    /// A group, as the create request describes it.
    pub fn group(&mut self, name: &str) -> &mut Json {
        let mut groups = self.request["node_groups"].as_array_mut().unwrap().iter_mut();
        groups.find(|group| group["group_name"] == name).unwrap()
    }

    /// The node count of a group.
    pub fn nodes(&mut self, group: &str) -> &mut Json {
        &mut self.group(group)["node_num"]
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = &Json> {
        self.request["node_groups"].as_array().into_iter().flatten()
    }

    /// The SDK capitalises these keys and Open Telekom Cloud does not; here 3.x does.
    pub(super) fn group_record(&self, group: &Json) -> Json {
        let fields = [
            ("groupName", &group["group_name"]),
            ("nodeNum", &group["node_num"]),
            ("nodeSize", &group["node_size"]),
            ("rootVolumeType", &group["root_volume"]["type"]),
            ("rootVolumeSize", &group["root_volume"]["size"]),
            ("dataVolumeType", &group["data_volume"]["type"]),
            ("dataVolumeSize", &group["data_volume"]["size"]),
            ("dataVolumeCount", &group["data_volume_count"]),
        ];
        let spell =
            |key: &str| if self.has_v1_jobs { key.into() } else { key[..1].to_uppercase() + &key[1..] };
        Json::Object(fields.into_iter().map(|(key, value)| (spell(key), value.clone())).collect())
    }

    pub(super) fn hosts(&self) -> Vec<Json> {
        let of_group = |(index, group): (usize, &Json)| {
            let name = group["group_name"].as_str().unwrap().to_owned();
            let kind = match name.as_str() {
                "master_node_default_group" => "Master",
                "core_node_analysis_group" => "Analysis_Core",
                "task_node_analysis_group" => "Analysis_Task",
                "core_node_streaming_group" => "Streaming_Core",
                "task_node_streaming_group" => "Streaming_Task",
                _ => "Core",
            };
            let role = kind.rsplit('_').next().unwrap();
            (1..=group["node_num"].as_i64().unwrap()).map(move |node| {
                let (name, kind) = match self.is_telekom {
                    true => (format!("{}_node_{}_IQhi{node}", self.id, role.to_lowercase()), role),
                    false => (format!("{}_{name}AbCd-{node:04}", self.id), kind),
                };
                json!({"name": name, "type": kind, "ip": format!("10.0.{index}.{node}")})
            })
        };
        self.groups().enumerate().flat_map(of_group).collect()
    }

    /// v1.1, which never touches masters, and makes a task group from `task_node_info`.
    pub(super) fn resize(&mut self, parameters: &Json) -> Outcome {
        let (name, info) = (parameters["node_group"].as_str().unwrap(), &parameters["task_node_info"]);
        let is_empty = self.groups().all(|group| group["group_name"] != name || group["node_num"] == 0);
        let needs_info = is_empty && name.starts_with("task_node");
        if parameters["node_id"] != "node_orderadd"
            || name.starts_with("master")
            || (needs_info && info.is_null())
        {
            return refuse("12000002", "The parameter is invalid.");
        } else if !needs_info && !info.is_null() {
            return refuse("12000123", "The number of Task nodes is not 0.");
        }
        if needs_info {
            let groups = self.request["node_groups"].as_array_mut().unwrap();
            if groups.iter().all(|group| group["group_name"] != name) {
                groups.push(
                    json!({"group_name": name, "node_num": 0, "root_volume": {"type": "SAS", "size": 480}}),
                );
            }
            let group = self.group(name);
            group["node_size"] = info["node_size"].clone();
            group["data_volume_count"] = info["data_volume_count"].clone();
            group["data_volume"] =
                json!({"type": info["data_volume_type"], "size": info["data_volume_size"]});
        }
        let sign = if parameters["scale_type"] == "scale_out" { 1 } else { -1 };
        self.add_nodes(name, sign * parameters["instances"].as_i64().unwrap())
    }

    /// v2's `expand` and `shrink`. Prepaid nodes come only when their order is paid.
    pub(super) fn scale(&mut self, verb: &str, body: &Json) -> Outcome {
        let (name, count) = (body["node_group_name"].as_str().unwrap(), body["count"].as_i64().unwrap());
        match verb {
            "expand" if self.is_prepaid => Ok(Reply::new(200, json!({"order_id": "CS2401020304"}))),
            "expand" => self.add_nodes(name, count),
            _ => self.add_nodes(name, -count),
        }
    }

    fn add_nodes(&mut self, group: &str, difference: i64) -> Outcome {
        if self.state != "running" {
            return refuse("12000018", "The cluster is being resized.");
        }
        let size = self.nodes(group).as_i64().unwrap() + difference;
        if difference < 0
            && (group.starts_with("master") || size < if group.starts_with("core") { 3 } else { 0 })
        {
            return refuse("12000002", "The parameter is invalid.");
        }
        self.state = if difference > 0 { "scaling-out" } else { "scaling-in" };
        self.scale = if self.is_out_of_quota { "scaling-error" } else { "" };
        if !self.is_out_of_quota {
            *self.nodes(group) = json!(size);
        }
        Ok(Reply::new(200, json!({"result": "succeeded"})))
    }
}
