//! Nothing is destroyed needlessly, and mistakes show before anything is.

use testbed::{Cli, on_both_clis};

use crate::pairs::{DEPLOYMENTS, NAMES, both, for_both};
use crate::support::scenario;

const CLAIMS: &str = r#"
variable "size" { default = "1Gi" }

resource "kubernetes_persistent_volume_claim_v1" "it" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  spec {
    access_modes       = ["ReadWriteOnce"]
    storage_class_name = var.namespace
    resources { requests = { storage = var.size } }
  }
}

resource "kubernetes_manifest" "it" {
  manifest = {
    apiVersion = "v1"
    kind       = "PersistentVolumeClaim"
    metadata   = { name = "manifest", namespace = var.namespace }
    spec = { accessModes = ["ReadWriteOnce"], storageClassName = var.namespace, resources = { requests = { storage = var.size } } }
  }
  wait { rollout = true }
}
"#;

#[test]
fn a_claim_is_not_replaced_for_a_failed_expansion_or_for_growing_by_hand() {
    if !testbed::needs_kubernetes(34) {
        return;
    }
    let (mut workspace, namespace) = scenario(Cli::Terraform, CLAIMS);
    let class = namespace.name();
    // No driver runs, so the volumes never grow.
    namespace.apply(format!("{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {class}}}, provisioner: a.test, allowVolumeExpansion: true}}"));
    for name in NAMES {
        namespace.apply(format!(
            "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {class}-{name}}}, spec: {{storageClassName: {class}, \
              capacity: {{storage: 1Gi}}, accessModes: [ReadWriteOnce], csi: {{driver: a.test, volumeHandle: {name}}}}}}}"
        ));
    }
    workspace.apply();
    let uids = both(&namespace, "pvc", "/metadata/uid");
    workspace.var("size", "1000Gi").apply();
    workspace.var("size", "10Gi").apply();

    let grow = r#"{"spec": {"resources": {"requests": {"storage": "30Gi"}}}}"#;
    for_both(&namespace, &["patch"], "pvc", &["--field-manager=resizer", "--patch", grow]);
    workspace
        .assert_empty_plan()
        .assert_says("typed\" differs from its conf")
        .assert_says("manifest\" differs from its conf");
    workspace.var("size", "30Gi").apply();
    workspace.assert_empty_plan().assert_lacks("Warning");
    assert_eq!(both(&namespace, "pvc", "/metadata/uid"), uids);
    namespace.run(&[
        "delete",
        "--wait=false",
        &format!("sc/{class}"),
        &format!("pv/{class}-typed"),
        &format!("pv/{class}-manifest"),
    ]);
}

#[test]
fn a_mistake_shows_in_the_plan_and_one_in_a_successor_stops_it() {
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, DEPLOYMENTS);
    workspace.apply();
    let uids = both(&namespace, "deployment", "/metadata/uid");
    let planned = workspace.var("replicas", "-1").plan().outcome;
    planned
        .assert_says("typed\" as things stand")
        .assert_says("manifest\" as things stand")
        .assert_says("spec[0].replicas: Invalid value");

    let refused = workspace.var("replicas", "0").var("app", "shop").apply_fails();
    assert_eq!(refused.text().matches("`selector` does not match template `labels`").count(), 2, "{refused}");
    refused.assert_says("spec.selector cannot be changed");

    // The image of a new build is often unknown until apply.
    workspace.write("build.tf", r#"resource "terraform_data" "build" { input = "shop:2" }"#);
    workspace
        .write("main.tf", workspace.read("main.tf").replace("= var.image", "= terraform_data.build.output"));
    let refused = workspace.apply_fails();
    assert_eq!(refused.text().matches("`selector` does not match template `labels`").count(), 2, "{refused}");
    assert_eq!(both(&namespace, "deployment", "/metadata/uid"), uids);
}

#[test]
fn a_mistake_shows_in_a_plan_that_also_removes_drift() {
    let (mut workspace, namespace) = scenario(Cli::Terraform, DEPLOYMENTS);
    workspace.apply();
    for_both(&namespace, &["set", "env"], "deployment", &["DEBUG=1"]);
    let planned = workspace.var("replicas", "-1").plan().outcome;
    planned.assert_says("typed\" as things stand").assert_says("manifest\" as things stand");
}

#[test]
fn a_claim_is_not_deleted_for_a_successor_that_a_limit_range_refuses() {
    let unawaited = CLAIMS
        .replace("wait { rollout = true }", "")
        .replace("  spec {", "  wait_until_bound = false\n  spec {");
    let (mut workspace, namespace) = scenario(Cli::OpenTofu, &unawaited);
    workspace.apply();
    let uids = both(&namespace, "pvc", "/metadata/uid");
    namespace.apply("{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 2Gi}}]}}");
    workspace.write("main.tf", workspace.read("main.tf").replace("ReadWriteOnce", "ReadWriteMany"));
    let refused = workspace
        .var("size", "5Gi")
        .expect_warning("lose data")
        .expect_warning("will be replaced")
        .apply_fails();
    assert_eq!(refused.text().matches("maximum storage usage").count(), 2, "{refused}");
    assert_eq!(both(&namespace, "pvc", "/metadata/uid"), uids);
}

const UNKNOWN_YAML: &str = r#"
variable "value" { default = "one" }

resource "terraform_data" "build" { input = var.value }

resource "kubernetes_manifest" "it" {
  manifest = yamldecode(<<-YAML
    {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ${var.namespace}}, immutable: true, data: {a: ${terraform_data.build.output}}}
  YAML
  )
}
"#;

#[test]
fn a_replacement_that_shows_only_during_apply_is_explained_and_the_next_apply_makes_it() {
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, UNKNOWN_YAML);
        workspace.apply();
        workspace
            .var("value", "two")
            .apply_fails()
            .assert_says("has to be replaced")
            .assert_lacks("inconsistent");
        workspace
            .run(&["apply", "-auto-approve", "-refresh=false"])
            .assert_success()
            .assert_says("will be replaced");
        assert_eq!(namespace.get("configmap/a")["data"]["a"], "two");
    });
}
