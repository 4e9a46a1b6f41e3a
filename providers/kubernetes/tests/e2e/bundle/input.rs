//! Where the YAML comes from, and what is said of its mistakes.

use testbed::{Cli, Tool};

use super::{bundle, config_map, configuration, write};
use crate::support::scenario;

#[test]
fn mistakes_stop_the_plan_and_say_where_they_are() {
    let misspelt = config_map("look", "teal").replace(" data:", " dat:");
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {word: [otter-one]}}";
    let (workspace, namespace) =
        bundle(Cli::OpenTofu, "", &[config_map("fine", "teal"), misspelt, secret.into()]);
    let failed = workspace.plan_fails();
    failed.assert_says("unknown field \"dat\"").assert_says("shop.yaml, document 2, line 3");
    failed.assert_says("Invalid manifest for Secret").assert_lacks("otter");

    write(&workspace, &namespace, &["# all gone".into()]);
    workspace.plan_fails().assert_says("It has no objects");
}

#[test]
fn a_kustomization_is_built_with_kubectl() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, &configuration("").replace("shop.yaml", "app"));
    workspace.write(
        "app/kustomization.yaml",
        "namePrefix: eu-\nconfigMapGenerator: [{name: flags, literals: [colour=teal]}]",
    );
    workspace.env("PATH", workspace.dir());
    workspace.plan_fails().assert_says("neither `kustomize` nor `kubectl` is on the PATH");

    workspace.env("PATH", Tool::KUBECTL.path().parent().unwrap());
    workspace.apply();
    workspace.edit("app/kustomization.yaml", "teal", "amber");
    workspace.apply();
    let colours =
        namespace.run(&["get", "configmaps", "--selector=windlass/bundle", "--output=jsonpath={..colour}"]);
    assert_eq!(colours.trim(), "amber");
    workspace.assert_empty_plan();
}

#[test]
fn yaml_may_be_unknown_until_apply() {
    let configuration = format!(
        "resource \"terraform_data\" \"late\" {{ input = \"teal\" }}\n\
         resource \"kubernetes_bundle\" \"shop\" {{\nname = \"shop\"\nnamespace = var.namespace\nyaml = [\"{}\"]\n}}",
        config_map("look", "${terraform_data.late.output}")
    );
    let (workspace, namespace) = scenario(Cli::OpenTofu, &configuration);
    workspace.apply();
    workspace.edit("main.tf", "teal", "amber");
    workspace.apply();
    assert_eq!(namespace.get("configmap/look")["data"]["colour"], "amber");
    workspace.assert_empty_plan();
}
