//! What the user is told.

use crate::Path;

/// Whether a diagnostic fails the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants have Terraform's names")]
pub enum Severity {
    Error,
    Warning,
}

/// An error or warning, as the CLI prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Whether it fails the operation.
    pub severity: Severity,
    /// What failed, in one line.
    pub summary: String,
    /// Why, and what to do next. The CLI rewraps every line that does not start with a space.
    pub detail: String,
    /// The attribute that caused it; empty for the resource as a whole.
    pub path: Path,
}

impl Diagnostic {
    /// An error.
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            summary: summary.into(),
            detail: detail.into(),
            path: Path::default(),
        }
    }

    /// A warning.
    pub fn warning(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(summary, detail) }
    }

    /// Points it at an attribute.
    #[must_use]
    pub fn at(self, path: impl Into<Path>) -> Self {
        Self { path: path.into(), ..self }
    }

    /// An error that no configuration should be able to cause.
    pub fn bug(detail: impl std::fmt::Display) -> Self {
        Self::error(
            "Internal error in the provider",
            format!("{detail}\n\nThis is a bug in Windlass. Please report it."),
        )
    }
}
