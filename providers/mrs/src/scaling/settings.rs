//! A policy's arguments as the service's `auto_scaling_policy`, and back. The two have the same names.

use serde_json::{Value as Json, json};
use tfplugin::{Block, Path, Type, Value, nfc};

use super::schema::{self, minute_of_day};
use crate::api::json::Lenient;

/// What the service reports. It keeps `exec_scripts` to itself.
const READABLE: [&str; 5] =
    ["auto_scaling_enable", "min_capacity", "max_capacity", "resources_plans", "rules"];

/// Empty lists are sent too, since a list that is left out may keep its items.
pub fn encode(policy: &Value) -> Json {
    READABLE.into_iter().chain(["exec_scripts"]).map(|name| (name, encode_value(&policy[name]))).collect()
}

fn encode_value(value: &Value) -> Json {
    match value {
        Value::List(items) => items.iter().map(encode_value).collect(),
        Value::Object(entries) => (entries.iter())
            .filter(|(_, inner)| !inner.is_null() && inner.as_str() != Some(""))
            .map(|(name, inner)| (name, encode_value(if name == "trigger" { &inner[0] } else { inner })))
            .collect(),
        _ => value.to_json(),
    }
}

/// `known`, brought up to date. Whatever means the same as before keeps its spelling and its order.
pub fn refresh(live: &Json, known: &Value) -> Value {
    let live = decode(&schema::resource(), live);
    let known = with_operators_of(&live, known.clone());
    let changed = READABLE.into_iter().filter(|name| meaning(&live[*name]) != meaning(&known[*name]));
    changed.fold(known.clone(), |policy, name| policy.with(name, &live[name]))
}

fn decode(block: &Block, json: &Json) -> Value {
    let attributes = block.attributes.iter().map(|(name, attribute)| {
        let value = match attribute.ty {
            Type::Bool => Value::from(json.field(name) == true),
            Type::Number => json.number(name).unwrap_or(0).into(),
            _ => json.text(name).map(|text| nfc(&text).into_owned()).into(),
        };
        (name, value)
    });
    let blocks = block.blocks.iter().map(|(name, nested)| {
        let single = Some(json.field(name)).filter(|inner| inner.is_object());
        (name, Value::list(json.items(name).iter().chain(single).map(|item| decode(&nested.block, item))))
    });
    Value::object(attributes.chain(blocks))
}

/// A form in which `75` equals `75.0`, `9:00` equals `09:00`, and order does not count.
fn meaning(value: &Value) -> String {
    let mut parts: Vec<_> = value.items().iter().map(meaning).collect();
    for (name, inner) in value.entries() {
        let text = inner.as_str().unwrap_or_default();
        let inner = match name.as_str() {
            "metric_value" => text.parse::<f64>().map_or(json!(text), |number| json!(number)).to_string(),
            "start_time" | "end_time" => json!(minute_of_day(text)).to_string(),
            "description" => json!(text).to_string(),
            _ => meaning(inner),
        };
        parts.push(format!("{name}={inner}"));
    }
    parts.sort();
    if parts.is_empty() { value.to_json().to_string() } else { format!("[{}]", parts.join(",")) }
}

/// Fills in what a configuration leaves out. `prior` has the operators that the service chose.
pub fn with_defaults(config: Value, prior: &Value) -> Value {
    let mut policy = with_operators_of(prior, config);
    for index in 0..policy["exec_scripts"].items().len() {
        let script = policy.at_mut(&Path::new("exec_scripts").index(index));
        if let Some(script) =
            script.filter(|script| !script.is_unknown() && script["active_master"].is_null())
        {
            script.set("active_master", false);
        }
    }
    policy
}

/// Gives each rule that has no `comparison_operator` that of the rule with its name in `other`.
fn with_operators_of(other: &Value, mut policy: Value) -> Value {
    const OPERATOR: &str = "comparison_operator";
    for (index, rule) in policy["rules"].items().to_vec().iter().enumerate() {
        let namesake = other["rules"].items().iter().find(|other| other["name"] == rule["name"]);
        let trigger = policy.at_mut(&Path::new("rules").index(index).attribute("trigger").index(0));
        if let Some((trigger, namesake)) = trigger.zip(namesake)
            && !trigger.is_unknown()
            && trigger[OPERATOR].is_null()
        {
            trigger.set(OPERATOR, &namesake["trigger"][0][OPERATOR]);
        }
    }
    policy
}
