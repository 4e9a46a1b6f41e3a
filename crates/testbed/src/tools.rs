//! The real programs that tests drive: where they are, and fetching them from conda-forge.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow};

use crate::{OrFail, cache, process};

/// A command-line program that loads providers.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Cli {
    /// `terraform`
    Terraform,
    /// `tofu`
    OpenTofu,
}

impl Cli {
    /// Both of them.
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::OpenTofu];

    /// Its program.
    pub fn tool(self) -> Tool {
        match self {
            Self::Terraform => Tool::TERRAFORM,
            Self::OpenTofu => Tool::OPENTOFU,
        }
    }

    /// Whether the version under test is 1.`minor` or later, for tests of features that old ones lack.
    pub fn is_at_least(self, minor: u32) -> bool {
        self.tool().is_at_least(minor)
    }
}

impl fmt::Display for Cli {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// A program that is fetched when first needed.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    program: &'static str,
    package: Package,
}

const KUBERNETES_CLIENT: Package = Package::new("kubernetes-client", "1.34.3").chosen_by("KUBERNETES");
const KUBERNETES_SERVER: Package = Package { name: "kubernetes-server", ..KUBERNETES_CLIENT };

impl Tool {
    /// `terraform`
    pub const TERRAFORM: Self = Package::new("terraform", "1.15.5").chosen_by("TERRAFORM").tool("terraform");
    /// `tofu`
    pub const OPENTOFU: Self = Package::new("opentofu", "1.11.5").chosen_by("OPENTOFU").tool("tofu");
    /// `kubectl`
    pub const KUBECTL: Self = KUBERNETES_CLIENT.tool("kubectl");
    /// `helm`, in the version that hashicorp/helm 3.1.2 embeds
    pub const HELM: Self = Package::new("kubernetes-helm", "3.18.5").tool("helm");
    /// `helm`, in its next major version
    pub const HELM_FOUR: Self = Package::new("kubernetes-helm", "4.2.0").tool("helm");
    pub(crate) const API_SERVER: Self = KUBERNETES_SERVER.tool("kube-apiserver");
    pub(crate) const CONTROLLERS: Self = KUBERNETES_SERVER.tool("kube-controller-manager");
    pub(crate) const SCHEDULER: Self = KUBERNETES_SERVER.tool("kube-scheduler");
    pub(crate) const KUBELET: Self = KUBERNETES_SERVER.tool("kubelet");
    pub(crate) const ETCD: Self = Package::new("etcd", "3.4.16").tool("etcd");

    /// Finds it in `WINDLASS_TOOLS`, in the cache, at conda-forge or on `PATH`, in that order.
    pub fn find(self) -> Result<PathBuf> {
        let found = self.package.locate(|environment| {
            let folders =
                std::env::join_paths([environment.join("bin"), environment.join("Library/bin")]).ok();
            which::which_in(self.program, folders, environment).ok()
        });
        match found {
            Err(error) if self.package.chosen_version().is_none() => {
                which::which(self.program).or(Err(error))
            }
            found => found,
        }
    }

    pub(crate) fn is_at_least(self, minor: u32) -> bool {
        let version = self.package.version();
        version.split('.').nth(1).and_then(|text| text.parse::<u32>().ok()).is_none_or(|found| found >= minor)
    }

    /// Like [`Tool::find`], but fails the test.
    #[track_caller]
    pub fn path(self) -> PathBuf {
        self.find().or_fail()
    }
}

/// Another maker's provider, which tests compare with and switch from.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Peer {
    /// hashicorp/kubernetes 3.1.0
    Kubernetes,
    /// hashicorp/kubernetes 2.38.0
    KubernetesTwo,
    /// hashicorp/helm 3.1.2
    Helm,
    /// hashicorp/helm 2.17.0
    HelmTwo,
    /// hashicorp/google 7.33.0
    Google,
    /// alekc/kubectl 2.1.3, which conda-forge installs under HashiCorp's name
    Kubectl,
}

impl Peer {
    /// Its address, in full so that OpenTofu reads it as Terraform does.
    pub fn source(self) -> &'static str {
        match self {
            Self::Kubernetes | Self::KubernetesTwo => "registry.terraform.io/hashicorp/kubernetes",
            Self::Helm | Self::HelmTwo => "registry.terraform.io/hashicorp/helm",
            Self::Google => "registry.terraform.io/hashicorp/google",
            Self::Kubectl => "registry.terraform.io/hashicorp/kubectl",
        }
    }

    /// Finds its binary in `WINDLASS_TOOLS`, in the cache or at conda-forge.
    pub fn find(self) -> Result<PathBuf> {
        let package = match self {
            Self::Kubernetes => Package::new("terraform-provider-kubernetes", "3.1.0"),
            Self::KubernetesTwo => Package::new("terraform-provider-kubernetes", "2.38.0"),
            Self::Helm => Package::new("terraform-provider-helm", "3.1.2"),
            Self::HelmTwo => Package::new("terraform-provider-helm", "2.17.0"),
            Self::Google => Package::new("terraform-provider-google", "7.33.0"),
            Self::Kubectl => Package::new("terraform-provider-kubectl", "2.1.3"),
        };
        let only_entry = |folder: &Path| Some(folder.read_dir().ok()?.next()?.ok()?.path());
        package.locate(|environment| {
            let platform = only_entry(&environment.join("plugins").join(self.source()).join(package.pinned))?;
            only_entry(&platform)
        })
    }
}

/// A conda-forge package. Each has its own environment, so that nobody downloads more than they use.
#[derive(Clone, Copy, Debug)]
struct Package {
    name: &'static str,
    pinned: &'static str,
    /// The middle of `WINDLASS_..._VERSION`.
    variable: Option<&'static str>,
}

impl Package {
    const fn new(name: &'static str, pinned: &'static str) -> Self {
        Self { name, pinned, variable: None }
    }

    const fn chosen_by(self, variable: &'static str) -> Self {
        Self { variable: Some(variable), ..self }
    }

    const fn tool(self, program: &'static str) -> Tool {
        Tool { program, package: self }
    }

    fn chosen_version(self) -> Option<String> {
        std::env::var(format!("WINDLASS_{}_VERSION", self.variable?)).ok().filter(|text| !text.is_empty())
    }

    fn version(self) -> String {
        self.chosen_version().unwrap_or_else(|| self.pinned.into())
    }

    fn locate(self, look_in: impl Fn(&Path) -> Option<PathBuf>) -> Result<PathBuf> {
        let given = std::env::var_os("WINDLASS_TOOLS").filter(|_| self.chosen_version().is_none());
        if let Some(path) = given.and_then(|environment| look_in(Path::new(&environment))) {
            return Ok(path);
        }
        let environment = cache::folder(&format!("{}-{}", self.name, self.version()), |to| self.fetch(to))?;
        look_in(&environment).with_context(|| format!("{} is damaged; delete it", environment.display()))
    }

    fn fetch(self, environment: &Path) -> Result<()> {
        let (name, version) = (self.name, self.version());
        let installer =
            ["micromamba", "mamba", "conda"].iter().find_map(|program| which::which(program).ok());
        let installer = installer.ok_or_else(|| {
            anyhow!("{name} is missing: install micromamba, mamba or conda, and it will be fetched for you")
        })?;
        cache::announce(&format!("{name} {version}"))?;
        let mut command = Command::new(installer);
        command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]);
        process::run(command.arg("--prefix").arg(environment).arg(format!("{name}={version}")))?;
        Ok(())
    }
}
