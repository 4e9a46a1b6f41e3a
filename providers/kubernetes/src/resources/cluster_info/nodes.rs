//! `kubernetes_nodes`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_terraform::connection::Connection;
use operation::Deadline;
use serde_json::Value as Json;
use tfplugin::{Attribute, Block, Call, DataSource, Diagnostic, Nested, Path, Type, Value, async_trait};

use self::Shape::{Flag, Many, Map, Number, One, Text, Texts, Time};
use super::{TIMEOUT, hash};
use k8s::client::Selection;
use k8s::core::ApiKind;

/// An attribute's name, the API's name for it, and its shape.
type Field = (&'static str, &'static str, Shape);

#[derive(Clone, Copy)]
enum Shape {
    Text,
    Time,
    Number,
    Flag,
    Map,
    Texts,
    /// An object, shown as a list of one.
    One(&'static [Field]),
    Many(&'static [Field]),
}

// Each table is in the order of its names, which the id depends on.
const NODE: &[Field] = &[
    ("metadata", "metadata", One(METADATA)),
    ("spec", "spec", One(SPEC)),
    ("status", "status", One(STATUS)),
];
const METADATA: &[Field] = &[
    ("annotations", "annotations", Map),
    ("generation", "generation", Number),
    ("labels", "labels", Map),
    ("name", "name", Text),
    ("resource_version", "resourceVersion", Text),
    ("uid", "uid", Text),
];
const SPEC: &[Field] = &[
    ("pod_cidr", "podCIDR", Text),
    ("pod_cidrs", "podCIDRs", Texts),
    ("provider_id", "providerID", Text),
    ("taints", "taints", Many(&[("effect", "effect", Text), ("key", "key", Text), ("value", "value", Text)])),
    ("unschedulable", "unschedulable", Flag),
];
const STATUS: &[Field] = &[
    ("addresses", "addresses", Many(&[("address", "address", Text), ("type", "type", Text)])),
    ("allocatable", "allocatable", Map),
    ("capacity", "capacity", Map),
    ("conditions", "conditions", Many(CONDITION)),
    ("node_info", "nodeInfo", One(NODE_INFO)),
];
const CONDITION: &[Field] = &[
    ("last_heartbeat_time", "lastHeartbeatTime", Time),
    ("last_transition_time", "lastTransitionTime", Time),
    ("message", "message", Text),
    ("reason", "reason", Text),
    ("status", "status", Text),
    ("type", "type", Text),
];
const NODE_INFO: &[Field] = &[
    ("architecture", "architecture", Text),
    ("boot_id", "bootID", Text),
    ("container_runtime_version", "containerRuntimeVersion", Text),
    ("kernel_version", "kernelVersion", Text),
    ("kube_proxy_version", "kubeProxyVersion", Text),
    ("kubelet_version", "kubeletVersion", Text),
    ("machine_id", "machineID", Text),
    ("operating_system", "operatingSystem", Text),
    ("os_image", "osImage", Text),
    ("system_uuid", "systemUUID", Text),
];

pub(super) struct Nodes;

#[async_trait]
impl DataSource<Connection> for Nodes {
    fn schema(&self) -> Block {
        let labels =
            Attribute::required(Type::map(Type::String), "Labels that a node must have, all of them.");
        Block::new("The cluster's nodes, or those with certain labels.")
            .attribute("id", Attribute::optional_computed(Type::String, "A hash of the nodes."))
            .attribute("nodes", Attribute::computed(Many(NODE).ty(), "The nodes."))
            .block(
                "metadata",
                Nested::at_most_one(Block::new("Narrows the choice.").attribute("labels", labels)),
            )
    }

    /// Anything else in a label would be read as part of the selector's syntax.
    fn validate(&self, call: &Call, config: &Value) {
        let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
        let labels = config["metadata"][0]["labels"].string_entries();
        for (key, _) in labels.filter(|(key, value)| key.is_empty() || !is_plain(key) || !is_plain(value)) {
            let detail = "A label is made of letters, digits, \"-\", \"_\" and \".\", and its key may have a prefix before a \"/\".";
            call.report(
                Diagnostic::error("Invalid label", detail)
                    .at(Path::new("metadata").index(0).attribute("labels").key(key)),
            );
        }
    }

    async fn read(&self, call: &Call, client: &Connection, config: Value) -> Result<Value, Diagnostic> {
        let labels = config["metadata"][0]["labels"].string_entries();
        let selector = labels.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",");
        let selection = Selection { labels: Some(&selector), ..Selection::default() };
        let kind = ApiKind::new("v1", "Node", "nodes", false);
        let found = client.cluster()?.list(call, &Deadline::new(call, TIMEOUT), &kind, &selection).await?;
        let nodes = Many(NODE).value(&found.into());
        let printed: String = nodes.items().iter().map(|node| print_object(NODE, node, false)).collect();
        Ok(config.with("id", hash(&printed)).with("nodes", nodes))
    }
}

impl Shape {
    fn ty(self) -> Type {
        match self {
            Text | Time => Type::String,
            Number => Type::Number,
            Flag => Type::Bool,
            Map => Type::map(Type::String),
            Texts => Type::list(Type::String),
            One(fields) | Many(fields) => {
                Type::list(Type::object(fields.iter().map(|(name, _, shape)| (*name, shape.ty()))))
            }
        }
    }

    /// What is absent becomes a zero value. As in hashicorp/kubernetes, an object of nothing but empty texts has nulls.
    fn value(self, json: &Json) -> Value {
        let object = |fields: &[Field], json: &Json| {
            Value::object(fields.iter().map(|(name, field, shape)| (*name, shape.value(&json[field]))))
        };
        let items = || json.as_array().into_iter().flatten();
        match self {
            Text => json.as_str().unwrap_or_default().into(),
            Time => match json.as_str().and_then(|text| text.parse::<Timestamp>().ok()) {
                Some(time) => time.strftime("%F %T +0000 UTC").to_string().into(),
                None => "0001-01-01 00:00:00 +0000 UTC".into(),
            },
            Number => json.as_i64().unwrap_or_default().into(),
            Flag => (json == true).into(),
            Map => Value::object(
                json.as_object().into_iter().flatten().map(|(key, text)| (key, Text.value(text))),
            ),
            Texts => Value::list(items().map(|text| Text.value(text))),
            One(fields) => {
                let object = object(fields, json);
                let is_blank = object.entries().values().all(|value| value.as_str() == Some(""));
                Value::list([if is_blank { Value::Object(BTreeMap::new()) } else { object }])
            }
            Many(fields) => Value::list(items().map(|item| object(fields, item))),
        }
    }
}

/// hashicorp/kubernetes makes its id from each node as Go's `%#v` prints it, so this prints the same.
/// It leaves what is empty out of `spec` and `node_info`.
fn print_object(fields: &[Field], object: &Value, omits_empty: bool) -> String {
    let quote = |text: &str| Json::from(text).to_string();
    let join = |parts: &mut dyn Iterator<Item = String>| parts.collect::<Vec<_>>().join(", ");
    let is_empty =
        |value: &Value| value.is_null() || value == &Value::from("") || value == &Value::List(Vec::new());
    let mut entries = fields.iter().filter(|(name, ..)| !(omits_empty && is_empty(&object[*name]))).map(
        |&(name, _, shape)| {
            let value = &object[name];
            let printed = match shape {
                Text | Time | Number | Flag => value.to_json().to_string(),
                Map if value.entries().is_empty() && matches!(name, "annotations" | "labels") => {
                    "map[string]string(nil)".into()
                }
                Map => {
                    let mut entries =
                        value.string_entries().map(|(key, text)| format!("{}:{}", quote(key), quote(text)));
                    format!("map[string]string{{{}}}", join(&mut entries))
                }
                Texts => format!("[]string{{{}}}", join(&mut value.strings().map(quote))),
                One(fields) | Many(fields) => {
                    let omits_empty = matches!(name, "spec" | "node_info");
                    let mut items = value.items().iter().map(|item| print_object(fields, item, omits_empty));
                    format!("[]interface {{}}{{{}}}", join(&mut items))
                }
            };
            format!("{}:{printed}", quote(name))
        },
    );
    format!("map[string]interface {{}}{{{}}}", join(&mut entries))
}
