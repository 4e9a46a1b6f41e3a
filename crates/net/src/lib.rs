//! What every HTTP client of the providers shares.
//!
//! - [`client_builder`] starts a `reqwest` client that picks its proxy as Go does, with [`Proxies`].
//! - [`root_cause`], [`tls_error`], [`retry_after`] and [`read_body`] read how a request ended.
//! - [`Redactor`] and [`excerpt`] make a server's words safe to show.

mod client;
mod excerpt;
mod fault;
mod proxy;
mod redact;

pub use self::client::{BodyError, client_builder, read_body, retry_after};
pub use self::excerpt::{excerpt, quote_stderr};
pub use self::fault::{causes, root_cause, tls_error};
pub use self::proxy::{Proxies, parse_proxy};
pub use self::redact::{MASK, Redactor};
