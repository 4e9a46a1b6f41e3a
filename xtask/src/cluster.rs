//! The set-up that the demo and the tests share.

use std::process::Command;

use anyhow::Result;
use testbed::{Cluster, node_requirements};

/// Each Debian package that a node needs, after a file that shows it to be there already.
const NODE_PACKAGES: [(&str, &str); 5] = [
    ("/usr/bin/containerd", "containerd"),
    ("/usr/bin/ctr", "containerd"),
    ("/usr/lib/cni/bridge", "containernetworking-plugins"),
    ("/usr/share/doc/busybox-static", "busybox-static"),
    ("/bin/ip", "iproute2"),
];

/// Starts a throw-away cluster.
pub fn start() -> Result<Cluster> {
    eprintln!("Starting a throw-away Kubernetes cluster");
    Cluster::start()
}

/// Installs what a node lacks, where that takes only apt and we are root.
pub fn install_node_packages() -> Result<()> {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout.trim_ascii() == b"0");
    let exists = |path: &str| std::path::Path::new(path).exists();
    let missing: Vec<_> = NODE_PACKAGES.iter().filter(|(file, _)| !exists(file)).map(|each| each.1).collect();
    if node_requirements().is_ok() || missing.is_empty() || !is_root || !exists("/usr/bin/apt-get") {
        return Ok(());
    }
    eprintln!("Installing what pods need: {}", missing.join(", "));
    let apt = || {
        let mut apt = Command::new("apt-get");
        apt.env("DEBIAN_FRONTEND", "noninteractive").arg("-qq");
        apt
    };
    crate::run("apt-get update", apt().arg("update"))?;
    crate::run(
        "apt-get install",
        apt().args(["install", "--no-install-recommends", "--no-remove"]).args(missing),
    )
}
