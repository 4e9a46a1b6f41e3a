//! Changes in the console, and edits that a cluster survives.

use serde_json::json;
use testbed::on_both_clis;

use crate::stand_in::{Cloud, Fault};
use crate::support::{cluster, custom_cluster, custom_nodes, declare, nodes, with, workspace};

const MASTER: &str = "master_node_default_group";
const TASK: &str = "task_node_analysis_group";

#[test]
fn no_change_in_the_console_replaces_a_cluster() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let groups = [custom_nodes("hot", 3), custom_nodes("cold", 3)];
        declare(&workspace, "mrs_cluster", &[custom_cluster("etl", &groups)]);
        workspace.apply();
        {
            let mut world = cloud.world();
            let cluster = world.cluster("etl");
            (*cluster.nodes("hot"), *cluster.nodes("cold"), *cluster.nodes(MASTER)) =
                (json!(5), json!(1), json!(3));
            cluster.group(MASTER)["node_size"] = json!("c7.large");
            let added = with(cluster.group("cold").clone(), json!({"group_name": "new"}));
            cluster.request["node_groups"].as_array_mut().unwrap().push(added);
            cluster.request["cluster_name"] = json!("renamed");
            world.fail_once("PUT cluster-name", Fault::LoseReply);
            world.fail_once("POST /shrink", Fault::LoseReply);
        }
        let outcome = workspace.apply();
        outcome.assert_says("0 added, 1 changed, 0 destroyed").assert_says("differs from its configuration");
        outcome.assert_says(r#"master_nodes[0].flavor is "c7.large" master_nodes[0].node_number is 3"#);
        let sizes =
            || ["hot", "cold", "new", MASTER].map(|name| cloud.world().cluster("etl").nodes(name).clone());
        assert_eq!(sizes(), [3, 3, 1, 3]);

        // The configuration catches up with the console, drops a group, and grows the masters.
        let masters = json!({"master_nodes": with(nodes(5), json!({"flavor": "c7.large"}))});
        let groups = [custom_nodes("new", 2), custom_nodes("hot", 3)];
        declare(&workspace, "mrs_cluster", &[with(custom_cluster("etl", &groups), masters)]);
        workspace.apply().assert_says("0 added, 1 changed, 0 destroyed");
        assert_eq!(sizes(), [3, 0, 2, 5]);
        assert_eq!(
            workspace.attributes("mrs_cluster.etl")["custom_nodes"][0]["host_ips"],
            json!(["10.0.3.1", "10.0.3.2"])
        );
        workspace.assert_empty_plan().assert_lacks("differs from its configuration");
        assert_eq!(
            ["POST /shrink", "POST /expand", "PUT cluster_infos"].map(|call| cloud.world().count(call)),
            [2, 3, 0]
        );
    });
}

#[test]
fn task_groups_are_added_changed_emptied_and_removed_in_place() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        declare(&workspace, "mrs_cluster", &[cluster("etl")]);
        workspace.apply();
        let larger = |count| with(nodes(count), json!({"flavor": "c7.large"}));
        for (analysis, streaming, size, flavor, total) in [
            (nodes(2), nodes(1), 2, "c6.large", 8),
            (larger(3), nodes(0), 3, "c7.large", 8),
            (json!(null), nodes(0), 0, "c7.large", 5),
        ] {
            let tasks = json!({"analysis_task_nodes": analysis, "streaming_task_nodes": streaming});
            declare(&workspace, "mrs_cluster", &[with(cluster("etl"), tasks)]);
            let outcome = workspace.apply();
            outcome.assert_says("0 added, 1 changed, 0 destroyed");
            assert_eq!(outcome.says("The task nodes will be replaced"), size == 3);
            let group = cloud.world().cluster("etl").group(TASK).clone();
            assert_eq!(json!([group["node_num"], group["node_size"]]), json!([size, flavor]));
            assert_eq!(workspace.attributes("mrs_cluster.etl")["total_node_number"], total);
        }
        workspace.assert_empty_plan();
    });
}

#[test]
fn on_open_telekom_cloud_hosts_are_found_and_custom_groups_are_resized() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let custom = custom_cluster("custom", &[custom_nodes("hot", 3)]);
        declare(
            &workspace,
            "mrs_cluster",
            &[with(cluster("etl"), json!({"analysis_task_nodes": nodes(1)})), custom],
        );
        workspace.apply();
        cloud.world().clusters.iter_mut().for_each(|cluster| cluster.is_telekom = true);
        *cloud.world().cluster("custom").nodes("hot") = json!(0);

        workspace.apply().assert_says("0 added, 1 changed, 0 destroyed");
        let three = json!(["10.0.1.1", "10.0.1.2", "10.0.1.3"]);
        let etl = workspace.attributes("mrs_cluster.etl");
        assert_eq!(etl["analysis_core_nodes"][0]["host_ips"], three);
        assert_eq!(etl["analysis_task_nodes"][0]["host_ips"], json!(["10.0.2.1"]));
        assert_eq!(workspace.attributes("mrs_cluster.custom")["custom_nodes"][0]["host_ips"], three);
        workspace.assert_empty_plan();
    });
}
