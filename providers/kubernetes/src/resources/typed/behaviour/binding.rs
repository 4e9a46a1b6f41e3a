//! ClusterRoleBindings, in which an account must have a namespace.

use tfplugin::{Call, Diagnostic, Path, Plan, State, Value};

use super::Behaviour;

pub(super) struct ClusterBinding;

impl Behaviour for ClusterBinding {
    /// A subject that exists keeps the `default` that it was given, so only the plan can tell. A dry run could too,
    /// but an unknown value skips that, and a replacement would then delete the binding for nothing.
    fn plan(&self, call: &Call, _prior: Option<&State>, _config: &Value, plan: &mut Plan) {
        for (index, subject) in plan.value["subject"].items().iter().enumerate() {
            let namespace = &subject["namespace"];
            if subject["kind"].as_str() == Some("ServiceAccount")
                && namespace.as_text().is_none()
                && !namespace.is_unknown()
            {
                let detail = "A ClusterRoleBinding has no namespace that an account could default to. Write the \
                              account's `namespace`, even if that is \"default\".";
                let path = Path::new("subject").index(index).attribute("namespace");
                call.report(Diagnostic::error("A ServiceAccount subject needs a namespace", detail).at(path));
            }
        }
    }
}
