//! Short forms for the attributes of hashicorp/helm 3, which has objects where other providers have blocks.

use tfplugin::{Attribute, Nested, Type};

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
