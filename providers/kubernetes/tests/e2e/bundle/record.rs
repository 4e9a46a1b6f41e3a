//! The record in the cluster: what it lets a bundle recover from, and whom it keeps out.

use testbed::{Cli, on_both_clis};

use super::{
    ADDRESS, CLAIM, annotated, bundle, config_map, configuration, empty_job, helm_hook, lamp,
    lamp_definition, uid, workload, write, writes,
};
use crate::gateway::{Fault, Gateway};
use crate::support::scenario;

#[test]
fn a_namespace_is_needed_or_made_and_a_rebuilt_one_gets_its_hooks() {
    let role = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}";
    let documents =
        [role.into(), config_map("look", "teal"), helm_hook(&empty_job("prepare"), "pre-install")];
    let (mut workspace, namespace) = bundle(Cli::Terraform, "", &documents);
    let (name, role) = (format!("{}-own", namespace.name()), format!("clusterrole/{}", namespace.name()));
    workspace.var("namespace", &name);
    workspace.apply_fails().assert_says("-own\" does not exist").assert_says("Nothing was written");
    assert!(!namespace.exists(&role) && workspace.instance(ADDRESS).is_none());

    workspace.write("main.tf", configuration("create_namespace = true"));
    workspace.apply();
    let first = uid(&namespace, &role);
    namespace.run(&["delete", "namespace", &name]);
    workspace.apply().assert_says("record is gone").assert_says("Run hooks (1): Job/prepare");
    assert!(namespace.within(&name).exists("job/prepare") && uid(&namespace, &role) == first);
    workspace.assert_empty_plan();
    workspace.destroy();
    assert!(!namespace.exists(&role));
    namespace.run(&["delete", "namespace", &name, "--wait=false"]);
}

#[test]
fn a_second_state_is_refused_and_with_adopt_leaves_the_first_nothing_to_destroy() {
    let (workspace, namespace) = bundle(Cli::OpenTofu, "", &[config_map("look", "teal")]);
    workspace.apply();
    let second = |verb| workspace.run(&[verb, "-auto-approve", "-state=second.tfstate"]);
    workspace.expect_warning("Deprecated");
    second("apply").assert_failure().assert_says("A bundle of this name already exists");
    workspace.write("main.tf", configuration("adopt = true"));
    second("apply").assert_success();
    workspace.run(&["plan"]).assert_says("has been taken over");
    workspace.destroy();
    assert!(namespace.exists("configmap/look"));
    second("destroy").assert_success();
    assert_eq!(
        namespace.run(&["get", "configmaps,secrets", "--selector=windlass/bundle", "--output=name"]),
        ""
    );
}

#[test]
fn no_replacement_loses_data() {
    on_both_clis(|cli| {
        let (workspace, namespace) = bundle(cli, "wait = false", &[CLAIM.into(), config_map("look", "teal")]);
        let uids = || ["pvc/data", "configmap/look"].map(|object| uid(&namespace, object));
        let replace = || workspace.run(&["apply", "-auto-approve", "-replace", ADDRESS]);
        workspace.apply();
        let first = uids();
        replace().assert_success().assert_says("left behind");
        assert!(uids()[0] == first[0] && uids()[1] != first[1]);

        let second = uids();
        workspace.write(
            "main.tf",
            configuration("wait = false\nadopt = true\nlifecycle { create_before_destroy = true }"),
        );
        replace().assert_success().assert_says("has been taken over");
        assert_eq!(uids(), second);
        workspace.assert_empty_plan();
    });
}

#[test]
fn a_bundle_stays_where_it_is_and_its_record_follows_its_arguments() {
    let (mut workspace, namespace) =
        scenario(Cli::Terraform, &configuration("").replace("namespace = var.namespace", ""));
    write(
        &workspace,
        &namespace,
        &[config_map("look", "teal"), helm_hook(&config_map("once", "grey"), "pre-install")],
    );
    let other = testbed::Cluster::shared().namespace();
    let mut kubeconfig: serde_json::Value =
        serde_json::from_str(&namespace.run(&["config", "view", "--flatten", "--output=json"])).unwrap();
    for context in [&namespace, &other] {
        kubeconfig["contexts"][0]["context"]["namespace"] = context.name().into();
        let path = workspace.write("kubeconfig", kubeconfig.to_string());
        workspace.env("KUBE_CONFIG_PATH", path);
        workspace.apply();
    }
    assert!(namespace.exists("configmap/look") && !other.exists("configmap/look"));

    let hook = uid(&namespace, "configmap/once");
    workspace.edit(
        "main.tf",
        "name = \"shop\"",
        &format!("name = \"Store_1\"\nrecord_namespace = {:?}", other.name()),
    );
    workspace.apply();
    let records =
        [&namespace, &other].map(|each| each.run(&["get", "secrets", "--output=name"]).lines().count());
    assert_eq!((records, uid(&namespace, "configmap/once")), ([0, 1], hook));
    workspace.destroy();
    assert!(!namespace.exists("configmap/once"));
}

#[test]
fn going_back_after_a_killed_upgrade_removes_what_it_added() {
    let (mut workspace, namespace) = bundle(Cli::OpenTofu, "", &[config_map("look", "teal")]);
    workspace.apply();
    let broken = workload("Deployment", "web", "", "").replace("busybox", "absent");
    write(&workspace, &namespace, &[config_map("look", "teal, debug: loud"), broken]);
    let mut running = workspace.spawn(&["apply", "-auto-approve", "-lock=false"]);
    running.wait_until("the Deployment exists", || namespace.exists("deployment/web"));
    drop(running);

    write(&workspace, &namespace, &[config_map("look", "teal")]);
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.apply();
    assert_eq!(writes(&gateway).last().unwrap(), "DELETE deployments/web");
    assert!(namespace.get("configmap/look")["data"]["debug"].is_null());
}

#[test]
fn what_owns_a_claim_or_is_a_strangers_is_not_pruned() {
    let deletes_claims = "replicas: 0, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: \
                          [{metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}],";
    let documents = [
        lamp_definition(),
        lamp("owner"),
        lamp("plain"),
        workload("StatefulSet", "db", deletes_claims, ""),
        config_map("taken", "teal"),
    ];
    let (workspace, namespace) = bundle(Cli::Terraform, "wait = false\nkeep = [\"lamps\"]", &documents);
    workspace.apply().assert_says("\"lamps\" names none");
    let lamp = |name| format!("lamps.{}.test/{name}", namespace.name());
    let owner = format!(
        "ownerReferences: [{{apiVersion: {}.test/v1, kind: Lamp, name: owner, uid: {}}}], name:",
        namespace.name(),
        uid(&namespace, &lamp("owner"))
    );
    namespace.apply(format!("---\n{}", CLAIM.replacen("name:", &owner, 1)));
    namespace.run(&["delete", "configmap/taken"]);
    namespace.run(&["create", "configmap", "taken"]);

    write(&workspace, &namespace, &documents[..1]);
    workspace.apply().assert_says("left behind");
    let objects = [lamp("owner"), "statefulset/db".into(), "configmap/taken".into(), lamp("plain")];
    assert_eq!(objects.each_ref().map(|object| namespace.exists(object)), [true, true, true, false]);
    // The CRD would take the lamp with it.
    workspace.expect_warning("deletes their objects").destroy();
    assert!(namespace.exists(&lamp("owner")));
    namespace.run(&["delete", &format!("crd/lamps.{}.test", namespace.name()), "--wait=false"]);
}

#[test]
fn a_kept_object_is_not_recreated_and_keeps_its_namespace() {
    let own = "{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}";
    let kept = annotated(&config_map("kept", "teal"), "helm.sh/resource-policy: keep")
        .replace(" data:", " immutable: true, data:");
    let (mut workspace, namespace) = bundle(Cli::OpenTofu, "", &[own.into(), kept]);
    let name = format!("{}-own", namespace.name());
    workspace.var("namespace", &name);
    workspace.apply();
    workspace.edit("shop.yaml", "teal", "amber");
    workspace.plan_fails().assert_says("has a keep annotation");
    write(&workspace, &namespace, &[own.into()]);
    workspace.apply();
    workspace.destroy().assert_says("left behind");
    assert!(namespace.within(&name).exists("configmap/kept"));
    namespace.run(&["delete", "namespace", &name, "--wait=false"]);
}
