//! etcd, the API server, the controllers and the scheduler. None of them needs root.

use std::net::TcpStream;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::processes::{Processes, free_port};
use super::{Kubectl, credentials};
use crate::Tool;

const API_SERVER_FLAGS: &[&str] = &[
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    // A loopback address is not a valid endpoint for the `kubernetes` Service.
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--client-ca-file=ca.crt",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--allow-privileged",
    "--service-account-issuer=https://localhost",
    "--service-account-key-file=sa.pub",
    "--service-account-signing-key-file=sa.key",
    // The node is called localhost, which is where its kubelet serves logs.
    "--kubelet-preferred-address-types=Hostname",
    "--kubelet-client-certificate=admin.crt",
    "--kubelet-client-key=admin.key",
    "--audit-policy-file=audit.json",
    "--audit-log-path=audit.log",
    "--audit-log-maxsize=4096",
];

const CLIENT_FLAGS: &[&str] = &[
    "--kubeconfig=admin.kubeconfig",
    "--leader-elect=false",
    "--secure-port=0",
    "--kube-api-qps=500",
    "--kube-api-burst=1000",
];

const CONTROLLER_FLAGS: &[&str] = &[
    "--root-ca-file=ca.crt",
    "--service-account-private-key-file=sa.key",
    "--cluster-signing-cert-file=ca.crt",
    "--cluster-signing-key-file=ca.key",
];

/// Returns once the API server answers.
pub(super) fn start(processes: &mut Processes, kubectl: &Kubectl) -> Result<()> {
    let mut api_server = Command::new(Tool::API_SERVER.find()?);
    let etcd = start_etcd(processes)?;

    let port = free_port()?;
    processes.write("port", port.to_string())?;
    credentials::write(processes, port)?;
    let audit = json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "users": [credentials::TOKEN_USER]}],
    });
    processes.write("audit.json", audit.to_string())?;
    api_server
        .args(API_SERVER_FLAGS)
        .args([format!("--etcd-servers={etcd}"), format!("--secure-port={port}")]);
    processes.start("kube-apiserver", &mut api_server)?;
    processes.await_ready("kube-apiserver", || kubectl.try_run(&["get", "--raw=/readyz"]).succeeded())?;

    let mut controllers = Command::new(Tool::CONTROLLERS.find()?);
    processes.start("kube-controller-manager", controllers.args(CLIENT_FLAGS).args(CONTROLLER_FLAGS))?;
    processes.start("kube-scheduler", Command::new(Tool::SCHEDULER.find()?).args(CLIENT_FLAGS))
}

pub(super) fn await_controllers(processes: &mut Processes, kubectl: &Kubectl) -> Result<()> {
    processes.await_ready("kube-controller-manager", || kubectl.exists("serviceaccount/default"))
}

/// Gives the URL that it serves.
fn start_etcd(processes: &mut Processes) -> Result<String> {
    let port = free_port()?;
    let [clients, peers] = [port, free_port()?].map(|port| format!("http://127.0.0.1:{port}"));
    let mut etcd = Command::new(Tool::ETCD.find()?);
    etcd.args(["--data-dir=etcd", "--unsafe-no-fsync"]).args([
        format!("--listen-client-urls={clients}"),
        format!("--advertise-client-urls={clients}"),
        format!("--listen-peer-urls={peers}"),
        format!("--initial-advertise-peer-urls={peers}"),
        format!("--initial-cluster=default={peers}"),
    ]);
    processes.start("etcd", &mut etcd)?;
    processes.await_ready("etcd", || TcpStream::connect(("127.0.0.1", port)).is_ok())?;
    Ok(clients)
}
