//! Writes whose outcome an apply did not see: nothing is lost, and nothing is done twice.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use testbed::{Cli, Workspace, on_both_clis};

use crate::stand_in::{Cloud, Fault, Reply};
use crate::support::{cluster, declare, nodes, plain_cluster, spark_job, with, workspace};

#[test]
fn a_list_that_lags_makes_nothing_twice() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let old = cloud.world().add_cluster("old", "MRS 2.0.1", "SIMPLE").id.clone();
        let twins = with(spark_job(&id, "twin"), json!({"count": 2}));
        declare(&workspace, "mrs_job", &[twins, spark_job(&old, "legacy")]);
        declare(&workspace, "mrs_cluster", &[cluster("etl")]);
        cloud.world().list_lag = 2;
        // The first twin is answered. It comes into the list only while the second is being looked for.
        cloud.world().fail_once("POST job-executions twin", Fault::None);
        for write in ["POST job-executions twin", "POST submit-job", "POST cluster_version"] {
            cloud.world().fail_once(write, Fault::LoseReply);
        }
        workspace.apply();
        let ids = [0, 1].map(|index| workspace.attributes(&format!("mrs_job.twin[{index}]"))["id"].take());
        assert_ne!(ids[0], ids[1]);
        assert_eq!(["twin", "legacy"].map(|name| cloud.world().runs_of(name)), [2, 1]);
        assert_eq!(cloud.world().count("POST cluster_version"), 1);
        workspace.assert_empty_plan();
    });
}

#[cfg(unix)]
#[test]
fn an_interrupted_write_is_saved_in_doubt_and_found_by_the_next_apply() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        declare(&workspace, "mrs_cluster", &[cluster("grown")]);
        workspace.apply();
        declare(&workspace, "mrs_job", &[spark_job(&id, "job")]);
        let grown = with(cluster("grown"), json!({"analysis_core_nodes": nodes(5)}));
        declare(&workspace, "mrs_cluster", &[grown, cluster("etl")]);
        cloud.world().list_lag = usize::MAX;
        cloud.world().cluster("grown").holds_resizes = true;
        let writes = ["POST job-executions job_type", "POST cluster_version etl", "PUT cluster_infos"];
        writes.iter().for_each(|write| cloud.world().fail_once(write, Fault::LoseReply));
        let sent = || writes.map(|write| cloud.world().count(write));

        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("all are sent", || sent() == [1; 3]);
        let outcome = apply.interrupt();
        outcome
            .assert_says("job may or may not have started")
            .assert_says("etl may or may not have been created");
        let addresses = ["mrs_job.job", "mrs_cluster.etl", "mrs_cluster.grown"];
        assert!(addresses.iter().all(|address| !workspace.is_tainted(address)));

        {
            let mut world = cloud.world();
            (world.job("job").list_lag, world.cluster("etl").list_lag) = (1, 1);
            world.cluster("grown").holds_resizes = false;
        }
        // The refresh finds them under one CLI, and the update under the other.
        let refresh = format!("-refresh={}", cli == Cli::Terraform);
        workspace
            .run(&["apply", "-auto-approve", &refresh])
            .assert_success()
            .assert_says("0 added, 3 changed");
        assert_eq!(sent(), [1; 3]);
        assert_eq!(workspace.attributes("mrs_job.job")["result"], "SUCCEEDED");
        assert_eq!(workspace.attributes("mrs_cluster.etl")["id"], cloud.world().cluster("etl").id);
        assert_eq!(workspace.attributes("mrs_cluster.grown")["total_node_number"], 7);
        workspace.assert_empty_plan();

        // As after kill -9, the cluster exists and the state does not know it.
        workspace.run(&["state", "rm", "mrs_cluster.etl"]).assert_success();
        let import_id = format!("id = \"eu-west-0/{}\"", cloud.world().cluster("etl").id);
        workspace.apply_fails().assert_says("It may be this resource's own").assert_says(&import_id);
    });
}

#[cfg(unix)]
#[test]
fn an_interrupted_write_that_never_arrived_is_sent_by_the_next_apply() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        declare(&workspace, "mrs_job", &[spark_job(&id, "job")]);
        declare(&workspace, "mrs_cluster", &[cluster("etl")]);
        let writes = ["POST job-executions job_type", "POST cluster_version"];
        let timeout = Reply::error(504, "APIGW.0201", "Backend timeout.");
        writes.iter().for_each(|write| cloud.world().fail_once(write, Fault::Answer(timeout.clone())));
        let sent = || writes.map(|write| cloud.world().count(write));
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("both are sent", || sent() == [1; 2]);
        apply.interrupt().assert_says("may or may not");

        backdate_writes(&workspace);
        // Under one CLI the refresh drops them, and under the other the update sends them.
        let (refresh, summary) = if cli == Cli::Terraform { (false, "2 changed") } else { (true, "2 added") };
        let outcome = workspace.run(&["apply", "-auto-approve", &format!("-refresh={refresh}")]);
        outcome.assert_success().assert_says(summary);
        assert_eq!(sent(), [2; 2]);
        assert_eq!(workspace.attributes("mrs_job.job")["result"], "SUCCEEDED");
        assert_eq!(workspace.attributes("mrs_cluster.etl")["status"], "running");
        workspace.assert_empty_plan();
    });
}

/// Makes each write in doubt an old one, so that the test need not wait for MRS to show it.
#[cfg(unix)]
fn backdate_writes(workspace: &Workspace) {
    let mut state = workspace.state();
    for resource in state["resources"].as_array_mut().unwrap() {
        let encoded = &mut resource["instances"][0]["private"];
        let bytes = BASE64_STANDARD.decode(encoded.as_str().unwrap()).unwrap();
        let mut private: Json = serde_json::from_slice(&bytes).unwrap();
        let record = if private["in_doubt"].is_null() { "/pending/create" } else { "/in_doubt" };
        private.pointer_mut(record).unwrap()["sent_at"] = json!(0);
        *encoded = json!(BASE64_STANDARD.encode(private.to_string()));
    }
    workspace.write("terraform.tfstate", state.to_string());
}

#[test]
fn a_job_that_was_lost_from_sight_fails_the_apply_and_runs_again_only_if_it_failed() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let other = cloud.world().add_cluster("other", "MRS 2.1.0", "SIMPLE").id.clone();
        let names = ["good", "bad", "edited", "untainted", "unread"];
        let job = |name| {
            let cluster_id = if name == "unread" { &other } else { &id };
            with(spark_job(cluster_id, name), json!({"triggers": {"v": format!("{name}-1")}}))
        };
        declare(&workspace, "mrs_job", &names.map(job));
        for name in &names[..4] {
            let fault = Fault::LoseReplyThenFail(format!("GET job_name {name}"), Reply::missing_policy());
            cloud.world().fail_once(&format!("POST job_type {name}"), fault);
        }
        cloud.world().outages.push((format!("GET {other}/job-executions/"), Reply::missing_policy()));
        let outcome = workspace.apply_fails();
        outcome
            .assert_says("MRS job good may or may not have started")
            .assert_says("waiting for MRS job unread");

        cloud.world().outages.clear();
        cloud.world().job("bad").result = Some("FAILED");
        workspace.edit("mrs_job.tf.json", "edited-1", "edited-2");
        workspace.run(&["untaint", "mrs_job.untainted"]).assert_success();
        workspace.apply();
        assert_eq!(names.map(|name| cloud.world().runs_of(name)), [1, 2, 2, 1, 1]);
        for name in names {
            let saved = workspace.attributes(&format!("mrs_job.{name}"));
            assert_eq!([&saved["id"], &saved["result"]], [cloud.world().job(name).id.as_str(), "SUCCEEDED"]);
        }
        workspace.assert_empty_plan();

        workspace
            .run(&["apply", "-auto-approve", "-replace=mrs_job.good", "-replace=mrs_job.untainted"])
            .assert_success();
        assert_eq!(names.map(|name| cloud.world().runs_of(name)), [2, 2, 2, 2, 1]);
    });
}

#[test]
fn a_cluster_that_was_lost_from_sight_fails_the_apply_and_is_kept() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let tagged = with(cluster("etl"), json!({"tags": {"a": "1"}, "deletion_protection": true}));
        declare(&workspace, "mrs_cluster", std::slice::from_ref(&tagged));
        let fault = Fault::LoseReplyThenFail("GET cluster_infos".into(), Reply::missing_policy());
        cloud.world().fail_once("POST cluster_version", fault);
        workspace.apply_fails().assert_says("etl may or may not have been created");

        cloud.world().outages.clear();
        workspace.apply().assert_says("MRS cluster etl is kept");
        declare(&workspace, "mrs_cluster", &[tagged.clone(), with(tagged, json!({"name": "untagged"}))]);
        cloud.world().outages.push(("000000000002/tags".into(), Reply::missing_policy()));
        workspace.apply_fails().assert_says("Cannot set the tags of MRS cluster untagged");

        cloud.world().outages.clear();
        workspace.apply();
        assert_eq!(["POST cluster_version", "DELETE"].map(|call| cloud.world().count(call)), [2, 0]);
        for name in ["etl", "untagged"] {
            assert_eq!(
                workspace.attributes(&format!("mrs_cluster.{name}"))["id"],
                cloud.world().cluster(name).id
            );
            assert_eq!(json!(cloud.world().cluster(name).tags), json!({"a": "1"}));
        }
        workspace.assert_empty_plan();
    });
}
