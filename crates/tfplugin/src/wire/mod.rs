//! Values as bytes: msgpack between the CLI and us, JSON in stored state.

mod literal;
pub mod msgpack;
pub mod stored;
#[cfg(test)]
mod tests;

pub use literal::{Literal, Tuple};

use crate::{Diagnostic, Path, Step, Type};

/// Deeper than any value that the CLIs accept, and shallow enough for a worker's stack.
const MAX_DEPTH: usize = 1000;

/// A value that does not fit its type. It never holds the value, which may be secret.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("expected {expected} at `{path}`")]
pub struct DecodeError {
    expected: &'static str,
    path: Path,
}

impl DecodeError {
    fn expected(expected: &'static str) -> Self {
        Self { expected, path: Path::default() }
    }

    fn not_a(ty: &Type) -> Self {
        Self::expected(ty.noun())
    }

    fn too_deep() -> Self {
        Self::expected("at most 1000 levels of nesting")
    }

    fn in_item(self, index: usize) -> Self {
        Self { path: self.path.under(Step::Index(index)), ..self }
    }

    fn in_entry(self, ty: &Type, key: &str) -> Self {
        let step = if matches!(ty, Type::Map(_)) { Step::Key } else { Step::Attribute };
        Self { path: self.path.under(step(key.to_owned())), ..self }
    }
}

impl From<DecodeError> for Diagnostic {
    fn from(error: DecodeError) -> Self {
        Diagnostic::error("A value does not fit the provider's schema", format!("The provider {error}."))
            .at(error.path)
    }
}
