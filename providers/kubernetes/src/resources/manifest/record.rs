//! What a manifest's state holds besides its arguments.
//!
//! Records are attributes, since hashicorp/kubernetes refuses any private data but its own.

use k8s::core::ObjectId;
use k8s::core::drift::{Adjustments, Observed};
use serde_json::{Value as Json, json};
use tfplugin::Value;

use crate::resources::shared::manifests::id_of;

/// The attribute that has what a `kubectl_manifest` applied, from the move until the first update.
pub(super) const LAST_APPLIED: &str = "last_applied";

/// The object that exists.
pub(super) fn id(state: &Value) -> ObjectId {
    id_of(&state["object"])
}

/// Whether the state's `manifest` is a copy of the object, not a configuration. hashicorp/kubernetes leaves it null.
pub(super) fn is_imported(state: &Value) -> bool {
    state["imported"].as_bool() == Some(true) || state["manifest"].is_null()
}

/// Whether the object was imported or moved with refresh turned off, so that state has only its name.
pub(super) fn is_unread(state: &Value) -> bool {
    is_imported(state) && state["previous_managers"].is_null()
}

/// `None` until this version has made or refreshed the object.
pub(super) fn observed(state: &Value) -> Option<Observed> {
    serde_json::from_str(state["observed"].as_str()?).ok()
}

pub(super) fn set_observed(state: &mut Value, observed: &Observed) {
    state.set("observed", json!(observed).to_string());
}

pub(super) fn adjustments(state: &Value) -> Adjustments {
    let parse =
        |(pointer, text): (&str, &str)| Some((pointer.to_owned(), serde_json::from_str::<Json>(text).ok()?));
    Adjustments(state["adjusted"].string_entries().filter_map(parse).collect())
}

pub(super) fn set_adjustments(state: &mut Value, Adjustments(values): &Adjustments) {
    let entries = values.iter().map(|(pointer, value)| (pointer, value.to_string()));
    state.set("adjusted", (!values.is_empty()).then(|| Value::object(entries)));
}
