//! Finding objects, and the configuration that is generated for them.

use std::collections::BTreeSet;

use serde_json::json;
use testbed::{Cli, Cluster, IMAGE, Namespace, Outcome, Workspace, eventually};

use super::has_terraform;
use crate::gateway::{Fault, Gateway};
use crate::support::{provider, scenario};

const OBJECTS: &str = include_str!("objects.yaml");

/// What the server or a controller put into those objects, and a Secret's value.
const NOT_WRITTEN: [&str; 10] = [
    "controller-uid",
    "kubernetes.io/revision",
    "last-applied",
    "kube-root-ca",
    "kube-api-access",
    "ClusterFirst",
    "IfNotPresent",
    "\"25%\"",
    "SingleStack",
    "hunter2",
];

fn populated(cli: Cli) -> (Workspace, Namespace) {
    let (workspace, namespace) = scenario(cli, "provider \"kubernetes\" {}\n");
    eventually("the namespace has its account", || namespace.exists("serviceaccount/default"));
    namespace.apply(OBJECTS.replace("IMAGE", IMAGE));
    namespace.run(&["wait", "job/task", "--for=condition=Complete", "--timeout=180s"]);
    (workspace, namespace)
}

fn query_command(workspace: &Workspace, arguments: &[&str]) -> Outcome {
    Outcome::of(workspace.command(provider().binary()).arg("query").args(arguments)).unwrap()
}

/// Each `apiVersion` and `kind` among the objects.
fn kinds() -> BTreeSet<(&'static str, &'static str)> {
    let values = |field| OBJECTS.lines().filter_map(move |line| line.strip_prefix(field));
    values("apiVersion: ").zip(values("kind: ")).collect()
}

/// Imports generated.tf, which must change nothing, and then edits every object and replaces some.
fn import_and_edit(workspace: &Workspace, namespace: &Namespace, replaced: &[&str]) {
    let generated = workspace.read("generated.tf");
    let service = namespace.get("service/web")["spec"].take();
    let allocated = [service["clusterIP"].to_string(), format!("= {}", service["ports"][0]["nodePort"])];
    for text in NOT_WRITTEN.into_iter().chain(allocated.iter().map(String::as_str)) {
        assert!(!generated.contains(text), "{text} is in {generated}");
    }
    assert!(generated.contains("rewrite-target") && generated.contains("\"None\""), "{generated}");
    assert!(generated.contains("pod_selector {") || generated.contains("podSelector"), "{generated}");
    workspace.apply().assert_says("20 imported, 0 added, 0 changed, 0 destroyed");

    let before = [("configmap/settings", "data"), ("deployment/web", "spec"), ("secret/login", "data")]
        .map(|(object, field)| (object, field, namespace.get(object)[field].take()));
    workspace.edit("generated.tf", "\"before\"", "\"after\"");
    workspace.edit("generated.tf", "\"first\"", "\"second\"");
    let replacements: Vec<_> = replaced.iter().map(|address| format!("-replace={address}")).collect();
    let arguments: Vec<_> =
        ["apply", "-auto-approve"].into_iter().chain(replacements.iter().map(String::as_str)).collect();
    let count = replaced.len() + 1;
    let summary = format!("{count} added, {} changed, {count} destroyed", 20 - count);
    workspace.run(&arguments).assert_success().assert_says(&summary);
    workspace.assert_empty_plan();

    let all: Vec<_> = kinds().into_iter().map(|(_, kind)| kind).collect();
    let edited = namespace.run(&["get", &all.join(","), "--selector=stage=after", "--output=name"]);
    assert_eq!(edited.lines().count(), 20, "{edited}");
    assert_eq!(
        namespace.get("job/task")["spec"]["template"]["spec"]["containers"][0]["command"][1],
        "second"
    );
    for (object, field, value) in before {
        assert_eq!(namespace.get(object)[field], value, "{object}");
    }
}

#[test]
fn terraform_query_imports_a_namespace_as_typed_resources() {
    let (Some(_), true) = (Cluster::with_pods(), has_terraform(15)) else { return };
    let (workspace, namespace) = populated(Cli::Terraform);
    let imports =
        query_command(&workspace, &["--imports-only", "-n", namespace.name()]).assert_success().stdout;
    let types: BTreeSet<_> =
        imports.lines().filter_map(|line| line.strip_prefix("  to = ")?.split('.').next()).collect();
    let list = |name: &str| {
        format!(
            "list \"{name}\" \"all\" {{\nprovider = kubernetes\nconfig {{ namespace = \"{}\" }}\n}}\n",
            namespace.name()
        )
    };
    workspace.write(
        "find.tfquery.hcl",
        types.into_iter().chain(["kubernetes_replica_set_v1"]).map(list).collect::<String>(),
    );
    let found = workspace.run(&["query", "-generate-config-out=generated.tf"]).assert_success();
    found.assert_says(&format!("Deployment \"{}/web\"", namespace.name()));
    import_and_edit(
        &workspace,
        &namespace,
        &["kubernetes_config_map_v1.all_0", "kubernetes_service_v1.all_1"],
    );
}

#[test]
fn the_subcommand_imports_a_namespace_for_opentofu() {
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, namespace) = populated(Cli::OpenTofu);
    let printed = query_command(&workspace, &["-n", namespace.name()]).assert_success();
    printed.assert_says("warning: A Secret's data is left out").assert_says("<<-EOT").assert_lacks("= null");
    assert!(printed.stdout.lines().count() < 620, "{printed}");
    workspace.write("generated.tf", &printed.stdout);
    workspace.run(&["fmt", "-check", "-diff", "generated.tf"]).assert_success();
    let replaced =
        ["kubernetes_config_map_v1.settings", "kubernetes_pod_v1.shell", "kubernetes_stateful_set_v1.db"];
    import_and_edit(&workspace, &namespace, &replaced);

    query_command(&workspace, &["deployments"]).assert_failure().assert_says("Cannot list \"deployments\"");
    let fields = format!("metadata.namespace={}", namespace.name());
    let arguments = ["v1/ServiceAccount", "-A", "--field-selector", &fields, "--include-generated"];
    let address =
        format!("kubernetes_manifest.serviceaccount_{}_default", namespace.name().replace('-', "_"));
    query_command(&workspace, &arguments).assert_success().assert_says(&address).assert_says("manifest = {");
}

#[test]
fn terraform_query_imports_a_namespace_as_manifests() {
    let (Some(_), true) = (Cluster::with_pods(), has_terraform(15)) else { return };
    let (workspace, namespace) = populated(Cli::Terraform);
    workspace.expect_warning("will be replaced").expect_warning("has fields that its manifest lacks");
    let list = |(api_version, kind)| {
        format!(
            r#"list "kubernetes_manifest" "{kind}" {{
              provider = kubernetes
              config {{
                api_version    = "{api_version}"
                kind           = "{kind}"
                all_namespaces = true
                field_selector = "metadata.namespace={}"
              }}
            }}
            "#,
            namespace.name()
        )
    };
    workspace.write("find.tfquery.hcl", kinds().into_iter().map(list).collect::<String>());
    workspace.run(&["query", "-generate-config-out=generated.tf"]).assert_success();
    assert!(!workspace.read("generated.tf").contains(" object "));
    import_and_edit(
        &workspace,
        &namespace,
        &["kubernetes_manifest.Deployment_0", "kubernetes_manifest.Pod_0"],
    );
}

#[test]
fn a_job_that_opentofu_generates_a_configuration_for_can_run_again() {
    let Some(_) = Cluster::with_pods() else { return };
    let (workspace, namespace) = scenario(Cli::OpenTofu, "provider \"kubernetes\" {}\n");
    namespace.run(&["create", "job", "task", "--image", IMAGE, "--", "echo", "first"]);
    workspace.write(
        "import.tf",
        format!("import {{\nto = kubernetes_job_v1.task\nid = \"{}/task\"\n}}\n", namespace.name()),
    );
    workspace.run(&["plan", "-generate-config-out=generated.tf"]).assert_success();
    workspace.apply().assert_says("1 imported, 0 added, 0 changed");
    workspace.edit("generated.tf", "\"first\"", "\"second\"");
    workspace.apply().assert_says("1 added, 0 changed, 1 destroyed");
    workspace.assert_empty_plan();
}

/// The most memory, in KiB, that the provider running in this folder has had.
#[cfg(target_os = "linux")]
fn peak_memory(folder: &std::path::Path) -> u64 {
    let leads_to = |link: std::path::PathBuf, target: &std::path::Path| {
        link.canonicalize().ok() == target.canonicalize().ok()
    };
    let mut processes = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let ours = processes.find(|process| {
        leads_to(process.join("cwd"), folder) && leads_to(process.join("exe"), provider().binary())
    });
    let status = std::fs::read_to_string(ours.unwrap().join("status")).unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok())
        .unwrap()
}

/// The gateway makes the pages up, since a real server takes minutes to store so many objects.
#[cfg(target_os = "linux")]
#[test]
fn listing_five_thousand_objects_keeps_memory_level() {
    if !has_terraform(14) {
        return;
    }
    let (mut workspace, _namespace) = scenario(Cli::Terraform, "provider \"kubernetes\" {}\n");
    let (folder, (sender, peaks)) = (workspace.dir(), std::sync::mpsc::channel());
    let gateway = Gateway::start(move |request| {
        if !request.target.contains("/configmaps") {
            return Fault::None;
        }
        sender.send(peak_memory(&folder)).unwrap();
        let page = request.target.split_once("continue=").map_or(0, |(_, token)| token[..1].parse().unwrap());
        let item = |index| json!({"metadata": {"name": format!("map-{page}-{index}"), "namespace": "default"}, "data": {"a": "b".repeat(8000)}});
        let next = (page < 9).then(|| (page + 1).to_string());
        let items: Vec<_> = (0..500).map(item).collect();
        Fault::json(
            json!({"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"continue": next}, "items": items}),
        )
    });
    gateway.route(&mut workspace);
    workspace.write(
        "find.tfquery.hcl",
        "list \"kubernetes_config_map_v1\" \"all\" {\nprovider = kubernetes\nlimit = 5000\n}\n",
    );
    let found = workspace.run(&["query"]).assert_success();
    assert_eq!(found.stdout.matches("ConfigMap \"default/map-").count(), 5000);
    assert!(!found.says("There are more"));
    // Holding on to the last six pages would take 24 MB.
    let peaks: Vec<_> = peaks.try_iter().collect();
    assert!(peaks[9] - peaks[3] < 12_000, "{peaks:?}");

    workspace.edit("find.tfquery.hcl", "5000", "3");
    workspace.run(&["query"]).assert_success().assert_says("Only the first 3 are shown");
}
