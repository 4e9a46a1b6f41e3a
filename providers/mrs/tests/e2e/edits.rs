//! Small edits that must cost a cluster none of its data.

use serde_json::json;
use testbed::on_both_clis;

use crate::stand_in::{Cloud, Fault};
use crate::support::{cluster, custom_cluster, custom_nodes, declare, import_all, nodes, with, workspace};

#[test]
fn a_new_password_changes_only_state() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let with_password = |password: &str| {
            let passwords =
                json!({"manager_admin_pwd": password, "node_admin_pwd": password, "node_key_pair": null});
            declare(&workspace, "mrs_cluster", &[with(cluster("etl"), passwords)]);
        };
        with_password("First-Passw0rd");
        workspace.apply();
        let writes = cloud.world().count("POST");
        with_password("Second-Passw0rd");
        let outcome = workspace.apply();
        outcome.assert_says("0 added, 1 changed, 0 destroyed").assert_lacks("Passw0rd");
        outcome.assert_says("The new `manager_admin_pwd` changes only state").assert_says("in MRS Manager");
        outcome.assert_says("The new `node_admin_pwd` changes only state");
        assert_eq!(cloud.world().count("POST"), writes);
        workspace.assert_empty_plan();
    });
}

#[test]
fn no_group_is_emptied_under_protection_or_by_an_import() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let declare_clusters = |groups: &[_], plain| {
            let custom = with(custom_cluster("etl", groups), json!({"deletion_protection": true}));
            declare(&workspace, "mrs_cluster", &[custom, with(cluster("plain"), plain)]);
        };
        let (hot, tasks) = (custom_nodes("hot", 3), json!({"analysis_task_nodes": nodes(2)}));
        declare_clusters(&[hot.clone(), custom_nodes("cold", 3)], tasks.clone());
        workspace.apply();
        for groups in [vec![hot.clone()], vec![hot.clone(), custom_nodes("cold", 0)]] {
            declare_clusters(&groups, tasks.clone());
            workspace.plan_fails().assert_says("Cannot empty node group cold of MRS cluster etl");
        }
        declare_clusters(&[hot.clone(), custom_nodes("cold", 3)], tasks);
        let replace = workspace.run(&["plan", "-replace=mrs_cluster.etl"]);
        replace.assert_failure().assert_says("Cannot delete MRS cluster etl");

        let [etl, plain] = ["etl", "plain"].map(|name| cloud.world().cluster(name).id.clone());
        import_all(&workspace, &[("mrs_cluster.etl", etl), ("mrs_cluster.plain", plain)]);
        declare_clusters(&[hot], json!({"analysis_core_nodes": null}));
        workspace
            .apply()
            .assert_says("Node group cold is left as it is")
            .assert_says("2 changed, 0 destroyed");
        assert_eq!(["/shrink", "PUT", "DELETE"].map(|call| cloud.world().count(call)), [0; 3]);
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_component_is_added_in_place() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let custom = custom_cluster("etl", &[custom_nodes("hot", 3)]);
        declare(&workspace, "mrs_cluster", &[custom.clone(), cluster("plain")]);
        workspace.apply();

        let roles = json!({"assigned_roles": ["DataNode", "NodeManager", "Broker"]});
        let custom = with(custom, json!({"custom_nodes": [with(custom_nodes("hot", 3), roles)]}));
        let too_many = json!({"component_list": ["Hadoop", "Spark2x", "Kafka", "Hue"]});
        declare(&workspace, "mrs_cluster", &[with(custom.clone(), too_many), cluster("plain")]);
        workspace.plan_fails().assert_says("Add one component in each apply");

        let kafka = json!({"component_list": ["Hadoop", "Spark2x", "Kafka"]});
        let custom = with(custom, kafka.clone());
        declare(&workspace, "mrs_cluster", &[custom.clone(), with(cluster("plain"), kafka)]);
        cloud.world().fail_once("POST /components Broker", Fault::LoseReply);
        let outcome = workspace.apply_fails();
        outcome.assert_says("0 to add, 2 to change, 0 to destroy").assert_says("MRS may refuse to add Kafka");
        outcome.assert_says("Cannot update MRS cluster plain").assert_says("only to a CUSTOM cluster");
        assert_eq!(workspace.attributes("mrs_cluster.etl")["components"][2]["name"], "Kafka");
        assert_eq!(
            ["POST /components Broker", "NodeManager /components"].map(|call| cloud.world().count(call)),
            [1, 0]
        );

        declare(&workspace, "mrs_cluster", &[custom, cluster("plain")]);
        workspace.assert_empty_plan();
    });
}
