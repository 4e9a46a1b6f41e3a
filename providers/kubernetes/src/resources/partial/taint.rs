//! `kubernetes_node_taint`. A node's taints are one atomic list, so this resource stands for all of them.

use k8s::core::ObjectId;
use serde_json::{Value as Json, json};
use tfplugin::{Attribute, Block, Call, Nested, Type, Value};

use super::address::{self, text};
use super::inherited::{Part, about_object, refuse_duplicates};

const FIELDS: [(&str, &str); 3] =
    [("key", "Its key."), ("value", "Its value."), ("effect", "NoSchedule, PreferNoSchedule or NoExecute.")];

pub(super) struct Taints;

impl Part for Taints {
    fn block(&self) -> Block {
        let taint = FIELDS.iter().fold(Block::new("A taint."), |block, (name, description)| {
            block.attribute(*name, Attribute::required(Type::String, *description))
        });
        about_object("All the taints of an existing node.", false)
            .block("taint", Nested::list(taint).required())
    }

    fn validate(&self, call: &Call, config: &Value) {
        refuse_duplicates(call, config, "taint", &["key", "effect"]);
    }

    fn address(&self, value: &Value) -> ObjectId {
        address::named("v1", "Node", &value["metadata"][0])
    }

    fn id(&self, value: &Value) -> String {
        value["taint"].items().iter().fold(self.address(value).name, |id, taint| {
            format!("{id},{}={}:{}", text(&taint["key"]), text(&taint["value"]), text(&taint["effect"]))
        })
    }

    fn fields(&self, value: &Value) -> Json {
        json!({"spec": {"taints": value["taint"].to_json()}})
    }

    fn released(&self) -> Json {
        json!({"spec": {"taints": []}})
    }

    fn refreshed(&self, value: &Value, live: &Json) -> Option<Value> {
        let taints = live["spec"]["taints"].as_array().filter(|taints| !taints.is_empty())?;
        let block = |taint: &Json| {
            Value::object(FIELDS.map(|(name, _)| (name, taint[name].as_str().unwrap_or_default())))
        };
        Some(value.clone().with("taint", Value::list(taints.iter().map(block))))
    }
}
