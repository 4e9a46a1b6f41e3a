//! From a planned change to the fields that are sent.

use k8s::core::ObjectRef;
use k8s::core::managers::{HASHICORP, MANIFEST, TYPED};
use k8s::core::ssa::{Conflicts, Writer};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use shape::{JsonStep, Mapping, Record};
use tfplugin::{Path, Private, Step, Value};

use crate::resources::shared::default_labels;

/// A typed resource takes any field that it changes, as hashicorp/kubernetes' do.
pub(super) const WRITER: Writer<'static> =
    Writer { manager: TYPED, predecessors: &[HASHICORP, MANIFEST], conflicts: Conflicts::Force };

/// What the plan of an update tells its apply, which is not given the configuration as planned.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct PlannedUpdate {
    pub prior_record: Record,
    pub changes_object: bool,
}

impl PlannedUpdate {
    const KEY: &str = "windlass_update";

    pub fn store(self, private: &mut Private) {
        private.set(Self::KEY, self);
    }

    /// Removes it from private data, where it must not outlive the apply.
    pub fn take(private: &mut Private) -> Self {
        let planned = private.get(Self::KEY);
        private.set(Self::KEY, None::<Self>);
        planned.unwrap_or_default()
    }
}

/// The fields that were configured, and those that are wanted.
pub(super) struct Bodies {
    pub before: Json,
    pub after: Json,
}

/// The fields of a plan or a state, given the object as it is; null for a new one.
pub(super) fn body(
    mapping: &Mapping<'_>,
    object: &ObjectRef,
    (value, record): (&Value, &Record),
    live: &Json,
) -> Json {
    let mut body = mapping.encode(value, record, live);
    body["apiVersion"] = object.kind.api_version().into();
    body["kind"] = object.kind.kind.as_str().into();
    default_labels::added_to(body, value)
}

pub(super) fn json_steps(path: &Path) -> Vec<JsonStep> {
    let step = |step: &Step| match step {
        Step::Attribute(key) | Step::Key(key) => JsonStep::Key(key.clone()),
        Step::Index(index) => JsonStep::Index(*index),
    };
    path.steps().iter().map(step).collect()
}
