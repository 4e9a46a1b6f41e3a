//! Bringing the state up to date with the cluster.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use super::drift::{self, Difference};
use super::import::is_imported;
use super::target::Target;
use super::types::typed_like;
use super::{Context, arguments, object};
use crate::update::writable;

impl Context<'_> {
    pub(super) async fn refresh(&self, mut state: Value) -> Result<Option<Value>, Diagnostic> {
        if self.connection.known_cluster().is_none() {
            return Ok(Some(state));
        }
        let target = Target::of(&state["object"]);
        let Some(live) = self.fetch(&target).await? else {
            // A Job that vanished before its outcome was seen must not simply run again.
            let is_in_doubt =
                target.is("batch", "Job") && state["unfinished_wait"].as_str() == Some("pending");
            return Ok(is_in_doubt.then_some(state));
        };
        if is_imported(&state) {
            if state["previous_managers"].is_null() {
                state.set("previous_managers", Value::list(managers(&live)));
            }
            state.set("manifest", Value::from_json(&object::visible(&live)));
            state.set("imported", true);
        } else if live["apiVersion"] == target.api_version {
            let manifest = state["manifest"].to_json();
            let differences = self.differences(&state, &manifest, &live).await;
            if !differences.is_empty() {
                state.set(
                    "manifest",
                    typed_like(&state["manifest"], &drift::with_live_values(&manifest, &differences)),
                );
            }
        } else {
            self.call.report(Diagnostic::warning(
                format!("The cluster no longer serves {} in {}", target.kind, target.api_version),
                format!(
                    "{target} exists, but cannot be checked for drift until its manifest moves to {}.",
                    live["apiVersion"]
                ),
            ));
            return Ok(Some(state));
        }
        state.set("object", object::refreshed(&state["object"], &live));
        Ok(Some(state.with("status", Value::from_json(&live["status"]))))
    }

    /// Where `live` departs from `manifest`, outside the `computed_fields` of `resource`.
    pub(super) async fn differences(
        &self,
        resource: &Value,
        manifest: &Json,
        live: &Json,
    ) -> Vec<Difference> {
        if drift::plainly_has(live, &writable(manifest)) {
            return Vec::new();
        }
        let text = |field: &str| live[field].as_str().unwrap_or_default().to_owned();
        let schema = self
            .schema(&Target { api_version: text("apiVersion"), kind: text("kind"), ..Target::default() })
            .await;
        drift::differences(manifest, live, schema.root(), &arguments::computed_fields(resource))
    }
}

/// Who holds any of the object's fields, apart from its status.
pub(super) fn managers(live: &Json) -> BTreeSet<&str> {
    let entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    entries
        .filter(|entry| entry["subresource"] != "status")
        .filter_map(|entry| entry["manager"].as_str())
        .collect()
}
