//! The resource's arguments: their schema, their checks and what they ask for.

use std::time::Duration;

use k8s::core::field_path::parse_path;
use k8s::core::managers;
use k8s::core::readiness::FieldError;
use k8s::core::ssa::{Conflicts, Writer};
use k8s_terraform::outcome;
use operation::{Operation, Timeouts};
use tfplugin::{Attribute, Block, Call, Diagnostic, Nested, Type, Value};

use super::record::LAST_APPLIED;
use crate::resources::shared::manifests::{at_manifest, id_of, namespace_problem};
use crate::resources::shared::{default_labels, hidden_json, wait};

const TEN_MINUTES: Duration = Duration::from_secs(600);

pub(super) const TIMEOUTS: Timeouts<'static> = Timeouts(&[
    (Operation::Create, TEN_MINUTES),
    (Operation::Update, TEN_MINUTES),
    (Operation::Delete, TEN_MINUTES),
]);

/// How to overrule other field managers.
pub(super) const FORCE: &str = "force_conflicts = true in the field_manager block";

pub(super) fn block() -> Block {
    let text = |description| Attribute::optional(Type::String, description);
    let field_manager = Block::new("How fields are owned under server-side apply.")
        .attribute("name", text("The manager's name. The default is `Terraform`."))
        .attribute(
            "force_conflicts",
            Attribute::optional(Type::Bool, "Takes changed fields from any other manager."),
        );
    let wait_for =
        Attribute::optional(Type::object([("fields", Type::map(Type::String))]), "Use `wait` instead.");
    with_records(Block::new("Any Kubernetes object, written as in YAML."))
        .attribute("manifest", Attribute::required(Type::Dynamic, "The object as it should be."))
        .attribute(
            "object",
            Attribute::optional_computed(
                Type::Dynamic,
                "The live object, without its status, a Secret's data, variables' values or text that is named like a credential.",
            ),
        )
        .attribute("status", Attribute::computed(Type::Dynamic, "The live object's status."))
        .attribute(
            "computed_fields",
            Attribute::optional(
                Type::list(Type::String),
                "Paths of configured fields that others may change.",
            ),
        )
        .attribute("wait_for", wait_for.deprecated())
        .block("wait", wait::block())
        .block("field_manager", Nested::at_most_one(field_manager))
        .block("timeouts", Nested::at_most_one(Block::clone(&TIMEOUTS.block().block)))
}

/// The attributes that the provider keeps for itself.
fn with_records(block: Block) -> Block {
    let records = [
        (
            "adjusted",
            Type::map(Type::String),
            "What admission stored instead of configured values: JSON, by JSON pointer.",
        ),
        ("imported", Type::Bool, "True from an import or move until the first update."),
        ("observed", Type::String, "What the last refresh learnt for the plan. Its format may change."),
        (
            "previous_managers",
            Type::list(Type::String),
            "The field managers that the object had when it was imported.",
        ),
        ("uid", Type::String, "The object's uid."),
    ];
    let last_applied = "What a `kubectl_manifest` applied, from the move until the first update.";
    let block = block
        .attribute(LAST_APPLIED, hidden_json::attribute(last_applied))
        .attribute(default_labels::ATTRIBUTE, default_labels::attribute())
        .attribute(outcome::UNFINISHED, outcome::unfinished_attribute());
    records.into_iter().fold(block, |block, (name, ty, description)| {
        block.attribute(name, Attribute::computed(ty, description))
    })
}

pub(super) fn validate(call: &Call, config: &Value) {
    TIMEOUTS.validate(call, config);
    let id = id_of(&config["manifest"]);
    if let Some(problem) =
        manifest_problem(&config["manifest"]).or_else(|| namespace_problem(&config["manifest"]))
    {
        call.report(at_manifest(&id, Diagnostic::error("Invalid manifest", problem)));
    }
    wait::validate(call, config, &id);
    if !config["wait_for"].is_null() {
        call.report(
            Diagnostic::warning("Deprecated attribute", "Use a `wait` block instead of `wait_for`.")
                .at("wait_for"),
        );
    }
    for path in config["computed_fields"].strings().filter(|path| parse_path(path).is_none()) {
        let detail = FieldError::Path(path.into()).to_string();
        call.report(Diagnostic::error("Invalid computed field", detail).at("computed_fields"));
    }
}

fn manifest_problem(manifest: &Value) -> Option<String> {
    let is_given =
        |value: &Value| value.is_unknown() || value.as_text().is_some() || value.as_number().is_some();
    let metadata = &manifest["metadata"];
    match manifest.untyped() {
        Value::Unknown => return None,
        Value::Object(_) => {}
        Value::String(_) => {
            return Some("It is text. Pass YAML through provider::kubernetes::manifest_decode.".into());
        }
        _ => return Some("It must be one object. For several, use for_each.".into()),
    }
    if let Some(field) = ["apiVersion", "kind"].into_iter().find(|field| !is_given(&manifest[*field])) {
        Some(format!("It needs `{field}`."))
    } else if metadata.is_unknown() || is_given(&metadata["name"]) || is_given(&metadata["generateName"]) {
        None
    } else if manifest["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) {
        Some(
            "It is a list. Read it with provider::kubernetes::manifest_decode_multi, and use for_each."
                .into(),
        )
    } else {
        Some("It needs `metadata.name` or `metadata.generateName`.".into())
    }
}

pub(super) fn manager(resource: &Value) -> &str {
    resource["field_manager"][0]["name"].as_text().unwrap_or(managers::MANIFEST)
}

pub(super) fn writer<'a>(resource: &'a Value, predecessors: &'a [&'a str]) -> Writer<'a> {
    let is_forced = resource["field_manager"][0]["force_conflicts"].as_bool() == Some(true);
    Writer {
        manager: manager(resource),
        predecessors,
        conflicts: if is_forced { Conflicts::Force } else { Conflicts::Refuse },
    }
}

/// Each path of `computed_fields`, as its names and indexes.
pub(super) fn computed_fields(resource: &Value) -> Vec<Vec<String>> {
    resource["computed_fields"].strings().filter_map(parse_path).collect()
}
