//! A scratch folder with charts in it, for both Helm and us.

use std::path::PathBuf;
use std::sync::Arc;

use chart::{
    Capabilities, Chart, Fetcher, KubeVersion, Reference, Release, Rendered, Request, Settings, Values,
};
use testbed::{Cli, Outcome, Tool, Workspace};

pub const WEB: (&str, &str) = ("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
const KUBE_VERSION: &str = "1.34.3";

pub struct Scratch(pub Workspace);

impl Scratch {
    pub fn new() -> Self {
        Self(Workspace::bare(Cli::Terraform))
    }

    /// With these files in the folder `chart`.
    pub fn with_chart(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Self {
        let scratch = Self::new();
        for (name, content) in files {
            scratch.0.write(format!("chart/{}", name.as_ref()), content);
        }
        scratch
    }

    pub fn helm(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.0.command(Tool::HELM.path()).args(arguments)).unwrap()
    }

    /// What Helm makes of the folder `chart`.
    pub fn helm_template(&self, values: &str) -> Outcome {
        self.0.write("given.yaml", values);
        self.helm(&[
            "template",
            "shop",
            "./chart",
            "--kube-version",
            KUBE_VERSION,
            "--values",
            "given.yaml",
            "--include-crds",
        ])
    }

    pub fn render(&self, values: &str) -> Result<Rendered, String> {
        let chart = Chart::load(&self.0.dir().join("chart")).map_err(|error| error.to_string())?;
        let values = [Values::Yaml(values.into())];
        let mut capabilities = Capabilities {
            kube_version: KubeVersion::parse(KUBE_VERSION).unwrap(),
            ..Capabilities::default()
        };
        chart::render(&chart, &Request::new(Release::install("shop", "default"), &values), &mut capabilities)
            .map_err(|error| error.to_string())
    }

    /// What we make of it, laid out as `helm template` prints.
    pub fn template(&self, values: &str) -> Result<String, String> {
        let Rendered { manifests, hooks, crds, .. } = self.render(values)?;
        let crds = crds
            .iter()
            .map(|file| format!("---\n# Source: {}\n{}\n", file.name, String::from_utf8_lossy(&file.data)));
        let manifest: String = crds.chain(manifests.iter().map(ToString::to_string)).collect();
        Ok(format!(
            "{}\n{}",
            manifest.trim(),
            hooks.iter().map(|hook| hook.manifest.to_string()).collect::<String>()
        ))
    }

    #[track_caller]
    pub fn assert_like_helm(&self, values: &str) {
        assert_eq!(self.template(values).unwrap(), self.helm_template(values).assert_success().stdout);
    }

    /// Has Helm pack an empty chart into the folder `packed`.
    pub fn package(&self, name: &str, version: &str) -> PathBuf {
        self.0.write(
            format!("source/{name}/Chart.yaml"),
            format!("{{apiVersion: v2, name: {name}, version: {version}}}"),
        );
        self.helm(&["package", &format!("source/{name}"), "--destination", "packed"]).assert_success();
        self.0.dir().join(format!("packed/{name}-{version}.tgz"))
    }

    /// The settings that Helm has here.
    pub fn settings(&self) -> Settings {
        Settings::from_variables(|name| (name == "HOME").then(|| self.0.home().display().to_string()))
    }

    /// A fetcher for a new run.
    pub fn fetcher(&self) -> Fetcher {
        Fetcher::new(self.settings())
    }
}

pub fn reference(repository: &str, chart: &str, version: &str) -> Reference {
    Reference {
        repository: repository.into(),
        chart: chart.into(),
        version: version.into(),
        ..Reference::default()
    }
}

pub async fn fetch(fetcher: &Fetcher, reference: &Reference) -> Result<Arc<Chart>, String> {
    fetcher.fetch(reference).await.map_err(|error| error.to_string())
}

pub async fn version(fetcher: &Fetcher, reference: &Reference) -> String {
    fetch(fetcher, reference).await.unwrap().metadata.version.clone()
}

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T, String>, words: &str) -> String {
    let Err(error) = outcome else { panic!("expected an error with {words:?}") };
    assert!(error.contains(words), "expected {words:?} in {error:?}");
    error
}
