//! The arguments of `mrs_scaling_policy`, spelt as in `huaweicloud_mapreduce_scaling_policy`, and their validation.

use std::collections::BTreeSet;

use tfplugin::{Attribute, Block, Call, Nested, Path, Type, Value};

use crate::checks::{self, invalid};

const CAPACITY: std::ops::RangeInclusive<i64> = 0..=500;

fn text(description: &'static str) -> Attribute {
    Attribute::required(Type::String, description)
}

fn number(description: &'static str) -> Attribute {
    Attribute::required(Type::Number, description)
}

/// The arguments and outputs, without `timeouts`.
pub fn resource() -> Block {
    let plan = Block::new("Other limits for a part of each day.")
        .attribute("period_type", text("How often it applies: daily."))
        .attribute("start_time", text("When it begins, such as `9:30`."))
        .attribute("end_time", text("When it ends, at least 30 minutes later."))
        .attribute("min_capacity", number("The fewest nodes meanwhile."))
        .attribute("max_capacity", number("The most nodes meanwhile."));
    Block::new("Lets MapReduce Service resize a task group by load and by time of day.")
        .attribute("id", Attribute::computed(Type::String, "`CLUSTER_ID/NODE_GROUP`."))
        .attribute("region", Attribute::optional_computed(Type::String, "The region, if not the provider's."))
        .attribute("cluster_id", text("The cluster."))
        .attribute("node_group", text("The group, such as task_node_analysis_group."))
        .attribute("auto_scaling_enable", Attribute::required(Type::Bool, "Whether the policy is in force."))
        .attribute("min_capacity", number("The fewest nodes, from 0 to 500."))
        .attribute("max_capacity", number("The most nodes, from 0 to 500."))
        .block("resources_plans", Nested::list(plan))
        .block("rules", Nested::list(rule()))
        .block("exec_scripts", Nested::list(script()))
}

fn rule() -> Block {
    let trigger = Block::new("The load that sets the rule off.")
        .attribute("metric_name", text("The metric, such as YARNMemoryAvailablePercentage."))
        .attribute("metric_value", text("Its threshold."))
        .attribute("comparison_operator", Attribute::optional_computed(Type::String, "LT, GT, LTOE or GTOE."))
        .attribute("evaluation_periods", number("For how many periods of five minutes it must hold."));
    Block::new("Adds or removes nodes by load.")
        .attribute("name", text("A name that is unique in the group."))
        .attribute("description", Attribute::optional(Type::String, "What it is for."))
        .attribute("adjustment_type", text("scale_out or scale_in."))
        .attribute("scaling_adjustment", number("How many nodes it adds or removes, from 1 to 100."))
        .attribute("cool_down_minutes", number("How long no rule acts afterwards."))
        .block("trigger", Nested::at_most_one(trigger).required())
}

fn script() -> Block {
    let active_master = "Whether, of the masters, only the active one runs it. False by default.";
    Block::new("A script that runs around each resize.")
        .attribute("name", text("A name that is unique in the cluster."))
        .attribute("uri", text("The script's path, in OBS or on the node."))
        .attribute("parameters", Attribute::optional(Type::String, "The script's arguments."))
        .attribute("nodes", Attribute::required(Type::list(Type::String), "The node groups that run it."))
        .attribute("active_master", Attribute::optional_computed(Type::Bool, active_master))
        .attribute(
            "action_stage",
            text("before_scale_out, before_scale_in, after_scale_out or after_scale_in."),
        )
        .attribute("fail_action", text("What follows its failure: continue or errorout."))
}

pub fn validate(call: &Call, config: &Value) {
    checks::name_and_region(call, config, 1..=64);
    for name in ["cluster_id", "node_group"] {
        if let Some(text) = config[name].as_str().filter(|text| !checks::is_identifier(text)) {
            call.report(invalid(name, format!("{text:?} is not letters, digits, `-` and `_`.")));
        }
    }
    validate_capacity(call, config, &Path::default());
    let is_absent = |name: &str| config[name] == Value::List(Vec::new());
    if config["auto_scaling_enable"].as_bool() == Some(true)
        && is_absent("rules")
        && is_absent("resources_plans")
    {
        call.report(invalid(
            "auto_scaling_enable",
            "An enabled policy needs a `rules` or a `resources_plans` block.",
        ));
    }

    let blocks =
        |name: &'static str| (0..config[name].items().len()).map(move |index| Path::new(name).index(index));
    for plan in blocks("resources_plans") {
        validate_capacity(call, config, &plan);
        for time in ["start_time", "end_time"].map(|name| plan.attribute(name)) {
            if config.at(&time).as_str().is_some_and(|text| minute_of_day(text).is_none()) {
                call.report(invalid(time, "It must be a time from 0:00 to 23:59."));
            }
        }
    }
    let mut names = BTreeSet::new();
    for rule in blocks("rules") {
        if config.at(&rule)["name"].as_str().is_some_and(|name| !names.insert(name)) {
            call.report(invalid(rule.attribute("name"), "Another rule has this name."));
        }
        one_of(call, config, rule.attribute("adjustment_type"), &["scale_out", "scale_in"]);
        checks::whole_number(call, config, rule.attribute("scaling_adjustment"), 1..=100);
        checks::whole_number(call, config, rule.attribute("cool_down_minutes"), 0..=10_080);
        let trigger = rule.attribute("trigger").index(0);
        one_of(call, config, trigger.attribute("comparison_operator"), &["LT", "GT", "LTOE", "GTOE"]);
        checks::whole_number(call, config, trigger.attribute("evaluation_periods"), 1..=288);
    }
    for script in blocks("exec_scripts") {
        let stages = ["before_scale_out", "before_scale_in", "after_scale_out", "after_scale_in"];
        one_of(call, config, script.attribute("action_stage"), &stages);
        one_of(call, config, script.attribute("fail_action"), &["continue", "errorout"]);
    }
}

pub fn minute_of_day(time: &str) -> Option<u32> {
    let (hour, minute) = time.split_once(':')?;
    let (hour, minute): (u32, u32) = (hour.parse().ok()?, minute.parse().ok()?);
    (hour < 24 && minute < 60).then(|| hour * 60 + minute)
}

fn validate_capacity(call: &Call, config: &Value, block: &Path) {
    let [least, most] = ["min_capacity", "max_capacity"].map(|name| block.attribute(name));
    if config.at(&most).as_i64().is_some_and(|most| config.at(&least).as_i64() > Some(most)) {
        call.report(invalid(most.clone(), "It must be at least `min_capacity`."));
    }
    checks::whole_number(call, config, least, CAPACITY);
    checks::whole_number(call, config, most, CAPACITY);
}

fn one_of(call: &Call, config: &Value, path: Path, allowed: &[&str]) {
    if let Some(text) = config.at(&path).as_text().filter(|text| !allowed.contains(text)) {
        call.report(invalid(path, format!("{text:?} is not one of {}.", allowed.join(", "))));
    }
}
