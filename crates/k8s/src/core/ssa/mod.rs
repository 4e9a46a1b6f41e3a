//! Server-side apply that changes what a plan showed, and no more.
//!
//! - A field in `before` but not in `after` leaves the object, with the defaults that came with it.
//! - A field that differs between them is written, and taken from its manager as [`Conflicts`] allows.
//! - Every other field keeps its live value, whoever owns it.
//!
//! No schema is needed: the live object's `managedFields` say which lists have keys and which maps are atomic.

mod apply_patch;
pub(crate) mod displaced;
mod duplicate_keys;
mod edit;
mod lists;
mod object_defaults;
mod ownership;
pub(crate) mod partial;
#[cfg(test)]
mod tests;

pub(crate) use self::apply_patch::{ApplyPatch, build_apply};
pub use self::duplicate_keys::DUPLICATE_KEY;
pub(crate) use self::duplicate_keys::DuplicateKeys;
pub use self::edit::{Conflicts, Edit, Removal, Writer};
pub(crate) use self::object_defaults::add_object_defaults;
