//! The `overrides` block: what one run, or each scheduled run, does differently from its job.

use serde_json::{Map, Value as Json, json};
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

use crate::check;
use crate::json::items;

pub fn block() -> Nested {
    let variable = Block::new("A variable, merged into the job's.")
        .attribute("name", Attribute::required(Type::String, "Its name."))
        .attribute("value", Attribute::optional(Type::String, "Its value."));
    let container = Block::new("Changes to one container.")
        .attribute("name", Attribute::optional(Type::String, "The container, if the job has several."))
        .attribute("args", Attribute::optional(Type::list(Type::String), "Replaces its arguments."))
        .attribute("clear_args", Attribute::optional(Type::Bool, "Runs it with no arguments."))
        .block("env", Nested::set(variable));
    Nested::at_most_one(
        Block::new("What a run does differently from its job.")
            .attribute("task_count", Attribute::optional(Type::Number, "How many tasks to run."))
            .attribute(
                "timeout",
                Attribute::optional(Type::String, "The limit for each attempt, such as `600s`."),
            )
            .attribute("delay_execution", Attribute::optional(Type::Bool, "Lets Google put off the start."))
            .block("container_overrides", Nested::list(container)),
    )
}

/// `path` leads to the `overrides` block in `config`.
pub fn validate(call: &Call, config: &Value, path: &Path) {
    let path = path.index(0);
    check::whole_number(call, config, path.attribute("task_count"), 1..=i32::MAX);
    check::duration(call, config, path.attribute("timeout"), 0.0..=check::LONGEST);
    let containers = path.attribute("container_overrides");
    for (index, container) in config.at(&containers).items().iter().enumerate() {
        let path = containers.index(index);
        check::distinct_names(call, config, path.attribute("env"));
        check::no_null_items(call, config, path.attribute("args"));
        if container["clear_args"].as_bool() == Some(true) && !container["args"].items().is_empty() {
            let detail =
                "Set `args` or `clear_args`, not both: `args` replaces the job's arguments by itself.";
            call.report(Diagnostic::error("Conflicting overrides", detail).at(path.attribute("clear_args")));
        }
    }
}

/// `None` if it overrides nothing.
pub fn encode(block: &Value) -> Option<Json> {
    let overrides = &block[0];
    let containers: Vec<_> =
        overrides["container_overrides"].items().iter().filter_map(encode_container).collect();
    set_fields([
        ("taskCount", overrides["task_count"].to_json()),
        ("timeout", overrides["timeout"].to_json()),
        ("delayExecution", overrides["delay_execution"].to_json()),
        ("containerOverrides", containers.into()),
    ])
}

fn encode_container(container: &Value) -> Option<Json> {
    let mut variables = container["env"].items().to_vec();
    variables.sort();
    let variables = (variables.iter())
        .filter_map(|variable| set_fields(["name", "value"].map(|field| (field, variable[field].to_json()))));
    // Google would read `args = []` as no override, and run with the job's arguments.
    let clears =
        container["clear_args"].as_bool() == Some(true) || container["args"] == Value::List(Vec::new());
    set_fields([
        ("name", container["name"].to_json()),
        ("args", container["args"].to_json()),
        ("clearArgs", clears.into()),
        ("env", variables.collect()),
    ])
}

fn set_fields<const N: usize>(fields: [(&str, Json); N]) -> Option<Json> {
    let unset = [Json::Null, json!(""), json!(false), json!([])];
    let set = fields.into_iter().filter(|(_, value)| !unset.contains(value));
    let object: Map<_, _> = set.map(|(name, value)| (name.to_owned(), value)).collect();
    (!object.is_empty()).then(|| object.into())
}

/// The block for the overrides in a Scheduler job's request. Anyone may have edited them, so no type is trusted.
pub fn decode(overrides: &Json) -> Value {
    let string = |json: &Json| Value::from(json.as_str());
    let container = |container: &Json| {
        let variable =
            |variable: &Json| Value::object(["name", "value"].map(|field| (field, string(&variable[field]))));
        Value::object([
            ("name", string(&container["name"])),
            ("args", container["args"].as_array().map(|args| Value::list(args.iter().map(string))).into()),
            ("clear_args", container["clearArgs"].as_bool().into()),
            ("env", Value::list(items(&container["env"]).iter().map(variable))),
        ])
    };
    Value::list(overrides.is_object().then(|| {
        Value::object([
            ("task_count", overrides["taskCount"].as_i64().into()),
            ("timeout", string(&overrides["timeout"])),
            ("delay_execution", overrides["delayExecution"].as_bool().into()),
            (
                "container_overrides",
                Value::list(items(&overrides["containerOverrides"]).iter().map(container)),
            ),
        ])
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_undoes_encoding() {
        let overrides = json!({"taskCount": 2, "timeout": "5s", "delayExecution": true, "containerOverrides": [
            {"name": "a", "args": ["", "x"], "env": [{"name": "A"}, {"name": "B", "value": "b"}]},
            {"name": "b", "clearArgs": true},
        ]});
        assert_eq!(encode(&decode(&overrides)), Some(overrides));
    }

    #[test]
    fn empty_arguments_clear_and_an_empty_block_overrides_nothing() {
        let of = |container| encode(&Value::from_json(&json!([{"container_overrides": [container]}])));
        assert_eq!(of(json!({"args": []})), Some(json!({"containerOverrides": [{"clearArgs": true}]})));
        assert_eq!(of(json!({"env": []})), None);
    }
}
