//! Where data is at stake, a release is more careful than Helm.

use testbed::{Cli, Tool};

use super::{ADDRESS, SETTINGS, Shop, lamp, lamps};

const CLAIM: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: {{ .Values.colour }} }, \
                     spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";

#[test]
fn an_upgrade_or_a_replacement_deletes_no_claim_unless_it_is_allowed_to() {
    let kept = "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}";
    let shop = Shop::new(Cli::Terraform, &[("claim.yaml", CLAIM), ("kept.yaml", kept)]);
    let exists = |name: &str| shop.namespace.exists(&format!("pvc/{name}"));
    shop.paint("teal", "wait = false").apply();
    shop.paint("amber", "wait = false")
        .apply()
        .assert_says("Leave in the cluster (1)")
        .assert_says("left behind");
    let uid = shop.uid("pvc/amber");
    shop.run(&["apply", "-auto-approve", "-replace", ADDRESS]).assert_success().assert_says("left behind");
    assert!(exists("teal") && shop.uid("pvc/amber") == uid);

    shop.edit("chart/templates/claim.yaml", "ReadWriteOnce", "ReadWriteMany");
    shop.plan_fails().assert_says("allow_data_loss");
    shop.paint(
        "mauve",
        "skip_wait = [\"PersistentVolumeClaim\"]\nallow_data_loss = [\"PersistentVolumeClaim/amber\"]",
    )
    .apply();
    assert!(!exists("amber"));
    shop.destroy();
    assert!(!exists("mauve") && shop.namespace.exists("configmap/kept"));
}

#[test]
fn crds_are_only_installed_until_upgrade_crds_is_set() {
    let shop = Shop::new(Cli::OpenTofu, &[("a.yaml", SETTINGS), ("lamp.yaml", &lamp("watts: 40"))]);
    let crd = format!("crd/lamps.{}.test", shop.namespace.name());
    let has_hue = || shop.namespace.get(&crd)["spec"].to_string().contains("hue");
    shop.write("chart/crds/lamps.yaml", lamps(&shop.namespace, &["watts"]));
    shop.apply();
    shop.paint("teal", "").apply();

    shop.write("chart/crds/lamps.yaml", lamps(&shop.namespace, &["watts", "hue"]));
    shop.apply().assert_says("CRDs differ from the cluster's");
    assert!(!has_hue());
    shop.paint("teal", "upgrade_crds = true").apply().assert_says("CRDs will be applied");
    assert!(has_hue());
    shop.destroy();
    shop.namespace.run(&["delete", &crd]);
}

#[test]
fn a_destroy_warns_of_no_crd_that_is_kept_however_many_are() {
    let shop = Shop::new(Cli::OpenTofu, &[]);
    let kept = lamps(&shop.namespace, &[])
        .replace("metadata: {", "metadata: {annotations: {helm.sh/resource-policy: keep}, ");
    for shape in ["a", "b", "c", "d", "e"] {
        let crd = kept.replace("lamps", &format!("lamp{shape}s")).replace("Lamp", &format!("Lamp{shape}"));
        shop.template(&format!("{shape}.yaml"), &crd);
    }
    shop.apply();
    shop.run(&["plan", "-destroy"]).assert_success().assert_lacks("Deleting these CRDs");
    shop.namespace.run(&[
        "delete",
        "--wait=false",
        "--filename",
        &shop.dir().join("chart/templates").to_string_lossy(),
    ]);
}

#[test]
fn a_repair_applies_no_crd_of_a_subchart_that_a_reused_value_disables() {
    let shop = Shop::new(Cli::OpenTofu, &[("a.yaml", SETTINGS)]);
    shop.edit(
        "chart/Chart.yaml",
        "appVersion",
        "dependencies: [{name: sub, version: 1.0.0, condition: lit}], appVersion",
    );
    shop.write("chart/charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 1.0.0}");
    shop.write("chart/charts/sub/crds/lamps.yaml", lamps(&shop.namespace, &[]));
    shop.configure("values = [\"lit: false\"]").apply();
    shop.paint("teal", "reuse_values = true\nupgrade_crds = true").apply();
    shop.namespace.run(&["delete", "configmap/settings"]);
    shop.apply();
    assert_eq!(shop.settings()["colour"], "teal");
    assert!(!shop.namespace.exists(&format!("crd/lamps.{}.test", shop.namespace.name())));
}

#[test]
fn an_object_of_somebody_elses_is_taken_only_on_request() {
    let shop = Shop::new(Cli::Terraform, &[("a.yaml", SETTINGS)]);
    shop.helm("install other chart");
    shop.expect_warning("belong to another release");
    shop.paint("teal", "").apply_fails().assert_says("/other\"").assert_says("take_ownership");
    assert!(shop.settings()["colour"] == "grey" && shop.instance(ADDRESS).is_none());
    shop.paint("teal", "take_ownership = true").apply().assert_says("\"grey\" -> \"teal\"");
    assert_eq!(
        shop.namespace.get("configmap/settings")["metadata"]["annotations"]["meta.helm.sh/release-name"],
        "shop"
    );
}

#[test]
fn a_deposed_instance_leaves_the_release_to_its_successor() {
    let shop = Shop::new(Cli::Terraform, &[("a.yaml", SETTINGS)]);
    shop.configure("upgrade_install = true\nlifecycle {\ncreate_before_destroy = true\n}").apply();
    let fails = format!(
        "resource \"terraform_data\" \"after\" {{\ndepends_on = [{ADDRESS}]\nprovisioner \"local-exec\" {{\ncommand = \"false\"\n}}\n}}"
    );
    shop.write("after.tf", fails);
    shop.run(&["apply", "-auto-approve", "-replace", ADDRESS]).assert_failure();
    shop.remove("after.tf");
    shop.apply().assert_says("taken over");
    assert_eq!(shop.history(), ["superseded", "deployed"]);
    shop.destroy();
    assert!(!shop.namespace.exists("configmap/settings"));
}

#[test]
fn atomic_does_not_uninstall_what_helm_had_begun() {
    let shop = Shop::new(Cli::OpenTofu, &[("claim.yaml", CLAIM)]);
    shop.helm_as(Tool::HELM, "install shop chart --wait --timeout 1s").assert_failure();
    shop.configure("atomic = true\ntimeout = 1").apply_fails().assert_says("Timed out");
    assert!(shop.namespace.get("pvc/grey")["metadata"]["deletionTimestamp"].is_null());
}
