//! What a release's state holds besides its arguments. Nothing here lets a reader test a guess at a masked value.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use chart::Capabilities;
use k8s::applier::{Key, Progress, Set, pack, unpack};
use k8s::core::json::text;
use k8s_terraform::outcome::{PENDING, UNFINISHED};
use k8s_terraform::sets::{Masking, SharedField, Views};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tfplugin::{Private, State, Value};

use super::dialect::is_hook;
use super::inputs::{Inputs, WRITE_ONLY};
use super::record::{Loaded, Revision};
use super::secrets::Shown;

const KEY: &str = "windlass";

/// The value of [`UNFINISHED`] until a revision has succeeded.
pub const INSTALL: &str = "install";

/// The private data. hashicorp/helm drops it, and a refresh then makes it anew.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Known {
    /// Who made the revision that `metadata` describes.
    pub origin: Origin,
    /// The last revision that is known to be this resource's.
    pub own_revision: i64,
    /// The [digest](chart::Chart::digest) of the newest revision's chart, if that is known. It is empty for a
    /// chart that is known only not to be the configured one.
    pub chart: Option<String>,
    /// What the views hide, besides `sensitive_fields`.
    pub masking: Masking,
    pub has_write_only: bool,
    /// The objects whose drift the last refresh found, and an apply repairs.
    pub drifted: BTreeSet<Key>,
    pub shared: Vec<SharedField>,
    /// What the record names as its holder while this resource is the last to have written it.
    pub holder: String,
    /// The cluster's [`Capabilities`] at the last refresh, as gzipped JSON in base64. Both plans of a run render with
    /// these, since the cluster's own may change between the two.
    capabilities: String,
}

/// Who made a revision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// No refresh has looked yet.
    #[default]
    Unseen,
    /// An apply of this resource that succeeded.
    Applied,
    /// hashicorp/helm or anything else, before this provider first saw the release.
    Inherited,
    /// Like `Inherited`, and state has none of its arguments.
    Imported,
    /// A person, or an apply that did not finish.
    Changed,
}

impl Known {
    /// Until a refresh has looked, nothing says which text is secret.
    pub fn load(private: &Private) -> Self {
        let unseen =
            || Self { masking: Masking { hides_text: true, ..Masking::default() }, ..Self::default() };
        private.get(KEY).unwrap_or_else(unseen)
    }

    pub fn capabilities(&self) -> Option<Capabilities> {
        unpack(&BASE64_STANDARD.decode(&self.capabilities).ok()?)
    }

    pub fn set_capabilities(&mut self, capabilities: &Capabilities) {
        self.capabilities = BASE64_STANDARD.encode(pack(capabilities));
    }

    /// The whole views in a state.
    pub fn views(&self, state: &Value) -> Views {
        Views::load(&state["objects"], &self.shared)
    }

    /// Whether another resource has written the release since, as a successor does under `create_before_destroy`.
    pub fn is_displaced(&self, progress: &Progress) -> bool {
        !self.holder.is_empty() && !progress.holder.is_empty() && progress.holder != self.holder
    }

    /// Whether this resource's last revision had write-only values.
    pub fn had_write_only(&self, state: &Value) -> bool {
        self.has_write_only || WRITE_ONLY.iter().any(|(_, revision)| !state[*revision].is_null())
    }

    /// What errors may not quote of a revision that is stored.
    pub fn masking_for_errors(&self, arguments: &Value, (revision, set): (&Revision, &Set)) -> Masking {
        let inputs = Inputs::recorded(arguments, revision, self.had_write_only(arguments));
        let masking =
            revision.settings().map_or_else(|| self.masking.clone(), |settings| settings.shown.masking);
        let quoted = inputs.map(|inputs| inputs.secrets).unwrap_or_default().texts(set);
        Masking { quoted, ..with_sensitive_fields(&masking, arguments) }
    }

    /// `value` with these views and this private data. `prior` is the state that it follows.
    pub fn save(mut self, value: Value, views: &Views, prior: &Value) -> State {
        let objects;
        (objects, self.shared) = views.store(&prior["objects"]);
        let mut private = Private::default();
        private.set(KEY, self);
        State { value: value.with("objects", objects).with("summary", Value::Null), private }
    }
}

/// `masking` with the fields that the arguments list.
pub fn with_sensitive_fields(masking: &Masking, arguments: &Value) -> Masking {
    masking.union(&Masking {
        fields: arguments["sensitive_fields"].strings().map(Into::into).collect(),
        ..Masking::default()
    })
}

/// The attribute `metadata`.
pub fn metadata(revision: &Revision, shown: &Shown) -> Value {
    Value::from_json(&json!({
        "name": revision.name(),
        "namespace": revision.namespace(),
        "revision": revision.number(),
        "chart": revision.chart("name"),
        "version": revision.chart("version"),
        "app_version": revision.chart("appVersion"),
        "values": shown.values,
        "notes": shown.notes,
        "first_deployed": revision.time("first_deployed"),
        "last_deployed": revision.time("last_deployed"),
    }))
}

/// Whether `metadata` is of this revision. The time tells a release that was made anew.
pub fn describes(state: &Value, revision: &Revision) -> bool {
    let metadata = &state["metadata"];
    metadata["revision"].as_i64() == Some(revision.number())
        && metadata["last_deployed"].as_i64().is_none_or(|time| time == revision.time("last_deployed"))
}

/// `state` with the attributes that say how far the release has come.
pub fn with_status(state: Value, loaded: &Loaded, progress: &Progress) -> Value {
    let Some((newest, _)) = loaded.newest() else { return state };
    let unfinished = match progress.is_created {
        true => (progress.is_unfinished() || loaded.has_outdated()).then_some(PENDING),
        false => Some(INSTALL),
    };
    state.with("id", newest.name()).with("status", newest.status_name()).with(UNFINISHED, unfinished)
}

/// Whether a chart of this version meets the argument `version`, which may be a range.
pub fn meets(actual: &str, wanted: &str) -> bool {
    actual.trim_start_matches('v') == wanted.trim().trim_start_matches('v')
        || chart::is_in_range(actual, wanted)
}

/// `state` with the outputs of hashicorp/helm's `manifest` experiment, if there are `views` for them.
pub fn with_experiment(state: Value, views: Option<&Views>) -> Value {
    let Some(views) = views else {
        return state.with("manifest", Value::Null).with("resources", Value::Null);
    };
    let is_ordinary = |(_, view): &(&String, &Json)| !is_hook(view);
    let entry = |(name, view): (&String, &Json)| {
        let key = Key::from(name.as_str());
        let (kind, _) = name.split_once('/').unwrap_or_default();
        let name = format!("{}/{}/{}", kind.to_lowercase(), text(&view["apiVersion"]), key.name());
        (if key.namespace().is_empty() { name } else { format!("{}/{name}", key.namespace()) }, view.clone())
    };
    let all: serde_json::Map<_, _> = views.0.iter().filter(is_ordinary).map(entry).collect();
    let resources = all.iter().map(|(name, view)| (name.as_str(), view.to_string()));
    state.with("resources", Value::object(resources)).with("manifest", Json::Object(all).to_string())
}
