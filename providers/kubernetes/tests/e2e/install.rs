//! The binary as a command, on a machine with no CLI configuration.

use testbed::{Cli, Cluster, Outcome, Workspace, dead_end, on_both_clis};

use crate::support::provider;

const NOTE: &str = r#"
    variable "namespace" {}
    resource "kubernetes_config_map_v1" "note" {
      metadata {
        name      = "note"
        namespace = var.namespace
      }
      data = { colour = "teal" }
    }"#;

fn new_user(cli: Cli) -> Workspace {
    let mut workspace = Workspace::bare(cli);
    workspace.env("KUBE_CONFIG_PATH", Cluster::shared().kubeconfig());
    workspace.env("HTTPS_PROXY", format!("http://{}", dead_end()));
    workspace
}

fn command(workspace: &Workspace, arguments: &[&str]) -> Outcome {
    Outcome::of(workspace.command(provider().binary()).args(arguments)).unwrap()
}

#[test]
fn the_block_that_install_prints_works() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = (new_user(cli), Cluster::shared().namespace());
        let printed = command(&workspace, &["install"]).assert_success().stdout;
        let block = printed.split("\n\n").find(|paragraph| paragraph.starts_with("terraform {")).unwrap();
        workspace.var("namespace", namespace.name()).write("main.tf", format!("{block}\n{NOTE}"));
        workspace.run(&["init"]).assert_success();
        workspace.apply();
        assert!(namespace.exists("configmap/note"));
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_module_that_pins_hashicorp_needs_no_fork() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = (new_user(cli), Cluster::shared().namespace());
        let in_place = ["install", "--in-place-of", "hashicorp/kubernetes"];
        let said = command(&workspace, &in_place).assert_success();
        said.assert_says("3.1.99")
            .assert_says("init -upgrade")
            .assert_says("teammates and CI")
            .assert_says("uninstall");
        command(&workspace, &[&in_place[..], &["--as-version", "2.38.99"]].concat()).assert_success();

        let pin = r#"terraform {
          required_providers {
            kubernetes = { source = "hashicorp/kubernetes", version = "~> 2.20" }
          }
        }"#;
        workspace.var("namespace", namespace.name()).write("main.tf", format!("{pin}\n{NOTE}"));
        workspace.run(&["init"]).assert_success().assert_says("v2.38.99");
        workspace.apply();
        assert_eq!(namespace.get("configmap/note")["metadata"]["managedFields"][0]["manager"], "Windlass");
        workspace.edit("main.tf", "~> 2.20", "~> 3.0");
        workspace.run(&["init", "-upgrade"]).assert_success().assert_says("v3.1.99");
        workspace.assert_empty_plan();

        command(&workspace, &["uninstall"]).assert_success().assert_says("Removed");
        assert_eq!(workspace.home().join(".terraform.d/plugins").read_dir().unwrap().count(), 0);
    });
}

#[test]
fn it_explains_itself_to_a_person() {
    let workspace = Workspace::bare(Cli::Terraform);
    command(&workspace, &["--version"]).assert_success().assert_says(env!("CARGO_PKG_VERSION"));
    command(&workspace, &["--help"]).assert_success().assert_says("install");
    let refused = command(&workspace, &["install", "--in-place-of", "hashicorp/helm"]).assert_failure();
    refused.assert_says("only for hashicorp/kubernetes");
    assert!(!workspace.home().join(".terraform.d").exists());
}
