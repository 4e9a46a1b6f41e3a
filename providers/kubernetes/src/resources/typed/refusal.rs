//! What the server says of a write, in Terraform's spelling and at the attribute that caused it.

use std::time::Duration;

use k8s::client::{self, Status};
use k8s::core::ObjectRef;
use k8s::manager::{Error, Manager};
use k8s_terraform::Diagnose;
use operation::{Deadline, Phase};
use shape::{Mapping, parse_json_path};
use tfplugin::{Diagnostic, Path, Value};

const GKE_GROUPS: [&str; 2] = ["cloud.google.com", "networking.gke.io"];

/// Words the errors of one write.
pub(super) struct Refusals<'a> {
    pub manager: &'a Manager<'a>,
    pub mapping: &'a Mapping<'a>,
    pub object: &'a ObjectRef,
    pub planned: &'a Value,
    pub phase: Phase,
}

impl Refusals<'_> {
    /// The error for a failed write. Further causes are reported beside it.
    pub async fn of_write(&self, error: &Error) -> Diagnostic {
        let mut all = self.all(error).await;
        let last = all.pop().unwrap_or_else(|| self.plain(error));
        all.into_iter().for_each(|diagnostic| self.manager.call.report(diagnostic));
        last
    }

    /// An error for each field at fault, or else one for the whole.
    pub async fn all(&self, error: &Error) -> Vec<Diagnostic> {
        let (status, mut found) = (error.status().filter(|status| status.is_invalid()), Vec::new());
        for field in status.iter().flat_map(|status| status.unknown_fields()) {
            let path = self.locate(field);
            let source =
                if self.object.kind.group_kind().is_built_in() { "the cluster" } else { "the kind's CRD" };
            let detail = format!(
                "{} has no such field, `{field}`. Remove it, or upgrade {source}.",
                self.this_cluster().await
            );
            found.push(Diagnostic::error(format!("The cluster does not know {path}"), detail).at(path));
        }
        found.extend(
            status.iter().flat_map(|status: &&Status| &status.causes).map(|cause| self.of_cause(cause)),
        );
        if found.is_empty() {
            let is_not_served = error.client().is_some_and(client::Error::is_not_served);
            found.push(if is_not_served { self.not_served().await } else { self.plain(error) });
        }
        found
    }

    fn of_cause(&self, client::Cause { field, message, .. }: &client::Cause) -> Diagnostic {
        let path = self.locate(field);
        let subject = if path.steps().is_empty() { field.clone() } else { path.to_string() };
        let mut detail = match field.as_str() {
            "" => message.clone(),
            _ => format!("{subject}: {message}\n\nKubernetes calls this field `{field}`."),
        };
        if self.phase == Phase::Update && message.contains("immutable") {
            detail += " To delete the object and make it again, apply with `-replace=` and this resource's address.";
        }
        Diagnostic::error(format!("The cluster refused {}", self.object), detail).at(path)
    }

    fn plain(&self, error: &Error) -> Diagnostic {
        error.diagnostic(format!(
            "Cannot {} {}",
            if self.phase == Phase::Create { "create" } else { "update" },
            self.object
        ))
    }

    fn locate(&self, field: &str) -> Path {
        self.mapping.locate(self.planned, &parse_json_path(field))
    }

    /// The error for fields that were sent and not stored.
    pub async fn dropped(&self, paths: &[Path]) -> Diagnostic {
        let names: Vec<_> = paths.iter().map(|path| format!("  {path}")).collect();
        let detail = format!(
            "{} took {} without:\n\n{}\n\nA field is dropped when its feature gate is off, or when an admission \
             webhook removes it. Remove it from the configuration, or turn the feature on.",
            self.this_cluster().await,
            self.object,
            names.join("\n"),
        );
        Diagnostic::error("The cluster dropped a configured field", detail)
            .at(paths.first().cloned().unwrap_or_default())
    }

    async fn not_served(&self) -> Diagnostic {
        let kind = &self.object.kind;
        let cure = if !kind.group_kind().is_built_in() {
            format!(
                "Its CustomResourceDefinition (CRD), {}.{}, is not installed, or lacks this version.{}",
                kind.plural,
                kind.group,
                if GKE_GROUPS.contains(&kind.group.as_str()) { " GKE clusters have it." } else { "" }
            )
        } else {
            "The cluster is too old for it, or has that API turned off.".to_owned()
        };
        let detail = format!(
            "{} does not serve {} in {}. {cure}",
            self.this_cluster().await,
            kind.kind,
            kind.api_version()
        );
        Diagnostic::error(format!("The cluster has no kind {}", kind.kind), detail)
    }

    /// `This cluster (Kubernetes v1.34.3)`, to start a sentence.
    async fn this_cluster(&self) -> String {
        let Manager { cluster, call, .. } = self.manager;
        let version =
            cluster.version(call, &Deadline::new(call, Duration::from_secs(10))).await.unwrap_or_default();
        version["gitVersion"]
            .as_str()
            .map_or("This cluster".to_owned(), |version| format!("This cluster (Kubernetes {version})"))
    }
}
