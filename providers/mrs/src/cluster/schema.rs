//! The arguments and outputs of `mrs_cluster`.

use std::time::Duration;

use operation::{Operation, Timeouts};
use tfplugin::{Attribute, Block, Mode, Nested, Type, Value};

use super::groups::{KINDS, Kind, Role};
use super::setup;

pub const TIMEOUTS: Timeouts = Timeouts(&[
    (Operation::Create, Duration::from_hours(1)),
    (Operation::Read, Duration::from_mins(5)),
    (Operation::Update, Duration::from_hours(3)),
    (Operation::Delete, Duration::from_mins(40)),
]);

/// Why a protected cluster is neither deleted nor replaced.
pub const PROTECTED: &str = "It has `deletion_protection = true`. To allow this, set that to false and apply \
                             that change alone first. If the cluster is tainted, `untaint` it before that.";
/// Why a prepaid cluster is neither deleted nor replaced.
pub const PREPAID: &str = "It is prepaid (yearly or monthly). Such a cluster ends by unsubscribing from its \
                           order, which may forfeit money and which this provider does not do. Unsubscribe in \
                           the billing console and apply again. To stop managing the cluster and keep it, use a \
                           `removed` block with `destroy = false`.";

/// Each has a write-only form too, with `_wo` after its name.
pub const PASSWORDS: [(&str, &str); 2] = [
    ("manager_admin_pwd", "The password of MRS Manager's administrator."),
    ("node_admin_pwd", "The nodes' root password, in place of a key pair."),
];

/// The arguments and outputs, without `timeouts`.
pub fn resource() -> Block {
    let mut block = Block::new("A MapReduce Service cluster.");
    let attributes = arguments().into_iter().chain(outputs());
    block.attributes.extend(attributes.map(|(name, attribute)| (name.to_owned(), attribute)));
    let block = PASSWORDS.into_iter().fold(setup::add_to_schema(block), add_password);
    KINDS.iter().fold(block, |block, kind| {
        let nested = match kind.role {
            Role::Master => Nested::at_most_one(nodes(kind)).required(),
            Role::Core | Role::Task => Nested::at_most_one(nodes(kind)),
            Role::Custom => Nested::list(nodes(kind)),
        };
        block.block(kind.block, nested)
    })
}

fn arguments() -> Vec<(&'static str, Attribute)> {
    let strings = Type::set(Type::String);
    vec![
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
        (
            "mrs_ecs_default_agency",
            Attribute::optional_computed(
                Type::String,
                "The nodes' IAM agency. MRS_ECS_DEFAULT_AGENCY lets jobs use OBS.",
            ),
        ),
        (
            "enterprise_project_id",
            Attribute::optional_computed(Type::String, "The enterprise project that owns it."),
        ),
        (
            "deletion_protection",
            Attribute::optional(Type::Bool, "Refuses to destroy or replace it, or to empty a custom group."),
        ),
    ]
}

fn outputs() -> Vec<(&'static str, Attribute)> {
    let component = Type::object(["id", "name", "version", "description"].map(|name| (name, Type::String)));
    vec![
        ("charging_mode", Attribute::computed(Type::String, "How it is billed: postPaid or prePaid.")),
        ("id", Attribute::computed(Type::String, "The cluster's id.")),
        (
            "in_doubt",
            Attribute::computed(Type::Bool, "True after a create that did not finish, until the next apply."),
        ),
        ("status", Attribute::computed(Type::String, "Its state, such as running.")),
        ("total_node_number", Attribute::computed(Type::Number, "How many nodes it has.")),
        ("master_node_ip", Attribute::computed(Type::String, "The address of a master node.")),
        ("private_ip", Attribute::computed(Type::String, "The preferred private address.")),
        ("create_time", Attribute::computed(Type::String, "When it was created, in RFC 3339.")),
        ("update_time", Attribute::computed(Type::String, "When it last changed, in RFC 3339.")),
        ("charging_start_time", Attribute::computed(Type::String, "When billing began, in RFC 3339.")),
        ("components", Attribute::computed(Type::list(component), "What is installed.")),
    ]
}

/// All that the service tells of a cluster, as outputs.
pub fn data_source() -> Block {
    let resource = resource();
    let mut block = Block::new("Looks up a MapReduce Service cluster by its `id` or its `name`.");
    for (name, attribute) in resource.attributes {
        let mode =
            if ["id", "name", "region"].contains(&&*name) { Mode::OptionalComputed } else { Mode::Computed };
        if !name.contains("_pwd") && !["template_id", "deletion_protection", "in_doubt"].contains(&&*name) {
            block = block.attribute(name, Attribute { mode, ..attribute });
        }
    }
    for (name, nested) in resource
        .blocks
        .into_iter()
        .filter(|(name, _)| ![setup::CONFIGS, setup::DATASOURCES].contains(&&**name))
    {
        block = block
            .attribute(name, Attribute::computed(nested.implied_type(), nested.block.description.clone()));
    }
    block
}

fn add_password(block: Block, (name, description): (&str, &'static str)) -> Block {
    let write_only = Attribute::optional(Type::String, format!("`{name}`, kept out of plans and state."));
    let version = format!("Records which `{name}_wo` is current. A change touches only state.");
    block
        .attribute(name, Attribute::optional(Type::String, description).sensitive())
        .attribute(format!("{name}_wo"), write_only.sensitive().write_only())
        .attribute(format!("{name}_wo_version"), Attribute::optional(Type::Number, version))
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

/// A password, from either of its two arguments.
pub fn password<'a>(config: &'a Value, name: &str) -> Option<&'a str> {
    config[name].as_str().or(config[format!("{name}_wo").as_str()].as_str())
}

/// The values of a cluster that no message may repeat.
pub fn secrets(cluster: &Value) -> impl Iterator<Item = &str> {
    PASSWORDS.into_iter().filter_map(|(name, _)| password(cluster, name)).chain(setup::secrets(cluster))
}

pub fn is_in_doubt(cluster: &Value) -> bool {
    cluster["in_doubt"].as_bool() == Some(true)
}

pub fn is_protected(cluster: &Value) -> bool {
    cluster["deletion_protection"].as_bool() == Some(true)
}

pub fn id(cluster: &Value) -> &str {
    cluster["id"].as_str().unwrap_or_default()
}

/// The cluster's name in messages.
pub fn title(cluster: &Value) -> String {
    format!("MRS cluster {}", cluster["name"].as_str().unwrap_or(id(cluster)))
}
