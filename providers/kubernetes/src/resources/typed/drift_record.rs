//! What a typed resource's private data holds about drift.

use std::collections::BTreeSet;

use k8s::core::drift::{Adjustments, Observed};
use k8s::core::schema::KindSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tfplugin::Private;

const KEY: &str = "windlass_drift";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct DriftRecord {
    /// `None` until this version has made or refreshed the object.
    pub observed: Option<Observed>,
    /// What admission made of our last write.
    #[serde(skip_serializing_if = "Adjustments::is_empty")]
    pub adjusted: Adjustments,
    /// The live values of the drift that the last refresh kept out of state.
    #[serde(skip_serializing_if = "Adjustments::is_empty")]
    pub withheld: Adjustments,
    /// The labels and annotations that a person had written by the time of an import.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub manual_keys: BTreeSet<String>,
}

impl DriftRecord {
    pub fn load(private: &Private) -> Self {
        private.get(KEY).unwrap_or_default()
    }

    /// Saves the immutability rules of a custom resource's CRD, for the plan. Without its schema, the earlier ones stay.
    pub fn save_rules(schema: &KindSchema, live: &Json, private: &mut Private) {
        if schema.is_published() {
            let mut record = Self::load(private);
            record.observed.get_or_insert_default().rules = schema.immutability_rules(live);
            record.store(private);
        }
    }

    pub fn store(&self, private: &mut Private) {
        private.set(KEY, self);
    }
}
