//! What a chart needs to know of a real cluster. It only reads.

use chart::{Capabilities, KubeVersion, Release};
use k8s::core::json::text;
use operation::Deadline;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic};

use crate::release::has_marks;

const CANNOT_INSTALL: &str = "The chart could not be installed";

/// The cluster, for one call.
pub struct Cluster<'a> {
    pub client: &'a k8s::client::Cluster,
    pub call: &'a Call,
    pub deadline: &'a Deadline,
}

impl Cluster<'_> {
    pub async fn capabilities(&self) -> Result<Capabilities, Diagnostic> {
        let build = self.client.version(self.call, self.deadline).await?;
        let [version, major, minor] = ["gitVersion", "major", "minor"].map(|key| text(&build[key]).into());
        let api_versions = self.client.served_apis(self.call, self.deadline).await?.into_iter().collect();
        Ok(Capabilities { kube_version: KubeVersion { version, major, minor }, api_versions })
    }

    /// Helm's checks before an install: each kind is served, and no object belongs to somebody else.
    pub async fn check_installable(&self, release: &Release, manifest: &str) -> Result<(), Diagnostic> {
        let documents = kubeyaml::read(manifest)
            .map_err(|error| Diagnostic::error(CANNOT_INSTALL, format!("In the manifest, {error}.")))?;
        for document in documents {
            match &document.value["items"] {
                Json::Array(items) if text(&document.value["kind"]).ends_with("List") => {
                    for item in items {
                        self.check_object(release, item).await?;
                    }
                }
                _ => self.check_object(release, &document.value).await?,
            }
        }
        Ok(())
    }

    async fn check_object(&self, release: &Release, object: &Json) -> Result<(), Diagnostic> {
        let (api_version, kind, name) =
            (text(&object["apiVersion"]), text(&object["kind"]), text(&object["metadata"]["name"]));
        let Some(kind) = self.client.resolve(self.call, self.deadline, api_version, kind).await? else {
            let detail = format!(
                "The cluster has no kind {kind:?} in {api_version:?}, which the object {name:?} needs. If it is a custom resource, \
                 install its definition first."
            );
            return Err(Diagnostic::error(CANNOT_INSTALL, detail));
        };
        if name.is_empty() {
            return Ok(());
        }
        let namespace = Some(text(&object["metadata"]["namespace"])).filter(|own| !own.is_empty());
        let reference = kind.object(namespace.unwrap_or(&release.namespace), name);
        match self.client.get_metadata(self.call, self.deadline, &reference).await? {
            Some(live) if !has_marks(&live, &release.namespace, &release.name) => {
                let detail =
                    format!("{reference} exists, and does not belong to the release {:?}.", release.name);
                Err(Diagnostic::error(CANNOT_INSTALL, detail))
            }
            _ => Ok(()),
        }
    }
}
