//! What outlasts its create timeout is tainted. Its replacement keeps it, even across two applies.

use serde_json::{Value as Json, json};
use testbed::{Workspace, on_both_clis};

use crate::stand_in::{Cloud, Reply};
use crate::support::{cluster, declare, nodes, plain_cluster, spark_job, with, workspace};

/// Declares a dependency that ends with this exit code. If it fails, a replacement deletes and does not create.
fn gate(workspace: &Workspace, code: u8) {
    let gate =
        json!({"triggers_replace": code, "provisioner": {"local-exec": {"command": format!("exit {code}")}}});
    workspace.write("gate.tf.json", json!({"resource": {"terraform_data": {"gate": gate}}}).to_string());
}

fn gated() -> Json {
    json!({"depends_on": ["terraform_data.gate"]})
}

#[test]
fn a_slow_job_is_taken_over_unless_it_failed_or_was_edited() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        let old = cloud.world().add_cluster("old", "MRS 2.0.1", "SIMPLE").id.clone();
        let names = ["hold-gated", "hold-legacy", "hold-early", "hold-untainted", "hold-bad", "hold-edited"];
        let declare_jobs = |limit: &str, version: &str| {
            let jobs = names.map(|name| {
                let more = match name {
                    "hold-gated" => gated(),
                    "hold-legacy" => json!({"cluster_id": old}),
                    "hold-early" => json!({"lifecycle": {"create_before_destroy": true}}),
                    "hold-edited" => json!({"triggers": {"v": version}, "wait": version == "1"}),
                    "hold-bad" => json!({"wait": version == "1"}),
                    _ => json!({}),
                };
                with(with(spark_job(&id, name), json!({"timeouts": {"create": limit}})), more)
            });
            declare(&workspace, "mrs_job", &jobs);
        };
        gate(&workspace, 0);
        declare_jobs("5s", "1");
        workspace
            .apply_fails()
            .assert_says("Timed out after 5s")
            .assert_says("only if it failed or never started");

        for (name, result) in names.into_iter().zip(["SUCCEEDED"; 4].into_iter().chain(["FAILED"])) {
            cloud.world().job(name).result = Some(result);
        }
        workspace.run(&["untaint", "mrs_job.hold-untainted"]).assert_success();
        declare_jobs("20m", "2");
        gate(&workspace, 1);
        workspace.apply_fails().assert_says("local-exec provisioner error");
        assert_eq!(workspace.instance("mrs_job.hold-gated"), None);
        gate(&workspace, 0);
        workspace.apply();
        assert_eq!(names.map(|name| cloud.world().runs_of(name)), [1, 1, 1, 1, 2, 2]);
        for name in names {
            assert_eq!(workspace.attributes(&format!("mrs_job.{name}"))["id"], cloud.world().job(name).id);
            assert!(!cloud.world().job(name).deleted, "{name}");
        }
        assert!(cloud.world().clusters.iter().all(|cluster| cluster.tags.is_empty()));
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_job_that_cannot_be_marked_is_neither_killed_nor_repeated() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let (workspace, id) = (workspace(cli, &cloud), plain_cluster(&cloud));
        declare(
            &workspace,
            "mrs_job",
            &[with(spark_job(&id, "hold"), json!({"timeouts": {"create": "4s"}}))],
        );
        cloud.world().outages.push(("/tags".into(), Reply::missing_policy()));
        workspace.apply_fails().assert_says("If it has `create_before_destroy`");
        workspace.apply_fails().assert_says("Cannot keep MRS job hold").assert_says("`untaint`");
        assert_eq!(["POST job_type", "/kill"].map(|call| cloud.world().count(call)), [1, 0]);
        workspace.destroy();
        assert_eq!(cloud.world().job("hold").result, Some("KILLED"));
    });
}

#[test]
fn a_slow_cluster_is_kept_unless_an_edit_needs_another() {
    on_both_clis(|cli| {
        let cloud = Cloud::start();
        let workspace = workspace(cli, &cloud);
        let impatient = |name| with(cluster(name), json!({"timeouts": {"create": "5s"}}));
        let protected = with(gated(), json!({"deletion_protection": true}));
        gate(&workspace, 0);
        declare(
            &workspace,
            "mrs_cluster",
            &[with(impatient("hold-kept"), protected.clone()), impatient("hold-edited")],
        );
        workspace
            .apply_fails()
            .assert_says("Timed out after 5s")
            .assert_says("waits for this cluster and keeps it");
        let id = cloud.world().cluster("hold-kept").id.clone();

        cloud.world().clusters.iter_mut().for_each(|cluster| cluster.state = "running");
        let grown = with(with(cluster("hold-kept"), protected), json!({"analysis_core_nodes": nodes(4)}));
        declare(
            &workspace,
            "mrs_cluster",
            &[grown, with(cluster("hold-edited"), json!({"version": "MRS 3.2.0"}))],
        );
        workspace.edit("mrs_cluster.tf.json", r#""name": "hold-"#, r#""name": ""#);
        gate(&workspace, 1);
        workspace.apply_fails().assert_says("MRS cluster hold-kept is kept");
        assert_eq!(workspace.instance("mrs_cluster.hold-kept"), None);
        gate(&workspace, 0);
        workspace.apply();
        let kept = workspace.attributes("mrs_cluster.hold-kept");
        assert_eq!(json!([kept["id"], kept["status"], kept["total_node_number"]]), json!([id, "running", 6]));
        assert!(cloud.world().cluster("kept").tags.is_empty());
        assert_eq!(["POST cluster_version", "DELETE"].map(|call| cloud.world().count(call)), [3, 1]);
        workspace.assert_empty_plan();
    });
}
