//! What makes a cluster's configuration invalid.

use std::collections::BTreeSet;

use tfplugin::{Call, Path, Value};

use super::groups::{Group, Role, TYPES};
use super::setup;
use crate::arguments::is_empty;
use crate::checks::{self, invalid};

pub fn cluster(call: &Call, config: &Value) {
    checks::name_and_region(call, config, 2..=64);
    if let Some(kind) = config["type"].as_str().filter(|kind| !TYPES.contains(kind)) {
        call.report(invalid("type", format!("{kind:?} is not one of {}.", TYPES.join(", "))));
    }
    if config["component_list"] == Value::List(Vec::new()) {
        call.report(invalid("component_list", "Name at least one component, such as Hadoop."));
    }
    exactly_one(call, config, &["manager_admin_pwd", "manager_admin_pwd_wo"]);
    exactly_one(call, config, &["node_key_pair", "node_admin_pwd", "node_admin_pwd_wo"]);
    validate_setup(call, config);

    let mut names = BTreeSet::new();
    for group in Group::all(config) {
        validate_group(call, config, &group);
        if !group.name().is_empty() && !names.insert(group.name().to_owned()) {
            call.report(invalid(group.path.attribute("group_name"), "Another node group has this name."));
        }
    }
}

/// An unknown may yet turn out to be null, so it counts neither way.
pub fn exactly_one(call: &Call, config: &Value, names: &[&str]) {
    let maybe_set: Vec<_> = names.iter().filter(|name| !config[**name].is_null()).collect();
    let surely_set = maybe_set.iter().filter(|name| !config[***name].is_unknown()).count();
    if maybe_set.is_empty() || surely_set > 1 {
        let path =
            maybe_set.last().copied().or(names.first()).map_or_else(Path::default, |name| Path::new(*name));
        call.report(invalid(path, format!("Set exactly one of `{}`.", names.join("`, `"))));
    }
}

fn validate_group(call: &Call, config: &Value, group: &Group) {
    let role = group.kind.role;
    for (name, least, most) in [
        ("node_number", if role.can_be_empty() { 0 } else { 1 }, if role == Role::Master { 9 } else { 500 }),
        ("root_volume_size", 1, 32_768),
        ("data_volume_size", 0, 32_768),
        ("data_volume_count", 0, 60),
    ] {
        checks::whole_number(call, config, group.path.attribute(name), least..=most);
    }
    for name in ["data_volume_type", "data_volume_size"] {
        if group.value["data_volume_count"].as_i64() > Some(0) && group.value[name].is_null() {
            call.report(invalid(
                group.path.attribute(name),
                "It is needed when `data_volume_count` is above 0.",
            ));
        }
    }
}

fn validate_setup(call: &Call, config: &Value) {
    let mut names = BTreeSet::new();
    for (index, script) in config[setup::SCRIPTS].items().iter().enumerate() {
        let path = Path::new(setup::SCRIPTS).index(index);
        if script["name"].as_str().is_some_and(|name| !names.insert(name)) {
            call.report(invalid(path.attribute("name"), "Another script has this name."));
        }
        checks::not_masked(call, config, path.attribute("parameters"));
        if script["fail_action"].as_str().is_some_and(|action| !["continue", "errorout"].contains(&action)) {
            call.report(invalid(path.attribute("fail_action"), "It must be continue or errorout."));
        }
        if is_empty(&script["nodes"]) && !script.is_unknown()
            || script["nodes"].items().contains(&Value::Null)
        {
            let detail = "Name the node groups that run it, such as master_node_default_group.";
            call.report(invalid(path.attribute("nodes"), detail));
        }
    }
    for (index, source) in config[setup::DATASOURCES].items().iter().enumerate() {
        let is_external = source["source_type"].as_str().is_some_and(|kind| kind != "LOCAL_DB");
        if is_external && is_empty(&source["data_connection_id"]) {
            let path = Path::new(setup::DATASOURCES).index(index).attribute("data_connection_id");
            call.report(invalid(path, "It is needed unless `source_type` is LOCAL_DB."));
        }
    }
}
