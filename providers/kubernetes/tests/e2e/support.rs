//! What every topic starts from.

use testbed::{Cli, Cluster, IMAGE, Namespace, Peer, Provider, Workspace};

/// The provider under test.
pub fn provider() -> Provider {
    Provider::built(env!("CARGO_BIN_EXE_terraform-provider-kubernetes"))
}

/// hashicorp/kubernetes.
pub fn peer() -> Provider {
    Provider::peer(Peer::Kubernetes)
}

/// A workspace with `configuration` as its main.tf, signed in to the cluster, and a new namespace.
///
/// A warning that the test does not expect fails it. The configuration may use `var.namespace`, and `var.image` for an image that pods can run.
pub fn scenario(cli: Cli, configuration: &str) -> (Workspace, Namespace) {
    scenario_with(cli, &provider(), configuration)
}

/// The same, starting from another provider.
pub fn scenario_with(cli: Cli, provider: &Provider, configuration: &str) -> (Workspace, Namespace) {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace();
    let mut workspace = Workspace::new(cli, provider);
    workspace
        .deny_warnings()
        .env("KUBE_CONFIG_PATH", cluster.kubeconfig())
        .var("namespace", namespace.name())
        .var("image", IMAGE);
    workspace.write("variables.tf", "variable \"namespace\" {}\nvariable \"image\" {}\n");
    workspace.write("main.tf", configuration);
    (workspace, namespace)
}
