//! The arguments of `mrs_cluster`, and what makes them invalid.

use std::collections::BTreeSet;

use tfplugin::{Attribute, Block, Call, Mode, Nested, Path, Type, Value};

use super::groups::{Group, KINDS, Kind};
use crate::checks::{self, invalid};

/// In the order of the service's numbers for them.
pub const TYPES: [&str; 4] = ["ANALYSIS", "STREAMING", "MIXED", "CUSTOM"];

pub const PASSWORDS: [(&str, &str); 2] = [
    ("manager_admin_pwd", "The password of MRS Manager's administrator."),
    ("node_admin_pwd", "The nodes' root password, in place of a key pair."),
];

/// The arguments and outputs, without `timeouts`.
pub fn resource() -> Block {
    let strings = Type::set(Type::String);
    let component = Type::object(["id", "name", "version", "description"].map(|name| (name, Type::String)));
    let attributes = [
        ("name", Attribute::required(Type::String, "A name that is unique in the project.")),
        ("version", Attribute::required(Type::String, "The version, such as `MRS 3.1.0-LTS.1`.")),
        ("availability_zone", Attribute::required(Type::String, "The zone of its nodes.")),
        ("vpc_id", Attribute::required(Type::String, "The VPC of its nodes.")),
        ("subnet_id", Attribute::required(Type::String, "The subnet of its nodes.")),
        (
            "component_list",
            Attribute::required(strings.clone(), "What to install, such as Hadoop and Spark2x."),
        ),
        ("region", Attribute::optional_computed(Type::String, "The region, if not the provider's.")),
        (
            "type",
            Attribute::optional_computed(Type::String, "ANALYSIS (the default), STREAMING, MIXED or CUSTOM."),
        ),
        ("safe_mode", Attribute::optional_computed(Type::Bool, "Whether Kerberos is on. True by default.")),
        (
            "log_collection",
            Attribute::optional_computed(Type::Bool, "Keeps a failed install's logs. True by default."),
        ),
        ("eip_id", Attribute::optional_computed(Type::String, "An elastic IP for MRS Manager, by its id.")),
        ("public_ip", Attribute::optional_computed(Type::String, "That elastic IP, by its address.")),
        (
            "security_group_ids",
            Attribute::optional_computed(strings, "By default the service makes a group."),
        ),
        ("node_key_pair", Attribute::optional(Type::String, "The key pair that logs in to the nodes.")),
        ("template_id", Attribute::optional(Type::String, "The deployment template of a CUSTOM cluster.")),
        ("tags", Attribute::optional(Type::map(Type::String), "Tags. Those that others add are left alone.")),
        ("id", Attribute::computed(Type::String, "The cluster's id.")),
        ("status", Attribute::computed(Type::String, "Its state, such as running.")),
        ("total_node_number", Attribute::computed(Type::Number, "How many nodes it has.")),
        ("master_node_ip", Attribute::computed(Type::String, "The address of a master node.")),
        ("private_ip", Attribute::computed(Type::String, "The preferred private address.")),
        ("create_time", Attribute::computed(Type::String, "When it was created, in RFC 3339.")),
        ("update_time", Attribute::computed(Type::String, "When it last changed, in RFC 3339.")),
        ("charging_start_time", Attribute::computed(Type::String, "When billing began, in RFC 3339.")),
        ("components", Attribute::computed(Type::list(component), "What is installed.")),
    ];
    let mut block = Block::new("A MapReduce Service cluster.");
    block.attributes.extend(attributes.map(|(name, attribute)| (name.to_owned(), attribute)));
    for (name, text) in PASSWORDS {
        let write_only = Attribute::optional(Type::String, format!("`{name}`, kept out of plans and state."));
        let version =
            format!("Change this to replace the cluster with one that has the present `{name}_wo`.");
        block = block
            .attribute(name, Attribute::optional(Type::String, text).sensitive())
            .attribute(format!("{name}_wo"), write_only.sensitive().write_only())
            .attribute(format!("{name}_wo_version"), Attribute::optional(Type::Number, version));
    }
    KINDS.iter().fold(block, |block, kind| {
        let nested = match (kind.group, kind.is_resizable) {
            (None, _) => Nested::list(nodes(kind)),
            (Some(_), true) => Nested::at_most_one(nodes(kind)),
            (Some(_), false) => Nested::at_most_one(nodes(kind)).required(),
        };
        block.block(kind.block, nested)
    })
}

/// All that the service tells of a cluster, as outputs.
pub fn data_source() -> Block {
    let resource = resource();
    let mut block = Block::new("Looks up a MapReduce Service cluster by its `id` or its `name`.");
    for (name, attribute) in resource.attributes {
        let mode =
            if ["id", "name", "region"].contains(&&*name) { Mode::OptionalComputed } else { Mode::Computed };
        if !name.contains("_pwd") && name != "template_id" {
            block = block.attribute(name, Attribute { mode, ..attribute });
        }
    }
    for (name, nested) in resource.blocks {
        block = block
            .attribute(name, Attribute::computed(nested.implied_type(), nested.block.description.clone()));
    }
    block
}

fn nodes(kind: &Kind) -> Block {
    let strings = Type::list(Type::String);
    let block = Block::new("A group of nodes.")
        .attribute(
            "flavor",
            Attribute::required(Type::String, "The nodes' size, such as c6.4xlarge.4.linux.mrs."),
        )
        .attribute("node_number", Attribute::required(Type::Number, "How many nodes."))
        .attribute(
            "root_volume_type",
            Attribute::required(Type::String, "The system disk's type, such as SAS."),
        )
        .attribute("root_volume_size", Attribute::required(Type::Number, "The system disk's size in GB."))
        .attribute(
            "data_volume_count",
            Attribute::required(Type::Number, "How many data disks each node has."),
        )
        .attribute("data_volume_type", Attribute::optional(Type::String, "The data disks' type."))
        .attribute("data_volume_size", Attribute::optional(Type::Number, "Each data disk's size in GB."))
        .attribute("assigned_roles", Attribute::optional(strings.clone(), "The roles, in a CUSTOM cluster."))
        .attribute("host_ips", Attribute::computed(strings, "The nodes' addresses."));
    match kind.group {
        Some(_) => block,
        None => block.attribute("group_name", Attribute::required(Type::String, "The group's name.")),
    }
}

pub fn validate(call: &Call, config: &Value) {
    checks::name_and_region(call, config, 2..=64);
    if let Some(kind) = config["type"].as_str().filter(|kind| !TYPES.contains(kind)) {
        call.report(invalid("type", format!("{kind:?} is not one of {}.", TYPES.join(", "))));
    }
    if config["component_list"] == Value::List(Vec::new()) {
        call.report(invalid("component_list", "Name at least one component, such as Hadoop."));
    }
    exactly_one(call, config, &["manager_admin_pwd", "manager_admin_pwd_wo"]);
    exactly_one(call, config, &["node_key_pair", "node_admin_pwd", "node_admin_pwd_wo"]);

    let mut names = BTreeSet::new();
    for group in Group::all(config) {
        validate_group(call, &group);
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

fn validate_group(call: &Call, group: &Group) {
    for (name, least, most) in [
        ("node_number", 1, group.kind.most_nodes),
        ("root_volume_size", 1, 32_768),
        ("data_volume_size", 0, 32_768),
        ("data_volume_count", 0, 60),
    ] {
        let number = group.value[name].as_number();
        if number.is_some_and(|number| !number.as_i64().is_some_and(|whole| (least..=most).contains(&whole)))
        {
            let detail = format!("It must be a whole number from {least} to {most}.");
            call.report(invalid(group.path.attribute(name), detail));
        }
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
