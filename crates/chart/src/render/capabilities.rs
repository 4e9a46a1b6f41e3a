//! `.Capabilities`: the versions of Kubernetes and of its APIs.

use gotemplate::semver::Version;
use gotemplate::{Data, List, Object, Param, Struct, Value};
use serde::{Deserialize, Serialize};

use super::host::Trace;

/// What hashicorp/helm 3.1.2 reports, which has no patch number.
const HELM_VERSION: &str = "v3.18";

/// The groups and versions that Helm 3.18 assumes without a cluster, in its order.
const BUILT_IN: [(&str, &str); 22] = [
    ("admissionregistration.k8s.io", "v1 v1alpha1 v1beta1"),
    ("internal.apiserver.k8s.io", "v1alpha1"),
    ("apps", "v1 v1beta1 v1beta2"),
    ("authentication.k8s.io", "v1 v1alpha1 v1beta1"),
    ("authorization.k8s.io", "v1 v1beta1"),
    ("autoscaling", "v1 v2 v2beta1 v2beta2"),
    ("batch", "v1 v1beta1"),
    ("certificates.k8s.io", "v1 v1beta1 v1alpha1"),
    ("coordination.k8s.io", "v1alpha2 v1beta1 v1"),
    ("discovery.k8s.io", "v1 v1beta1"),
    ("events.k8s.io", "v1 v1beta1"),
    ("extensions", "v1beta1"),
    ("flowcontrol.apiserver.k8s.io", "v1 v1beta1 v1beta2 v1beta3"),
    ("networking.k8s.io", "v1 v1alpha1 v1beta1"),
    ("node.k8s.io", "v1 v1alpha1 v1beta1"),
    ("policy", "v1 v1beta1"),
    ("rbac.authorization.k8s.io", "v1 v1beta1 v1alpha1"),
    ("resource.k8s.io", "v1beta2 v1beta1 v1alpha3"),
    ("scheduling.k8s.io", "v1alpha1 v1beta1 v1"),
    ("storage.k8s.io", "v1beta1 v1 v1alpha1"),
    ("storagemigration.k8s.io", "v1alpha1"),
    ("apiextensions.k8s.io", "v1beta1 v1"),
];

/// What a cluster offers. The default is what hashicorp/helm assumes without one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capabilities {
    /// The API server's version.
    pub kube_version: KubeVersion,
    /// Such as `apps/v1`. A real cluster has each kind too, as in `apps/v1/Deployment`.
    pub api_versions: Vec<String>,
}

/// The version of Kubernetes, as the API server spells it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KubeVersion {
    /// Such as `v1.34.3-eks-1`.
    pub version: String,
    /// Such as `1`.
    pub major: String,
    /// Such as `34`, or `34+` on some clouds.
    pub minor: String,
}

impl KubeVersion {
    /// Reads `1.34`, `v1.34.3` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        let version = Version::parse(text).ok()?;
        Some(Self {
            version: format!("v{version}"),
            major: version.major().to_string(),
            minor: version.minor().to_string(),
        })
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        let grouped = BUILT_IN.iter().flat_map(|(group, versions)| {
            versions.split(' ').map(move |version| format!("{group}/{version}"))
        });
        Self {
            kube_version: KubeVersion { version: "v1.20.0".into(), major: "1".into(), minor: "20".into() },
            api_versions: std::iter::once("v1".into()).chain(grouped).collect(),
        }
    }
}

impl Capabilities {
    pub(super) fn to_value(&self, trace: &Trace) -> Value {
        let KubeVersion { version, major, minor } = &self.kube_version;
        let fields = Struct::new("chartutil.KubeVersion")
            .field("Version", "Version", version.as_str())
            .field("Major", "Major", major.as_str())
            .field("Minor", "Minor", minor.as_str());
        let helm = Struct::new("version.BuildInfo")
            .omit_empty("Version", "version", HELM_VERSION)
            .omit_empty("GitCommit", "git_commit", "")
            .omit_empty("GitTreeState", "git_tree_state", "")
            .omit_empty("GoVersion", "go_version", "");
        let api_versions = List::strings(self.api_versions.iter().map(String::as_str));
        Struct::new("*chartutil.Capabilities")
            .field(
                "KubeVersion",
                "KubeVersion",
                Value::object(KubeVersionObject { fields, version: version.as_str().into() }),
            )
            .field(
                "APIVersions",
                "APIVersions",
                Value::object(VersionSet(api_versions.into(), trace.clone())),
            )
            .field("HelmVersion", "HelmVersion", helm)
            .into()
    }
}

struct KubeVersionObject {
    fields: Struct,
    version: Value,
}

impl Object for KubeVersionObject {
    fn type_name(&self) -> &str {
        "chartutil.KubeVersion"
    }

    fn data(&self) -> Data<'_> {
        Data::Struct(&self.fields)
    }

    fn has_pointer_methods(&self) -> bool {
        true
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        matches!(name, "String" | "GitVersion").then_some(&[])
    }

    fn call(&self, _name: &str, _arguments: &[Value]) -> Result<Value, String> {
        Ok(self.version.clone())
    }
}

struct VersionSet(Value, Trace);

impl Object for VersionSet {
    fn type_name(&self) -> &str {
        "chartutil.VersionSet"
    }

    fn data(&self) -> Data<'_> {
        Data::Value(&self.0)
    }

    fn method(&self, name: &str) -> Option<&'static [Param]> {
        (name == "Has").then_some(&[Param::String])
    }

    fn call(&self, _name: &str, arguments: &[Value]) -> Result<Value, String> {
        let wanted = arguments.first().and_then(Value::as_bytes);
        self.1.lock().asked_apis.extend(wanted.map(|api| String::from_utf8_lossy(api).into_owned()));
        Ok(self.0.as_list().is_some_and(|all| all.iter().any(|version| version.as_bytes() == wanted)).into())
    }
}
