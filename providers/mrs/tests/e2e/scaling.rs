//! `mrs_scaling_policy`, and the sizes that it gives a group.

use serde_json::json;
use testbed::on_both_clis;

use crate::stand_in::{Cloud, Fault, Reply};
use crate::support::{cluster, declare, declare_policy, import_all, nodes, scaling_policy, with, workspace};

const TASK: &str = "task_node_analysis_group";

#[test]
fn a_policy_is_kept_as_configured_and_the_sizes_that_it_sets_are_not_drift() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let etl = with(cluster("etl"), json!({"analysis_task_nodes": nodes(1)}));
        declare(&workspace, "mrs_cluster", std::slice::from_ref(&etl));
        let mut policy = scaling_policy();
        let trigger = json!({"metric_name": "YARNAppRunning", "metric_value": "1", "evaluation_periods": 3});
        let shrink = json!({"name": "shrink", "adjustment_type": "scale_in", "trigger": trigger});
        policy["rules"] = json!([policy["rules"][0], with(policy["rules"][0].clone(), shrink)]);
        declare_policy(&workspace, policy.clone());
        let busy = Reply::error(400, "12000018", "The cluster is being resized.");
        for fault in [Fault::Answer(busy), Fault::LoseReply] {
            cloud.world().fail_once("POST autoscaling-policy", fault);
        }
        workspace.apply();
        assert_eq!(cloud.world().cluster("etl").policies[TASK], policy);

        for size in [0, 7] {
            *cloud.world().cluster("etl").nodes(TASK) = json!(size);
            workspace.assert_empty_plan();
        }
        cloud.world().cluster("etl").policies.get_mut(TASK).unwrap()["max_capacity"] = json!(99);
        declare(&workspace, "mrs_cluster", &[with(etl, json!({"tags": {"a": "1"}}))]);
        workspace.apply().assert_says("max_capacity = 99 -> 10");

        // An import reads the group's size of the moment, which is no reason to resize it either.
        let id = cloud.world().cluster("etl").id.clone();
        import_all(&workspace, &[("mrs_cluster.etl", id.clone())]);
        workspace.edit("policy.tf.json", r#""max_capacity": 10"#, r#""max_capacity": 12"#);
        workspace.apply_fails().assert_says("has a scaling policy already");
        import_all(
            &workspace,
            &[("mrs_cluster.etl", id.clone()), ("mrs_scaling_policy.tasks", format!("{id}/{TASK}"))],
        );
        workspace.apply();
        workspace.assert_empty_plan();
        assert_eq!(cloud.world().count("PUT cluster_infos"), 0);

        workspace.remove("imports.tf.json");
        workspace.remove("policy.tf.json");
        workspace.apply();
        assert_eq!(cloud.world().cluster("etl").policies[TASK]["auto_scaling_enable"], false);
        workspace.apply().assert_says("node_number = 7 -> 1");
    });
}

#[test]
fn mistakes_in_a_policy_are_caught_before_any_call() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        declare(&workspace, "mrs_cluster", &[cluster("etl")]);
        let mut policy = with(scaling_policy(), json!({"min_capacity": 11}));
        policy["resources_plans"][0]["end_time"] = json!("25:00");
        policy["rules"][0]["adjustment_type"] = json!("grow");
        policy["rules"][0]["scaling_adjustment"] = json!(0.5);
        declare_policy(&workspace, policy);
        let outcome = workspace.plan_fails();
        for words in
            ["at least `min_capacity`", "0:00 to 23:59", "one of scale_out, scale_in", "from 1 to 100"]
        {
            outcome.assert_says(words);
        }
        assert!(cloud.world().requests.is_empty());
    });
}
