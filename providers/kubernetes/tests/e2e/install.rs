//! The binary as a command, on a machine with no CLI configuration.

use std::fs;

use serde_json::{Value, json};
use testbed::{Cli, Cluster, Outcome, Workspace, dead_end, on_both_clis};

use crate::support::{peer, provider, scenario_with};

const NOTE: &str = r#"
    variable "namespace" {}
    resource "kubernetes_config_map_v1" "note" {
      metadata {
        name      = "note"
        namespace = var.namespace
      }
      data = { colour = "teal" }
    }"#;

const IN_PLACE: [&str; 3] = ["install", "--in-place-of", "hashicorp/kubernetes"];

fn pin(version: &str) -> String {
    let requirement = format!(r#"kubernetes = {{ source = "hashicorp/kubernetes", version = "{version}" }}"#);
    format!("terraform {{\n  required_providers {{\n    {requirement}\n  }}\n}}\n")
}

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
        let data = workspace.home().join("data");
        let printed = command(workspace.env("XDG_DATA_HOME", &data), &["install"]).assert_success().stdout;
        assert!(data.join("terraform/plugins").exists());
        assert!(!workspace.home().join(".terraform.d").exists(), "OpenTofu would lose its logins");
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
        fs::create_dir(workspace.home().join(".terraform.d")).unwrap();
        let said = command(&workspace, &IN_PLACE).assert_success();
        said.assert_says("3.2.")
            .assert_says("init -upgrade")
            .assert_says("teammates and CI")
            .assert_says("uninstall");
        command(&workspace, &[&IN_PLACE[..], &["--as-version", "2.38.99"]].concat()).assert_success();

        workspace.var("namespace", namespace.name()).write("main.tf", pin("~> 2.20") + NOTE);
        workspace.run(&["init"]).assert_success().assert_says("v2.38.99");
        workspace.apply();
        assert_eq!(namespace.get("configmap/note")["metadata"]["managedFields"][0]["manager"], "Windlass");
        workspace.edit("main.tf", "~> 2.20", "~> 3.2.0");
        workspace.run(&["init", "-upgrade"]).assert_success().assert_says("v3.2.");
        workspace.assert_empty_plan();

        command(&workspace, &["uninstall"]).assert_success().assert_says("Removed");
        assert_eq!(workspace.home().join(".terraform.d/plugins").read_dir().unwrap().count(), 0);
    });
}

#[test]
fn a_project_is_told_the_version_that_its_modules_allow() {
    on_both_clis(|cli| {
        let workspace = new_user(cli);
        let install =
            |more: &[&str]| command(&workspace, &[&IN_PLACE[..], &["--project", "."], more].concat());
        workspace.write("main.tf", pin(">= 2.0") + "module \"old\" { source = \"./old\" }\n");
        workspace.write("old/main.tf", pin("~> 2.38.0"));
        let refused = install(&[]).assert_failure();
        refused.assert_says("module.old: ~> 2.38.0");
        assert!(!workspace.dir().join("terraform.d").exists());

        let version = refused.stderr.split('`').nth(1).unwrap().split_once(' ').unwrap();
        install(&[version.0, version.1]).assert_success().assert_says("uninstall --project .");
        assert_eq!(workspace.home().read_dir().unwrap().count(), 0);
        workspace.run(&["init"]).assert_success().assert_says("hashicorp/kubernetes v2.38.");

        command(&workspace, &["uninstall", "--project", "."]).assert_success();
        assert_eq!(workspace.dir().join("terraform.d/plugins").read_dir().unwrap().count(), 0);
    });
}

#[test]
fn the_program_is_stored_once_and_spares_another_providers_version() {
    let workspace = Workspace::bare(Cli::Terraform);
    let run = |arguments: &[&str]| command(&workspace, &[arguments, &["--mirror", "mirror"]].concat());
    run(&["install"]).assert_success().assert_lacks("another build");
    let own = format!("mirror/terraform.local/windlass/kubernetes/{}", env!("CARGO_PKG_VERSION"));
    let folder = workspace.dir().join(own).read_dir().unwrap().next().unwrap().unwrap();
    let published =
        format!("mirror/registry.terraform.io/hashicorp/kubernetes/3.1.0/{}", folder.file_name().display());
    let hashicorps =
        workspace.write(format!("{published}/terraform-provider-kubernetes_v3.1.0_x5"), "a program");

    run(&IN_PLACE).assert_success().assert_lacks("another build");
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let program =
            folder.path().join(format!("terraform-provider-kubernetes_v{}", env!("CARGO_PKG_VERSION")));
        // Its own address, and six minor versions at each of two hosts.
        assert_eq!(program.metadata().unwrap().nlink(), 13);
    }
    run(&[&IN_PLACE[..], &["--as-version", "3.1.0"]].concat())
        .assert_failure()
        .assert_says("holds another provider");
    run(&["uninstall"]).assert_success();
    assert!(hashicorps.exists() && !folder.path().exists());
}

/// No binary of 3.2 to 3.5 is at hand. By their upgrade guide, namespaces and role bindings moved to the Plugin
/// Framework, whose state differs from 3.1.0's in what stands for "unset" and "empty". So this edits 3.1.0's state.
#[test]
fn state_as_hashicorp_writes_it_up_to_3_5_plans_nothing() {
    let (mut workspace, _namespace) =
        scenario_with(Cli::Terraform, &peer(), &types_on_the_plugin_framework());
    workspace.apply();
    let mut state = workspace.switch_to(&provider()).state();
    for resource in state["resources"].as_array_mut().unwrap() {
        let has_empty_maps = resource["name"] == "empty";
        let instance = &mut resource["instances"][0];
        instance.as_object_mut().unwrap().remove("private");
        null_what_is_unset(&mut instance["attributes"]);
        for map in ["annotations", "labels"].into_iter().filter(|_| has_empty_maps) {
            instance["attributes"]["metadata"][0][map] = json!({});
        }
    }
    assert_ne!(state, workspace.state());
    workspace.write("terraform.tfstate", state.to_string());
    workspace.run(&["plan", "-refresh=false", "-detailed-exitcode"]).assert_success();
    workspace.assert_empty_plan();
    workspace.destroy();
}

fn types_on_the_plugin_framework() -> String {
    let binding = r#"
        role_ref {
          api_group = "rbac.authorization.k8s.io"
          kind      = "ClusterRole"
          name      = "absent"
        }
        subject {
          kind = "Group"
          name = "readers"
        }
        subject {
          kind = "ServiceAccount"
          name = "reader"
        }"#;
    let mut text = String::new();
    for (ty, namespace, body) in [
        ("namespace", "", ""),
        ("cluster_role_binding", "", binding),
        ("role_binding", "namespace = var.namespace", binding),
    ] {
        for (label, maps) in [("unset", ""), ("empty", "annotations = {}\nlabels = {}")] {
            let metadata = format!("name = \"{label}-${{var.namespace}}\"\n{namespace}\n{maps}");
            text += &format!(
                "resource \"kubernetes_{ty}_v1\" \"{label}\" {{\nmetadata {{\n{metadata}\n}}\n{body}\n}}\n"
            );
        }
    }
    text
}

fn null_what_is_unset(value: &mut Value) {
    match value {
        _ if *value == "" || *value == json!({}) => *value = Value::Null,
        Value::Object(entries) => entries.values_mut().for_each(null_what_is_unset),
        Value::Array(items) => items.iter_mut().for_each(null_what_is_unset),
        _ => {}
    }
}

#[test]
fn it_explains_itself_to_a_person() {
    let workspace = Workspace::bare(Cli::Terraform);
    command(&workspace, &["--version"]).assert_success().assert_says(env!("CARGO_PKG_VERSION"));
    command(&workspace, &["--help"]).assert_success().assert_says("install");
    let refused = command(&workspace, &["install", "--in-place-of", "hashicorp/helm"]).assert_failure();
    refused.assert_says("only for hashicorp/kubernetes");
    command(&workspace, &["install", "--project", "absent"])
        .assert_failure()
        .assert_says("absent is not a folder");
    assert_eq!(workspace.home().read_dir().unwrap().count(), 0);

    let field = command(&workspace, &["explain", "kubernetes_job_v1.spec.backoff_limit"]).assert_success();
    field.assert_says("Type: number").assert_says("Default: 6");
    let typo = command(&workspace, &["explain", "kubernetes_job_v1.spec.backof_limit"]).assert_failure();
    typo.assert_says("Did you mean backoff_limit");
}
