//! The life of a job.

use serde_json::json;
use testbed::{Cli, on_both_clis};

use crate::stand_in::{Cloud, Fault, Reply};
use crate::support::{cluster, declare, plain_cluster, spark_job, with, workspace};

const SUBMIT: &str = "POST job-executions job_type";

#[test]
fn only_success_is_green_and_only_a_real_edit_runs_it_again() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (mut workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let job = |name, changes| with(spark_job(&id, name), changes);
        let steady = [spark_job(&id, "forgotten"), job("hold", json!({"wait": false}))];
        let edited = [job("triggered", json!({"triggers": {"v": "1"}})), spark_job(&id, "respelled")];
        let failing =
            [spark_job(&id, "fail"), spark_job(&id, "refused"), spark_job("no-such-cluster", "lost")];
        declare(&workspace, "mrs_job", &[&steady[..], &edited, &failing].concat());
        let refusal = Reply::error(400, "MRS.0002", "Bad arguments [SECRETKEY, s3a://b/in].");
        cloud.world().fail_once(&format!("{SUBMIT} refused"), Fault::Answer(refusal));

        let outcome = workspace.env("TF_LOG_PROVIDER", "trace").apply_fails();
        outcome.assert_says("state FINISHED with the result FAILED").assert_says("https://yarn.example/");
        outcome.assert_says("runs it again").assert_says("12000003");
        outcome.assert_says("Bad arguments [(sensitive value), (sensitive value)]").assert_lacks("SECRETKEY");
        outcome.assert_says("MRS job forgotten is running, 100% done");
        outcome.assert_says("MRS job fail has ended with the result FAILED");
        workspace.unset_env("TF_LOG_PROVIDER");
        assert!(workspace.is_tainted("mrs_job.fail"));
        assert_eq!(workspace.attributes("mrs_job.forgotten")["finish_time"], "2024-01-02 03:05:05");

        cloud.world().job("forgotten").deleted = true;
        let edited = [
            job("triggered", json!({"triggers": {"v": "2"}})),
            job("respelled", json!({"parameters": null, "arguments": ["SECRETKEY", "s3a://b/in"]})),
        ];
        declare(&workspace, "mrs_job", &[steady, edited].concat());
        workspace.apply();
        let runs = ["forgotten", "hold", "triggered", "respelled"].map(|name| cloud.world().runs_of(name));
        assert_eq!(runs, [1, 1, 2, 1]);

        let read = format!("GET {}", cloud.world().job("hold").id);
        cloud.world().fail_once(&read, Fault::Answer(Reply::no_route()));
        workspace.plan_fails().assert_says("APIGW.0101");
        workspace.assert_empty_plan();
        workspace.destroy();
        let mut world = cloud.world();
        assert_eq!(world.job("hold").result, Some("KILLED"));
        assert!(world.jobs.iter().all(|job| job.deleted));
        assert_eq!(world.gateway.bad_signatures, 0);
    });
}

#[cfg(unix)]
#[test]
fn after_sigterm_the_next_apply_waits_for_the_same_run() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let names = ["hold-good", "hold-bad", "hold-gone"];
        declare(&workspace, "mrs_job", &names.map(|name| spark_job(&id, name)));
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("all are submitted", || cloud.world().jobs.len() == 3);
        apply.terminate().assert_says("Stopped waiting for MRS job");
        assert!(names.iter().all(|name| !workspace.is_tainted(&format!("mrs_job.{name}"))));

        cloud.world().job("hold-gone").deleted = true;
        workspace.run(&["plan", "-out=resume"]).assert_success().assert_says("0 to add, 3 to change");
        cloud.world().job("hold-good").result = Some("SUCCEEDED");
        cloud.world().job("hold-bad").result = Some("FAILED");
        let outcome = workspace.run(&["apply", "resume"]).assert_failure();
        outcome.assert_says("hold-bad failed").assert_says("hold-gone has vanished").assert_says("-replace");
        workspace.plan().assert_changes(&[("mrs_job.hold-bad", "replace"), ("mrs_job.hold-gone", "update")]);
        assert_eq!(cloud.world().jobs.len(), 3);
    });
}

/// One CLI is enough, since this waits half a minute for a job that never started.
#[test]
fn nothing_runs_twice_whatever_happens_to_the_submission() {
    let cloud = Cloud::start();
    let (workspace, id) = (workspace(Cli::Terraform, &cloud), plain_cluster(&cloud));
    let old = cloud.world().add_cluster("old", "MRS 2.0.1", "SIMPLE").id.clone();
    let full = cloud.world().add_cluster("full", "MRS 2.1.0", "SIMPLE").id.clone();
    {
        let mut world = cloud.world();
        // Namesakes, and longer names, fill several pages of the list.
        for name in ["nightly", "nightly-2"].repeat(120) {
            world.add_job(&id, json!({"job_name": name, "job_type": "MapReduce"})).result = Some("FAILED");
        }
        for _ in 0..10 {
            world.add_job(&full, json!({"job_name": "hold", "job_type": "MapReduce"}));
        }
        world.fail_once(&format!("{SUBMIT} nightly"), Fault::LoseReply);
        world.fail_once(&format!("{SUBMIT} twin"), Fault::LoseReply);
        world.fail_once("POST submit-job", Fault::LoseReply);
        for (pattern, status, code) in [
            (format!("{SUBMIT} dropped"), 504, "APIGW.0201"),
            (format!("{SUBMIT} throttled"), 429, "APIGW.0308"),
            (format!("{SUBMIT} throttled"), 500, "0202"),
            ("GET job-executions/".into(), 500, "0162"),
            ("GET job-executions/".into(), 404, "APIGW.0101"),
            ("GET job-executions/".into(), 404, "APIGW.0101"),
        ] {
            world.fail_once(&pattern, Fault::Answer(Reply::error(status, code, "Try later.")));
        }
    }
    let twins = with(spark_job(&id, "twin"), json!({"count": 2}));
    let others =
        [(&id, "nightly"), (&id, "dropped"), (&id, "throttled"), (&old, "legacy"), (&full, "queued")];
    declare(&workspace, "mrs_job", &[&others.map(|(id, name)| spark_job(id, name))[..], &[twins]].concat());

    let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
    apply.wait_until("the cap is met twice", || cloud.world().count(&format!("{SUBMIT} queued")) >= 2);
    cloud.world().job("hold").result = Some("SUCCEEDED");
    apply.finish().assert_success();

    let runs = ["nightly", "dropped", "throttled", "legacy", "queued", "twin"]
        .map(|name| cloud.world().runs_of(name));
    assert_eq!(runs, [121, 1, 1, 1, 1, 2]);
    assert_eq!(workspace.attributes("mrs_job.nightly")["id"], cloud.world().job("nightly").id);
    assert_ne!(workspace.attributes("mrs_job.twin[0]")["id"], workspace.attributes("mrs_job.twin[1]")["id"]);
    workspace.assert_empty_plan();
}

#[test]
fn a_job_that_may_exist_is_never_dropped() {
    let cloud = Cloud::start();
    let (workspace, id) = (workspace(Cli::Terraform, &cloud), plain_cluster(&cloud));
    for (name, status, code) in [("recorded", 500, "0173"), ("started", 502, "APIGW.0201")] {
        cloud
            .world()
            .fail_once(&format!("{SUBMIT} {name}"), Fault::Misreport(Reply::error(status, code, "Failed.")));
    }
    let timeouts = json!({"create": "10s", "delete": "5s"});
    let endless = json!({"cluster_id": id, "name": "hold", "type": "SparkSql", "sql": "select 1", "timeouts": timeouts});
    declare(&workspace, "mrs_job", &[spark_job(&id, "recorded"), spark_job(&id, "started"), endless]);
    workspace.apply_fails().assert_says("Its submission failed").assert_says("Timed out after 10s");
    let tainted =
        ["recorded", "started", "hold"].map(|name| workspace.is_tainted(&format!("mrs_job.{name}")));
    assert_eq!((tainted, cloud.world().jobs.len()), ([true, false, true], 3));

    workspace
        .run(&["destroy", "-auto-approve"])
        .assert_failure()
        .assert_says("SparkSql jobs cannot be stopped");
    assert!(workspace.instance("mrs_job.hold").is_some());
}

#[test]
fn mistakes_are_caught_before_any_call() {
    let cloud = Cloud::start();
    let workspace = workspace(Cli::Terraform, &cloud);
    let mistakes = [
        (json!({"type": "Pig"}), "\"Pig\" is not one of MapReduce"),
        (json!({"type": "HiveSql"}), "A HiveSql job needs `sql`"),
        (json!({"type": "MapReduce"}), "no place for `program_parameters`"),
        (json!({"arguments": ["a"]}), "`parameters` or `arguments`, not both"),
        (json!({"cluster_id": "../x"}), "is not a cluster's id"),
        (json!({"region": "a.example/"}), "is not a region's name"),
        (json!({"parameters": "SECRETKEY;"}), "MRS may refuse this job"),
        (json!({"timeouts": {"create": "soon"}}), "is not a duration"),
    ];
    let jobs = mistakes
        .iter()
        .enumerate()
        .map(|(index, (changes, _))| with(spark_job("c", &format!("j{index}")), changes.clone()));
    declare(&workspace, "mrs_job", &jobs.collect::<Vec<_>>());
    let outcome = workspace.plan_fails();
    for (_, words) in mistakes {
        outcome.assert_says(words);
    }
    outcome.assert_lacks("SECRETKEY");
    assert!(cloud.world().requests.is_empty());
}

#[test]
fn a_job_whose_record_is_gone_or_unreadable_is_not_repeated_and_blocks_nothing() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let job = |name| spark_job("${mrs_cluster.etl.id}", name);
        declare(&workspace, "mrs_cluster", &[with(cluster("etl"), json!({"safe_mode": false}))]);
        declare(&workspace, "mrs_job", &[job("done"), with(job("hold"), json!({"wait": false}))]);
        workspace.apply();
        let api_is_off = || vec![("job-executions".into(), Reply::error(400, "0167", "The API is off."))];
        cloud.world().outages = api_is_off();
        workspace.assert_empty_plan().assert_says("Cannot read MRS job hold").assert_lacks("MRS job done");
        cloud.world().outages.clear();
        cloud.world().job("hold").deleted = true;
        workspace.assert_empty_plan();

        declare(&workspace, "mrs_job", &[job("done")]);
        workspace.apply();
        cloud.world().outages = api_is_off();
        workspace.destroy().assert_says("The record of MRS job done is left in its cluster");
        assert_eq!(cloud.world().cluster("etl").state, "terminated");
    });
}
