//! Kubernetes objects, as JSON. Nothing here knows Terraform's values, plans or state.
//!
//! | Module | Job | Uses |
//! |---|---|---|
//! | [`applier`] | A set of objects: order, hooks, waits, pruning, adoption and the record | All below |
//! | [`manager`] | Whole operations on one object: locate, diff, dry run, create, update, delete, wait | Both below |
//! | [`client`] | Requests, discovery, watches, sign-in and the OpenAPI cache | `core` |
//! | [`core`] | The rules about objects, with no I/O | |

pub mod applier;
pub mod client;
pub mod core;
pub mod manager;
