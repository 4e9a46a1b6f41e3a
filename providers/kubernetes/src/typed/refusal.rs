//! What the server says of a write, in Terraform's spelling and at the attribute that caused it.

use std::time::Duration;

use runs::{Deadline, Phase};
use shape::parse_json_path;
use tfplugin::{Diagnostic, Path};

use super::{identity, write::Write};
use crate::cluster;

const UNDECLARED: &str = ": field not declared in schema";

impl Write<'_> {
    /// The error for a failed write. Further causes are reported beside it.
    pub(super) async fn refusal(&self, error: &cluster::Error) -> Diagnostic {
        let (object, habits) = (self.context.object, self.habits());
        let locate = |field: &str| habits.mapping().locate(&self.change.planned, &parse_json_path(field));
        let status = error.status().filter(|_| error.is_invalid());
        let mut found = Vec::new();
        for line in status.iter().flat_map(|status| status.message.lines()) {
            if let Some(field) =
                line.strip_suffix(UNDECLARED).map(|start| start.rsplit(": ").next().unwrap_or(start))
            {
                let path = locate(field.trim());
                let detail = format!(
                    "{} has no such field, `{}`. Remove it, or upgrade the cluster.",
                    self.this_cluster().await,
                    field.trim()
                );
                found.push(Diagnostic::error(format!("The cluster does not know {path}"), detail).at(path));
            }
        }
        for cause in status.iter().flat_map(|status| &status.causes) {
            let path = locate(&cause.field);
            let subject = if path.steps().is_empty() { cause.field.clone() } else { path.to_string() };
            let detail =
                format!("{subject}: {}\n\nKubernetes calls this field `{}`.", cause.message, cause.field);
            let mut detail = if cause.field.is_empty() { cause.message.clone() } else { detail };
            if self.phase() == Phase::Update && cause.message.contains("immutable") {
                detail += " To delete the object and make it again, apply with `-replace=` and this resource's address.";
            }
            found.push(Diagnostic::error(format!("The cluster refused {object}"), detail).at(path));
        }

        let last = found.pop();
        found.into_iter().for_each(|diagnostic| self.context.call.report(diagnostic));
        match last {
            Some(diagnostic) => diagnostic,
            None if error.is_not_served() => self.not_served().await,
            None if error.is_already_exists() && self.phase() == Phase::Create => {
                let mut diagnostic = Diagnostic::from(error.clone()).at("metadata");
                diagnostic.detail += &format!("\n\nIts import id is \"{}\".", identity::id(object));
                diagnostic
            }
            None => error.clone().into(),
        }
    }

    /// The error for fields that were sent and not stored.
    pub(super) async fn dropped(&self, paths: &[Path]) -> Diagnostic {
        let names: Vec<_> = paths.iter().map(|path| format!("  {path}")).collect();
        let detail = format!(
            "{} took {} without:\n\n{}\n\nA field is dropped when its feature gate is off, or when an admission \
             webhook removes it. Remove it from the configuration, or turn the feature on.",
            self.this_cluster().await,
            self.context.object,
            names.join("\n"),
        );
        Diagnostic::error("The cluster dropped a configured field", detail)
            .at(paths.first().cloned().unwrap_or_default())
    }

    async fn not_served(&self) -> Diagnostic {
        let kind = &self.context.object.kind;
        let is_custom = kind.group.contains('.') && !kind.group.ends_with(".k8s.io");
        let cure = if is_custom {
            format!(
                "Its CustomResourceDefinition (CRD), {}.{}, is not installed, or lacks this version. GKE clusters have it.",
                kind.plural, kind.group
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
        let deadline = Deadline::new(self.context.call, Duration::from_secs(10));
        let version = match self.context.connection.known_cluster() {
            Some(cluster) => cluster.version(self.context.call, &deadline).await.unwrap_or_default(),
            None => Default::default(),
        };
        version["gitVersion"]
            .as_str()
            .map_or("This cluster".to_owned(), |version| format!("This cluster (Kubernetes {version})"))
    }
}
