//! A throw-away Kubernetes cluster on loopback, made of the upstream binaries.

mod control_plane;
mod credentials;
mod image;
mod kubectl;
mod node;
pub(crate) mod processes;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};

pub use image::IMAGE;
pub use kubectl::{Kubectl, Namespace};
pub use node::node_requirements;
use processes::Processes;

use crate::{OrFail, Tool, skip};

/// A running cluster.
///
/// Its folder holds `kubeconfig` (an administrator's token), `admin.kubeconfig` (a client certificate), the
/// pairs `ca`, `server` and `admin` as `.crt` and `.key`, and `audit.log`, which lists the token's requests.
#[derive(Debug)]
pub struct Cluster {
    dir: PathBuf,
    kubectl: Kubectl,
    /// Why pods cannot run, if they cannot.
    no_node: Option<String>,
    /// `None` for a cluster that someone else started and will stop.
    _processes: Option<Processes>,
}

impl Cluster {
    /// The one cluster of this test run: the one in `WINDLASS_CLUSTER`, else one that ends with this process.
    #[track_caller]
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Result<Cluster>> =
            LazyLock::new(|| match std::env::var_os("WINDLASS_CLUSTER") {
                Some(dir) => {
                    Cluster::join(Path::new(&dir)).context("cannot use the cluster in WINDLASS_CLUSTER")
                }
                None => Cluster::start(),
            });
        SHARED.as_ref().map_err(|error| anyhow!("{error:#}")).or_fail()
    }

    /// The shared cluster if pods can run in it. If not, the test is named as skipped and should return.
    #[track_caller]
    pub fn with_pods() -> Option<&'static Self> {
        let cluster = Self::shared();
        let Some(reason) = cluster.why_no_pods() else { return Some(cluster) };
        skip(format_args!("pods cannot run: {reason}"));
        None
    }

    /// Starts a cluster, with a node where the machine allows. It ends when dropped, or with this process.
    pub fn start() -> Result<Self> {
        let kubectl = Tool::KUBECTL.find()?;
        let mut processes = Processes::new()?;
        let dir = processes.dir().to_owned();
        let kubectl = Kubectl::new(kubectl, &dir);
        control_plane::start(&mut processes, &kubectl)?;
        let no_node = node::start(&mut processes, &kubectl).err().map(|error| format!("{error:#}"));
        control_plane::await_controllers(&mut processes, &kubectl)?;
        Ok(Self { dir, kubectl, no_node, _processes: Some(processes) })
    }

    fn join(dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir)?;
        ensure!(dir.join("tokens.csv").exists(), "{} is not the folder of a test cluster", dir.display());
        let kubectl = Kubectl::new(Tool::KUBECTL.find()?, &dir);
        let nodes = kubectl.try_run(&["get", "nodes", "--output=name"]);
        ensure!(nodes.succeeded(), "{nodes}");
        let no_node = nodes.stdout.is_empty().then(|| match node_requirements() {
            Ok(()) => "the cluster has no node".into(),
            Err(error) => error.to_string(),
        });
        Ok(Self { dir, kubectl, no_node, _processes: None })
    }

    /// Why pods cannot run, if they cannot.
    pub fn why_no_pods(&self) -> Option<&str> {
        self.no_node.as_deref()
    }

    /// Its folder.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// A kubeconfig file that signs in with [`Cluster::token`].
    pub fn kubeconfig(&self) -> PathBuf {
        self.dir.join("kubeconfig")
    }

    /// The text of a file in its folder, such as `ca.crt`.
    #[track_caller]
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.dir.join(file))
            .with_context(|| format!("the cluster has no {file}"))
            .or_fail()
    }

    /// The API server's port on 127.0.0.1.
    #[track_caller]
    pub fn port(&self) -> u16 {
        self.read("port").trim().parse().or_fail()
    }

    /// The API server's URL.
    #[track_caller]
    pub fn server(&self) -> String {
        format!("https://127.0.0.1:{}", self.port())
    }

    /// An administrator's bearer token.
    #[track_caller]
    pub fn token(&self) -> String {
        self.read("tokens.csv").split(',').next().unwrap_or_default().into()
    }

    /// The text of a kubeconfig for this cluster that signs in with another token.
    #[track_caller]
    pub fn kubeconfig_with_token(&self, token: &str) -> String {
        credentials::kubeconfig(self.port(), &self.read("ca.crt"), serde_json::json!({"token": token}))
    }

    /// kubectl, as an administrator whose requests stay out of the audit log.
    pub fn kubectl(&self) -> &Kubectl {
        &self.kubectl
    }

    /// A new namespace, which is deleted when dropped.
    #[track_caller]
    pub fn namespace(&self) -> Namespace {
        Namespace::create(&self.kubectl)
    }
}
