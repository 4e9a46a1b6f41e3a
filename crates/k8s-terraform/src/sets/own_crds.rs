//! Holding a set's custom resources to the CRDs in the same set. Nothing else in the run can cure such a mistake.

use k8s::applier::{Object, Set};
use k8s::core::GroupKind;
use k8s::core::crd::Crd;
use tfplugin::Diagnostic;

use super::Reporter;
use crate::warnings::lines;

/// The CRDs in a set that may define some of its objects.
pub(super) struct OwnCrds(Vec<Crd>);

impl OwnCrds {
    /// A large CRD is slow to read, so this takes only those in the groups of `objects`.
    pub fn for_objects<'a>(set: &Set, objects: impl Iterator<Item = &'a Object>) -> Self {
        let groups: Vec<_> = objects.map(|object| object.key.group_kind().0).collect();
        let is_needed = |crd: &&Object| {
            crd.key.group_kind() == GroupKind::CRD
                && crd.key.name().split_once('.').is_some_and(|(_, group)| groups.contains(&group))
        };
        Self(set.all().filter(is_needed).map(|crd| Crd::new(&crd.body())).collect())
    }

    /// Whether the object fits its CRD, if that is one of these. If not, an error is reported.
    pub fn admits(&self, reporter: Reporter<'_>, object: &Object) -> bool {
        let crd = self.0.iter().find(|crd| crd.group_kind() == object.key.group_kind());
        let faults = crd.map(|crd| crd.faults(&object.body())).unwrap_or_default();
        if !faults.is_empty() {
            let detail = format!(
                "It does not fit its CRD, which is in the same {}:\n\n{}",
                reporter.terms.noun,
                lines(&faults)
            );
            let error = Diagnostic::error(format!("Invalid manifest for {}", object.id()), detail);
            reporter.call.report(reporter.about(object, error));
        }
        faults.is_empty()
    }
}
