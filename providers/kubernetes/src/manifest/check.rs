//! Finds a changed manifest's mistakes at plan time. It gives diagnostics only, and none without a cluster.
//!
//! The schema names every bad field and needs no rights. A dry run has the last word, where one can be had.

use std::time::Duration;

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use super::conform::conform;
use super::edit::Edit;
use super::target::Target;
use super::{Context, arguments};
use crate::cluster::{Apply, Status};
use crate::update::{self, writable};

const PATIENCE: Duration = Duration::from_secs(20);

/// How the server begins to say that a body does not fit its kind.
const MALFORMED: [&str; 3] =
    ["failed to create typed patch object", "strict decoding error", "cannot unmarshal"];

/// Causes that nothing else in the same apply can cure.
const LASTING_CAUSES: [&str; 3] = ["FieldValueNotSupported", "FieldValueRequired", "FieldValueTypeInvalid"];

/// What came of a dry run; `None` if there was none.
type Rehearsal = Option<Result<(), update::Error>>;

impl Context<'_> {
    pub(super) async fn check_create(&self, config: &Value) {
        let (target, manifest) = (Target::of(&config["manifest"]), config["manifest"].to_json());
        let Some((body, problems)) = self.conformed(&target, &manifest).await else { return };
        let is_known = !config["manifest"].has_unknown() && !target.name.is_empty();
        let rehearsal = if is_known { self.rehearse_create(&target, body, config).await } else { None };
        self.judge(&target, &problems, rehearsal).await;
    }

    pub(super) async fn check_update(&self, edit: &Edit, config: &Value) {
        let target =
            Target { api_version: Target::of(&config["manifest"]).api_version, ..edit.target.clone() };
        let Some((_, problems)) = self.conformed(&target, &edit.after).await else { return };
        let mut rehearsal = None;
        if !config["manifest"].has_unknown()
            && !config["field_manager"].has_unknown()
            && let Ok(Some(object)) = self.locate(&target).await
        {
            let patient = Context { deadline: self.deadline.capped(PATIENCE), ..*self };
            rehearsal = patient.rehearse_edit(&object, edit, config).await.transpose();
        }
        self.judge(&target, &problems, rehearsal).await;
    }

    /// The body to send and what is wrong with it, if the cluster is at hand and serves the kind.
    async fn conformed(&self, target: &Target, manifest: &Json) -> Option<(Json, Vec<String>)> {
        self.schemas.expect_change(manifest).await;
        let cluster = self
            .connection
            .known_cluster()
            .filter(|_| !target.api_version.is_empty() && !target.kind.is_empty())?;
        let served = cluster
            .resolve(self.call, &self.deadline.capped(PATIENCE), &target.api_version, &target.kind)
            .await
            .ok()?;
        // A group with no dot in its name cannot be a CRD's, so nothing in this run will add the kind.
        if served.is_none() && !target.group().contains('.') {
            let summary = format!("The cluster does not serve {} in {}", target.kind, target.api_version);
            self.call.report(target.blame(Diagnostic::warning(
                summary,
                "Check the spelling and the version, or the apply will fail.",
            )));
        }
        served?;
        let mut body = writable(manifest);
        let problems = conform(&mut body, self.schema(target).await.root());
        Some((body, problems))
    }

    async fn rehearse_create(&self, target: &Target, mut body: Json, config: &Value) -> Rehearsal {
        let (cluster, deadline) = (self.connection.known_cluster()?, self.deadline.capped(PATIENCE));
        let object = self.locate(target).await.ok()??;
        super::apply::place(&mut body, &object);
        let options = Apply { manager: arguments::manager(config), force: true, dry_run: true };
        match cluster.apply(self.call, &deadline, &object, &body, options).await {
            Ok(_) => Some(Ok(())),
            Err(error) if error.status().is_some_and(is_malformed) => Some(Err(error.into())),
            // Where an object is about to be replaced, the server has judged a change to the old one.
            Err(error) => {
                let is_new = error.is_invalid()
                    && matches!(cluster.get(self.call, &deadline, &object).await, Ok(None));
                is_new.then(|| Err(error.into()))
            }
        }
    }

    async fn judge(&self, target: &Target, problems: &[String], rehearsal: Rehearsal) {
        let invalid = |detail: String| Diagnostic::error(format!("Invalid manifest for {target}"), detail);
        let doubtful = |detail: String| {
            Diagnostic::warning(format!("The cluster would refuse {target} as things stand"), detail)
        };
        let diagnostic = match rehearsal {
            Some(Ok(())) => return,
            // The definition that it will be held to is not the one that the cluster has now.
            _ if self.schemas.is_changing(target).await => return,
            _ if !problems.is_empty() => {
                let lines: String = problems.iter().map(|problem| format!("  {problem}\n")).collect();
                invalid(format!(
                    "It does not fit the cluster's schema for {} in {}:\n\n{lines}",
                    target.kind, target.api_version
                ))
            }
            Some(Err(error @ update::Error::Conflict(_))) => doubtful(error.to_string()),
            Some(Err(update::Error::Cluster(error))) => match error.status() {
                Some(status) if status.finds_twins() => return,
                Some(status) if is_malformed(status) || is_lasting(status) => invalid(status.message.clone()),
                Some(status) if error.is_invalid() => doubtful(status.message.clone()),
                _ => return,
            },
            _ => return,
        };
        self.call.report(target.blame(diagnostic));
    }
}

fn is_malformed(status: &Status) -> bool {
    MALFORMED.iter().any(|words| status.message.contains(words))
}

fn is_lasting(status: &Status) -> bool {
    status.causes.iter().any(|cause| LASTING_CAUSES.contains(&cause.reason.as_str()))
}
