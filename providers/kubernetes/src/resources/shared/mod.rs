//! What several kinds of resource do alike.

pub mod certificate;
pub mod default_labels;
pub mod dynamic;
pub mod manifests;
pub mod unconfirmed;
pub mod wait;
pub mod warnings;
