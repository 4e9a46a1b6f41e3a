//! Go's template language with the functions of Helm 3.18.5: Go's own, Sprig's and Helm's. There is no I/O here.
//!
//! Randomness, the clock and `lookup` come from a [`Host`]. A host that answers alike gets the same output, keys
//! included. Only the signatures of a P-384 or P-521 key, which no function here generates, differ each time.
//!
//! ```
//! use gotemplate::{Engine, Host, Options, Value};
//!
//! struct Fixed;
//!
//! impl Host for Fixed {
//!     fn fill_random(&mut self, bytes: &mut [u8]) {
//!         bytes.fill(7);
//!     }
//!
//!     fn now(&mut self) -> jiff::Timestamp {
//!         jiff::Timestamp::UNIX_EPOCH
//!     }
//! }
//!
//! let output = Engine::run(&mut Fixed, Options::default(), |engine| {
//!     engine.parse("greeting", b"{{ .name | upper | quote }} in {{ now.Year }}")?;
//!     engine.render("greeting", &Value::from_yaml(b"name: web")?)
//! })??;
//! assert_eq!(output, b"\"WEB\" in 1970");
//! # Ok::<(), gotemplate::Error>(())
//! ```
//!
//! # Limits
//!
//! Passing one is an error of [`ErrorKind::Limit`]. [`Limits`] changes the first four.
//!
//! | What | At most |
//! |---|---|
//! | A rendered template, or any string | 64 MiB |
//! | A list | 2,000,000 items |
//! | All values at one time | About 1 GiB |
//! | One [`Engine::run`] | 60 seconds of CPU time |
//! | Nested `include`, `tpl` and `template` calls | 1,000 |
//! | Nested blocks and parentheses | 1,000 in a template, and 10,000 across calls |
//! | A regular expression | 64 KiB, and its size times the length of the text 2 billion |
//! | Nested lists and maps | 1,000, and 200 in YAML that is read |
//!
//! # Differences from Helm
//!
//! - `keys` and `values` sort by key. Helm's order is random.
//! - Errors have their own wording, also in the `Error` entry that `fromYaml` and `fromToml` give for bad syntax.
//! - Complex numbers, such as `1i`, are refused, and so are times after 30 December 9999.
//! - `slice` copies, so it never reaches past the end of a list, and sorting its result leaves the list alone.
//! - A private key that a template supplies must be RSA of 2048 to 8192 bits, Ed25519, P-256, P-384 or P-521.
//! - `toToml` and `toYamlPretty` write U+FFFD for bytes that are not UTF-8, and YAML takes U+0085, U+2028 and
//!   U+2029 for plain characters rather than line breaks.
//! - Memory addresses and the monotonic clock, which differ between any two runs of Helm, are not printed.

mod crypto;
mod encoding;
mod engine;
mod error;
mod format;
mod functions;
mod host;
mod limits;
pub mod semver;
mod syntax;
mod text;
mod time;
mod value;

pub use encoding::Numbers;
pub use engine::{Engine, Options};
pub use error::{Error, ErrorKind, Location};
pub use functions::{function_names, is_request_url, translate_regex};
pub use host::Host;
pub use limits::Limits;
pub use value::{Data, List, Map, MapType, Object, Param, Str, Struct, Value};
