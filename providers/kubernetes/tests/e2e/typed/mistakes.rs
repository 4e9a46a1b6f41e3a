//! Errors name the attribute, in Terraform's spelling, and lose nothing.

use serde_json::json;
use testbed::{Cli, Cluster};

use crate::support::scenario;

const WEB: &str = include_str!("configurations/web.tf");

#[test]
fn names_quantities_ports_and_required_fields_are_checked_without_a_cluster() {
    let broken = (WEB.replacen(r#""web""#, r#""broken""#, 1).replacen(r#"= "web""#, r#"= "Web!""#, 1))
        .replace(r#""0.5""#, r#""half""#)
        .replace("port = 80", "port = 70000")
        .replace("image             = var.image", "");
    let (mut workspace, _namespace) = scenario(Cli::OpenTofu, &broken);
    let outcome = workspace.unset_env("KUBE_CONFIG_PATH").run(&["validate"]).assert_failure();
    for words in
        ["Invalid metadata[0].name", r#"resources[0].limits["cpu"]"#, "not 70000", "container[0].image"]
    {
        outcome.assert_says(words);
    }
}

#[test]
fn a_refusal_is_shown_at_its_attribute_and_changes_nothing() {
    let (workspace, _namespace) = scenario(Cli::Terraform, WEB);
    workspace.apply();
    workspace.write(
        "main.tf",
        WEB.replace("# first container", "readiness_gate {\ncondition_type = \"no good\"\n}"),
    );
    workspace
        .apply_fails()
        .assert_says("as things stand")
        .assert_says("spec[0].template[0].spec[0].readiness_gate[0].condition_type: Invalid value")
        .assert_says(r#"condition_type = "no good""#);
    workspace.write("main.tf", WEB);
    workspace.assert_empty_plan();
}

#[test]
fn a_field_or_kind_that_the_cluster_lacks_is_named_with_its_version() {
    let version =
        Cluster::shared().kubectl().try_run(&["get", "--raw", "/version"]).json()["gitVersion"].clone();
    let (workspace, _namespace) = scenario(Cli::Terraform, WEB);
    workspace.apply();
    // One is behind a feature gate that is off, and the other is newer than the cluster.
    for (field, name) in [
        (r#"hostname_override = "h""#, "spec[0].template[0].spec[0].hostname_override"),
        ("scheduling_group { pod_group_name = \"g\" }", "spec[0].template[0].spec[0].scheduling_group"),
    ] {
        workspace.write("main.tf", WEB.replace("# first container", field));
        workspace.apply_fails().assert_says(name).assert_says(version.as_str().unwrap());
    }
    workspace.write("main.tf", WEB);
    workspace.assert_empty_plan();

    workspace.write("gke.tf", "resource \"kubernetes_managed_certificate_v1\" \"web\" {\n metadata {\n name = \"web\"\n namespace = var.namespace\n }\n}");
    workspace.apply_fails().assert_says("managedcertificates.networking.gke.io, is not installed");
}

#[test]
fn a_create_never_takes_over_and_says_how_to_import() {
    let (workspace, namespace) = scenario(Cli::OpenTofu, WEB);
    namespace.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"ports": [{"port": 1}]}}));
    let before = namespace.get("service/web");
    workspace.apply_fails().assert_says(&format!("id = \"{}/web\"", namespace.name()));
    assert_eq!(
        (namespace.get("service/web"), workspace.instance("kubernetes_service_v1.web")),
        (before, None)
    );
    workspace
        .run(&["import", "kubernetes_service_v1.web", "web"])
        .assert_failure()
        .assert_says("such as shop/web");
}

#[test]
fn a_gke_kind_works_once_its_definition_is_there() {
    let configuration = r#"
        resource "kubernetes_custom_resource_definition_v1" "frontends" {
          metadata { name = "frontendconfigs.networking.gke.io" }
          spec {
            group = "networking.gke.io"
            scope = "Namespaced"
            names {
              kind   = "FrontendConfig"
              plural = "frontendconfigs"
            }
            version {
              name    = "v1beta1"
              served  = true
              storage = true
              schema { open_api_v3_schema = jsonencode({ type = "object", x-kubernetes-preserve-unknown-fields = true }) }
            }
          }
        }
        resource "kubernetes_frontend_config_v1beta1" "web" {
          metadata {
            name      = "web"
            namespace = var.namespace
          }
          spec {
            redirect_to_https { enabled = false }
          }
          depends_on = [kubernetes_custom_resource_definition_v1.frontends]
        }"#;
    let (workspace, namespace) = scenario(Cli::OpenTofu, configuration);
    workspace.apply();
    assert_eq!(namespace.get("frontendconfigs/web")["spec"], json!({"redirectToHttps": {"enabled": false}}));
    workspace.assert_empty_plan();
    workspace.expect_warning("deletes its objects").destroy();
}

#[test]
fn an_error_about_a_secrets_data_does_not_quote_its_source() {
    let configuration = r#"
        resource "kubernetes_secret_v1" "login" {
          metadata {
            name      = "login"
            namespace = var.namespace
          }
          type = "kubernetes.io/dockerconfigjson"
          data = { "no spaces" = "hunter2" }
        }"#;
    let (workspace, _namespace) = scenario(Cli::Terraform, configuration);
    workspace.plan_fails().assert_says("Invalid data").assert_lacks("hunter2");
    workspace.edit("main.tf", "no spaces", ".dockerconfigjson");
    workspace.apply_fails().assert_says(".dockerconfigjson").assert_lacks("hunter2");
}
