//! The rules about objects. Nothing here does I/O.

pub mod body;
pub mod compare;
pub(crate) mod conditions;
pub(crate) mod conflicts;
pub mod conform;
pub mod controllers;
pub mod credentials;
pub mod data;
pub mod deep_json;
pub mod diagnosis;
pub mod document;
pub mod drift;
pub mod export;
pub mod field_path;
pub mod field_set;
pub(crate) mod group_kind;
pub mod handover;
mod id;
pub mod immutable;
pub(crate) mod job_result;
pub mod json;
pub mod managers;
pub mod nulls;
pub mod ordering;
pub mod pairing;
pub(crate) mod placeholders;
pub mod quirks;
pub mod readiness;
pub(crate) mod reference;
pub mod schema;
pub mod ssa;
pub mod yaml_objects;
pub mod taints;

pub use self::group_kind::GroupKind;
pub use self::id::{BadId, ObjectId};
pub use self::reference::{ApiKind, ObjectRef};
