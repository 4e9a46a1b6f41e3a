//! Which API a job goes through, for each kind of cluster.

use serde_json::json;
use testbed::{Workspace, on_both_clis};

use crate::stand_in::{Cloud, USER};
use crate::support::{MANAGER_PASSWORD, declare, spark_job, with, workspace};

/// The name, the version, the mode, whether v2 answers, and the API used or the words of the error.
type Row = (&'static str, &'static str, &'static str, bool, Result<&'static str, &'static str>);

const TABLE: [Row; 10] = [
    ("v172", "MRS 1.7.2", "SIMPLE", false, Ok("v1.1")),
    ("v201", "MRS 2.0.1", "SIMPLE", false, Ok("v1.1")),
    ("v189-without", "MRS 1.8.9", "SIMPLE", false, Ok("v1.1")),
    ("v189-with", "MRS 1.8.9", "SIMPLE", true, Ok("v2")),
    ("v192", "MRS 1.9.2", "SIMPLE", true, Ok("v2")),
    ("v210", "MRS 2.1.0", "SIMPLE", true, Ok("v2")),
    ("v310", "MRS 3.1.0-LTS.1", "SIMPLE", true, Ok("v2")),
    (
        "v201-kerberos",
        "MRS 2.0.1",
        "KERBEROS",
        false,
        Err("MRS 2.0.1 Kerberos: on (safe_mode = true) v2 API: the service answered 0167"),
    ),
    ("v310-kerberos", "MRS 3.1.0-LTS.1", "KERBEROS", false, Err("MRS 3.1.0-LTS.1 Kerberos: on")),
    ("v310-without", "MRS 3.1.0-LTS.1", "SIMPLE", false, Err("v1.1 API: the service answered 12000085")),
];

#[test]
fn each_kind_of_cluster_runs_the_job_or_says_why_not() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let mut jobs = Vec::new();
        for (name, version, mode, has_v2, _) in TABLE {
            let mut world = cloud.world();
            let cluster = world.add_cluster(name, version, mode);
            cluster.has_v2_jobs = has_v2;
            cluster.has_secure_communications = name != "v310-kerberos";
            jobs.push(spark_job(&cluster.id, name));
        }
        let old = cloud.world().cluster("v201").id.clone();
        let lossy = with(spark_job(&old, "lossy"), json!({"service_parameters": {"k": "v"}}));
        declare(&workspace, "mrs_job", &[&jobs[..], &[lossy, spark_job(&old, "old-fail")]].concat());

        let outcome = workspace.apply_fails();
        for (name, .., expected) in TABLE {
            assert_eq!(cloud.world().runs_of(name), usize::from(expected.is_ok()), "{name}");
            match expected {
                Ok(api) => assert_eq!(workspace.attributes(&format!("mrs_job.{name}"))["api_version"], api),
                Err(words) => drop(outcome.assert_says(words)),
            }
        }
        outcome.assert_says("no field for `service_parameters`").assert_says("Open a support ticket");
        outcome.assert_says("Secure communications: MRS reports the status \"inactive\"");
        outcome
            .assert_says("They are off here")
            .assert_says("Check that they are on")
            .assert_says("no Jobs tab");
        outcome.assert_says("MRS job old-fail failed").assert_lacks("SECRETKEY");
        assert_eq!(["submit-job kerberos", "submit-job lossy"].map(|job| cloud.world().count(job)), [0, 0]);

        // v1.1 answers a bare 404 for a job that it has forgotten.
        cloud.world().job("v172").deleted = true;
        jobs.truncate(7);
        jobs.push(with(spark_job(&old, "old-hold"), json!({"wait": false})));
        declare(&workspace, "mrs_job", &jobs);
        workspace.apply();
        workspace.assert_empty_plan();
        workspace.destroy();
        let mut world = cloud.world();
        assert_eq!((world.runs_of("v172"), world.job("old-hold").result), (1, Some("KILLED")));
        assert!(world.jobs.iter().all(|job| job.deleted));
    });
}

#[test]
fn a_running_job_is_imported_and_killed_through_v1() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let [old, other] =
            ["old", "other"].map(|name| cloud.world().add_cluster(name, "MRS 2.0.1", "SIMPLE").id.clone());
        let submitted = json!({
            "job_type": 2, "job_name": "hold", "cluster_id": old, "jar_path": "s3a://b/app.jar",
            "arguments": "a.Main SECRETKEY s3a://b/in",
        });
        let id = cloud.world().add_job(&old, submitted).id.clone();
        declare(&workspace, "mrs_job", &[spark_job(&old, "hold")]);
        workspace
            .run(&["import", "mrs_job.hold", &format!("{other}/{id}")])
            .assert_failure()
            .assert_says("no such job");
        workspace.import("mrs_job.hold", &format!("{old}/{id}"));
        let imported = workspace.attributes("mrs_job.hold");
        assert_eq!([&imported["api_version"], &imported["status"]], ["v1.1", "RUNNING"]);
        workspace.assert_empty_plan();

        workspace.destroy();
        let mut world = cloud.world();
        assert_eq!(world.count(&format!("GET job-executions/{id}/cancel")), 1);
        assert_eq!((world.job("hold").result, world.job("hold").deleted), (Some("KILLED"), true));
    });
}

#[test]
fn a_kerberos_cluster_needs_the_user_synced() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let id = cloud.world().add_cluster("secure", "MRS 3.1.0-LTS.1", "KERBEROS").id.clone();
        declare(&workspace, "mrs_job", &[spark_job(&id, "a")]);
        workspace.apply_fails().assert_says("0192").assert_says("The cure is `sync_iam_user = true`");
        assert_eq!(cloud.world().count("iam-sync"), 0);

        let jobs = ["a", "b"].map(|name| with(spark_job(&id, name), json!({"sync_iam_user": true})));
        declare(&workspace, "mrs_job", &jobs);
        workspace.apply();
        workspace.assert_empty_plan();
        let mut world = cloud.world();
        assert_eq!(world.cluster("secure").synced_users, [USER]);
        assert_eq!(world.jobs.len(), 2);
    });
}

#[test]
fn the_state_of_the_first_release_is_refreshed_edited_and_destroyed() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let mut workspace = workspace(cli, &cloud);
        workspace.remove(Workspace::REQUIRED_PROVIDERS);
        let release = concat!(env!("CARGO_MANIFEST_DIR"), "/../../releases/0.1.0/mrs/cluster-and-job");
        let copy = |workspace: &Workspace, file| {
            workspace.write(file, std::fs::read(format!("{release}/{file}")).unwrap())
        };
        copy(&workspace, "main.tf.json");
        copy(&workspace, "terraform.tfvars.json");
        // The stand-in gives the same ids as it did when that state was recorded.
        workspace.var("manager_password", MANAGER_PASSWORD).apply();
        copy(&workspace, "terraform.tfstate");
        // A new sensitive argument would show here, as an update.
        workspace.run(&["plan", "-refresh=false", "-detailed-exitcode"]).assert_success();
        workspace.assert_empty_plan().assert_lacks("MRS cluster differs");

        workspace.edit("main.tf.json", r#""node_number": 3"#, r#""node_number": 4"#);
        workspace.apply().assert_says("0 added, 1 changed, 0 destroyed");
        workspace.destroy();
        assert_eq!(cloud.world().runs_of("word-count"), 1);
        assert_eq!(cloud.world().cluster("analysis").state, "terminated");
    });
}

#[test]
fn the_example_runs_spark_on_an_old_cluster() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let mut workspace = workspace(cli, &cloud);
        workspace.remove(Workspace::REQUIRED_PROVIDERS);
        workspace.write("main.tf.json", include_str!("../../../../examples/mrs-spark/main.tf.json"));
        for name in ["availability_zone", "vpc_id", "subnet_id", "key_pair", "bucket"] {
            workspace.var(name, "mine");
        }
        workspace.var("manager_password", MANAGER_PASSWORD).apply();
        workspace.assert_empty_plan();
        workspace.keep_for_later_releases("mrs", "cluster-and-job");

        assert_eq!([workspace.output("result"), workspace.output("job_api")], ["SUCCEEDED", "v1.1"]);
        let arguments = cloud.world().job("word-count").request["arguments"].clone();
        assert_eq!(arguments, "com.example.WordCount s3a://mine/input s3a://mine/output");
        assert_eq!(cloud.world().cluster("analysis").request["manager_admin_password"], MANAGER_PASSWORD);
        assert_eq!(
            cloud.world().cluster("analysis").request["mrs_ecs_default_agency"],
            "MRS_ECS_DEFAULT_AGENCY"
        );
        assert!(!workspace.state().to_string().contains(MANAGER_PASSWORD));
    });
}
