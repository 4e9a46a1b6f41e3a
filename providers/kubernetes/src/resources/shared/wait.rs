//! The `wait` block of manifests, patches and data sources.

use k8s::core::ObjectId;
use k8s::core::readiness::{self, Goal};
use k8s_terraform::wait;
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

pub fn block() -> Nested {
    let rollout = Attribute::optional(Type::Bool, "Waits for a rollout, or for a Job to complete.");
    let block = Block::new("What must be true of the object before the apply goes on.");
    Nested::at_most_one(wait::with_arguments(block.attribute("rollout", rollout)))
}

/// Reports what is wrong with the wait of a resource for the object `id`.
pub fn validate(call: &Call, config: &Value, id: &ObjectId) {
    if let Err(diagnostic) = goal(config) {
        call.report(diagnostic);
    }
    let is_kind_known = !id.api_version.is_empty() && !id.kind.is_empty();
    let wants_rollout = config["wait"][0]["rollout"].as_bool() == Some(true);
    if wants_rollout && is_kind_known && !readiness::has_rule(id.group_kind()) {
        let detail = format!(
            "`rollout` works for {}. Wait for a condition or for fields instead.",
            readiness::KINDS_WITH_RULES
        );
        call.report(
            Diagnostic::error(format!("A {} has no rollout", id.kind), detail).at(Path::new("wait").index(0)),
        );
    }
}

/// Whether the resource asks for a wait, or may turn out to.
pub fn is_asked_for(resource: &Value) -> bool {
    resource["wait"].has_unknown()
        || resource["wait_for"].has_unknown()
        || goal(resource).is_ok_and(|goal| !goal.is_empty())
}

/// What `wait` and `wait_for` ask for, as far as it is known.
pub fn goal(resource: &Value) -> Result<Goal, Diagnostic> {
    let wait = &resource["wait"][0];
    let block = Path::new("wait").index(0);
    let mut fields = wait::fields(&wait["fields"], &block.attribute("fields"))?;
    fields.extend(wait::fields(&resource["wait_for"]["fields"], &"wait_for".into())?);
    let conditions = wait::conditions(&wait["condition"], &block)?;
    Ok(Goal { ready: wait["rollout"].as_bool() == Some(true), fields, conditions, ..Goal::default() })
}
