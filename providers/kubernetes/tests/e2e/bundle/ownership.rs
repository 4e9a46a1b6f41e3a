//! Adopting, importing, and moving objects between bundles and from the kubectl provider.

use serde_json::json;
use testbed::{Cli, Peer, Provider, on_both_clis};

use super::{ADDRESS, annotated, bundle, config_map, configuration, job, metadata, write, writes};
use crate::gateway::{Fault, Gateway};
use crate::support::scenario;

const DEPLOYMENT: &str = "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, \
    minReadySeconds: 5, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: \
    {containers: [{name: main, image: unused, resources: {requests: {cpu: 0.5}}}]}}}}";

#[test]
fn objects_that_exist_are_refused_until_adopted_and_a_bundle_can_be_imported() {
    let hook = annotated(&job("setup", "exit 1"), "helm.sh/hook: pre-install");
    let documents = [config_map("look", "teal"), DEPLOYMENT.into(), hook];
    let (mut workspace, namespace) = bundle(Cli::Terraform, "", &documents);
    namespace.apply(annotated(DEPLOYMENT, "meta.helm.sh/release-name: shop"));
    let gateway = Gateway::start(|_| Fault::None);
    gateway.route(&mut workspace);
    workspace.apply_fails().assert_says("/web\"").assert_says("set `adopt = true`");
    assert_eq!((writes(&gateway), workspace.instance(ADDRESS)), (vec![], None));

    let generation = metadata(&namespace, "deployment/web", "generation");
    workspace.write("main.tf", configuration("adopt = true"));
    workspace.apply().assert_lacks("Warning");
    assert_eq!(metadata(&namespace, "deployment/web", "generation"), generation);
    assert!(!namespace.exists("job/setup"));
    workspace.assert_empty_plan();

    workspace.run(&["state", "rm", ADDRESS]).assert_success();
    // Other tests make APIServices that nothing serves.
    workspace.expect_warning("was not searched").import(ADDRESS, &format!("{}/shop", namespace.name()));
    write(&workspace, &namespace, &documents[1..]);
    gateway.set_rule(|_| Fault::None);
    workspace.apply();
    assert_eq!(writes(&gateway), ["DELETE configmaps/look"]);

    // kubectl wrote this field first.
    workspace.edit("shop.yaml", "minReadySeconds: 5, ", "");
    workspace.apply();
    assert!(namespace.get("deployment/web")["spec"]["minReadySeconds"].is_null());
    workspace.assert_empty_plan();
}

#[test]
fn an_object_moves_between_bundles_only_when_its_own_gives_it_up() {
    let (look, stay, other) =
        (config_map("look", "teal"), config_map("stay", "grey"), config_map("other", "grey"));
    let (workspace, namespace) = bundle(Cli::OpenTofu, "", &[look.clone(), stay.clone()]);
    workspace.expect_warning("exist already");
    workspace.write(
        "mall.tf",
        configuration("adopt = true\ntimeouts { update = \"4s\" }").replace("shop", "mall"),
    );
    workspace.write("mall.yaml", &other);
    workspace.apply();
    let uid = metadata(&namespace, "configmap/look", "uid");

    workspace.write("mall.yaml", format!("{other}\n---\n{}", config_map("look", "amber")));
    workspace.apply_fails().assert_says("belong to another bundle").assert_says("/shop\"");
    assert_eq!(namespace.get("configmap/look")["data"]["colour"], "teal");

    workspace.write("mall.tf", configuration("").replace("shop", "mall"));
    write(&workspace, &namespace, &[stay]);
    // The giver finishes before the receiver begins.
    workspace.edit("mall.tf", "name = \"mall\"", "name = \"mall\"\ndepends_on = [kubernetes_bundle.shop]");
    workspace.apply();
    let moved = namespace.get("configmap/look");
    assert_eq!((&moved["metadata"]["uid"], &moved["data"]["colour"]), (&uid, &json!("amber")));
    assert_eq!(moved["metadata"]["labels"]["windlass/bundle"], "mall");

    workspace.edit("mall.tf", "name = \"mall\"", "name = \"market\"");
    workspace.apply();
    assert_eq!(metadata(&namespace, "configmap/look", "labels")["windlass/bundle"], "market");
    workspace.assert_empty_plan();
}

const WITH_KUBECTL: &str = r#"
resource "kubectl_manifest" "note" {
  for_each          = toset(["loose", "typed"])
  server_side_apply = each.key == "typed"
  yaml_body = yamlencode({
    apiVersion = "v1", kind = "ConfigMap", metadata = { name = each.key, namespace = var.namespace }
    data = { colour = "teal", size = "9" }
  })
}
"#;

const MOVED: &str = r#"
moved {
  from = kubectl_manifest.note["loose"]
  to   = kubernetes_manifest.note
}
moved {
  from = kubectl_manifest.note["typed"]
  to   = kubernetes_config_map_v1.note
}
locals { data = { colour = "teal", size = "9" } }
resource "kubernetes_manifest" "note" {
  manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "loose", namespace = var.namespace }, data = local.data }
}
resource "kubernetes_config_map_v1" "note" {
  metadata {
    name      = "typed"
    namespace = var.namespace
  }
  data = local.data
}
"#;

#[test]
fn a_kubectl_manifest_moves_with_no_write() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    on_both_clis(|cli| {
        let (mut workspace, namespace) = scenario(cli, WITH_KUBECTL);
        workspace.require(&Provider::peer(Peer::Kubectl));
        workspace.apply();
        let objects = || ["configmap/loose", "configmap/typed"].map(|object| namespace.get(object));
        let before = objects();
        workspace.write("main.tf", MOVED);
        workspace.apply();
        assert_eq!(objects(), before);

        workspace.edit("main.tf", "teal", "amber");
        workspace.apply();
        workspace.edit("main.tf", r#", size = "9""#, "");
        workspace.apply();
        assert!(
            objects().iter().all(|object| object["data"] == json!({"colour": "amber"})),
            "{:?}",
            objects()
        );
        workspace.assert_empty_plan();
    });
}
