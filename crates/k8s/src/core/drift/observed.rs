//! What a refresh learns of an object and saves, so that a plan need not ask the cluster.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::additions::{Addition, Additions, additions};
use super::policy::{Mode, Policy};
use super::tolerated;
use crate::core::field_set::FieldSet;
use crate::core::immutable::{self, Existing, Replacement};
use crate::core::json::text;
use crate::core::schema::KindSchema;
use crate::core::ssa::Writer;
use crate::core::{GroupKind, managers};

const STORAGE_REQUEST: [&str; 4] = ["f:spec", "f:resources", "f:requests", "f:storage"];

/// The record of one object. The default suits an object that we have just made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    /// What others had written before this provider took the object over. It is not drift until a person changes it.
    #[serde(skip_serializing_if = "FieldSet::is_empty")]
    pub tolerated: FieldSet,
    /// A short digest of each value in it, by which such a change is told.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tolerated_values: String,
    /// What the last refresh showed as added.
    #[serde(skip_serializing_if = "FieldSet::is_empty")]
    pub added: FieldSet,
    /// A custom resource's [immutability rules](KindSchema::immutability_rules).
    #[serde(skip_serializing_if = "Json::is_null")]
    pub rules: Json,
    /// For a claim, the request below which it cannot shrink in place.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub least_storage: Json,
    /// Whether an update may have written fields that state does not have.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_update_in_doubt: bool,
}

/// An object under review.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The fields that state has.
    pub configured: &'a Json,
    /// Whether `configured` is a copy of the object, after an import or a switch, and not what a user wrote.
    pub is_copy: bool,
    /// The object as it is now.
    pub live: &'a Json,
    /// Its kind's schema.
    pub schema: &'a KindSchema,
    /// Who writes it.
    pub writer: Writer<'a>,
    /// Paths that others may change.
    pub computed: &'a [Vec<String>],
}

/// What a refresh finds, besides changes to configured fields.
#[derive(Debug, Default)]
pub struct Review {
    /// The record to save.
    pub observed: Observed,
    /// What others added, and a plan removes.
    pub additions: Additions,
    /// What would be drift, had it not been there when the object was taken over. It is given that one time.
    pub tolerated: Vec<Addition>,
}

impl Observed {
    /// Reviews an object. One without a record is being taken over: by an import, a switch or an upgrade.
    pub fn review(earlier: Option<&Self>, subject: Subject<'_>, policy: &Policy) -> Review {
        let Subject { configured, live, schema, writer, computed, .. } = subject;
        let mut observed = earlier.cloned().unwrap_or_default();
        observed.note_write(live, &writer);
        let is_ours = |entry: &Json| entry["manager"] == writer.manager || managers::is_of_subresource(entry);
        let entries = managers::entries(live);
        if !entries.is_empty() && entries.iter().all(is_ours) && !observed.is_update_in_doubt {
            let observed = Self {
                tolerated: FieldSet::default(),
                tolerated_values: String::new(),
                added: FieldSet::default(),
                ..observed
            };
            return Review { observed, ..Review::default() };
        }

        let owned = FieldSet::of_all(live);
        let find = |fields: &FieldSet, policy: &Policy| {
            additions(
                configured,
                live,
                &fields.without_hollow_parents(&owned),
                schema.root(),
                (policy, computed),
            )
        };
        let strictest = Policy { mode: Mode::All, ..Policy::default() };
        let of_others = strictest.counted_fields(configured, live, &writer);
        observed.tolerated =
            earlier.map_or(of_others.clone(), |earlier| earlier.tolerated.intersection(&of_others));
        if !subject.is_copy {
            observed.tolerated = find(&observed.tolerated, &strictest).fields;
        }
        observed.tolerated_values =
            tolerated::retain_unedited(&mut observed.tolerated, &observed.tolerated_values, live);

        let mut counted = policy.counted_fields(configured, live, &writer);
        if earlier.is_none() {
            return Review { observed, tolerated: find(&counted, policy).found, ..Review::default() };
        }
        if observed.is_update_in_doubt {
            let ours = managers::entries(live).iter().filter(|entry| entry["manager"] == writer.manager);
            ours.for_each(|entry| counted.extend(&FieldSet::of_entry(entry)));
        }
        let counted = counted.difference(&observed.tolerated).without_hollow_parents(&owned);
        let additions = find(&counted, policy);
        // An addition that an earlier refresh saved into state looks configured by now. So does all of a copy.
        observed.added = if subject.is_copy { counted } else { observed.added.intersection(&counted) };
        observed.added.extend(&additions.fields);
        observed.is_update_in_doubt &= !additions.found.is_empty();
        Review { observed, additions, tolerated: Vec::new() }
    }

    /// Decides between an update and a replacement. It gives the changes from the configured fields `before` to those
    /// `after` that the server would refuse, given all that is known of the `live` object.
    pub fn replacements(
        &self,
        kind: GroupKind<'_>,
        live: &Json,
        [before, after]: [&Json; 2],
    ) -> Vec<Replacement> {
        let schema = &KindSchema::with_rules(kind, &self.rules);
        immutable::replacements(Existing { schema, live, least_storage: &self.least_storage }, before, after)
    }

    /// Brings up to date what a write can change.
    pub fn note_write(&mut self, live: &Json, writer: &Writer<'_>) {
        if GroupKind::of(live) != GroupKind::CLAIM {
            return;
        }
        let is_resizer = |entry: &Json| {
            let name = text(&entry["manager"]);
            name != writer.manager
                && (!managers::is_terraform(name) || name == managers::PATCH)
                && FieldSet::of_entry(entry).at(&STORAGE_REQUEST).is_member
        };
        // A failed expansion can be taken back down to the capacity. A size that someone else chose is never a
        // reason to delete the data, so the server is left to refuse that.
        self.least_storage = match managers::entries(live).iter().any(is_resizer) {
            true if live["status"]["phase"] == "Bound" => "0".into(),
            _ => live["status"]["capacity"]["storage"].clone(),
        };
    }
}
