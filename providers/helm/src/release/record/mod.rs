//! Helm's record of a release, as the applier's.
//!
//! Each [`Revision`] is one of Helm's own Secrets. What the applier knows besides is in an annotation on the newest.
//! Helm drops that when it rewrites the Secret, and the record is then worked out from the manifests alone.

mod derive;
mod history;
mod manifest;
mod revision;

pub use self::history::{Driver, History, Loaded};
pub use self::manifest::{Objects, assign_namespaces, parse_documents};
pub use self::revision::{Revision, Settings, Status};
