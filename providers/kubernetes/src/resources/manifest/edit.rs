//! What an update has to do, worked out in the same way for the plan and for the apply.

use k8s::core::body::{visible, writable};
use k8s::core::drift::{self, Observed, Policy, Takeover};
use k8s::core::field_path::{path_of, pointer, set_at};
use k8s::core::json::has_unknown;
use k8s::core::schema::KindSchema;
use k8s::core::ssa::{self, Writer};
use k8s::core::{GroupKind, ObjectId, ObjectRef, credentials, managers};
use k8s::manager::{Manager, Types, Update};
use serde_json::Value as Json;
use tfplugin::{Diagnostic, Path, Value};

use super::{arguments, record};
use crate::resources::shared::manifests::id_of;
use crate::resources::shared::{default_labels, hidden_json};

/// A change from a state to a configuration.
pub(super) struct Edit {
    /// The object that exists.
    pub id: ObjectId,
    /// Its uid, if state has it.
    uid: Option<String>,
    /// That object, as far as the state knows it.
    pub live: Json,
    /// What the last refresh learnt of it.
    pub observed: Observed,
    /// The manifest that it matches. For an imported object, the configured fields with their live values.
    pub before: Json,
    /// The manifest that it should match.
    pub after: Json,
    /// The managers whose fields become ours.
    pub predecessors: Vec<String>,
    /// Whether the write has another field manager, or may turn out to.
    changes_manager: bool,
    /// Whether an imported object could not be read, so that every field looks new.
    pub is_unread: bool,
}

impl Edit {
    /// From the state alone, which is enough unless the object was imported.
    pub fn new(prior: &Value, wanted: &Value) -> Self {
        let (id, after) = (record::id(prior), default_labels::added_to(wanted["manifest"].to_json(), wanted));
        let mut predecessors: Vec<_> = prior["previous_managers"].strings().map(str::to_owned).collect();
        let is_renamed =
            !record::is_imported(prior) && arguments::manager(prior) != arguments::manager(wanted);
        predecessors.extend(is_renamed.then(|| arguments::manager(prior).into()));
        Self {
            // The state holds no Secret's data.
            is_unread: record::is_unread(prior)
                || (record::is_imported(prior) && id.group_kind() == GroupKind::SECRET),
            id,
            uid: prior["uid"].as_text().map(Into::into),
            live: known_object(prior),
            observed: record::observed(prior).unwrap_or_default(),
            before: default_labels::added_to(without_new_computed_fields(prior, wanted, &after), prior),
            after,
            predecessors,
            changes_manager: is_renamed || wanted["field_manager"].has_unknown(),
        }
    }

    /// The same, but compares an imported object with its configuration, through the cluster if it is known.
    pub async fn read(
        manager: Option<&Manager<'_>>,
        policy: &Policy,
        prior: &Value,
        wanted: &Value,
    ) -> Result<Self, Diagnostic> {
        let mut edit = Self::new(prior, wanted);
        if !record::is_imported(prior) {
            return Ok(edit);
        }
        let computed = arguments::computed_fields(wanted);
        let unpublished = KindSchema::unpublished(edit.id.group_kind());
        // After a move, what the earlier provider applied and the manifest lacks is to be removed.
        let applied = hidden_json::decode(&prior[record::LAST_APPLIED]);
        let lacking =
            drift::unconfigured(&edit.after, &writable(&applied), unpublished.root(), &Path::default());
        let configured = if lacking.is_empty() { edit.after.clone() } else { applied };
        let object = match manager {
            Some(manager) => manager.locate(&edit.id).await?,
            None => None,
        };
        let differences = match manager.zip(object) {
            Some((manager, object)) => {
                if edit.is_unread
                    && let Some(found) = manager.get(&object).await?
                {
                    edit.take_live(&found, record::is_unread(prior));
                }
                manager.differences(&object.kind, &configured, &edit.live, &computed).await?
            }
            None => drift::differences(&configured, &edit.live, unpublished.root(), &computed),
        };
        let takeover = Takeover {
            configured: &configured,
            live: &edit.live,
            differences: &differences,
            computed: &computed,
        };
        edit.before = takeover.before(&mut edit.observed, policy);
        if let Some(fields) = edit.before.as_object_mut() {
            fields.insert("apiVersion".into(), edit.live["apiVersion"].clone());
        }
        Ok(edit)
    }

    fn take_live(&mut self, found: &Json, takes_managers: bool) {
        self.predecessors
            .extend(managers::names(found).into_iter().filter(|_| takes_managers).map(str::to_owned));
        self.is_unread = false;
        self.live = visible(found);
        if self.id.group_kind() == GroupKind::SECRET {
            self.live["data"] = found["data"].clone();
        }
    }

    /// Whether the cluster has to be told anything.
    pub fn needs_write(&self) -> bool {
        self.before != self.after || self.changes_manager || has_unknown(&self.after)
    }

    /// The object, in the API version of the `wanted` manifest.
    pub fn target(&self, wanted: &Value) -> ObjectId {
        ObjectId { api_version: id_of(&wanted["manifest"]).api_version, ..self.id.clone() }
    }

    pub fn uid(&self) -> Option<&str> {
        self.uid.as_deref()
    }

    pub fn predecessors(&self) -> Vec<&str> {
        self.predecessors.iter().map(String::as_str).collect()
    }

    pub fn update<'a>(&'a self, object: &'a ObjectRef, writer: Writer<'a>) -> Update<'a> {
        let edit = ssa::Edit {
            additions: &self.observed.added,
            ..ssa::Edit::new(&self.before, &self.after, writer)
        };
        Update { object, uid: self.uid(), edit, types: Types::Loose }
    }
}

/// `object`, with the credentials that it leaves out taken from `manifest`.
fn known_object(state: &Value) -> Json {
    let mut object = state["object"].to_json();
    credentials::restore(&mut object, &state["manifest"].to_json());
    object
}

/// The prior manifest, less any drift that the refresh found in fields that are only now declared computed.
fn without_new_computed_fields(prior: &Value, wanted: &Value, after: &Json) -> Json {
    let (mut before, known) = (prior["manifest"].to_json(), arguments::computed_fields(prior));
    for steps in arguments::computed_fields(wanted).iter().filter(|steps| !known.contains(steps)) {
        let pointer = pointer(steps);
        if before.pointer(&pointer).is_some() {
            let path = path_of(&pointer, &before);
            set_at(&mut before, &path, after.pointer(&pointer).cloned().unwrap_or_default());
        }
    }
    before
}
