//! `cargo xtask demo`

use std::{fs, path::Path};

use anyhow::{Result, ensure};
use serde_json::json;
use testbed::{Cli, Cluster, Workspace};

use crate::{binaries, cluster, root};

const PROVIDER: &str = "terraform-provider-kubernetes";
const NAMESPACE: &str = "shop";

pub fn run() -> Result<()> {
    let tofu = Cli::OpenTofu.tool().find()?;
    let provider = binaries::build_one("kubernetes", &[])?;
    let cluster = cluster::start()?;

    let mut workspace = Workspace::bare(Cli::OpenTofu);
    workspace.env("KUBE_CONFIG_PATH", cluster.kubeconfig()).var("image", testbed::IMAGE);
    workspace.write("main.tf", fs::read(root().join("examples/migration/main.tf"))?);
    if let Some(reason) = cluster.why_no_pods() {
        println!("\nPods cannot run here ({reason}), so the objects are applied without waiting for them.");
        workspace.var("wait", "false");
    }
    let tofu = |arguments: &[&str]| {
        show(&format!("tofu {}", arguments.join(" ")));
        crate::run("OpenTofu", workspace.command(&tofu).args(arguments))
    };
    let kubectl = |arguments: &[&str]| {
        show(&format!("kubectl {}", arguments.join(" ")));
        let outcome = cluster.kubectl().within(NAMESPACE).try_run(arguments);
        print!("{}{}", outcome.stdout, outcome.stderr);
    };

    show(&format!("{PROVIDER} install"));
    crate::run("installing the provider", workspace.command(&provider).arg("install"))?;
    tofu(&["init"])?;
    tofu(&["apply", "-auto-approve"])?;
    kubectl(&["get", "jobs,deployments,pods"]);
    tofu(&["plan", "-detailed-exitcode"])?;
    if cluster.why_no_pods().is_none() {
        println!(
            "\nNow a release whose migration fails. The error says why, and the old version keeps running."
        );
        show("tofu apply -auto-approve -var release=2");
        let failed = workspace.run(&["apply", "-auto-approve", "-var", "release=2"]);
        ensure!(!failed.succeeded(), "the broken migration was expected to fail, but {failed}");
        print!("{}", failed.stderr);
        kubectl(&["get", "jobs,deployments,pods"]);
    }
    show("tofu destroy -auto-approve");
    let destroyed = workspace.run(&["destroy", "-auto-approve"]);
    ensure!(destroyed.succeeded(), "{destroyed}");
    println!("{}", destroyed.stdout.trim_end().lines().last().unwrap_or_default());
    show_bundle(&cluster, &provider)?;
    println!(
        "\nThose were examples/migration and examples/bundle. The cluster is being removed, and yours was never touched."
    );
    Ok(())
}

fn show_bundle(cluster: &Cluster, provider: &Path) -> Result<()> {
    let mut workspace = Workspace::bare(Cli::OpenTofu);
    workspace.env("KUBE_CONFIG_PATH", cluster.kubeconfig());
    for file in ["main.tf", "install.yaml"] {
        workspace.write(file, fs::read(root().join("examples/bundle").join(file))?);
    }
    let installed = workspace.command(provider).arg("install").output()?;
    ensure!(installed.status.success(), "cannot install the provider");
    for arguments in [&["init"][..], &["apply", "-auto-approve"]] {
        let outcome = workspace.run(arguments);
        ensure!(outcome.succeeded(), "{outcome}");
    }
    println!(
        "\nNow a bundle: a vendor's install.yaml, with a CRD and an object of its kind, as one resource."
    );
    show("kubectl get crds,lamps,configmaps,secrets --selector windlass/bundle");
    let listing = ["get", "crds,lamps,configmaps,secrets", "--selector", "windlass/bundle"];
    print!("{}", cluster.kubectl().within("lighting").try_run(&listing).stdout);

    println!(
        "\nIts next release changes a field and a password, and someone has edited a ConfigMap by hand."
    );
    workspace.edit("install.yaml", "watts: 40", "watts: 60");
    workspace.edit("install.yaml", "first-password", "second-password");
    cluster.kubectl().within("lighting").patch("configmap/schedule", &json!({"data": {"dusk": "15:00"}}));
    show("tofu apply -auto-approve");
    let upgraded = workspace.run(&["apply", "-auto-approve"]);
    ensure!(upgraded.succeeded(), "{upgraded}");
    print!("{}", upgraded.stdout);
    Ok(())
}

fn show(command: &str) {
    println!("\n$ {command}");
}
