//! The arguments that give conditions and fields to wait for, in one object or in some of a set's.

use k8s::core::readiness::{Condition, Field};
use tfplugin::{Attribute, Block, Diagnostic, Nested, Path, Type, Value};

/// Adds `fields` and `condition` to a block.
pub fn with_arguments(block: Block) -> Block {
    let text = |description| Attribute::optional(Type::String, description);
    let condition = Block::new("An entry of `status.conditions` to wait for.")
        .attribute("type", text("The condition's type."))
        .attribute("status", text("The status that it must have. The default is `True`."));
    let fields =
        Attribute::optional(Type::map(Type::String), "Paths, each with a regular expression or `*`.");
    block.attribute("fields", fields).block("condition", Nested::list(condition))
}

/// The known entries of a map of `fields`. An error is reported `at` that path.
pub fn fields(map: &Value, at: &Path) -> Result<Vec<Field>, Diagnostic> {
    let field = |(path, pattern)| {
        Field::new(path, pattern)
            .map_err(|error| Diagnostic::error("Invalid field to wait for", error.to_string()).at(at.clone()))
    };
    map.string_entries().map(field).collect()
}

/// The known ones of a list of `condition` blocks. An error is reported `at` that path.
pub fn conditions(blocks: &Value, at: &Path) -> Result<Vec<Condition>, Diagnostic> {
    let missing = || Diagnostic::error("Invalid condition to wait for", "It needs a `type`.").at(at.clone());
    let condition = |block: &Value| {
        Ok(Condition {
            kind: block["type"].as_text().ok_or_else(missing)?.into(),
            status: block["status"].as_text().unwrap_or("True").into(),
        })
    };
    blocks.items().iter().filter(|block| !block["type"].is_unknown()).map(condition).collect()
}
