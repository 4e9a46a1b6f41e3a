//! What a plan should say of a kind that the cluster does not serve.

use super::Manager;
use super::dry_run::TIME_LIMIT;
use crate::core::ObjectId;
use crate::core::spelling::lookalike;

/// A kind that the apply would not find, as things stand.
#[derive(Debug)]
pub struct MissingKind {
    /// A kind of the same group that is spelt nearly alike.
    pub lookalike: Option<String>,
    /// An API version in which the cluster does serve it.
    pub other_version: Option<String>,
    /// Whether the plan has to stop, since the name is a typo or the provider is strict.
    pub is_fatal: bool,
}

impl Manager<'_> {
    /// Judges a kind for which [`Manager::locate_for_dry_run`] has just found no place.
    ///
    /// `None` if this run writes its CRD. Also, unless the provider is strict, if the cluster has nothing of its group,
    /// which is how every run begins in which another provider installs an operator.
    pub async fn missing_kind(&self, id: &ObjectId) -> Option<MissingKind> {
        let (kind, deadline) = (id.group_kind(), &self.deadline.capped(TIME_LIMIT));
        if self.admission_changes.has_crd_of(kind) {
            return None;
        }
        let mut siblings = self.cluster.known_kinds(self.call, deadline, &id.api_version).await.ok()?;
        siblings.extend(self.admission_changes.kinds_in(kind.0));
        let other =
            self.cluster.resolve_any_version(self.call, deadline, kind.0, kind.1).await.ok().flatten();
        if siblings.is_empty() && other.is_none() && !kind.is_built_in() && !self.settings.is_strict {
            return None;
        }
        let lookalike = lookalike(kind.1, siblings.iter().map(String::as_str)).filter(|_| other.is_none());
        Some(MissingKind {
            is_fatal: self.settings.is_strict || lookalike.as_ref().is_some_and(|found| found.is_typo),
            lookalike: lookalike.map(|found| found.kind),
            other_version: other.map(|other| other.api_version()),
        })
    }
}
