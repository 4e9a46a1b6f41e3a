//! `validate = true`, against a real API server.

use serde_json::json;
use testbed::{Cli, Cluster, Provider, Workspace};

use crate::support::{case, peer, provider, say, workspace, write_cases};

fn connected(provider: &Provider) -> Workspace {
    let workspace = workspace(Cli::Terraform, provider);
    let block = json!({"kubernetes": {"config_path": Cluster::shared().kubeconfig()}});
    workspace.write("provider.tf.json", json!({"provider": {"helm": block}}).to_string());
    workspace
}

#[test]
fn capabilities_come_from_the_cluster_as_with_the_peer() {
    let namespace = Cluster::shared().namespace();
    let asked = "v1 v1/Pod v1/Eviction apps/v1/Deployment apps/v1/Scale apps/v1beta1 batch/v1 a.test/v1";
    let template = format!(
        "{{{{ toJson .Capabilities.KubeVersion }}}} {{{{ lookup `v1` `Namespace` `` `default` }}}}\
         {{{{ range splitList ` ` `{asked}` }}}} {{{{ $.Capabilities.APIVersions.Has . }}}}{{{{ end }}}}"
    );
    let arguments = [json!({
        "validate": true, "namespace": namespace.name(), "values": say(&template), "kube_version": "1.2.3", "api_versions": ["a.test/v1"],
    })];
    let [ours, theirs] = [provider(), peer()].map(|provider| {
        let workspace = connected(&provider);
        write_cases(&workspace, &arguments);
        workspace.apply();
        case(&workspace, 0)
    });
    assert_eq!(ours, theirs);
    assert!(
        ours["notes"].as_str().unwrap().ends_with("map[] true true true true true false true false"),
        "{ours}"
    );
}

#[test]
fn an_unknown_kind_and_another_owners_object_are_refused_as_by_the_peer() {
    let namespace = Cluster::shared().namespace();
    let existing = |release: &str| {
        namespace.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {
            "name": "web-0",
            "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": release, "meta.helm.sh/release-namespace": namespace.name()},
        }}));
    };
    for provider in [provider(), peer()] {
        let workspace = connected(&provider);
        write_cases(&workspace, &[json!({"validate": true, "namespace": namespace.name()})]);
        existing("other");
        workspace.plan_fails().assert_says("web-0").assert_says("exists");
        existing("shop");
        workspace.apply();
        workspace.write(
            "chart/templates/typo.yaml",
            "{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: web}}",
        );
        workspace.plan_fails().assert_says("Deploymnet");
    }
}
