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
    let helm = binaries::build_one("helm", &[])?;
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
    show_release(&cluster, &helm)?;
    println!(
        "\nThose were examples/migration, bundle and release. The cluster is being removed, and yours was never touched."
    );
    Ok(())
}

/// A workspace in which an example has been applied.
fn applied(cluster: &Cluster, provider: &Path, example: &str, files: &[&str]) -> Result<Workspace> {
    let mut workspace = Workspace::bare(Cli::OpenTofu);
    workspace.env("KUBE_CONFIG_PATH", cluster.kubeconfig());
    for file in files {
        workspace.write(file, fs::read(root().join("examples").join(example).join(file))?);
    }
    let installed = workspace.command(provider).arg("install").output()?;
    ensure!(installed.status.success(), "cannot install the provider");
    for arguments in [&["init"][..], &["apply", "-auto-approve"]] {
        let outcome = workspace.run(arguments);
        ensure!(outcome.succeeded(), "{outcome}");
    }
    Ok(workspace)
}

fn show_bundle(cluster: &Cluster, provider: &Path) -> Result<()> {
    let workspace = applied(cluster, provider, "bundle", &["main.tf", "install.yaml"])?;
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
    show_apply(&workspace, &[])
}

fn show_release(cluster: &Cluster, provider: &Path) -> Result<()> {
    let files = ["main.tf", "chart/Chart.yaml", "chart/templates/objects.yaml"];
    let workspace = applied(cluster, provider, "release", &files)?;
    println!("\nNow a Helm chart, which was installed with no helm program.");
    show("kubectl get configmaps,secrets");
    print!("{}", cluster.kubectl().within("porch").try_run(&["get", "configmaps,secrets"]).stdout);

    println!(
        "\nA value changes, and someone has edited a ConfigMap by hand. The plan shows both in the object."
    );
    cluster.kubectl().within("porch").patch("configmap/doorbell", &json!({"data": {"volume": "11"}}));
    show_apply(&workspace, &["-var", "greeting=welcome"])
}

fn show_apply(workspace: &Workspace, flags: &[&str]) -> Result<()> {
    let arguments = [&["apply", "-auto-approve"], flags].concat();
    show(&format!("tofu {}", arguments.join(" ")));
    let outcome = workspace.run(&arguments);
    ensure!(outcome.succeeded(), "{outcome}");
    print!("{}", outcome.stdout);
    Ok(())
}

fn show(command: &str) {
    println!("\n$ {command}");
}
