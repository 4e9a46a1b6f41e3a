//! What this run changes about how the cluster judges objects, and so what a dry run cannot foresee.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use serde_json::Value as Json;

use crate::core::GroupKind;
use crate::core::json::{name, text};

/// The CRDs and policies that are written in this run.
#[derive(Debug, Default)]
pub struct AdmissionChanges {
    /// The CRDs' groups, each with its kind, which a patch does not give.
    crds: Mutex<HashSet<(String, Option<String>)>>,
    has_policy: AtomicBool,
}

impl AdmissionChanges {
    /// Whether objects of this kind decide which others are accepted. A namespace's labels choose its pod security.
    pub fn concerns(kind: GroupKind<'_>) -> bool {
        matches!(
            kind,
            GroupKind::CRD
                | GroupKind::NAMESPACE
                | GroupKind("", "LimitRange")
                | GroupKind("networking.k8s.io", "ServiceCIDR")
                | GroupKind("admissionregistration.k8s.io", _)
        )
    }

    /// Takes note of an object, or a part of one, that is about to be written.
    pub fn note(&self, object: &Json) {
        match GroupKind::of(object) {
            GroupKind::CRD => {
                let group =
                    name(object).split_once('.').map_or(text(&object["spec"]["group"]), |(_, group)| group);
                let kind = object["spec"]["names"]["kind"].as_str().map(Into::into);
                self.crds.lock().unwrap_or_else(PoisonError::into_inner).insert((group.into(), kind));
            }
            kind if Self::concerns(kind) => self.has_policy.store(true, Ordering::Relaxed),
            _ => {}
        }
    }

    pub(super) fn has_crd_of(&self, GroupKind(group, kind): GroupKind<'_>) -> bool {
        let crds = self.crds.lock().unwrap_or_else(PoisonError::into_inner);
        [Some(kind.into()), None].into_iter().any(|kind| crds.contains(&(group.into(), kind)))
    }

    pub(super) fn has_policy(&self) -> bool {
        self.has_policy.load(Ordering::Relaxed)
    }
}
