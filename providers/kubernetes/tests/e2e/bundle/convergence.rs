//! Upgrades whose order, or whose neighbours, could keep them from ever finishing.

use serde_json::json;
use testbed::{Cli, Cluster};

use super::{annotated, bundle, config_map, lamp, lamp_definition, uid, workload, write, writes};
use crate::gateway::{Fault, Gateway};

#[test]
fn a_renamed_service_gets_the_port_of_the_old_one_and_pinning_its_address_replaces_nothing() {
    let service =
        "{apiVersion: v1, kind: Service, metadata: {name: old}, spec: {type: NodePort, ports: [{port: 80}]}}";
    let (workspace, namespace) = bundle(Cli::Terraform, "", &[service.into()]);
    workspace.apply();
    let (first, spec) = (uid(&namespace, "service/old"), namespace.get("service/old")["spec"].take());
    workspace.edit(
        "shop.yaml",
        "port: 80}]",
        &format!("port: 80, nodePort: {}}}], clusterIP: {}", spec["ports"][0]["nodePort"], spec["clusterIP"]),
    );
    workspace.apply().assert_lacks("Make again");
    assert_eq!(uid(&namespace, "service/old"), first);

    workspace.edit("shop.yaml", "name: old", "name: new");
    workspace.apply();
    assert!(
        !namespace.exists("service/old") && namespace.get("service/new")["spec"]["ports"] == spec["ports"]
    );
}

#[test]
fn a_renamed_workload_gets_the_host_port_of_the_old_one() {
    if Cluster::with_pods().is_none() {
        return;
    }
    let ports = format!("ports: [{{containerPort: 80, hostPort: {}}}]", testbed::dead_end().port());
    let (workspace, namespace) =
        bundle(Cli::OpenTofu, "timeouts { update = \"2m\" }", &[workload("DaemonSet", "old", "", &ports)]);
    workspace.apply();
    write(&workspace, &namespace, &[workload("DaemonSet", "new", "", &ports)]);
    workspace.apply();
    assert_eq!(namespace.run(&["get", "daemonsets", "--output=name"]).trim(), "daemonset.apps/new");
}

#[test]
fn replicas_that_are_handed_to_an_autoscaler_stay() {
    let web = |replicas| workload("Deployment", "web", replicas, "");
    let autoscaler = "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: \
                      {maxReplicas: 6, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}";
    let (workspace, namespace) =
        bundle(Cli::Terraform, "skip_wait = [\"Deployment/web\"]", &[web("replicas: 3, paused: true,")]);
    workspace.apply();
    write(&workspace, &namespace, &[web("paused: true,"), autoscaler.into()]);
    workspace.apply();
    assert_eq!(namespace.get("deployment/web")["spec"]["replicas"], 3);
    workspace.assert_empty_plan();
}

#[test]
fn replicas_stay_while_autoscalers_may_not_be_listed() {
    let web = |replicas| workload("Deployment", "web", replicas, "");
    let (mut workspace, namespace) =
        bundle(Cli::OpenTofu, "wait = false", &[web("replicas: 3, paused: true,")]);
    let gateway = Gateway::start(|request| match request.target.contains("/horizontalpodautoscalers") {
        true => Fault::status(403),
        false => Fault::None,
    });
    gateway.route(&mut workspace);
    workspace.apply();
    write(&workspace, &namespace, &[web("paused: true, minReadySeconds: 1,")]);
    workspace.apply();
    let spec = namespace.get("deployment/web")["spec"].take();
    assert_eq!((&spec["replicas"], &spec["minReadySeconds"]), (&json!(3), &json!(1)));
}

#[test]
fn a_dead_conversion_webhook_stops_no_other_object_and_waves_go_in_reverse() {
    let second_version = "\n  - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}";
    let definition = lamp_definition().replace("storage: true", "storage: false") + second_version;
    let late = annotated(&config_map("late", "teal"), "argocd.argoproj.io/sync-wave: '1'");
    let (mut workspace, namespace) = bundle(Cli::OpenTofu, "wait = false", &[definition, lamp("desk"), late]);
    let (name, gateway) = (format!("lamps.{}.test", namespace.name()), Gateway::start(|_| Fault::None));
    gateway.route(&mut workspace);
    workspace.apply();
    let convert = |conversion| {
        let patch = json!({"spec": {"conversion": conversion}}).to_string();
        namespace.run(&[
            "patch",
            &format!("crd/{name}"),
            "--type=merge",
            "--field-manager=operator",
            "--patch",
            &patch,
        ]);
    };
    let is_readable = || namespace.exists(&format!("lamps.v1.{}.test/desk", namespace.name()));
    let url = format!("https://{}", testbed::dead_end());
    convert(
        json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"url": url}}}),
    );
    let path = format!("/apis/{}.test/v1/namespaces/{0}/lamps/desk", namespace.name());
    testbed::eventually("the lamp cannot be read", || {
        !namespace.try_run(&["get", "--raw", &path]).succeeded()
    });
    workspace.edit("shop.yaml", "teal", "amber");
    workspace.apply().assert_says("Cannot check Lamp");
    assert_eq!(namespace.get("configmap/late")["data"]["colour"], "amber");

    convert(json!({"strategy": "None", "webhook": null}));
    testbed::eventually("the lamp can be read", || {
        namespace.try_run(&["get", "--raw", &path]).succeeded() && is_readable()
    });
    gateway.set_rule(|_| Fault::None);
    workspace.expect_warning("deletes their objects").destroy();
    assert_eq!(
        writes(&gateway)[..3],
        ["DELETE configmaps/late", "DELETE lamps/desk", &format!("DELETE customresourcedefinitions/{name}")]
    );
}

#[test]
fn nulls_and_deep_values_reach_the_cluster_as_with_kubectl() {
    let deep = format!("{}leaf{}", "{a: ".repeat(150), "}".repeat(150));
    let lamp_with = |name, spec: &str| lamp(name).replace("{watts: 40}", spec);
    let (workspace, namespace) =
        bundle(Cli::Terraform, "wait = false", &[lamp_definition(), lamp_with("deep", &deep)]);
    let object = |name| format!("lamps.{}.test/{name}", namespace.name());
    workspace.apply();
    assert!(namespace.run(&["get", &object("deep"), "--output=jsonpath={.spec}"]).contains("leaf"));

    for spec in ["{a: null, b: {c: null}, d: 1}", "{a: null, b: {c: null}, d: 2}", "{a: 1, d: null}"] {
        write(&workspace, &namespace, &[lamp_definition(), lamp_with("ours", spec)]);
        workspace.apply();
        let control = format!("---\n{}", lamp_with("control", spec)).replace("$NS", namespace.name());
        namespace.run_with_input(&["apply", "--server-side", "--filename=-"], &control);
        assert_eq!(namespace.get(&object("ours"))["spec"], namespace.get(&object("control"))["spec"]);
        workspace.assert_empty_plan();
    }
    workspace.expect_warning("deletes their objects").destroy();
}
