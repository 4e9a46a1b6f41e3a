//! The life of a cluster.

use serde_json::json;
use testbed::on_both_clis;

use crate::stand_in::{Cloud, Fault, Reply};
use crate::support::{
    MANAGER_PASSWORD, cluster, custom_cluster, custom_nodes, declare, diskless_nodes, nodes, setup,
    spark_job, with, workspace,
};

const CORE: &str = "core_node_analysis_group";
const TASK: &str = "task_node_analysis_group";

#[test]
fn creates_resizes_tags_and_deletes_through_lost_replies() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let first = json!({"tags": {"a": "1", "b": "2"}, "analysis_task_nodes": diskless_nodes(120), "eip_id": "eip-1"});
        let first = with(cluster("etl"), first);
        declare(&workspace, "mrs_cluster", std::slice::from_ref(&first));
        cloud.world().fail_once("POST cluster_version", Fault::LoseReply);
        workspace.apply().assert_lacks(MANAGER_PASSWORD);
        let made = workspace.attributes("mrs_cluster.etl");
        assert_eq!(made["master_nodes"][0]["host_ips"], json!(["10.0.0.1", "10.0.0.2"]));
        assert_eq!(made["analysis_task_nodes"][0]["host_ips"][119], "10.0.2.120");
        assert_eq!(
            [&made["status"], &made["public_ip"], &made["create_time"]],
            ["running", "192.0.2.7", "2024-01-02T03:04:05Z"]
        );

        {
            let mut world = cloud.world();
            world.cluster("etl").tags.insert("theirs".into(), "x".into());
            *world.cluster("etl").nodes(TASK) = json!(0);
            world.fail_once(&format!("PUT {CORE}"), Fault::LoseReply);
        }
        let second = json!({
            "tags": {"a": "3"}, "analysis_core_nodes": nodes(5),
            "manager_admin_pwd": null, "manager_admin_pwd_wo": MANAGER_PASSWORD,
        });
        let second = with(first, second);
        declare(&workspace, "mrs_cluster", std::slice::from_ref(&second));
        workspace.write("data.tf", r#"data "mrs_cluster" "found" { name = mrs_cluster.etl.name }"#);
        workspace.apply();
        workspace.assert_empty_plan();
        let found = workspace.attributes("data.mrs_cluster.found");
        assert_eq!(json!([found["id"], found["total_node_number"]]), json!([made["id"], 127]));
        assert_eq!(found["tags"], json!({"a": "3", "theirs": "x"}));
        assert_eq!(cloud.world().count(&format!("PUT {TASK} task_node_info")), 1);

        cloud.world().cluster("etl").is_out_of_quota = true;
        declare(&workspace, "mrs_cluster", &[with(second, json!({"analysis_core_nodes": nodes(9)}))]);
        workspace.apply_fails().assert_says("scaling-error").assert_says("Insufficient ECS quota");
        assert_eq!(workspace.attributes("mrs_cluster.etl")["analysis_core_nodes"][0]["node_number"], 5);

        workspace.destroy();
        let world = cloud.world();
        assert_eq!(world.clusters.iter().map(|cluster| cluster.state).collect::<Vec<_>>(), ["terminated"]);
    });
}

#[test]
fn a_failed_cluster_stays_in_state_and_a_deleted_one_leaves_it() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let good = with(
            cluster("good"),
            json!({"eip_id": "", "safe_mode": false, "node_key_pair": null, "node_admin_pwd": "Root-1"}),
        );
        declare(&workspace, "mrs_cluster", &[cluster("fail"), good]);
        declare(
            &workspace,
            "mrs_job",
            &[with(spark_job("${mrs_cluster.good.id}", "hold"), json!({"wait": false}))],
        );
        workspace.apply_fails().assert_says("is failed").assert_says("Insufficient ECS quota");
        assert!(workspace.is_tainted("mrs_cluster.fail"));
        assert_eq!(cloud.world().cluster("good").request["login_mode"], "PASSWORD");

        cloud.world().cluster("good").state = "terminated";
        let changes =
            [("mrs_cluster.fail", "replace"), ("mrs_cluster.good", "create"), ("mrs_job.hold", "replace")];
        workspace.plan().assert_changes(&changes);
        workspace.destroy().assert_says("only removed from state");
    });
}

#[test]
fn a_protected_or_prepaid_cluster_is_neither_replaced_nor_deleted() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let protected = with(cluster("protected"), json!({"deletion_protection": true}));
        let prepaid = custom_cluster("prepaid", &[custom_nodes("hot", 3)]);
        declare(&workspace, "mrs_cluster", &[protected, prepaid, cluster("plain")]);
        workspace.apply();
        cloud.world().cluster("prepaid").is_prepaid = true;

        workspace.edit("mrs_cluster.tf.json", "LTS.1", "LTS.2");
        workspace.edit(
            "mrs_cluster.tf.json",
            r#""deletion_protection": true"#,
            r#""deletion_protection": false"#,
        );
        let outcome = workspace.plan_fails();
        outcome
            .assert_says("Cannot replace MRS cluster protected")
            .assert_says("apply that change alone first");
        outcome
            .assert_says("Cannot replace MRS cluster prepaid")
            .assert_says("Unsubscribe in the billing console");
        outcome.assert_says("MRS cluster plain will be destroyed and created again");
        outcome.assert_says("This needs a new cluster: version Everything on its disks");

        workspace.edit("mrs_cluster.tf.json", "LTS.2", "LTS.1");
        let outcome = workspace.run(&["plan", "-destroy"]).assert_failure();
        outcome
            .assert_says("Cannot delete MRS cluster protected")
            .assert_says("`deletion_protection = true`");
        outcome.assert_says("Cannot delete MRS cluster prepaid").assert_says("It is prepaid");
        let replace = ["apply", "-auto-approve", "-replace=mrs_cluster.prepaid"];
        workspace.run(&replace).assert_failure().assert_says("Cannot delete MRS cluster prepaid");
        assert_eq!(cloud.world().count("DELETE"), 0);

        let grown = custom_cluster("prepaid", &[custom_nodes("hot", 4)]);
        declare(&workspace, "mrs_cluster", &[cluster("protected"), grown]);
        workspace.apply_fails().assert_says("order CS2401020304").assert_says("Pay or cancel");
        cloud.world().cluster("prepaid").state = "terminated";
        workspace.destroy();
        assert!(cloud.world().clusters.iter().all(|cluster| cluster.state == "terminated"));
    });
}

#[test]
fn a_failed_read_is_retried_and_taints_nothing() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let mut workspace = workspace(cli, &cloud);
        let failed = |code| Reply::error(400, code, "Failed to obtain it.");
        let fail_once = |pattern: &str, code| cloud.world().fail_once(pattern, Fault::Answer(failed(code)));
        let etl = with(with(cluster("etl"), setup()), json!({"tags": {"a": "1"}}));
        declare(&workspace, "mrs_cluster", std::slice::from_ref(&etl));
        fail_once("GET cluster_infos clusterName", "12000041");
        fail_once("GET cluster_infos/", "12000023");
        cloud.world().outages = vec![("GET /hosts".into(), Reply::missing_policy())];
        let outcome = workspace.env("TF_LOG_PROVIDER", "info").apply();
        outcome.assert_says("Cannot read the hosts of MRS cluster etl").assert_says("lacks a policy");
        outcome.assert_says("Trying again, because the service answered 12000023");
        outcome
            .assert_says("MRS cluster etl is starting: Creating VM")
            .assert_says("MRS cluster etl is running");
        assert!(!workspace.is_tainted("mrs_cluster.etl"));
        assert_eq!(cloud.world().gateway.bad_signatures, 0, "12000136 is no reason to sign in another way");
        assert_eq!(cloud.world().cluster("etl").request["vpc_id"], "vpc-1");

        // The second cluster's details cannot be read until its time is up.
        let second = with(cluster("second"), json!({"timeouts": {"create": "4s"}}));
        declare(&workspace, "mrs_cluster", &[etl, second]);
        cloud.world().outages = vec![("GET cluster_infos/ 000000000002".into(), failed("12000023"))];
        fail_once("GET /hosts", "12000019");
        let outcome = workspace.unset_env("TF_LOG_PROVIDER").apply_fails();
        outcome.assert_says("Stopped waiting for MRS cluster second").assert_says("keeps it");
        assert_eq!(workspace.attributes("mrs_cluster.etl")["master_nodes"][0]["host_ips"][1], "10.0.0.2");

        cloud.world().outages.clear();
        workspace.edit("mrs_cluster.tf.json", "4s", "1h");
        workspace.apply().assert_says("MRS cluster second is kept");
        assert_eq!(["POST cluster_version", "DELETE"].map(|call| cloud.world().count(call)), [2, 0]);
        workspace.assert_empty_plan();
    });
}

#[test]
fn mistakes_in_a_cluster_are_caught_before_any_call() {
    let cloud = Cloud::start();
    let workspace = workspace(testbed::Cli::Terraform, &cloud);
    let script = json!({"name": "a", "uri": "/a.sh", "nodes": [], "fail_action": "stop"});
    let database =
        json!({"component_name": "Hive", "role_type": "hive_metastore", "source_type": "RDS_MYSQL"});
    let mistakes = json!({
        "bootstrap_scripts": [script, script], "external_datasources": [database],
        "analysis_core_nodes": nodes(0), "node_admin_pwd": MANAGER_PASSWORD,
    });
    declare(&workspace, "mrs_cluster", &[with(cluster("etl"), mistakes)]);
    let outcome = workspace.plan_fails();
    for words in [
        "Another script has this name",
        "continue or errorout",
        "Name the node groups",
        "unless `source_type`",
        "from 1 to 500",
        "Set exactly one of",
    ] {
        outcome.assert_says(words);
    }
    outcome.assert_lacks(MANAGER_PASSWORD);
    assert!(cloud.world().requests.is_empty());
}

#[cfg(unix)]
#[test]
fn after_ctrl_c_the_next_apply_waits_for_the_same_cluster() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        declare(&workspace, "mrs_cluster", &[cluster("hold")]);
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("it is starting", || cloud.world().clusters.len() == 1);
        apply.interrupt().assert_says("Stopped waiting for MRS cluster hold");

        workspace.run(&["plan", "-out=resume"]).assert_success().assert_says("0 to add, 1 to change");
        cloud.world().cluster("hold").state = "running";
        workspace.run(&["apply", "resume"]).assert_success();
        assert_eq!(workspace.attributes("mrs_cluster.hold")["status"], "running");
        workspace.assert_empty_plan();
    });
}
