//! Import, and `moved` from Flexible Engine's provider.

use serde_json::{Value as Json, json};
use testbed::{Provider, Workspace, on_both_clis};

use crate::stand_in::{Cloud, REGION};
use crate::support::{
    BINARY, cluster, declare, diskless_nodes, nodes, plain_cluster, spark_job, with, workspace,
};

fn sql_job(cluster_id: &str) -> Json {
    json!({"cluster_id": cluster_id, "name": "sql", "type": "HiveSql", "sql": "select a, b, c from t"})
}

fn custom_cluster() -> Json {
    let group = |name| with(nodes(3), json!({"group_name": name, "assigned_roles": ["DataNode"]}));
    let changes = json!({
        "type": "CUSTOM", "template_id": "combined", "analysis_core_nodes": null,
        "custom_nodes": [group("hot"), group("hotter")],
    });
    with(cluster("custom"), changes)
}

#[test]
fn an_import_replaces_nothing() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let old = cloud.world().add_cluster("old", "MRS 2.0.1", "SIMPLE").id.clone();
        let job = |name, changes| with(spark_job(&id, name), changes);
        let jobs = [
            sql_job(&id),
            spark_job(&old, "legacy"),
            job("python", json!({"type": "SparkPython", "service_parameters": {"a": "1, 2", "b": "3"}})),
            job("commas", json!({"parameters": null, "arguments": ["a, b", "c d"]})),
            job("triggered", json!({"triggers": {"v": "1"}})),
        ];
        let written_only =
            json!({"manager_admin_pwd": null, "manager_admin_pwd_wo": "x", "tags": {"a": "1"}});
        declare(&workspace, "mrs_job", &jobs);
        declare(&workspace, "mrs_cluster", &[with(cluster("etl"), written_only), custom_cluster()]);
        workspace.apply();
        assert_eq!(workspace.attributes("mrs_cluster.custom")["custom_nodes"][1]["host_ips"][0], "10.0.2.1");

        let import = |to: String| {
            let made = workspace.attributes(&to);
            let parts: Vec<_> = ["cluster_id", "id"].iter().filter_map(|name| made[name].as_str()).collect();
            json!({"to": to, "id": parts.join("/")})
        };
        let addresses = jobs.iter().map(|job| format!("mrs_job.{}", job["name"].as_str().unwrap()));
        let imports: Json =
            addresses.chain(["mrs_cluster.etl".into(), "mrs_cluster.custom".into()]).map(import).collect();
        workspace.write("imports.tf.json", json!({"import": imports}).to_string());
        workspace.remove("terraform.tfstate");
        let writes = cloud.world().count("POST");

        // These two hold arguments that the service cannot give back, so state alone is updated.
        workspace.plan().assert_changes(&[("mrs_cluster.custom", "update"), ("mrs_job.triggered", "update")]);
        workspace.apply();
        workspace.assert_empty_plan();
        assert_eq!(cloud.world().count("POST"), writes);
        assert_eq!(workspace.attributes("mrs_job.legacy")["api_version"], "v1.1");

        workspace.edit("mrs_job.tf.json", r#""v": "1""#, r#""v": "2""#);
        workspace.edit("mrs_job.tf.json", "c from t", "d from t");
        workspace.edit("mrs_cluster.tf.json", "combined", "separate");
        let replaced = ["mrs_cluster.custom", "mrs_job.sql", "mrs_job.triggered"];
        workspace.plan().assert_changes(&replaced.map(|address| (address, "replace")));
    });
}

#[test]
fn a_move_from_flexible_engine_plans_nothing() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (mut workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        declare(&workspace, "mrs_job", &[spark_job(&id, "spark"), sql_job(&id)]);
        declare(
            &workspace,
            "mrs_cluster",
            &[with(cluster("etl"), json!({"analysis_task_nodes": diskless_nodes(1)}))],
        );
        workspace.apply();

        // The CLI wants a provider at the old address, and asks it for nothing but a schema.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let binary =
            folder.path().join(format!("terraform-provider-flexibleengine{}", std::env::consts::EXE_SUFFIX));
        std::fs::hard_link(BINARY, &binary).unwrap();
        let flexible_engine = Provider::built(binary);
        workspace.require(&flexible_engine);
        rewrite_state(&workspace, flexible_engine.source());

        let writes = cloud.world().count("POST");
        workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");
        workspace.assert_empty_plan();
        assert_eq!(cloud.world().count("POST"), writes);
        assert_eq!(workspace.attributes("mrs_job.sql")["result"], "SUCCEEDED");
    });
}

/// Makes the state what Flexible Engine's provider would have left, and declares the moves.
fn rewrite_state(workspace: &Workspace, source: &str) {
    let mut state = workspace.state();
    let mut moves = Vec::new();
    for resource in state["resources"].as_array_mut().unwrap() {
        let (kind, name) = (resource["type"].as_str().unwrap(), resource["name"].as_str().unwrap());
        let theirs = format!("flexibleengine_{kind}_v2");
        moves.push(json!({"from": format!("{theirs}.{name}"), "to": format!("{kind}.{name}")}));
        let oddities = match name {
            "spark" => json!({"service_parameters": {}}),
            "sql" => json!({"program_parameters": {"select a": "b"}, "sql": "c from t"}),
            _ => {
                let unset = json!({"data_volume_type": "", "data_volume_size": 0, "assigned_roles": [], "host_ips": []});
                json!({
                    "component_list": ["Hadoop", "Spark2x", "ZooKeeper"], "eip_id": "", "public_ip": "", "tags": {},
                    "analysis_task_nodes": [with(diskless_nodes(1), unset)],
                })
            }
        };
        let ours_alone = json!({"api_version": null, "result": null, "app_id": null, "region": REGION});
        let attributes = with(with(resource["instances"][0]["attributes"].take(), ours_alone), oddities);
        resource["instances"] = json!([{"schema_version": 0, "attributes": attributes}]);
        (resource["type"], resource["provider"]) = (json!(theirs), json!(format!("provider[\"{source}\"]")));
    }
    workspace.write("terraform.tfstate", state.to_string());
    workspace.write("moved.tf.json", json!({"moved": moves}).to_string());
}
