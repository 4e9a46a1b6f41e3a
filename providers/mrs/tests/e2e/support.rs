//! A workspace that is pointed at a stand-in, and configurations in JSON form.

use serde_json::{Value as Json, json};
use testbed::{Cli, Provider, Workspace, dead_end};

use crate::stand_in::{ACCESS_KEY, Cloud, REGION, SECRET_KEY};

pub const BINARY: &str = env!("CARGO_BIN_EXE_terraform-provider-mrs");
pub const MANAGER_PASSWORD: &str = "Manager-Passw0rd";

pub fn endpoints(cloud: &Cloud) -> Json {
    json!({"mrs": cloud.url(), "iam": cloud.url(), "vpc": cloud.url()})
}

/// Its credentials come from the environment, and nothing but loopback is within its reach.
pub fn workspace(cli: Cli, cloud: &Cloud) -> Workspace {
    let mut workspace = Workspace::new(cli, &Provider::built(BINARY));
    workspace.env("HW_REGION_NAME", REGION).env("OS_ACCESS_KEY", ACCESS_KEY).env("HW_SECRET_KEY", SECRET_KEY);
    workspace.env("HTTPS_PROXY", format!("http://{}", dead_end())).env("NO_PROXY", "127.0.0.1");
    workspace
        .write("provider.tf.json", json!({"provider": {"mrs": {"endpoints": endpoints(cloud)}}}).to_string());
    workspace
}

/// Adds a running cluster that has the v2 API and no Kerberos, and gives its id.
pub fn plain_cluster(cloud: &Cloud) -> String {
    cloud.world().add_cluster("plain", "MRS 3.1.0-LTS.1", "SIMPLE").id.clone()
}

/// Declares these resources of one type, each under its own `name`.
pub fn declare(workspace: &Workspace, type_name: &str, resources: &[Json]) {
    let by_name: Json = resources.iter().map(|each| (each["name"].as_str().unwrap(), each.clone())).collect();
    // A line each, since the CLI quotes the line of an error.
    workspace
        .write(format!("{type_name}.tf.json"), format!("{:#}", json!({"resource": {type_name: by_name}})));
}

/// `base` with the entries of `changes`. A null removes one.
pub fn with(mut base: Json, changes: Json) -> Json {
    let entries = base.as_object_mut().unwrap();
    entries.extend(changes.as_object().unwrap().clone());
    entries.retain(|_, value| !value.is_null());
    base
}

pub fn spark_job(cluster_id: &str, name: &str) -> Json {
    json!({
        "cluster_id": cluster_id, "name": name, "type": "SparkSubmit", "program_path": "s3a://b/app.jar",
        "program_parameters": {"--class": "a.Main"}, "parameters": "SECRETKEY s3a://b/in",
    })
}

pub fn nodes(count: u32) -> Json {
    json!({
        "flavor": "c6.large", "node_number": count, "root_volume_type": "SAS", "root_volume_size": 480,
        "data_volume_type": "SSD", "data_volume_size": 600, "data_volume_count": 1,
    })
}

pub fn diskless_nodes(count: u32) -> Json {
    with(nodes(count), json!({"data_volume_count": 0, "data_volume_type": null, "data_volume_size": null}))
}

pub fn custom_nodes(name: &str, count: u32) -> Json {
    with(nodes(count), json!({"group_name": name, "assigned_roles": ["DataNode", "NodeManager"]}))
}

/// A CUSTOM cluster with these groups besides its masters.
pub fn custom_cluster(name: &str, groups: &[Json]) -> Json {
    let changes = json!({"type": "CUSTOM", "template_id": "combined", "analysis_core_nodes": null, "custom_nodes": groups});
    with(cluster(name), changes)
}

/// The arguments that set a cluster up, as Huawei Cloud's provider spells them.
pub fn setup() -> Json {
    json!({
        "mrs_ecs_default_agency": "MRS_ECS_DEFAULT_AGENCY", "enterprise_project_id": "ep-1",
        "bootstrap_scripts": [{
            "name": "tune", "uri": "obs://b/tune.sh", "nodes": ["master_node_default_group"],
            "fail_action": "errorout", "parameters": "--key SCRIPTKEY", "active_master": true,
        }],
        "component_configs": [{"name": "Hive", "configs": [{"key": "k", "value": "", "config_file_name": "h.xml"}]}],
        "external_datasources": [
            {"component_name": "Hive", "role_type": "hive_metastore", "source_type": "RDS_MYSQL", "data_connection_id": "c-1"},
            {"component_name": "Ranger", "role_type": "ranger_data", "source_type": "LOCAL_DB"},
        ],
    })
}

pub fn cluster(name: &str) -> Json {
    json!({
        "name": name, "version": "MRS 3.1.0-LTS.1", "availability_zone": "eu-west-0a", "vpc_id": "vpc-1",
        "subnet_id": "subnet-1", "component_list": ["Hadoop", "Spark2x"], "node_key_pair": "ops",
        "manager_admin_pwd": MANAGER_PASSWORD, "master_nodes": nodes(2), "analysis_core_nodes": nodes(3),
    })
}

/// The settings of a scaling policy in which no default is left to the service.
pub fn scaling_policy() -> Json {
    let trigger = json!({"metric_name": "YARNAppPending", "metric_value": "75", "comparison_operator": "GTOE", "evaluation_periods": 1});
    json!({
        "auto_scaling_enable": true, "min_capacity": 0, "max_capacity": 10,
        "resources_plans": [{"period_type": "daily", "start_time": "1:00", "end_time": "5:00", "min_capacity": 0, "max_capacity": 8}],
        "rules": [{"name": "grow", "adjustment_type": "scale_out", "cool_down_minutes": 0, "scaling_adjustment": 2, "trigger": trigger}],
        "exec_scripts": [{
            "name": "drain", "uri": "obs://b/drain.sh", "nodes": ["task_node_analysis_group"], "active_master": false,
            "action_stage": "before_scale_in", "fail_action": "continue",
        }],
    })
}

/// Declares the scaling policy of the task group of `mrs_cluster.etl`.
pub fn declare_policy(workspace: &Workspace, settings: Json) {
    let group = json!({"cluster_id": "${mrs_cluster.etl.id}", "node_group": "task_node_analysis_group"});
    let policy = json!({"resource": {"mrs_scaling_policy": {"tasks": with(settings, group)}}});
    workspace.write("policy.tf.json", format!("{policy:#}"));
}

/// Writes `import` blocks for these addresses and ids, and removes the state.
pub fn import_all(workspace: &Workspace, imports: &[(&str, String)]) {
    let blocks: Json = imports.iter().map(|(to, id)| json!({"to": to, "id": id})).collect();
    workspace.write("imports.tf.json", json!({"import": blocks}).to_string());
    if workspace.dir().join("terraform.tfstate").exists() {
        workspace.remove("terraform.tfstate");
    }
}
