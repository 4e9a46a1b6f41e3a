//! Import, and `moved` from Huawei Cloud's and Flexible Engine's providers.

use serde_json::{Value as Json, json};
use testbed::{Provider, Workspace, on_both_clis};

use crate::stand_in::{Cloud, REGION};
use crate::support::{
    BINARY, MANAGER_PASSWORD, cluster, custom_cluster, custom_nodes, declare, declare_policy, diskless_nodes,
    import_all, nodes, plain_cluster, scaling_policy, setup, spark_job, with, workspace,
};

fn sql_job(cluster_id: &str) -> Json {
    json!({"cluster_id": cluster_id, "name": "sql", "type": "HiveSql", "sql": "select a, b, c from t"})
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
        let scripted = with(setup(), json!({"component_configs": null, "external_datasources": null}));
        let clusters = [
            with(with(cluster("etl"), scripted), written_only),
            custom_cluster("custom", &[custom_nodes("hot", 3), custom_nodes("hotter", 3)]),
            with(with(cluster("idle"), setup()), json!({"analysis_task_nodes": nodes(0)})),
        ];
        declare(&workspace, "mrs_cluster", &clusters);
        workspace.apply();
        assert_eq!(workspace.attributes("mrs_cluster.custom")["custom_nodes"][1]["host_ips"][0], "10.0.2.1");

        let import = |to: String| {
            let made = workspace.attributes(&to);
            let parts: Vec<_> = ["cluster_id", "id"].iter().filter_map(|name| made[name].as_str()).collect();
            json!({"to": to, "id": parts.join("/")})
        };
        let addresses = jobs.iter().map(|job| format!("mrs_job.{}", job["name"].as_str().unwrap()));
        let imports: Json = addresses
            .chain(["etl", "custom", "idle"].map(|name| format!("mrs_cluster.{name}")))
            .map(import)
            .collect();
        workspace.write("imports.tf.json", json!({"import": imports}).to_string());
        workspace.remove("terraform.tfstate");
        let writes = cloud.world().count("POST");

        // These hold arguments that the service cannot give back, so state alone is updated.
        let updated = ["mrs_cluster.custom", "mrs_cluster.idle", "mrs_job.triggered"];
        workspace.plan().assert_changes(&updated.map(|address| (address, "update")));
        workspace.apply().assert_says("MRS did not report `component_configs`, `external_datasources`");
        workspace.assert_empty_plan();
        assert_eq!(["POST", "PUT"].map(|method| cloud.world().count(method)), [writes, 0]);
        assert_eq!(workspace.attributes("mrs_job.legacy")["api_version"], "v1.1");

        workspace.edit("mrs_job.tf.json", r#""v": "1""#, r#""v": "2""#);
        workspace.edit("mrs_job.tf.json", "c from t", "d from t");
        workspace.edit("mrs_cluster.tf.json", "combined", "separate");
        let replaced = ["mrs_cluster.custom", "mrs_job.sql", "mrs_job.triggered"];
        workspace.plan().assert_changes(&replaced.map(|address| (address, "replace")));
    });
}

#[test]
fn an_import_keeps_every_repeated_option_and_prints_no_secret() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let options = json!({
            "program_parameters": {"--class": "a.Main", "--keytab": "OPTIONKEY"},
            "repeated_parameters": {"--conf": ["z.secret=CONFKEY", "a.size=2"]},
        });
        declare(&workspace, "mrs_job", &[with(spark_job(&id, "spark"), options)]);
        let scripts = json!({
            "bootstrap_scripts": setup()["bootstrap_scripts"], "manager_admin_pwd": null, "manager_admin_pwd_wo": "x",
        });
        declare(&workspace, "mrs_cluster", &[with(cluster("etl"), scripts)]);
        workspace.apply();
        let job = cloud.world().job("spark").id.clone();
        let sent = cloud.world().job("spark").request["arguments"].clone();
        assert_eq!(sent.as_array().unwrap()[2..6], ["--conf", "z.secret=CONFKEY", "--conf", "a.size=2"]);

        let etl = cloud.world().cluster("etl").id.clone();
        import_all(&workspace, &[("mrs_job.spark", format!("{id}/{job}")), ("mrs_cluster.etl", etl)]);
        workspace.write(
            "data.tf",
            "data \"mrs_cluster\" \"found\" { name = \"etl\" }\noutput \"found\" { value = data.mrs_cluster.found }",
        );
        let outcome = workspace.apply();
        outcome.assert_says("2 imported, 0 added, 0 changed, 0 destroyed").assert_says("obs://b/tune.sh");
        outcome.assert_says("z.secret=(sensitive value)").assert_says("a.size=(sensitive value)");
        outcome.assert_lacks("CONFKEY").assert_lacks("OPTIONKEY").assert_lacks("SCRIPTKEY");
        workspace.assert_empty_plan();

        workspace.edit("mrs_job.tf.json", "CONFKEY", "OTHERKEY");
        workspace.plan().assert_changes(&[("mrs_job.spark", "replace")]);
        workspace.edit("mrs_job.tf.json", "OTHERKEY", "(sensitive value)");
        workspace.plan_fails().assert_says("Write the real one");
    });
}

#[test]
fn a_move_from_either_provider_plans_nothing() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (mut workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let huawei_sql = with(sql_job(&id), json!({"name": "hw-sql"}));
        declare(
            &workspace,
            "mrs_job",
            &[spark_job(&id, "spark"), sql_job(&id), spark_job(&id, "hw-spark"), huawei_sql],
        );
        let clusters = [
            with(cluster("etl"), json!({"analysis_task_nodes": diskless_nodes(1)})),
            with(cluster("hw-etl"), setup()),
            custom_cluster("hw-custom", &[custom_nodes("hot", 3)]),
        ];
        declare(&workspace, "mrs_cluster", &clusters);
        declare_policy(&workspace, scaling_policy());
        workspace.edit("policy.tf.json", r#""tasks""#, r#""hw-policy""#);
        workspace.apply();

        // The CLI wants a provider at the old address, and asks it for nothing but a schema.
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let [huawei, flexible_engine] = ["huaweicloud", "flexibleengine"].map(|name| {
            let binary =
                folder.path().join(format!("terraform-provider-{name}{}", std::env::consts::EXE_SUFFIX));
            std::fs::hard_link(BINARY, &binary).unwrap();
            Provider::built(binary)
        });
        workspace.require(&huawei).require(&flexible_engine);
        rewrite_state(&workspace, &huawei, &flexible_engine);

        let writes = cloud.world().count("POST");
        workspace.apply().assert_says("0 added, 0 changed, 0 destroyed");
        workspace.assert_empty_plan();
        assert_eq!(cloud.world().count("POST"), writes);
        assert_eq!(workspace.attributes("mrs_job.sql")["result"], "SUCCEEDED");
        assert_eq!(workspace.attributes("mrs_job.hw-sql")["sql"], "select a, b, c from t");
    });
}

/// Makes the state what the old providers would have left, and declares the moves. Names with `hw-` are Huawei's.
fn rewrite_state(workspace: &Workspace, huawei: &Provider, flexible_engine: &Provider) {
    let mut state = workspace.state();
    let mut moves = Vec::new();
    for resource in state["resources"].as_array_mut().unwrap() {
        let (kind, name) = (resource["type"].as_str().unwrap(), resource["name"].as_str().unwrap());
        let (theirs, source) = match name.starts_with("hw-") {
            true => (kind.replace("mrs", "huaweicloud_mapreduce"), huawei.source()),
            false => (format!("flexibleengine_{kind}_v2"), flexible_engine.source()),
        };
        moves.push(json!({"from": format!("{theirs}.{name}"), "to": format!("{kind}.{name}")}));
        let oddities = oddities(name);
        let ours_alone = json!({"api_version": null, "result": null, "app_id": null, "region": REGION});
        let attributes = with(with(resource["instances"][0]["attributes"].take(), ours_alone), oddities);
        resource["instances"] = json!([{"schema_version": 0, "attributes": attributes}]);
        (resource["type"], resource["provider"]) = (json!(theirs), json!(format!("provider[\"{source}\"]")));
    }
    workspace.write("terraform.tfstate", state.to_string());
    workspace.write("moved.tf.json", json!({"moved": moves}).to_string());
}

/// Where an old provider's state differs from ours, going by its schema and its read function.
fn oddities(name: &str) -> Json {
    let huawei_group = |group: Json, roles: &[&str]| {
        with(group, json!({"assigned_roles": roles, "charging_mode": "", "period": 1, "resource_ids": []}))
    };
    match name {
        "spark" | "hw-spark" => json!({"service_parameters": {}, "sql": ""}),
        "sql" | "hw-sql" => json!({"program_parameters": {"select a": "b"}, "sql": "c from t"}),
        "hw-policy" => {
            let mut stored = scaling_policy();
            stored["rules"][0]["trigger"] = json!([stored["rules"][0]["trigger"]]);
            (stored["rules"][0]["description"], stored["exec_scripts"][0]["parameters"]) =
                (json!(""), json!(""));
            stored
        }
        "hw-custom" => json!({
            "custom_nodes": [huawei_group(custom_nodes("hot", 3), &["NodeManager", "DataNode", "KerberosClient"])],
            "mrs_ecs_default_agency": "", "node_admin_pass": "",
            "manager_admin_pwd": null, "manager_admin_pass": MANAGER_PASSWORD,
        }),
        "hw-etl" => {
            let mut stored = setup();
            let read =
                json!({"before_component_start": false, "execute_need_sudo_root": false, "state": "SUCCESS"});
            stored["bootstrap_scripts"][0] = with(stored["bootstrap_scripts"][0].take(), read);
            stored["external_datasources"][1]["data_connection_id"] = json!("");
            let masters = huawei_group(nodes(2), &["OMSServer:1,2"]);
            with(stored, json!({"master_nodes": [masters], "smn_notify": [], "charging_mode": null}))
        }
        _ => {
            let unset =
                json!({"data_volume_type": "", "data_volume_size": 0, "assigned_roles": [], "host_ips": []});
            json!({
                "component_list": ["Hadoop", "Spark2x", "ZooKeeper"], "eip_id": "", "public_ip": "", "tags": {},
                "analysis_task_nodes": [with(diskless_nodes(1), unset)], "bootstrap_scripts": null,
            })
        }
    }
}
