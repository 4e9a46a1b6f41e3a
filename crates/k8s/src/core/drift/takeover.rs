//! Where the first edit of an object starts from, when nothing says what was last written to it.

use serde_json::Value as Json;

use super::{Adjustments, Difference, Observed, Policy, additions, exemptions, with_live_values};
use crate::core::GroupKind;
use crate::core::schema::KindSchema;

/// An object that is imported or adopted, or whose last write is in doubt.
#[derive(Clone, Copy)]
pub struct Takeover<'a> {
    /// The fields that it should have.
    pub configured: &'a Json,
    /// The object as it is now.
    pub live: &'a Json,
    /// Where the two differ.
    pub differences: &'a [Difference],
    /// Paths that others may change.
    pub computed: &'a [Vec<String>],
}

impl Takeover<'_> {
    /// The configured fields as the object has them, with those of `observed.added` that the edit removes.
    /// `observed.added` is narrowed to the latter.
    pub fn before(self, observed: &mut Observed, policy: &Policy) -> Json {
        let Self { configured, live, differences, computed } = self;
        let kind = GroupKind::of(live);
        let schema = KindSchema::unpublished(kind);
        let additions = additions(configured, live, &observed.added, schema.root(), (policy, computed));
        let mut added = with_live_values(configured, &additions.as_differences(differences));
        exemptions(
            configured,
            &mut added,
            &KindSchema::with_rules(kind, &observed.rules),
            &Adjustments::default(),
        );
        observed.added = additions.fields;
        with_live_values(&added, differences)
    }
}
