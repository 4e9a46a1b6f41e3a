//! A kubelet and containerd, so that pods really run. Pods have no network beyond each other.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::processes::{Processes, free_port};
use super::{IMAGE, Kubectl, image};
use crate::{Tool, process};

/// Checks that this machine can run pods. The error says in one line what it lacks.
pub fn node_requirements() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "a node needs Linux");
    ensure!(process::run(Command::new("id").arg("-u"))?.stdout.trim() == "0", "a node needs root");
    for program in ["containerd", "ctr", "runc", "busybox", "ip", "unshare"] {
        ensure!(which::which(program).is_ok(), "a node needs {program}");
    }
    cni_plugins()?;
    let is_dynamic = process::run(Command::new("ldd").arg(which::which("busybox")?)).is_ok();
    ensure!(!is_dynamic, "a node needs a statically linked busybox");
    let isolated =
        process::run(Command::new("unshare").args(["--pid", "--fork", "--mount-proc", "--net", "true"]));
    ensure!(isolated.is_ok(), "a node needs the right to create namespaces");
    Ok(())
}

/// Returns once the node takes pods.
pub(super) fn start(processes: &mut Processes, kubectl: &Kubectl) -> Result<()> {
    node_requirements()?;
    processes.write("image.tar", image::archive(&which::which("busybox")?)?)?;
    configure_containerd(processes)?;
    configure_kubelet(processes)?;

    // When the first process of a pid namespace dies, so does every container, and their mounts go with them.
    let mut node = Command::new("unshare");
    node.args([
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
        "sh",
        "-c",
        include_str!("node.sh"),
        "node",
    ]);
    processes.start("node", node.arg(Tool::KUBELET.find()?))?;
    let condition = r#"--output=jsonpath={.status.conditions[?(@.type=="Ready")].status}"#;
    processes.await_ready("node", || kubectl.try_run(&["get", "node/localhost", condition]).stdout == "True")
}

fn cni_plugins() -> Result<&'static str> {
    let mut folders = ["/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"].into_iter();
    folders.find(|folder| Path::new(folder).join("bridge").exists()).context("a node needs the CNI plugins")
}

fn configure_containerd(processes: &Processes) -> Result<()> {
    let path = |name: &str| json!(processes.dir().join(name));
    let addresses = json!({"type": "host-local", "subnet": "10.244.0.0/24", "dataDir": path("addresses")});
    let network =
        json!({"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "bridge", "ipam": addresses}]});
    std::fs::create_dir(processes.dir().join("cni"))?;
    processes.write("cni/pods.conflist", network.to_string())?;

    let settings = [
        "version = 2".into(),
        format!("root = {}", path("containerd")),
        format!("state = {}", path("run")),
        format!("grpc.address = {}", path("containerd.sock")),
        r#"[plugins."io.containerd.grpc.v1.cri"]"#.into(),
        format!("sandbox_image = {}", json!(IMAGE)),
        format!("cni.bin_dir = {}", json!(cni_plugins()?)),
        format!("cni.conf_dir = {}", path("cni")),
        // These three let it work inside a container.
        "disable_apparmor = true".into(),
        "netns_mounts_under_state_dir = true".into(),
        "restrict_oom_score_adj = true".into(),
    ];
    processes.write("containerd.toml", settings.join("\n"))
}

fn configure_kubelet(processes: &Processes) -> Result<()> {
    let dir = processes.dir();
    processes.write("resolv.conf", "nameserver 127.0.0.1\n")?;
    let settings = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "address": "127.0.0.1",
        "port": free_port()?,
        "healthzPort": 0,
        "containerRuntimeEndpoint": format!("unix://{}/containerd.sock", dir.display()),
        "resolvConf": dir.join("resolv.conf"),
        // It runs commands as root, so only holders of a certificate from our authority may call it.
        "authentication": {
            "anonymous": {"enabled": false},
            "webhook": {"enabled": false},
            "x509": {"clientCAFile": dir.join("ca.crt")},
        },
        "authorization": {"mode": "AlwaysAllow"},
        // The rest keeps it from managing the machine, or minding how full the machine is.
        "cgroupsPerQOS": false,
        "enforceNodeAllocatable": [],
        "makeIPTablesUtilChains": false,
        "failSwapOn": false,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "1Mi"},
    });
    processes.write("kubelet.json", settings.to_string())
}
