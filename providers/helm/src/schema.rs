//! Short forms for declaring and reading the attributes of hashicorp/helm 3, which has objects where other providers
//! have blocks.

use tfplugin::{Attribute, Call, Diagnostic, Nested, Type, Value};

pub const NO_EFFECT: &str = "Has no effect.";

pub fn text(description: &'static str) -> Attribute {
    Attribute::optional(Type::String, description)
}

pub fn texts(description: &'static str) -> Attribute {
    Attribute::optional(Type::list(Type::String), description)
}

pub fn flag(description: &'static str) -> Attribute {
    Attribute::optional(Type::Bool, description)
}

pub fn number(description: &'static str) -> Attribute {
    Attribute::optional(Type::Number, description)
}

/// An optional object, or collection of objects, that is written with `=` and described by its block.
pub fn nested(nested: Nested) -> Attribute {
    let attribute = Attribute::optional(nested.implied_type(), nested.block.description.clone());
    Attribute { nested: Some(nested), ..attribute }
}

/// Whether a flag is true. One that is null or unknown is not.
pub fn is_set(arguments: &Value, flag: &str) -> bool {
    arguments[flag].as_bool() == Some(true)
}

/// Checks the argument `name` by Helm's rule for a release's name.
pub fn validate_name(call: &Call, config: &Value) {
    if let Some(Err(error)) = config["name"].as_str().map(chart::Release::validate_name) {
        call.report(Diagnostic::error("Invalid name", format!("In Helm, {error}.")).at("name"));
    }
}
