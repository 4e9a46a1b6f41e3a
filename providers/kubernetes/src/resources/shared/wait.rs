//! The `wait` block of manifests, patches and data sources.

use k8s::core::ObjectId;
use k8s::core::readiness::{self, Condition, Field, Goal};
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Path, Type, Value};

pub fn block() -> Nested {
    let text = |description| Attribute::optional(Type::String, description);
    let condition = Block::new("An entry of `status.conditions` to wait for.")
        .attribute("type", text("The condition's type."))
        .attribute("status", text("The status that it must have. The default is `True`."));
    let wait = Block::new("What must be true of the object before the apply goes on.")
        .attribute(
            "rollout",
            Attribute::optional(Type::Bool, "Waits for a rollout, or for a Job to complete."),
        )
        .attribute(
            "fields",
            Attribute::optional(Type::map(Type::String), "Paths, each with a regular expression or `*`."),
        )
        .block("condition", Nested::list(condition));
    Nested::at_most_one(wait)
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
    let mut goal = Goal { ready: wait["rollout"].as_bool() == Some(true), ..Goal::default() };
    let block = Path::new("wait").index(0);
    for (fields, at) in
        [(&wait["fields"], block.attribute("fields")), (&resource["wait_for"]["fields"], "wait_for".into())]
    {
        for (path, pattern) in fields.string_entries() {
            let invalid = |error: readiness::FieldError| {
                Diagnostic::error("Invalid field to wait for", error.to_string())
            };
            goal.fields.push(Field::new(path, pattern).map_err(|error| invalid(error).at(at.clone()))?);
        }
    }
    for condition in wait["condition"].items().iter().filter(|condition| !condition["type"].is_unknown()) {
        let missing =
            || Diagnostic::error("Invalid condition to wait for", "It needs a `type`.").at(block.clone());
        goal.conditions.push(Condition {
            kind: condition["type"].as_text().ok_or_else(missing)?.into(),
            status: condition["status"].as_text().unwrap_or("True").into(),
        });
    }
    Ok(goal)
}
