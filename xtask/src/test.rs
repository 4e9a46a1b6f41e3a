//! `cargo xtask test`

use anyhow::{Result, ensure};
use testbed::{Cli, Peer, Tool, in_ci};

use crate::{cargo, cluster};

#[derive(clap::Args)]
pub struct Options {
    /// Use the oldest supported Terraform, OpenTofu and Kubernetes
    #[arg(long)]
    oldest: bool,
    /// Passed on to `cargo test`, such as a part of a test's name
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

const OLDEST: [(&str, &str); 3] = [
    ("WINDLASS_TERRAFORM_VERSION", "1.5.7"),
    ("WINDLASS_OPENTOFU_VERSION", "1.9.1"),
    ("WINDLASS_KUBERNETES_VERSION", "1.29.4"),
];

pub fn run(options: &Options) -> Result<()> {
    if options.oldest {
        // The cluster is started by this process, which cannot safely change its own environment.
        let mut again = std::process::Command::new(std::env::current_exe()?);
        again.envs(OLDEST).env_remove("WINDLASS_CLUSTER").args(["test", "--"]).args(&options.arguments);
        return crate::run("testing the oldest versions", &mut again);
    }
    for cli in Cli::BOTH {
        cli.tool().find()?;
    }
    Tool::HELM.find()?;
    Tool::HELM_FOUR.find()?;
    for peer in
        [Peer::Kubernetes, Peer::KubernetesTwo, Peer::Kubectl, Peer::Helm, Peer::HelmTwo, Peer::Google]
    {
        peer.find()?;
    }
    crate::run("building the tests", cargo().args(["test", "--workspace", "--no-run"]))?;

    let mut tests = cargo();
    tests.args(["test", "--workspace", "--no-fail-fast"]).args(&options.arguments);
    if std::env::var_os("RUST_TEST_THREADS").is_none() {
        // End-to-end tests spend much of their time waiting for pods and timeouts.
        tests.env("RUST_TEST_THREADS", (3 * std::thread::available_parallelism()?.get()).to_string());
    }
    if std::env::var_os("WINDLASS_CLUSTER").is_some() {
        return crate::run("testing", &mut tests);
    }
    if let Err(error) = cluster::install_node_packages() {
        eprintln!("warning: {error:#}");
    }
    let cluster = cluster::start()?;
    if let Some(reason) = cluster.why_no_pods() {
        ensure!(!in_ci(), "CI skips nothing, but pods cannot run: {reason}");
    }
    let result = crate::run("testing", tests.env("WINDLASS_CLUSTER", cluster.dir()));
    if let Some(reason) = cluster.why_no_pods() {
        eprintln!("The tests marked SKIPPED above did not run, because {reason}");
    }
    result
}
