//! A plan shows real change only, and an update does what it showed.

use serde_json::json;
use testbed::{Cli, on_both_clis};

use crate::support::scenario;

const WEB: &str = include_str!("configurations/web.tf");
const DEPLOYMENT: &str = "kubernetes_deployment_v1.web";
const SERVICE: &str = "kubernetes_service_v1.web";

#[test]
fn what_others_add_is_kept_and_what_they_alter_is_put_back() {
    let (workspace, namespace) = scenario(Cli::OpenTofu, WEB);
    workspace.apply();
    namespace.run(&["rollout", "restart", "deployment/web"]);
    namespace.run(&["annotate", "deployment/web", "example.com/seen=yes"]);
    namespace.run(&["scale", "deployment/web", "--replicas=3"]);
    let injected =
        json!({"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy"}]}}}});
    namespace.run(&["patch", "deployment/web", "--field-manager=mesh", "--patch", &injected.to_string()]);
    workspace.assert_empty_plan();

    namespace.run(&["set", "env", "deployment/web", "--containers=main", "MODE=slow"]);
    workspace.plan().assert_changes(&[(DEPLOYMENT, "update")]);
    namespace.run(&["scale", "deployment/web", "--replicas=4"]);
    workspace.run(&["apply", "../plan"]).assert_success();
    let live = namespace.get("deployment/web");
    let containers = live["spec"]["template"]["spec"]["containers"].as_array().unwrap();
    let main = containers.iter().find(|container| container["name"] == "main").unwrap();
    assert_eq!(
        (containers.len(), &main["env"][0]["value"], &live["spec"]["replicas"]),
        (2, &json!("fast"), &json!(4))
    );
    assert_eq!(live["metadata"]["annotations"]["example.com/seen"], "yes");
    assert!(
        live["spec"]["template"]["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"].is_string()
    );
    workspace.assert_empty_plan();
}

#[test]
fn what_is_removed_goes_and_what_is_inserted_inherits_nothing() {
    on_both_clis(|cli| {
        let (workspace, namespace) = scenario(cli, WEB);
        workspace.apply();
        let (uid, service) =
            (namespace.get("deployment/web")["metadata"]["uid"].clone(), namespace.get("service/web"));
        assert!(namespace.get("deployment/web")["spec"]["template"]["spec"]["containers"][0]["securityContext"]["runAsNonRoot"].is_null());

        let kept: String =
            WEB.lines().filter(|line| !line.ends_with("# spare")).flat_map(|line| [line, "\n"]).collect();
        workspace.write("main.tf", kept);
        workspace.edit(
            "main.tf",
            "# first container",
            "container {\n name = \"first\"\n image = \"first:latest\"\n }",
        );
        workspace.edit("main.tf", "# first port", "port {\n name = \"admin\"\n port = 81\n }");
        workspace.edit("main.tf", "# strategy", "strategy { type = \"Recreate\" }");
        let plan = workspace.plan();
        let planned = &plan.assert_changes(&[(DEPLOYMENT, "update"), (SERVICE, "update")]).change(SERVICE)["after"]
            ["spec"][0];
        assert_eq!(planned["cluster_ip"], service["spec"]["clusterIP"]);
        assert_eq!(planned["port"][1]["node_port"], service["spec"]["ports"][0]["nodePort"]);
        assert_eq!(plan.change(DEPLOYMENT)["after"]["metadata"][0]["uid"], uid);
        workspace.run(&["apply", "../plan"]).assert_success();

        let spec = &namespace.get("deployment/web")["spec"];
        let pod = &spec["template"]["spec"];
        assert_eq!(spec["strategy"], json!({"type": "Recreate"}));
        for gone in [
            "shareProcessNamespace",
            "serviceAccountName",
            "serviceAccount",
            "tolerations",
            "setHostnameAsFQDN",
        ] {
            assert!(pod[gone].is_null(), "{gone} is still there");
        }
        assert_eq!(
            [&pod["containers"][0]["imagePullPolicy"], &pod["containers"][1]["imagePullPolicy"]],
            ["Always", "IfNotPresent"]
        );
        assert_eq!(pod["containers"][1]["resources"], json!({"limits": {"cpu": "500m"}}));
        assert_eq!(namespace.get("service/web")["spec"]["ports"][1], service["spec"]["ports"][0]);

        workspace.edit("main.tf", r#""NodePort""#, r#""ClusterIP""#);
        workspace.edit("main.tf", r#"cpu = "0.5""#, r#"cpu = "500m""#);
        workspace.apply().assert_says("0 added, 1 changed, 0 destroyed");
        assert!(workspace.attributes(SERVICE)["spec"][0]["port"][1]["node_port"] == 0);
        workspace.assert_empty_plan();
    });
}

#[test]
fn what_cannot_change_is_replaced_and_lost_data_is_announced() {
    let configuration = r#"
        resource "kubernetes_config_map_v1" "frozen" {
          metadata {
            name      = "frozen"
            namespace = var.namespace
          }
          data      = { colour = "teal" }
          immutable = true
        }
        resource "kubernetes_persistent_volume_claim_v1" "disk" {
          metadata {
            name      = "disk"
            namespace = var.namespace
          }
          spec {
            access_modes = ["ReadWriteOnce"]
            resources { requests = { storage = "2Gi" } }
          }
          wait_until_bound = false
        }"#;
    let (claim, frozen) = ("kubernetes_persistent_volume_claim_v1.disk", "kubernetes_config_map_v1.frozen");
    let (workspace, namespace) = scenario(Cli::Terraform, configuration);
    workspace.expect_warning("would refuse PersistentVolumeClaim");
    workspace.apply();
    workspace.edit("main.tf", "2Gi", "3Gi");
    workspace.plan().assert_changes(&[(claim, "update")]);

    workspace.edit("main.tf", "3Gi", "1Gi");
    workspace.edit("main.tf", "teal", "plum");
    let plan = workspace.plan();
    plan.assert_changes(&[(claim, "replace"), (frozen, "replace")])
        .outcome
        .assert_says("will be replaced")
        .assert_says("data");
    workspace.apply();
    assert_eq!(namespace.get("configmap/frozen")["data"]["colour"], "plum");
    workspace.assert_empty_plan();
}

#[test]
fn what_kubectl_or_helm_made_imports_with_an_empty_plan_and_is_then_ours() {
    let (workspace, namespace) = scenario(Cli::OpenTofu, &WEB.replace("wait_for_rollout = false", ""));
    let metadata = json!({
        "name": "web",
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {"meta.helm.sh/release-name": "web"},
    });
    let container = json!({
        "name": "main",
        "image": testbed::IMAGE,
        "imagePullPolicy": "Never",
        "env": [{"name": "MODE", "value": "fast"}],
        "resources": {"limits": {"cpu": "500m"}, "requests": {"cpu": "100m"}},
        "securityContext": {"readOnlyRootFilesystem": true},
    });
    let pod = json!({
        "containers": [container],
        "setHostnameAsFQDN": false,
        "nodeSelector": {"pool": "none"},
        "securityContext": {"runAsNonRoot": true},
        "serviceAccountName": "web",
        "shareProcessNamespace": false,
        "tolerations": [{"operator": "Exists"}],
    });
    let (labels, ports) = (json!({"app": "web"}), json!([{"name": "web", "port": 80}]));
    let spec = json!({"replicas": 0, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    namespace
        .apply(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}));
    namespace.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"type": "NodePort", "ports": ports}}));
    let id = format!("{}/web", namespace.name());
    workspace.import(DEPLOYMENT, &id);
    workspace.import(SERVICE, &id);
    workspace.assert_empty_plan();

    let mut expected = namespace.get("deployment/web")["spec"].clone();
    workspace.edit("main.tf", r#"toleration { operator = "Exists" }"#, "");
    workspace.apply();
    expected["template"]["spec"].as_object_mut().unwrap().remove("tolerations");
    let live = namespace.get("deployment/web");
    assert_eq!((&live["spec"], &live["metadata"]["labels"]), (&expected, &metadata["labels"]));
    workspace.assert_empty_plan();
}

#[test]
fn write_only_data_reaches_the_secret_and_nothing_else() {
    if !testbed::needs_clis(11, 11) {
        return;
    }
    let configuration = r#"
        resource "kubernetes_secret_v1" "login" {
          metadata {
            name      = "login"
            namespace = var.namespace
          }
          data_wo          = { old = "hunter2" }
          data_wo_revision = 1
          binary_data      = { raw = terraform_data.unknown_at_first.output }
        }
        resource "terraform_data" "unknown_at_first" { input = "/w==" }"#;
    let (workspace, namespace) = scenario(Cli::Terraform, configuration);
    workspace.apply();
    workspace.edit("main.tf", "old", "new");
    workspace.edit("main.tf", "/w==", "/g==");
    workspace.apply();
    assert_eq!(namespace.get("secret/login")["data"], json!({"old": "aHVudGVyMg==", "raw": "/g=="}));

    workspace.edit("main.tf", "revision = 1", "revision = 2");
    workspace.apply().assert_lacks("hunter2");
    assert_eq!(namespace.get("secret/login")["data"], json!({"new": "aHVudGVyMg==", "raw": "/g=="}));
    workspace.run(&["apply", "-refresh-only", "-auto-approve"]).assert_success();
    let state = workspace.read("terraform.tfstate");
    assert!(!state.contains("hunter2") && !state.contains("aHVudGVyMg"));
    workspace.assert_empty_plan();
}

#[test]
fn a_name_that_is_known_only_at_apply_gives_a_consistent_plan() {
    let configuration = WEB
        .replace(r#""main""#, "terraform_data.name.output")
        .replace(r#""MODE""#, "upper(terraform_data.name.output)")
        + "resource \"terraform_data\" \"name\" { input = \"main\" }";
    let (workspace, namespace) = scenario(Cli::Terraform, &configuration);
    workspace.apply();
    for (edit, name) in [("input = \"main\"\n triggers_replace = 1", "main"), ("input = \"other\"", "other")]
    {
        workspace
            .write("main.tf", configuration.replace("{ input = \"main\" }", &format!("{{\n {edit}\n}}")));
        workspace.apply();
        assert_eq!(
            namespace.get("deployment/web")["spec"]["template"]["spec"]["containers"][0]["name"],
            name
        );
    }
    workspace.assert_empty_plan();
}

#[test]
fn a_renamed_port_keeps_its_node_port_and_a_swapped_alternative_is_put_back() {
    let (workspace, namespace) = scenario(Cli::Terraform, WEB);
    workspace.apply();
    let node_port = namespace.get("service/web")["spec"]["ports"][0]["nodePort"].clone();
    let from_a_field =
        json!({"name": "MODE", "value": null, "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
    let patch =
        json!({"spec": {"template": {"spec": {"containers": [{"name": "main", "env": [from_a_field]}]}}}});
    namespace.run(&["patch", "deployment/web", "--patch", &patch.to_string()]);
    workspace.edit("main.tf", "name = \"web\"\n      port", "name = \"http\"\n      port");
    workspace.edit("main.tf", "# first port", "port {\n name = \"admin\"\n port = 81\n }");
    workspace.apply();

    let port = &namespace.get("service/web")["spec"]["ports"][1];
    assert_eq!((&port["name"], &port["nodePort"]), (&json!("http"), &node_port));
    let pod = &namespace.get("deployment/web")["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["env"], json!([{"name": "MODE", "value": "fast"}]));

    workspace.edit("main.tf", r#""NodePort""#, "\"ClusterIP\"\n cluster_ip = \"None\"");
    workspace.apply();
    workspace.edit("main.tf", r#"cluster_ip = "None""#, "");
    workspace.apply();
    assert_ne!(namespace.get("service/web")["spec"]["clusterIP"], "None");
    workspace.assert_empty_plan();
}

#[test]
fn a_secrets_first_key_spares_those_of_others_and_may_be_unknown_or_null() {
    let configuration = r#"
        resource "terraform_data" "later" {}
        resource "kubernetes_secret_v1" "shared" {
          metadata {
            name      = "shared"
            namespace = var.namespace
          }
          # data
        }"#;
    let (workspace, namespace) = scenario(Cli::OpenTofu, configuration);
    workspace.apply();
    namespace.run(&[
        "patch",
        "secret/shared",
        "--field-manager=operator",
        "--patch",
        r#"{"stringData": {"theirs": "1"}}"#,
    ]);
    workspace.edit(
        "main.tf",
        "# data",
        r#"data = { ours = "2", never = terraform_data.later.id == "" ? "3" : null }"#,
    );
    workspace.run(&["apply", "-auto-approve", "-replace=terraform_data.later"]).assert_success();
    assert_eq!(namespace.get("secret/shared")["data"], json!({"ours": "Mg==", "theirs": "MQ=="}));
    workspace.assert_empty_plan();
}
