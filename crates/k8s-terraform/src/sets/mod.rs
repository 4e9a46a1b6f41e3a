//! How a plan shows a set of objects, and what the user is told of its apply.
//!
//! The applier decides on real values. What is here only displays them.

mod effects;
mod own_crds;
mod report;
mod review;
mod selections;
mod selector;
mod shared;
mod summary;
mod view;
mod viewer;
mod wait_for;

pub use self::effects::Effects;
pub use self::report::{Reporter, Terms};
pub use self::review::{Review, warn_of_deleted_crds};
pub use self::selections::Selections;
pub use self::selector::{Field, Selector};
pub use self::shared::{SharedField, Views};
pub use self::summary::Summary;
pub use self::view::{Earlier, Masking, OnChange, is_masked, is_public, revision_of, summary_of};
pub use self::viewer::{Names, Viewer};
pub use self::wait_for::WaitFor;
