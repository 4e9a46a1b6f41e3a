//! What a run covered, and what it found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

#[derive(Default)]
pub struct Report {
    pub manifests: Counts,
    pub typed: Counts,
    /// The fields for which the server took a value.
    pub accepted: BTreeSet<String>,
    /// The fields for which it took none, each with its last word.
    pub refused: BTreeMap<String, String>,
    /// How often each exception applied.
    pub excused: BTreeMap<&'static str, usize>,
    pub failures: Vec<String>,
}

#[derive(Default)]
pub struct Counts {
    pub pairs: usize,
    pub replacements: usize,
    pub drifts: usize,
    pub version_changes: usize,
    /// The fields that some pair changed.
    pub changed: BTreeSet<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (form, counts) in [("Manifests", &self.manifests), ("Typed resources", &self.typed)] {
            let Counts { pairs, replacements, drifts, version_changes, changed } = counts;
            let missed: Vec<_> = self.accepted.difference(changed).map(|field| short(field)).collect();
            writeln!(
                f,
                "{form}: {pairs} pairs, with {replacements} replacements, {drifts} drifts and {version_changes} \
                 changes of API version. They changed {} of the {} fields that were tried and accepted. Not changed: {}",
                self.accepted.len() - missed.len(),
                self.accepted.len(),
                missed.join(" "),
            )?;
        }
        for (field, why) in self.refused.iter().filter(|(field, _)| !self.accepted.contains(*field)) {
            writeln!(f, "Not accepted: {}: {why}", short(field))?;
        }
        self.excused.iter().try_for_each(|(reason, count)| writeln!(f, "Excused {count} times: {reason}"))
    }
}

/// A field with the last part of its type's name.
fn short(field: &str) -> &str {
    field.rmatch_indices('.').nth(1).map_or(field, |(dot, _)| &field[dot + 1..])
}

impl Report {
    /// Whether the server takes the field, and manifests or typed resources have yet to change it.
    pub fn has_missed(&self, field: &str) -> bool {
        self.accepted.contains(field)
            && [&self.manifests, &self.typed].iter().any(|form| !form.changed.contains(field))
    }
}
