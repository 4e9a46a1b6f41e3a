//! The state that 0.1.0 wrote, against a real cluster.
//!
//! Today's build makes the objects from the release's own configuration, and its state is then swapped for the
//! release's.

use std::path::Path;

use serde_json::{Value as Json, json};
use testbed::{Cli, Namespace, Workspace, needs_clis, needs_kubernetes};

use crate::support::scenario;

/// A workspace with a sample's objects in the cluster, and the sample's state.
fn restored(cli: Cli, sample: &str) -> (Workspace, Namespace) {
    let (mut workspace, namespace) = scenario(cli, "");
    // A manifest without a namespace goes to the context's.
    let mut kubeconfig: Json =
        serde_json::from_str(&namespace.run(&["config", "view", "--flatten", "--output=json"])).unwrap();
    kubeconfig["contexts"][0]["context"]["namespace"] = namespace.name().into();
    let kubeconfig = workspace.write("kubeconfig", kubeconfig.to_string());
    workspace.env("KUBE_CONFIG_PATH", kubeconfig);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../releases/0.1.0/kubernetes").join(sample);
    let read = |file: &str| std::fs::read_to_string(folder.join(file)).unwrap();
    for entry in std::fs::read_dir(&folder).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        if !file.starts_with("terraform.") {
            workspace.write(&file, read(&file));
        }
    }
    workspace.expect_warning("Deprecated").expect_warning("Warning from Kubernetes");
    if sample == "typed" {
        // A CRD is in the same group, and the server would make this APIService for it.
        let first = ["apply", "-auto-approve", "-target=kubernetes_api_service_v1.plain"];
        workspace.run(&first).assert_success();
    }
    workspace.apply();

    let variables: Json = serde_json::from_str(&read("terraform.tfvars.json")).unwrap();
    let mut state =
        read("terraform.tfstate").replace(variables["namespace"].as_str().unwrap(), namespace.name());
    let released: Json = serde_json::from_str(&state).unwrap();
    for resource in released["resources"].as_array().unwrap() {
        let metadata = &resource["instances"][0]["attributes"]["metadata"][0];
        if metadata["generate_name"].as_str().is_some_and(|prefix| !prefix.is_empty()) {
            let address =
                format!("{}.{}", resource["type"].as_str().unwrap(), resource["name"].as_str().unwrap());
            let name = workspace.attributes(&address)["metadata"][0]["name"].take();
            state = state.replace(metadata["name"].as_str().unwrap(), name.as_str().unwrap());
        }
    }
    workspace.write("terraform.tfstate", state);
    (workspace, namespace)
}

#[test]
fn typed_resources_plan_nothing_and_can_be_edited_and_destroyed() {
    if !needs_kubernetes(34) {
        return;
    }
    let (workspace, namespace) = restored(Cli::Terraform, "typed");
    workspace.assert_empty_plan();
    workspace.write("labels.tf", r#"variable "labels" { default = { upgraded = "yes" } }"#);
    workspace.apply();
    let labelled =
        |selector| namespace.run(&["get", "all,configmaps,secrets", "--selector", selector, "--output=name"]);
    assert!(labelled("upgraded").lines().count() > 10 && !labelled("upgraded,spare").contains('/'));
    workspace.expect_warning("deletes its objects").destroy();
    assert!(!namespace.exists("deployments"));
}

#[test]
fn a_manifests_earlier_additions_stay_and_later_ones_are_drift() {
    if !needs_clis(8, 7) {
        return;
    }
    let (workspace, namespace) = restored(Cli::OpenTofu, "manifests");
    let address = r#"kubernetes_manifest.rest["Deployment"]"#;
    let metadata = workspace.attributes(address)["object"]["value"]["metadata"].take();
    let kubectl = namespace.within(metadata["namespace"].as_str().unwrap());
    let object = format!("deployment/{}", metadata["name"].as_str().unwrap());
    kubectl.patch(&object, &json!({"spec": {"template": {"spec": {"hostname": "web"}}}}));
    workspace
        .apply()
        .assert_says("0 added, 0 changed")
        .assert_says("added earlier stay")
        .assert_says("spec.template.spec.hostname");

    kubectl.patch(&object, &json!({"spec": {"paused": true}}));
    workspace.apply().assert_says("1 changed").assert_lacks("Warning");
    let spec = kubectl.get(&object)["spec"].take();
    assert_eq!((&spec["template"]["spec"]["hostname"], &spec["paused"]), (&json!("web"), &json!(null)));
    workspace.expect_warning("deletes its objects").destroy();
    assert!(!kubectl.exists(&object));
}
