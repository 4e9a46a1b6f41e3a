//! Why a template failed, and where.

use std::fmt;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// How many callers are shown at each end of a long trace.
const SHOWN_CALLERS: usize = 8;

/// A failure to parse or render. Only `fail` and `required` put a value into it, since values may be secrets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// Where it went wrong, then each `include`, `tpl` or `template` that led there.
    pub trace: Vec<Location>,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The template breaks the grammar.
    Parse,
    /// An action or a function cannot work with the values that it got.
    Execute,
    /// The template stopped itself with `fail` or `required`, and the message is its own.
    Fail,
    /// One of the crate's limits was passed.
    Limit,
}

/// A place in a template's source. Both numbers start at 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The name that the source was parsed under, or `<tpl>` for text that was given to `tpl`.
    pub template: String,
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), trace: Vec::new() }
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Names the function that failed, unless the failure lies in a template that it ran.
    pub(crate) fn in_function(mut self, name: &str) -> Self {
        if self.trace.is_empty() && self.kind != ErrorKind::Fail {
            self.message = format!("error calling {name}: {}", self.message);
        }
        self
    }

    /// For the functions that hide their errors or return them as text. No function hides a limit.
    pub(crate) fn recover<T>(self, fallback: impl FnOnce(String) -> T) -> Result<T> {
        if self.kind == ErrorKind::Limit { Err(self) } else { Ok(fallback(self.message)) }
    }
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self::new(ErrorKind::Execute, message)
    }
}

impl From<&str> for Error {
    fn from(message: &str) -> Self {
        Self::new(ErrorKind::Execute, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((origin, callers)) = self.trace.split_first() else { return f.write_str(&self.message) };
        write!(f, "{origin}: {}", self.message)?;
        let hidden = SHOWN_CALLERS..callers.len().saturating_sub(SHOWN_CALLERS);
        for (index, caller) in callers.iter().enumerate() {
            if !hidden.contains(&index) {
                write!(f, "\n  included from {caller}")?;
            } else if index == hidden.start {
                write!(f, "\n  ... and {} more", hidden.len())?;
            }
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.template, self.line, self.column)
    }
}
