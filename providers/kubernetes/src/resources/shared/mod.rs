//! What several kinds of resource do alike.

pub mod certificate;
#[allow(dead_code)]
pub mod cluster_flags;
pub mod default_labels;
pub mod dynamic;
pub mod manifests;
pub mod unconfirmed;
pub mod wait;
pub mod warnings;
