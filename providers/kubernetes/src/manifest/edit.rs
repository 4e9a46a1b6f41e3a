//! What an update has to do, worked out in the same way for the plan and for the apply.

use serde_json::Value as Json;
use tfplugin::{Diagnostic, Value};

use super::import::is_imported;
use super::target::Target;
use super::{Context, arguments, drift, object, refresh};

/// A change from a state to a configuration.
pub(super) struct Edit {
    /// The object that exists.
    pub target: Target,
    /// That object, as far as the state knows it.
    pub live: Json,
    /// The manifest that it matches. For an imported object, the configured fields with their live values.
    pub before: Json,
    /// The manifest that it should match.
    pub after: Json,
    /// The managers whose fields become ours.
    pub predecessors: Vec<String>,
    /// Whether the cluster has to be told anything.
    pub needs_write: bool,
    /// Whether an imported object could not be read, so that every field looks new.
    pub is_blind: bool,
}

impl Context<'_> {
    pub(super) async fn edit(&self, prior: &Value, wanted: &Value) -> Result<Edit, Diagnostic> {
        let target = Target::of(&prior["object"]);
        let after = wanted["manifest"].to_json();
        let mut live = prior["object"].to_json();
        let mut predecessors: Vec<_> = prior["previous_managers"].strings().map(str::to_owned).collect();
        // The state holds no Secret's data, and only the name of an object that was moved with refresh turned off.
        let is_unread = is_imported(prior) && prior["previous_managers"].is_null();
        let mut is_blind = is_unread || (is_imported(prior) && target.is_secret());
        if is_blind
            && self.connection.known_cluster().is_some()
            && let Some(found) = self.fetch(&target).await?
        {
            predecessors
                .extend(refresh::managers(&found).into_iter().filter(|_| is_unread).map(str::to_owned));
            is_blind = false;
            live = object::visible(&found);
            if target.is_secret() {
                live["data"] = found["data"].clone();
            }
        }
        let before = if is_imported(prior) {
            let mut current = self.as_it_is(wanted, &after, &live).await;
            if let Some(fields) = current.as_object_mut() {
                fields.insert("apiVersion".into(), live["apiVersion"].clone());
            }
            current
        } else {
            without_new_computed_fields(prior, wanted, &after)
        };

        let is_renamed = !is_imported(prior) && arguments::manager(prior) != arguments::manager(wanted);
        if is_renamed {
            predecessors.push(arguments::manager(prior).into());
        }
        let needs_write = before != after
            || is_renamed
            || wanted["manifest"].has_unknown()
            || wanted["field_manager"].has_unknown();
        Ok(Edit { target, live, before, after, predecessors, needs_write, is_blind })
    }

    /// The manifest's fields, each with the value that it has in `live`.
    pub(super) async fn as_it_is(&self, resource: &Value, manifest: &Json, live: &Json) -> Json {
        drift::with_live_values(manifest, &self.differences(resource, manifest, live).await)
    }
}

/// The prior manifest, less any drift that the refresh found in fields that are only now declared computed.
fn without_new_computed_fields(prior: &Value, wanted: &Value, after: &Json) -> Json {
    let mut before = prior["manifest"].to_json();
    let known = arguments::computed_fields(prior);
    for steps in arguments::computed_fields(wanted).iter().filter(|steps| !known.contains(steps)) {
        let pointer: String =
            steps.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect();
        if let Some((old, new)) = before.pointer_mut(&pointer).zip(after.pointer(&pointer)) {
            *old = new.clone();
        }
    }
    before
}
