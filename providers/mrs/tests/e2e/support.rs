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
