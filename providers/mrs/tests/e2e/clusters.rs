//! The life of a cluster.

use serde_json::json;
use testbed::on_both_clis;

use crate::stand_in::{Cloud, Fault};
use crate::support::{MANAGER_PASSWORD, cluster, declare, diskless_nodes, nodes, spark_job, with, workspace};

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
            [("mrs_cluster.fail", "replace"), ("mrs_cluster.good", "create"), ("mrs_job.hold", "create")];
        workspace.plan().assert_changes(&changes);
        workspace.destroy().assert_says("only removed from state");
    });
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
