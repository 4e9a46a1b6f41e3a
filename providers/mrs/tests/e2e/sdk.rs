//! Huawei's own SDK as the oracle for signatures, for requests, and for the stand-in itself.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::Command;

use serde_json::{Value as Json, json};
use terraform_provider_mrs::signer::{Form, Signable};
use testbed::{Cli, Python};

use crate::stand_in::{ACCESS_KEY, Cloud, PROJECT, REGION, SECRET_KEY, USER};
use crate::support::{
    MANAGER_PASSWORD, cluster, custom_nodes, declare, declare_policy, nodes, scaling_policy, setup, with,
    workspace,
};

const JAR: &str = "s3a://b/app.jar";
const SCRIPT: &str = "s3a://b/q.sql";

fn sdk(mode: &str, endpoint: &str, steps: &[Json]) -> Vec<Json> {
    let python = Python::with(&["huaweicloudsdkcore==3.1.219", "huaweicloudsdkmrs==3.1.219"]);
    let keys = json!({"access_key": ACCESS_KEY, "secret_key": SECRET_KEY, "project_id": PROJECT});
    let mut task = tempfile::tempfile().unwrap();
    write!(task, "{}", with(keys, json!({"endpoint": endpoint, "steps": steps}))).unwrap();
    task.rewind().unwrap();
    let output = Command::new(python.program("python"))
        .args(["-I", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/sdk.py"), mode])
        .env("no_proxy", "127.0.0.1")
        .stdin(task)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn our_signatures_are_the_sdks() {
    const DATE: &str = "20300405T060708Z";
    const PIECES: [&str; 12] = ["a", "Z", "a-b", "é", "集群", " ", "+", "%", "*~", "=&?", ":@", ""];
    let mut rng = fastrand::Rng::with_seed(167);
    let (mut ours, mut requests) = (Vec::new(), Vec::new());
    for _ in 0..300 {
        let (segments, pairs, extras) = (rng.usize(..4), rng.usize(..5), rng.usize(..4));
        let mut url: reqwest::Url =
            rng.choice(["https://mrs.example", "http://127.0.0.1:8443"]).unwrap().parse().unwrap();
        let method = rng.choice(["GET", "POST", "DELETE"]).unwrap();
        let mut text = || [rng.choice(PIECES).unwrap(), rng.choice(PIECES).unwrap()].concat();
        url.path_segments_mut().unwrap().extend((0..segments).map(|_| text()));
        url.query_pairs_mut().extend_pairs((0..pairs).map(|_| (format!("k{}", text()), text())));
        let (body, note) = (text(), text());
        let headers =
            &[("Content-Type", "application/json"), ("X-NOTE", note.as_str()), ("X_Unsigned", "1")][..extras];

        let signable = Signable { method, url: &url, date: DATE, headers, body: body.as_bytes() };
        ours.push(signable.authorization(ACCESS_KEY, SECRET_KEY, Form::Plain));
        let headers: Json = headers.iter().copied().chain([("X-Sdk-Date", DATE)]).collect();
        requests.push(json!({"method": method, "url": url.as_str(), "headers": headers, "body": body}));
    }
    let theirs = sdk("sign", "", &requests);
    for (index, request) in requests.iter().enumerate() {
        assert_eq!(ours[index], theirs[index], "{request}");
    }
}

/// For each type: our arguments, those of its v2 request, and the fields of its v1.1 request if it has one.
fn job_types() -> [(&'static str, Json, Json, Json); 9] {
    let program =
        |options: Json| json!({"program_path": JAR, "program_parameters": options, "parameters": "in  out"});
    let script = |number: u8| json!({"job_type": number, "jar_path": SCRIPT, "hive_script_path": SCRIPT});
    [
        (
            "SparkSubmit",
            program(json!({"--class": "a.B"})),
            json!(["--class", "a.B", "--master", "yarn", "--deploy-mode", "cluster", JAR, "in", "out"]),
            json!({"job_type": 2, "jar_path": JAR, "arguments": "a.B in out"}),
        ),
        (
            "MapReduce",
            program(Json::Null),
            json!([JAR, "in", "out"]),
            json!({"job_type": 1, "jar_path": JAR, "arguments": "in out"}),
        ),
        (
            "DistCp",
            json!({"arguments": ["s3a://b/in", "/user/a b"]}),
            json!(["s3a://b/in", "/user/a b"]),
            json!({"job_type": 5, "input": "s3a://b/in", "output": "/user/a b", "file_action": "import"}),
        ),
        ("HiveScript", json!({"sql": SCRIPT}), json!([SCRIPT]), script(3)),
        ("SparkScript", json!({"sql": SCRIPT}), json!([SCRIPT]), script(6)),
        ("HiveSql", json!({"sql": "show tables;"}), json!(["show tables;"]), Json::Null),
        (
            "SparkSql",
            json!({"sql": "select 1", "repeated_parameters": {"--hivevar": ["b=1", "a=2"]}}),
            json!(["--hivevar", "b=1", "--hivevar", "a=2", "select 1"]),
            Json::Null,
        ),
        (
            "SparkPython",
            json!({"program_path": "/a.py", "parameters": ""}),
            json!(["--master", "yarn", "--deploy-mode", "cluster", "/a.py"]),
            Json::Null,
        ),
        (
            "Flink",
            program(json!({"-ynm": "n"})),
            json!(["run", "-d", "-ynm", "n", "-m", "yarn-cluster", JAR, "in", "out"]),
            Json::Null,
        ),
    ]
}

/// The stand-in numbers what it makes in order.
fn id(number: usize) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

/// A stand-in whose first cluster has v2 and Kerberos, and whose second has v1.1 only.
fn cloud() -> Cloud {
    let cloud = Cloud::start();
    cloud.world().add_cluster("new", "MRS 3.1.0-LTS.1", "KERBEROS");
    cloud.world().add_cluster("old", "MRS 2.0.1", "SIMPLE");
    cloud
}

/// Each distinct request to MRS, without the ids in it.
fn requests(cloud: &Cloud) -> BTreeSet<String> {
    let world = cloud.world();
    let to_mrs =
        world.requests.iter().filter(|each| each.path.starts_with("/v2/") || each.path.starts_with("/v1.1/"));
    let spell = |request: &crate::stand_in::Request| {
        let query: BTreeSet<_> = request.query.iter().collect();
        let (project, content) = (&request.headers["x-project-id"], &request.headers["content-type"][..16]);
        let mut body = request.json();
        // Huawei's Go client and its Terraform provider send this, but the Python SDK has no field for it.
        body.as_object_mut().map(|fields| fields.remove("vpc_id"));
        let text = format!("{} {} {query:?} {project} {content} {body}", request.method, request.path);
        (1..40).fold(text, |text, number| text.replace(&id(number), "ID"))
    };
    to_mrs.map(spell).collect()
}

fn step(call: &str, arguments: Json) -> Json {
    json!({"call": call, "with": arguments})
}

fn cluster_steps() -> Vec<Json> {
    let group = |name, count| {
        json!({
            "group_name": name, "node_num": count, "node_size": "c6.large", "data_volume_count": 1,
            "root_volume": {"type": "SAS", "size": 480}, "data_volume": {"type": "SSD", "size": 600},
        })
    };
    let hot = with(group("hot", 3), json!({"assigned_roles": ["DataNode", "NodeManager"]}));
    let create = json!({
        "cluster_name": "etl", "cluster_version": "MRS 3.1.0-LTS.1", "cluster_type": "CUSTOM", "region": REGION,
        "charge_info": {"charge_mode": "postPaid"}, "availability_zone": "eu-west-0a", "vpc_name": "vpc-1-name",
        "subnet_id": "subnet-1", "subnet_name": "subnet-1-name", "components": "Hadoop,Spark2x",
        "safe_mode": "KERBEROS", "manager_admin_password": MANAGER_PASSWORD, "login_mode": "KEYPAIR",
        "node_keypair_name": "ops", "log_collection": 1, "tags": [{"key": "a", "value": "1"}],
        "node_groups": [group("master_node_default_group", 2), group("core_node_analysis_group", 3), hot],
        "mrs_ecs_default_agency": "MRS_ECS_DEFAULT_AGENCY", "enterprise_project_id": "ep-1",
        "bootstrap_scripts": [with(setup()["bootstrap_scripts"][0].take(), json!({"before_component_start": false}))],
        "component_configs": [{"component_name": "Hive", "configs": setup()["component_configs"][0]["configs"]}],
        "external_datasources": [
            {"component_name": "Hive", "role_type": "hive_metastore", "source_type": "RDS_MYSQL", "connector_id": "c-1"},
            {"component_name": "Ranger", "role_type": "ranger_data", "source_type": "LOCAL_DB"},
        ],
    });
    let resize = json!({"scale_type": "scale_out", "node_id": "node_orderadd", "node_group": "core_node_analysis_group", "instances": 1});
    let add_tasks = with(
        resize.clone(),
        json!({
            "node_group": "task_node_analysis_group",
            "task_node_info": {"node_size": "c6.large", "data_volume_type": "SSD", "data_volume_size": 600, "data_volume_count": 1},
        }),
    );
    let expand =
        json!({"node_group_name": "master_node_default_group", "count": 1, "skip_bootstrap_scripts": false});
    let on_it = |call, rest| step(call, with(json!({"cluster_id": id(3)}), rest));
    let tags = |action, key| json!({"body": {"action": action, "tags": [{"key": key, "value": "1"}]}});
    let page = json!({"current_page": "1", "page_size": "100"});
    let policy = |settings| json!({"body": {"node_group": "task_node_analysis_group", "auto_scaling_policy": settings}});
    let disabled = json!({"auto_scaling_enable": false, "exec_scripts": []});
    let kafka = json!({"component": "Kafka", "node_groups": [{"name": "hot", "assigned_roles": ["Broker"]}]});
    vec![
        step("v2.create_cluster", json!({"body": create})),
        on_it("v1.show_cluster_details", json!({})),
        on_it("v1.update_cluster_scaling", json!({"body": {"parameters": resize}})),
        on_it("v1.show_cluster_details", json!({})),
        on_it("v1.list_hosts", page.clone()),
        on_it("v1.batch_delete_cluster_tags", tags("delete", "a")),
        on_it("v1.batch_create_cluster_tags", tags("create", "b")),
        on_it("v1.list_cluster_tags", json!({})),
        step("v1.list_clusters", with(page, json!({"cluster_name": "etl", "cluster_state": "existing"}))),
        on_it("v2.update_cluster_name", json!({"body": {"cluster_name": "renamed"}})),
        on_it("v2.expand_cluster", json!({"body": expand})),
        on_it("v1.show_cluster_details", json!({})),
        on_it("v2.shrink_cluster", json!({"body": {"node_group_name": "hot", "count": 2}})),
        on_it("v1.show_cluster_details", json!({})),
        on_it("v1.update_cluster_scaling", json!({"body": {"parameters": add_tasks}})),
        on_it("v1.show_cluster_details", json!({})),
        on_it("v1.create_scaling_policy", policy(scaling_policy())),
        on_it("v2.show_auto_scaling_policy", json!({})),
        on_it("v1.create_scaling_policy", policy(with(scaling_policy(), disabled))),
        on_it("v2.add_component", json!({"body": {"components_install_mode": [kafka]}})),
        on_it("v2.list_security_rule_status", json!({})),
        on_it("v1.delete_cluster", json!({})),
    ]
}

fn job_steps() -> Vec<Json> {
    let on_new = |call, rest| step(call, with(json!({"cluster_id": id(1)}), rest));
    let mut steps = vec![
        on_new("v2.update_sync_iam_user", json!({"body": {"is_all_sync": false, "user_names": [USER]}})),
        on_new("v2.list_sync_status", json!({})),
        on_new("v2.show_sync_iam_user", json!({})),
    ];
    for (kind, _, v2, v1) in job_types() {
        let name = format!("hold-{kind}");
        steps.push(on_new(
            "v2.create_execute_job",
            json!({"body": {"job_type": kind, "job_name": name, "arguments": v2}}),
        ));
        steps.push(on_new(
            "v2.show_job_exe_list_new",
            json!({"job_name": name, "limit": "100", "offset": "1"}),
        ));
        if !v1.is_null() {
            let job = json!({"job_name": name, "cluster_id": id(2)});
            steps.push(step("v1.create_and_execute_job", json!({"body": with(v1, job.clone())})));
            steps.push(step(
                "v1.list_execute_job",
                with(job, json!({"page_size": "100", "current_page": "1"})),
            ));
        }
    }
    steps.extend([
        on_new("v2.stop_job", json!({"job_execution_id": id(4)})),
        on_new("v2.show_single_job_exe", json!({"job_execution_id": id(4)})),
        on_new("v2.batch_delete_jobs", json!({"body": {"job_id_list": [id(4)]}})),
        on_new("v2.show_single_job_exe", json!({"job_execution_id": id(4)})),
        step("v1.show_job_exes", json!({"job_exe_id": id(5)})),
        step("v1.delete_job_execution", json!({"job_execution_id": id(5)})),
    ]);
    steps
}

#[test]
fn the_sdk_understands_the_stand_in_and_sends_what_we_send() {
    let theirs = cloud();
    let replies = sdk("call", theirs.url(), &[cluster_steps(), job_steps()].concat());
    assert_eq!(theirs.world().gateway.bad_signatures, 0);
    assert_eq!(replies[3]["cluster"]["node_groups"][1]["node_num"], 4);
    assert_eq!(replies[3]["cluster"]["bootstrap_scripts"][0]["uri"], "obs://b/tune.sh");
    assert_eq!(replies[3]["cluster"]["billing_type"], "12");
    assert_eq!(replies[17]["body"][0]["auto_scaling_policy"]["rules"][0]["trigger"]["metric_value"], "75.00");
    assert_eq!(replies[4]["hosts"][5]["ip"], "10.0.1.4");
    assert_eq!(replies[replies.len() - 5]["job_detail"]["job_result"], "KILLED");
    assert_eq!(replies[replies.len() - 2]["job_execution"]["arguments"], "a.B in out");
    // The job that was deleted is gone, and the one that still runs cannot be deleted.
    assert_eq!(
        replies.iter().filter_map(|reply| reply["error_code"].as_str()).collect::<Vec<_>>(),
        ["0176", "0183"]
    );

    let ours = cloud();
    let workspace = workspace(Cli::Terraform, &ours);
    let mut jobs = serde_json::Map::new();
    for (kind, arguments, _, v1) in job_types() {
        let job = with(
            arguments,
            json!({"name": format!("hold-{kind}"), "type": kind, "wait": false, "sync_iam_user": true}),
        );
        for cluster in if v1.is_null() { 1..=1 } else { 1..=2 } {
            jobs.insert(format!("{kind}{cluster}"), with(job.clone(), json!({"cluster_id": id(cluster)})));
        }
    }
    workspace.write("jobs.tf.json", json!({"resource": {"mrs_job": jobs}}).to_string());
    let first = with(
        with(cluster("etl"), setup()),
        json!({"type": "CUSTOM", "tags": {"a": "1"}, "custom_nodes": custom_nodes("hot", 3)}),
    );
    declare(&workspace, "mrs_cluster", std::slice::from_ref(&first));
    workspace.apply();
    let changes = json!({
        "tags": {"b": "1"}, "master_nodes": nodes(3), "analysis_core_nodes": nodes(4),
        "analysis_task_nodes": nodes(1), "component_list": ["Hadoop", "Spark2x", "Kafka"],
        "custom_nodes": with(custom_nodes("hot", 1), json!({"assigned_roles": ["DataNode", "NodeManager", "Broker"]})),
    });
    declare_policy(&workspace, scaling_policy());
    declare(&workspace, "mrs_cluster", &[with(first, changes)]);
    workspace.edit("mrs_cluster.tf.json", r#""name": "etl""#, r#""name": "renamed""#);
    workspace.apply().assert_says("1 added, 1 changed");
    // v1.1 has no such job, so the provider looks for the cause of 0167.
    let unsupported =
        json!({"name": "hold-HiveSql", "type": "HiveSql", "sql": "show tables;", "cluster_id": id(2)});
    declare(&workspace, "mrs_job", &[unsupported]);
    workspace.apply_fails().assert_says("Secure communications");
    ours.world().job("hold-SparkSql").result = Some("SUCCEEDED");
    workspace.destroy();

    let (mut ours, theirs) = (requests(&ours), requests(&theirs));
    // The SDK has no call to cancel a v1.1 job.
    ours.retain(|request| !request.contains("/cancel"));
    assert_eq!(ours.symmetric_difference(&theirs).collect::<Vec<_>>(), [""; 0]);
}
