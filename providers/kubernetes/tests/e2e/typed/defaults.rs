//! Values that nobody wrote: a new object gets kubectl's, and one that exists keeps its own.

use serde_json::{Value as Json, json};
use testbed::{Cli, Cluster, IMAGE, Namespace, Provider, on_both_clis};

use super::objects::{differences, remove};
use super::{catalogue, relabel};
use crate::support::{peer, provider, scenario, scenario_with};

const UNWRITTEN: &str = include_str!("configurations/unwritten.tf");

/// The objects of [`UNWRITTEN`], less what differs between any two of them.
fn specs(namespace: &Namespace) -> Json {
    let mut all = namespace.get("jobs,hpa,statefulsets,rc,rolebindings")["items"].take();
    remove(&mut all, &["metadata", "selector", "status"]);
    all
}

#[test]
fn a_new_object_gets_what_kubectl_gives_it() {
    if !testbed::needs_kubernetes(30) {
        return;
    }
    let theirs = Cluster::shared().namespace();
    let pod =
        "{restartPolicy: Never, nodeSelector: {absent: 'yes'}, containers: [{name: main, image: IMAGE}]}";
    theirs.apply(include_str!("configurations/unwritten.yaml").replace("POD", pod).replace("IMAGE", IMAGE));
    let (workspace, ours) = catalogue(Cli::OpenTofu, &provider(), &[UNWRITTEN]);
    workspace.apply();
    workspace.assert_empty_plan();
    let mut made = specs(&ours);
    remove(&mut made, &["automountServiceAccountToken", "enableServiceLinks"]);
    assert_eq!(differences("", &specs(&theirs), &made), []);
}

#[test]
fn an_object_that_exists_keeps_what_it_was_given_through_two_edits() {
    if !testbed::needs_kubernetes(30) {
        return;
    }
    let (mut workspace, namespace) = catalogue(Cli::Terraform, &peer(), &[UNWRITTEN]);
    workspace.apply();
    let before = specs(&namespace);
    assert_eq!(namespace.get("statefulset/it")["spec"]["revisionHistoryLimit"], 0);
    workspace.switch_to(&provider()).assert_empty_plan();
    relabel(&workspace);
    workspace.apply();
    workspace.edit("labels.tf", "edited", "again");
    workspace.apply();
    workspace.assert_empty_plan();
    assert_eq!(differences("", &before, &specs(&namespace)), []);
}

#[test]
fn a_cron_job_that_becomes_indexed_does_not_take_up_the_zeros_in_its_state() {
    let configuration = r#"
        resource "kubernetes_cron_job_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          spec {
            schedule = "0 0 29 2 *"
            job_template {
              metadata {}
              spec {
                # completion_mode = "Indexed"
                template {
                  metadata {}
                  spec {
                    container {
                      name  = "main"
                      image = var.image
                    }
                  }
                }
              }
            }
          }
        }"#;
    let (mut workspace, namespace) = scenario_with(Cli::OpenTofu, &peer(), configuration);
    workspace.apply();
    workspace.switch_to(&provider()).edit("main.tf", "# completion", "completion");
    workspace.apply();
    let job = namespace.get("cronjob/it")["spec"]["jobTemplate"]["spec"].take();
    assert_eq!(json!([job["completionMode"], job["backoffLimitPerIndex"]]), json!(["Indexed", null]));
    workspace.assert_empty_plan();
}

/// A binding of a kind, whose account has `more` among its arguments.
fn binding(kind: &str, more: &str) -> String {
    let namespace = if kind == "role_binding" { "namespace = var.namespace" } else { "" };
    format!(
        r#"
        resource "kubernetes_{kind}_v1" "it" {{
          metadata {{
            name = var.namespace
            {namespace}
          }}
          role_ref {{
            api_group = "rbac.authorization.k8s.io"
            kind      = "ClusterRole"
            name      = "absent"
          }}
          subject {{
            kind = "ServiceAccount"
            name = "robot"
            {more}
          }}
          # subject
        }}"#
    )
}

fn subjects(namespace: &Namespace, kind: &str) -> Json {
    let binding = namespace.get(&format!("{kind}/{}", namespace.name()));
    binding["subjects"].as_array().unwrap().iter().map(|subject| subject["namespace"].clone()).collect()
}

#[test]
fn a_cluster_wide_binding_keeps_an_account_in_default_and_puts_no_new_one_there() {
    let (mut workspace, namespace) =
        scenario_with(Cli::Terraform, &peer(), &binding("cluster_role_binding", ""));
    workspace.apply();
    workspace.switch_to(&provider()).assert_empty_plan();
    workspace.edit("main.tf", "# subject", "subject {\nkind = \"User\"\nname = \"ann\"\n}");
    workspace.apply();
    assert_eq!(subjects(&namespace, "clusterrolebinding"), json!(["default", null]));

    let refusal = "A ServiceAccount subject needs a namespace";
    workspace.edit("main.tf", "User", "ServiceAccount");
    workspace.plan_fails().assert_says(refusal);
    workspace.write("main.tf", binding("cluster_role_binding", "").replace("absent", "another"));
    workspace.plan_fails().assert_says("subject[0].namespace: Required value");
    workspace.write("main.tf", binding("cluster_role_binding", ""));
    workspace.destroy();
}

#[test]
#[ignore = "builds release 0.2.0, which takes minutes"]
fn a_binding_that_0_2_0_gave_to_default_for_an_empty_namespace_is_corrected() {
    let Some(release) = Provider::released("kubernetes", "69f0eb9") else { return };
    on_both_clis(|cli| {
        let (mut workspace, namespace) =
            scenario_with(cli, &release, &binding("role_binding", r#"namespace = """#));
        workspace.apply();
        assert_eq!(subjects(&namespace, "rolebinding"), json!(["default"]));
        workspace
            .switch_to(&provider())
            .plan()
            .assert_changes(&[("kubernetes_role_binding_v1.it", "update")]);
        workspace.apply();
        assert_eq!(subjects(&namespace, "rolebinding"), json!([null]));
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_replication_controller_waits_until_its_pods_are_available() {
    let configuration = r#"
        resource "kubernetes_replication_controller_v1" "it" {
          metadata {
            name      = "it"
            namespace = var.namespace
          }
          spec {
            selector = { app = "it" }
            template {
              metadata { labels = { app = "it" } }
              spec {
                node_selector = { pool = "none" }
                container {
                  name  = "main"
                  image = var.image
                }
              }
            }
          }
          timeouts { create = "4s" }
        }"#;
    let (workspace, _namespace) = scenario(Cli::OpenTofu, configuration);
    workspace.apply_fails().assert_says("Timed out waiting for ReplicationController");
}

#[test]
fn a_pod_gets_no_token_that_its_account_withholds() {
    let (workspace, namespace) = scenario(Cli::Terraform, crate::pairs::DEPLOYMENTS);
    testbed::eventually("the account exists", || namespace.exists("serviceaccount/default"));
    namespace.patch("serviceaccount/default", &json!({"automountServiceAccountToken": false}));
    workspace.apply();
    workspace.assert_empty_plan();
    workspace.edit("main.tf", "default = []", r#"default = [["A", "1"]]"#);
    workspace.apply();
    assert!(
        namespace.get("deployment/typed")["spec"]["template"]["spec"]["automountServiceAccountToken"]
            .is_null()
    );
}

const VOLUME: &str = r#"
resource "kubernetes_persistent_volume_v1" "it" {
  metadata {
    name = var.namespace
  }
  spec {
    capacity     = { storage = "1Gi" }
    access_modes = ["ReadWriteOnce"]
    claim_ref {
      name      = "first"
      namespace = var.namespace
    }
    persistent_volume_source {
      host_path { path = "/absent" }
    }
  }
}
"#;

#[test]
fn a_volume_for_another_claim_loses_the_first_claims_uid() {
    let (workspace, namespace) = scenario(Cli::OpenTofu, VOLUME);
    workspace.apply();
    let volume = format!("persistentvolume/{}", namespace.name());
    let bound = json!({"spec": {"claimRef": {"uid": "1234", "resourceVersion": "5"}}}).to_string();
    namespace.run(&["patch", &volume, "--field-manager=kube-controller-manager", "--patch", &bound]);
    workspace.assert_empty_plan();
    workspace.edit("main.tf", "first", "second");
    workspace.apply();
    assert_eq!(
        namespace.get(&volume)["spec"]["claimRef"],
        json!({"name": "second", "namespace": namespace.name()})
    );
    workspace.assert_empty_plan();
    workspace.destroy();
}
