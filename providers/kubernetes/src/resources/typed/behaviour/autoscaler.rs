//! `kubernetes_horizontal_pod_autoscaler`, whose arguments span two API versions.

use tfplugin::Value;

use super::Behaviour;

pub(super) struct Unversioned;

impl Behaviour for Unversioned {
    /// Version 1 has the CPU target, and version 2 has metrics and behaviour.
    fn api_version(&self, value: &Value) -> Option<&'static str> {
        let spec = &value["spec"][0];
        let needs_version_2 = ["metric", "behavior"].iter().any(|name| !spec[*name].items().is_empty());
        (!needs_version_2 && !spec.is_null()).then_some("autoscaling/v1")
    }
}
