//! YAML as kubectl reads and writes it, to and from JSON values. There is no I/O here.
//!
//! kubectl follows YAML 1.1: `0644` is octal, `yes` is a boolean and `<<` merges. What kubectl
//! refuses is still read if it is valid YAML 1.2, or a stream of JSON objects. [`read_as_helm`] and
//! [`write_as`] follow Helm, which uses the same Go library in its own way.
//!
//! ```
//! let documents = kubeyaml::read("mode: 0644\n---\n# nothing\n---\nready: yes\n")?;
//! assert_eq!(documents[0].value["mode"], 420);
//! assert_eq!(kubeyaml::write(&documents[1].value), "ready: true\n");
//! # Ok::<(), kubeyaml::Error>(())
//! ```

mod builder;
mod grammar;
mod key_order;
mod node;
mod read;
mod scalar;
mod text;
mod write;
mod yaml12;

use std::fmt;

pub use node::Node;
pub use read::{Documents, documents, read, read_as_helm};
pub use text::text;
pub use write::{Layout, write, write_as};

/// The largest input that is read.
pub const MAX_BYTES: usize = 64 << 20;
/// The deepest nesting of maps and lists that is read.
pub const MAX_DEPTH: usize = 200;
/// How many values the anchors and aliases of one input may copy.
pub const MAX_COPIED_VALUES: usize = 1_000_000;

/// One document that is not empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Document<T = serde_json::Value> {
    /// Where its content starts.
    pub position: Position,
    /// Its content, with aliases expanded.
    pub value: T,
}

/// A place in the input. Both numbers start at 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    /// Which document, counting empty ones too.
    pub document: usize,
    /// Which line of the whole input.
    pub line: usize,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "document {}, line {}", self.document, self.line)
    }
}

/// Why input could not be read. No message quotes a value, since it may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input is longer than [`MAX_BYTES`].
    #[error("the input is {0} bytes long, and the limit is 64 MiB; split it into several files")]
    TooLarge(usize),
    /// The bytes are not text.
    #[error("line {line} is not valid {encoding}; save the file as UTF-8")]
    Encoding {
        /// The encoding that the input starts in.
        encoding: &'static str,
        /// The line of the first bad byte.
        line: usize,
    },
    /// The text is not YAML that kubectl takes.
    #[error("{0}: {1}")]
    Invalid(Position, Problem),
}

/// What is wrong at a [`Position`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    /// The text breaks YAML's grammar.
    #[error("{0}")]
    Syntax(String),
    /// Nesting is deeper than [`MAX_DEPTH`].
    #[error("maps and lists are nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    /// Aliases copy more than [`MAX_COPIED_VALUES`] or [`MAX_BYTES`].
    #[error("aliases expand to more than {MAX_COPIED_VALUES} values or 64 MiB")]
    TooManyAliases,
    /// An alias names an anchor that is unfinished, or in another document.
    #[error("an alias must refer to a finished anchor in the same document")]
    Alias,
    /// A key is null, a list or a map.
    #[error("a key must be a string, number or boolean; if this is a {{{{ template }}}}, render or quote it")]
    Key,
    /// `<<` is given something other than maps.
    #[error("the value of << must be a map or a list of maps")]
    Merge,
    /// A number is infinite or not a number.
    #[error("JSON has no infinity or NaN; quote the value if it is text")]
    NotFinite,
    /// A value does not fit its explicit tag.
    #[error("the value is not a valid !!{0}")]
    Tag(String),
}

/// A [`Problem`] and its line, counted from the start of the text that a parser was given.
struct Fault {
    line: usize,
    problem: Problem,
}

/// Reads every document of a file's bytes: [`text`], then [`read`].
pub fn read_bytes(bytes: &[u8]) -> Result<Vec<Document>, Error> {
    read(&text(bytes)?)
}
