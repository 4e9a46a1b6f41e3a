//! The life of a `kubernetes_job_v1`: when it runs, and when it does not run again.

use serde_json::{Value, json};
use testbed::{Cli, Cluster, Namespace, eventually, on_both_clis};

use super::error_about;
use crate::support::scenario;

/// A Job that runs `script`, with more `arguments` and more of a `spec`. It sees the workspace as /module.
fn job(name: &str, script: &str, arguments: &str, spec: &str) -> String {
    format!(
        r#"
        resource "kubernetes_job_v1" "{name}" {{
          {arguments}
          metadata {{
            name      = "{name}"
            namespace = var.namespace
          }}
          spec {{
            {spec}
            backoff_limit = 0
            template {{
              metadata {{}}
              spec {{
                restart_policy                   = "Never"
                termination_grace_period_seconds = 1
                container {{
                  name    = "main"
                  image   = var.image
                  command = ["sh", "-c", "{script}"]
                  volume_mount {{
                    name       = "module"
                    mount_path = "/module"
                  }}
                }}
                volume {{
                  name = "module"
                  host_path {{ path = abspath(path.module) }}
                }}
              }}
            }}
          }}
          timeouts {{
            create = "5m"
            update = "5m"
          }}
        }}
        "#
    )
}

fn uid(namespace: &Namespace, name: &str) -> Value {
    namespace.get(&format!("job/{name}"))["metadata"]["uid"].take()
}

const ZERO_TTL: &str = "ttl_seconds_after_finished = 0";

#[test]
fn a_job_runs_again_only_for_a_reason() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        let jobs = [
            job("kept", "true", r#"triggers = { release = "1" }"#, ""),
            job("edited", "echo before", "", ""),
            job("once", "true", r#"rerun = "never""#, ZERO_TTL),
            job("expired", "true", "", ZERO_TTL),
            job("podless", "true", r#"rerun = "when_pods_deleted""#, ""),
        ];
        let (workspace, namespace) = scenario(cli, &jobs.concat());
        workspace.apply();
        for name in ["kept", "once"] {
            let outputs = workspace.attributes(&format!("kubernetes_job_v1.{name}"));
            assert_eq!((&outputs["status"], &outputs["succeeded_count"]), (&json!("SUCCEEDED"), &json!(1)));
            assert!(outputs["start_time"].as_str().unwrap() <= outputs["completion_time"].as_str().unwrap());
        }

        eventually("the TTL removes two", || {
            !namespace.exists("job/once") && !namespace.exists("job/expired")
        });
        namespace.run(&["delete", "pods", "--all"]);
        let plan = workspace.plan();
        plan.assert_changes(&[
            ("kubernetes_job_v1.expired", "replace"),
            ("kubernetes_job_v1.podless", "replace"),
        ]);
        plan.outcome.assert_says("Warning: Job").assert_says(r#"rerun = "never""#);

        // Written only now, `never` still counts. An edit of the Job that is gone must not bring it back.
        let before = ["kept", "edited", "podless"].map(|name| uid(&namespace, name));
        workspace.edit("main.tf", r#""expired" {"#, "\"expired\" {\n rerun = \"never\"");
        workspace.edit("main.tf", r#"= "once""#, "= \"once\"\n labels = { team = \"a\" }");
        workspace.edit("main.tf", r#"release = "1""#, r#"release = "2""#);
        workspace.edit("main.tf", "echo before", "echo after");
        workspace.apply().assert_says("3 added, 2 changed, 3 destroyed");
        for (name, before) in ["kept", "edited", "podless"].into_iter().zip(before) {
            assert_ne!(uid(&namespace, name), before, "{name}");
        }
        workspace.assert_empty_plan();
        workspace.destroy();
        assert!(!namespace.exists("pods"));
    });
}

#[test]
fn a_failed_job_is_tainted_and_a_corrected_one_runs() {
    let Some(_) = Cluster::with_pods() else { return };
    let jobs = [job("task", "exit 73", "", ""), job("fleeting", "exit 73", r#"rerun = "never""#, ZERO_TTL)];
    let (workspace, _namespace) = scenario(Cli::OpenTofu, &jobs.concat());
    let failed = workspace.apply_fails();
    for name in ["task", "fleeting"] {
        error_about(&failed, name)
            .assert_says("code 73")
            .assert_says("tainted")
            .assert_lacks("prevent_destroy");
        assert!(workspace.is_tainted(&format!("kubernetes_job_v1.{name}")));
    }
    workspace.edit("main.tf", "exit 73", "true");
    workspace.apply().assert_says("2 added");
    workspace.assert_empty_plan();
}

#[cfg(unix)]
#[test]
fn after_ctrl_c_the_next_apply_waits_for_the_same_job() {
    let Some(_) = Cluster::with_pods() else { return };
    on_both_clis(|cli| {
        // Each runs until the test hands it an exit code.
        let script =
            |name| format!("until [ -s /module/{name} ]; do sleep 0.2; done; exit $(cat /module/{name})");
        let names = ["good", "bad", "lost"];
        let (workspace, namespace) =
            scenario(cli, &names.map(|name| job(name, &script(name), "", "")).concat());
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        apply.wait_until("all run", || {
            namespace.run(&["get", "pods"]).matches("Running").count() == names.len()
        });
        apply.interrupt().assert_says("Stopped waiting for Job");
        assert!(names.iter().all(|name| !workspace.is_tainted(&format!("kubernetes_job_v1.{name}"))));

        let first = uid(&namespace, "good");
        namespace.run(&["delete", "job/lost"]);
        let mut apply = workspace.spawn(&["apply", "-auto-approve"]);
        eventually("all are waited for", || {
            apply.so_far().stdout.matches(": Modifying...").count() == names.len()
        });
        workspace.write("good", "0");
        workspace.write("bad", "7");
        let resumed = apply.finish().assert_failure();
        error_about(&resumed, "bad").assert_says("exited with code 7");
        resumed.assert_says("has vanished").assert_says("-replace");
        assert_eq!(uid(&namespace, "good"), first);
        assert!(!namespace.exists("job/lost"));
        workspace
            .plan()
            .assert_changes(&[("kubernetes_job_v1.bad", "replace"), ("kubernetes_job_v1.lost", "update")]);
    });
}

#[test]
fn a_cycle_comes_from_the_graph_and_a_shared_value_cures_it() {
    on_both_clis(|cli| {
        let image = "kubernetes_job_v1.web.spec[0].template[0].spec[0].container[0].image";
        let first = job("migrate", "true", "", "").replace("var.image", image);
        let second = job("web", "true", "depends_on = [kubernetes_job_v1.migrate]", "");
        let (workspace, _namespace) = scenario(cli, &(first + &second));
        workspace.plan_fails().assert_says("Error: Cycle");
        workspace.edit("main.tf", image, "var.image");
        workspace.run(&["plan"]).assert_success().assert_says("2 to add");
    });
}

#[test]
fn a_longer_limit_is_advised_only_where_it_can_help() {
    let Some(_) = Cluster::with_pods() else { return };
    let jobs = [
        job("slow", "sleep 600", "", ""),
        job("imageless", "true", "", "").replace("var.image", "\"lab.test/absent:1\""),
    ];
    let (workspace, namespace) = scenario(Cli::Terraform, &jobs.concat().replace("5m", "5s"));
    workspace.apply_fails();
    eventually("the pull has failed", || namespace.run(&["get", "pods"]).contains("ImagePull"));
    let failed = workspace.apply_fails();
    error_about(&failed, "slow").assert_says("raise the limit");
    error_about(&failed, "imageless").assert_says("cannot pull").assert_lacks("raise the limit");
}
