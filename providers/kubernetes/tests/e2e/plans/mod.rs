//! What a plan shows, for typed resources and manifests alike.

mod drift;
mod edits;
mod replacement;
