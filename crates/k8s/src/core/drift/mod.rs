//! How a live object departs from its configuration.
//!
//! | Part | Finds |
//! |---|---|
//! | [`differences`] | Configured fields that have another value |
//! | [`Observed::review`] | Fields that others added, as far as the [`Policy`] counts them |
//! | [`exemptions`] | Those of both that a plan must not act on |

mod additions;
mod differences;
mod exemptions;
mod observed;
mod overwritten;
mod policy;
mod takeover;
#[cfg(test)]
mod tests;
mod tolerated;

pub use self::additions::{Addition, Additions, additions, unconfigured};
pub use self::differences::{Difference, differences, with_live_values};
pub use self::exemptions::{Adjustments, Exemptions, exemptions, is_protected, is_worth_a_warning, reset};
pub use self::observed::{Observed, Review, Subject};
pub(crate) use self::overwritten::overwritten;
pub use self::policy::{Mode, Policy};
pub use self::takeover::Takeover;
