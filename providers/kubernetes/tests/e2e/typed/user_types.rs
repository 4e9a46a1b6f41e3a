//! Types that a user adds from CRDs.

use serde_json::json;
use testbed::{Cli, Cluster, Namespace, Outcome, Workspace, eventually};

use crate::gateway::{Fault, Gateway};
use crate::support::{provider, scenario};

const FILE: &str = "kubernetes.types.json";

const CRD: &str = r#"
{apiVersion: v1, kind: ConfigMap, metadata: {name: skipped}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.GROUP}
spec:
  group: GROUP
  scope: Namespaced
  names: {kind: Route, plural: routes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                group: {type: string, default: web, description: Who serves it.}
                mode: {type: string, enum: [plain, tls], x-kubernetes-validations: [{rule: self == oldSelf}]}
                note: {type: string}
                retry: {type: object, default: {tries: 3}, properties: {tries: {type: integer}}}
                backends:
                  type: object
                  additionalProperties: {type: object, properties: {weight: {type: integer, default: 1}}}
            status: {type: object, properties: {phase: {type: string, default: Up}}, default: {}}
"#;

const DEFINITION: &str = r#"
resource "kubernetes_manifest" "crd" {
  manifest = yamldecode(element(split("\n---\n", file("crd.yaml")), 1))
}
"#;

const TYPED: &str = r#"
resource "kubernetes_route_v1" "shop" {
  metadata {
    name      = "shop"
    namespace = var.namespace
  }
  spec {
    group    = ""
    mode     = "tls"
    note     = "a"
    backends = jsonencode({ blue = {} })
  }
  wait { fields = { "status.phase" = "Up" } }
  depends_on = [kubernetes_manifest.crd]
}

data "kubernetes_route_v1" "shop" {
  metadata {
    name      = kubernetes_route_v1.shop.metadata[0].name
    namespace = var.namespace
  }
}

output "seen" {
  value = [kubernetes_route_v1.shop.status[0].phase, data.kubernetes_route_v1.shop.spec[0].retry[0].tries]
}
"#;

const MANIFEST: &str = r#"
resource "kubernetes_manifest" "shop" {
  manifest = {
    apiVersion = "${var.namespace}.test/v1"
    kind       = "Route"
    metadata   = { name = "shop", namespace = var.namespace }
    spec       = { group = "", mode = "tls", note = ["b"], backends = { blue = {} } }
  }
}
"#;

fn command(workspace: &Workspace, arguments: &[&str]) -> Outcome {
    Outcome::of(workspace.command(provider().binary()).args(arguments)).unwrap()
}

fn with_crd(cli: Cli, configuration: &str) -> (Workspace, Namespace, String) {
    let (workspace, namespace) = scenario(cli, configuration);
    let group = format!("{}.test", namespace.name());
    workspace.write("crd.yaml", CRD.replace("GROUP", &group));
    (workspace, namespace, group)
}

#[test]
fn a_type_applies_with_its_crd_outlasts_a_retyped_field_and_moves_to_a_manifest_and_back() {
    if !testbed::needs_clis(8, 10) {
        return;
    }
    let (workspace, namespace, group) = with_crd(Cli::Terraform, DEFINITION);
    let live = || namespace.get(&format!("routes.{group}/shop"));
    command(&workspace, &["types", "add", "crd.yaml"]).assert_says("Added kubernetes_route_v1");
    workspace
        .write("route.tf", TYPED.replace("\"tls\"", "\"ssl\"").replace("blue = {}", "blue = { wieght = 2 }"));
    let invalid = workspace.run(&["validate"]).assert_failure();
    invalid.assert_says(r#"must be one of "plain", "tls""#).assert_says("no field `blue.wieght`");
    workspace.write("route.tf", TYPED);
    workspace.apply();
    assert_eq!(workspace.output("seen"), json!(["Up", 3]));
    assert_eq!(
        (&live()["spec"]["group"], &live()["spec"]["backends"]),
        (&json!(""), &json!({"blue": {"weight": 1}}))
    );
    let uid = live()["metadata"]["uid"].take();

    workspace.edit("crd.yaml", "note: {type: string}", "note: {type: array, items: {type: string}}");
    command(&workspace, &["types", "add", "."]).assert_says("~ spec.note (list of string, was string)");
    let kubectl = Cluster::shared().kubectl();
    namespace.patch(&format!("routes.{group}/shop"), &json!({"spec": {"note": null}}));
    workspace.edit("route.tf", "= \"a\"", "= [\"b\"]");
    namespace.apply(workspace.read("crd.yaml"));
    eventually("the server has the new schema", || {
        kubectl
            .try_run(&["explain", "routes.spec.note", "--api-version", &format!("{group}/v1")])
            .says("[]string")
    });
    workspace.apply();
    assert_eq!(live()["spec"]["note"], json!(["b"]));

    let (typed, untyped) = ("kubernetes_route_v1.shop", "kubernetes_manifest.shop");
    for (configuration, from, to) in
        [(MANIFEST.to_owned(), typed, untyped), (workspace.read("route.tf"), untyped, typed)]
    {
        workspace.write("route.tf", format!("{configuration}\nmoved {{\n  from = {from}\n  to = {to}\n}}\n"));
        let generation = live()["metadata"]["generation"].take();
        workspace.apply();
        assert_eq!((&live()["metadata"]["uid"], &live()["metadata"]["generation"]), (&uid, &generation));
    }
    workspace.assert_empty_plan();
    workspace.edit("route.tf", "\"tls\"", "\"plain\"");
    assert!(workspace.plan().changes().contains(&(typed, "replace")));
    workspace.destroy().assert_says("deletes its objects");
}

#[test]
fn a_cluster_gives_the_same_types_as_files_and_a_query_imports_their_objects() {
    let (mut workspace, namespace, group) = with_crd(Cli::OpenTofu, "");
    namespace.apply(workspace.read("crd.yaml"));
    let crd = format!("crd/routes.{group}");
    namespace.run(&["wait", "--for=condition=Established", &crd]);
    let route = |name: &str, marks: &str| {
        format!(
            "{{apiVersion: {group}/v1, kind: Route, metadata: {{name: {name}, {marks}}}, spec: {{group: '', backends: {{a: {{}}}}}}}}"
        )
    };
    namespace.apply(route("mine", ""));
    namespace.apply(route("bundled", "labels: {windlass/bundle: a}"));
    namespace.apply(route("released", "annotations: {meta.helm.sh/release-name: a}"));
    let query = || command(&workspace, &["query", "--namespace", namespace.name()]).assert_success();
    query().assert_says("kubernetes_manifest.route_mine").assert_lacks("bundled").assert_lacks("released");

    command(&workspace, &["types", "add", "--from-cluster", &group]).assert_says("Added");
    command(&workspace, &["types", "add", "crd.yaml"]).assert_says("Unchanged kubernetes_route_v1");
    command(&workspace, &["explain", "route_v1.spec.group"])
        .assert_says("Who serves it.")
        .assert_says("\"web\"");
    command(&workspace, &["explain", "route_v1.spec.mode"])
        .assert_says("`plain`, `tls`")
        .assert_says("immutable");
    let found = query();
    found.assert_says("kubernetes_route_v1.mine").assert_lacks("retry");
    workspace.write("main.tf", &found.stdout);
    workspace.apply().assert_says("2 imported, 0 added, 0 changed");
    workspace.keep_for_later_releases("kubernetes", "user-types");

    // The cluster's CRD is older than the type's.
    workspace.edit("crd.yaml", "note: {", "notes: {");
    command(&workspace, &["types", "add", "crd.yaml"]).assert_says("- spec.note + spec.notes (string)");
    workspace.edit("main.tf", "  spec {", "  spec {\n    notes = \"a\"");
    workspace
        .apply_fails()
        .assert_says("Error: The cluster does not know spec[0].notes")
        .assert_says("would refuse");
    workspace
        .env("KUBE_STRICT", "true")
        .plan_fails()
        .assert_says("Error: The cluster does not know spec[0].notes");
    namespace.run(&["delete", "--wait=false", &crd]);
}

#[test]
fn a_query_outlasts_a_crd_that_is_deleted_meanwhile() {
    let (mut workspace, namespace, group) = with_crd(Cli::OpenTofu, "");
    namespace.apply(workspace.read("crd.yaml"));
    let (kubectl, crd) = (Cluster::shared().kubectl(), format!("crd/routes.{group}"));
    kubectl.run(&["wait", "--for=condition=Established", &crd]);
    eventually("the server lists the group", || kubectl.run(&["api-versions"]).contains(&group));
    // Types are listed before manifests.
    let gateway = Gateway::start(move |request| {
        if request.target.contains("/configmaps") {
            kubectl.run(&["delete", "--ignore-not-found", &crd]);
        }
        // The server goes on listing them for a moment.
        match request.target.contains(&group) && request.target.contains("/routes") {
            true => Fault::Answer(404, "404 page not found".into()),
            false => Fault::None,
        }
    });
    gateway.route(&mut workspace);
    command(&workspace, &["query", "--namespace", namespace.name()])
        .assert_success()
        .assert_says("kubernetes_config_map_v1.skipped")
        .assert_says("warning: Cannot list routes");
}

#[test]
fn a_clash_is_refused_and_a_damaged_file_is_named() {
    let mut workspace = Workspace::new(Cli::OpenTofu, &provider());
    let types =
        |workspace: &Workspace, arguments: &[&str]| command(workspace, &[&["types"], arguments].concat());
    for name in ["a", "b"] {
        let crd = CRD.replace("GROUP", &format!("{name}.test")).replace('\n', "\r\n");
        workspace.write(format!("{name}.yaml"), format!("\u{feff}{crd}"));
    }
    workspace.write("job.yaml", CRD.replace("GROUP", "c.test").replace("Route", "Job"));
    types(&workspace, &["add", "a.yaml"]).assert_success();
    let before = workspace.read(FILE);
    types(&workspace, &["add", "b.yaml"])
        .assert_failure()
        .assert_says("is Route in a.test/v1")
        .assert_says("--prefix");
    types(&workspace, &["add", "job.yaml"]).assert_failure().assert_says("is a built-in type");
    types(&workspace, &["add", FILE]).assert_failure().assert_says("has no CustomResourceDefinition");
    assert_eq!(workspace.read(FILE), before);
    types(&workspace, &["add", "--prefix", "b", "b.yaml"]).assert_says("Added kubernetes_b_route_v1");
    types(&workspace, &["add", "b.yaml"]).assert_says("Unchanged kubernetes_b_route_v1");
    types(&workspace, &["list"]).assert_says("kubernetes_b_route_v1 Route in b.test/v1");
    types(&workspace, &["remove", "kubernetes_job_v1"]).assert_failure();
    types(&workspace, &["remove", "b.test"]).assert_says("Removed kubernetes_b_route_v1");
    assert_eq!(workspace.read(FILE), before);

    workspace.write("main.tf", "resource \"kubernetes_route_v1\" \"a\" {\n  metadata { name = \"a\" }\n}\n");
    workspace.write(FILE, &before[..before.len() / 2]);
    workspace.run(&["validate"]).assert_failure().assert_says("Cannot use the types in").assert_says(FILE);
    types(&workspace, &["add", "a.yaml"]).assert_failure().assert_says("Cannot use the types in");
    let elsewhere = workspace.write("shared/types.json", &before);
    workspace.env("KUBE_TYPES", elsewhere).run(&["validate"]).assert_success();
}

const BUNDLE: &str = r#"
resource "kubernetes_bundle" "shop" {
  name      = "shop"
  namespace = var.namespace
  yaml      = [file("crd.yaml"), file("objects.yaml")]
}
"#;

#[test]
fn a_misspelt_kind_or_field_stops_the_plan_and_what_may_be_cured_stops_a_strict_one() {
    let (workspace, namespace, group) = with_crd(Cli::Terraform, BUNDLE);
    let object = |kind: &str, spec: &str| {
        let metadata = format!("{{name: a, namespace: {}}}", namespace.name());
        format!("---\n{{apiVersion: {group}/v1, kind: {kind}, metadata: {metadata}, spec: {{{spec}}}}}\n")
    };
    workspace.write("objects.yaml", object("Route", "ntoe: a") + &object("route", ""));
    workspace
        .plan_fails()
        .assert_says("spec.ntoe: unknown field; did you mean note?")
        .assert_says("Did you mean Route?");

    namespace.apply(workspace.read("crd.yaml"));
    namespace.run(&["wait", "--for=condition=Established", &format!("crd/routes.{group}")]);
    workspace.write(
        "main.tf",
        "resource \"kubernetes_manifest\" \"a\" { manifest = yamldecode(file(\"objects.yaml\")) }",
    );
    workspace.write("objects.yaml", object("Gateway", ""));
    workspace.plan().outcome.assert_says("Warning").assert_says("does not serve Gateway");
    workspace.write("provider.tf", "provider \"kubernetes\" { strict = true }");
    workspace.plan_fails().assert_says("Error: The cluster does not serve Gateway");
    namespace.run(&["delete", "--wait=false", &format!("crd/routes.{group}")]);
}
