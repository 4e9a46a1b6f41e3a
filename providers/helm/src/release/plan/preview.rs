//! The objects that a plan shows.
//!
//! They are rendered with fixed random values, which are masked. A lookup finds only the release's own objects, in its
//! record. An update has the capabilities that the refresh saved, and an install only Kubernetes' own. What depends on
//! anything else is shown as unknown, and the apply renders again with the cluster as it then is.

use std::collections::BTreeSet;
use std::sync::Arc;

use chart::{Capabilities, Chart, KubeVersion};
use k8s::applier::{Key, Object, Record, Set};
use k8s::core::field_path::pointer;
use k8s::core::ordering::Event;
use k8s_terraform::sets::{Effects, Masking, Summary, Viewer, Views};
use tfplugin::{Diagnostic, Severity, State, Value};

use super::decide::{inputs_digest, unfinished};
use super::review;
use crate::release::context::Context;
use crate::release::dialect::ReleaseDialect;
use crate::release::inputs::Inputs;
use crate::release::record::Loaded;
use crate::release::render::{Lookups, Purpose, Renderer, Rendering, is_custom, key_of};
use crate::release::secrets::varying_places;
use crate::release::state::{self, Known, Origin};
use crate::schema::is_set;

const UNKNOWN_FIELD: &str = "(known after apply)";

/// `planned` with what the chart says of itself.
pub fn with_chart(mut planned: Value, chart: &Chart) -> Result<Value, Diagnostic> {
    let chart::Metadata { name, version, app_version, .. } = &chart.metadata;
    match planned["version"].as_text() {
        Some(wanted) if !state::meets(version, wanted) => {
            let detail = format!(
                "It is {version:?}, and `version` is {wanted:?}. Change the argument, or leave it out."
            );
            return Err(Diagnostic::error("The chart has another version", detail).at("version"));
        }
        None if planned["version"].is_unknown() => planned.set("version", version.as_str()),
        _ => {}
    }
    let fields = [("chart", name), ("version", version), ("app_version", app_version)];
    let metadata = fields.into_iter().fold(planned["metadata"].clone(), |metadata, (key, text)| {
        metadata.with(key, tfplugin::nfc(text).into_owned())
    });
    Ok(planned.with("metadata", metadata))
}

/// `planned` with the objects of a new release.
pub async fn install(
    context: &Context<'_>,
    chart: &Arc<Chart>,
    inputs: &Inputs,
    planned: Value,
) -> Result<Value, Diagnostic> {
    let Context { client, manager, arguments, .. } = *context;
    let mut capabilities = match client.known_capabilities(manager).await {
        Ok(capabilities) => capabilities.clone(),
        // The same run may be making the cluster, or its kubeconfig.
        Err(error) => return Ok(without_objects(context, error, planned)),
    };
    capabilities.api_versions.retain(|api| !is_custom(api));
    let renderer = Renderer {
        manager,
        arguments,
        chart,
        inputs,
        capabilities: &capabilities,
        number: 1,
        is_upgrade: false,
    };
    let lookups = Lookups { recorded: None, reads_cluster: false };
    let rendering = match renderer.render(Purpose::Plan, lookups).await {
        Ok(rendering) => rendering,
        Err(failure) => return review::after_failure(context, renderer, failure).await.map(|()| planned),
    };
    // This probe also has all that the same run could give the cluster: every API, and a later version.
    let mut extended = Capabilities { kube_version: future_version(), ..capabilities.clone() };
    extended.api_versions.extend(rendering.questions.custom_apis.iter().cloned());
    let probe = match (Renderer { capabilities: &extended, ..renderer }).render(Purpose::Probe, lookups).await
    {
        Ok(probe) => Some(probe),
        Err(_) => renderer.render(Purpose::Probe, lookups).await.ok(),
    };
    let shown = rendering.shown(probe.as_ref(), inputs);
    let (set, record, known) = (&rendering.set, &Record::default(), &Known::default());
    let mut unknown = looked_up(context, &rendering, None);
    let preview = Preview { context, prior: &Value::Null, known, record, set, masking: &shown.masking };
    let mut views = preview.views();
    if let Some(probe) = &probe {
        let (own, others) = (keys(set), keys(&probe.set));
        // A generated name differs in the two, and is still one object.
        let has_partner = |key: &Key, other: &Set| {
            other.all().any(|it| {
                it.key.group_kind() == key.group_kind()
                    && !(own.contains(&it.key) && others.contains(&it.key))
            })
        };
        unknown.extend(others.difference(&own).filter(|key| !has_partner(key, set)).cloned());
        unknown.extend(own.difference(&others).cloned());
        for (key, places) in varying_places(set, &probe.set) {
            let Some(view) = views.0.get_mut(context.names().of(&key).as_str()) else { continue };
            places.iter().for_each(|path| {
                view.pointer_mut(&pointer(path)).into_iter().for_each(|field| *field = UNKNOWN_FIELD.into())
            });
        }
    }
    review::revision(context, renderer, &rendering, &shown.masking, None).await;
    Ok(preview.values(planned, &views, Some(Event::Install), &unknown).await)
}

fn future_version() -> KubeVersion {
    KubeVersion { version: "v1.99.0".into(), major: "1".into(), minor: "99".into() }
}

fn keys(set: &Set) -> BTreeSet<Key> {
    set.all().map(|object| object.key.clone()).collect()
}

fn without_objects(context: &Context<'_>, error: Diagnostic, planned: Value) -> Value {
    let summary = "The plan cannot show the release's objects".into();
    context.call().report(Diagnostic { severity: Severity::Warning, summary, ..error });
    planned
}

/// The objects, new and `recorded`, of each template that looked up something other than the release's own. A
/// post-renderer may hide which template an object is of.
fn looked_up(context: &Context<'_>, rendering: &Rendering, recorded: Option<&Set>) -> BTreeSet<Key> {
    let own = keys(&rendering.set);
    let is_new_own =
        |key: &Key| own.contains(key) && recorded.is_none_or(|recorded| !recorded.objects.contains_key(key));
    let foreign = rendering.questions.lookups.iter().filter(|lookup| !is_new_own(&key_of(lookup)));
    let mut templates: BTreeSet<_> = foreign.map(|lookup| lookup.template.as_str()).collect();
    if !templates.is_empty() && !context.arguments["postrender"].is_null() {
        templates.insert("");
    }
    let objects = rendering.set.all().chain(recorded.into_iter().flat_map(Set::all));
    objects
        .filter(|object: &&Object| templates.contains(object.origin.as_str()))
        .map(|object| object.key.clone())
        .collect()
}

/// A release that exists.
#[derive(Clone, Copy)]
pub struct Update<'a> {
    pub context: &'a Context<'a>,
    pub prior: &'a State,
    pub known: &'a Known,
    pub record: &'a Record,
    pub loaded: &'a Loaded,
}

impl Update<'_> {
    /// `planned` with the newest revision's own objects.
    pub async fn repair(self, mut planned: Value, chart: Option<&Arc<Chart>>) -> Result<Value, Diagnostic> {
        let (Self { context, known, record, loaded, .. }, prior) = (self, &self.prior.value);
        let Some((_, set)) = loaded.newest() else { return Ok(planned) };
        if planned["version"].is_unknown() {
            planned.set("version", &prior["version"]);
        }
        let mut metadata = prior["metadata"].clone();
        if known.origin == Origin::Imported {
            metadata = metadata.with("values", Value::Unknown).with("notes", Value::Unknown);
        }
        review::repair(self, chart).await;
        let preview = Preview { context, prior, known, record, set, masking: &known.masking };
        Ok(preview.values(planned.with("metadata", metadata), &preview.views(), None, &BTreeSet::new()).await)
    }

    /// `planned` with the objects of the next revision.
    pub async fn upgrade(
        self,
        chart: &Arc<Chart>,
        inputs: &Inputs,
        planned: Value,
    ) -> Result<Value, Diagnostic> {
        let (Self { context, known, record, loaded, .. }, prior) = (self, &self.prior.value);
        let Context { client, manager, arguments, .. } = *context;
        let capabilities = &match known.capabilities() {
            Some(saved) => saved,
            None => client.known_capabilities(manager).await?.clone(),
        };
        let (number, is_upgrade) = (loaded.next_number(), record.progress.is_created);
        let event = Some(if is_upgrade { Event::Upgrade } else { Event::Install });
        let renderer = Renderer { manager, arguments, chart, inputs, capabilities, number, is_upgrade };
        let mut metadata = planned["metadata"].clone();

        let digest = inputs_digest(arguments, chart, inputs);
        let (set, shown, unknown) = match unfinished(loaded, &digest) {
            Some((_, set, settings)) => (set, settings.shown, BTreeSet::new()),
            None => {
                let lookups = Lookups { recorded: Some(loaded), reads_cluster: false };
                let rendering = match renderer.render(Purpose::Plan, lookups).await {
                    Ok(rendering) => rendering,
                    Err(failure) => {
                        return review::after_failure(context, renderer, failure).await.map(|()| planned);
                    }
                };
                let probe = renderer.render(Purpose::Probe, lookups).await.ok();
                let shown = rendering.shown(probe.as_ref(), inputs);
                review::revision(context, renderer, &rendering, &shown.masking, Some(self)).await;
                let unknown = looked_up(context, &rendering, loaded.deployed_set());
                let has_lookups = !rendering.questions.lookups.is_empty();
                // Notes that ask the cluster nothing new are the same at apply.
                if !has_lookups {
                    metadata.set("notes", tfplugin::nfc(&shown.notes).into_owned());
                }
                if prior["status"].as_str() == Some("deployed") {
                    metadata.set("revision", number);
                }
                (Set { digest, ..rendering.set }, shown, unknown)
            }
        };
        let planned =
            planned.with("metadata", metadata.with("values", tfplugin::nfc(&shown.values).into_owned()));
        let preview = Preview { context, prior, known, record, set: &set, masking: &shown.masking };
        Ok(preview.values(planned, &preview.views(), event, &unknown).await)
    }
}

/// A set that is about to be written.
#[derive(Clone, Copy)]
struct Preview<'a> {
    context: &'a Context<'a>,
    prior: &'a Value,
    known: &'a Known,
    record: &'a Record,
    set: &'a Set,
    masking: &'a Masking,
}

impl Preview<'_> {
    fn views(self) -> Views {
        let Self { context, prior, known, record, set, masking } = self;
        let masking =
            &Masking { keeps_masks: true, ..state::with_sensitive_fields(masking, context.arguments) };
        let viewer =
            Viewer { names: context.names(), masking, prior: &known.views(prior), recorded: &record.content };
        viewer.of_objects(set.objects.values(), &set.hooks)
    }

    /// `planned` with these views and their summary. The `unknown` objects may be anything, or absent.
    async fn values(
        self,
        planned: Value,
        views: &Views,
        event: Option<Event>,
        unknown: &BTreeSet<Key>,
    ) -> Value {
        let Self { context, prior, known, record, set, .. } = self;
        let (dialect, names) = (&ReleaseDialect::of(context.arguments), context.names());
        let mut effects =
            Effects::of(context.applier(dialect), record, set, event, &known.drifted, names).await;
        effects.unknown = unknown.iter().map(|key| names.of(key)).collect();
        effects.orphaned.retain(|key| !effects.unknown.contains(key));
        if is_set(context.arguments, "disable_webhooks") {
            effects.hooks_run.clear();
        }
        let (mut objects, shared) = views.store(&prior["objects"]);
        effects.unknown.iter().for_each(|name| objects.set(name.as_str(), Value::Unknown));
        let (prior_views, may_adopt) =
            (&known.views(prior), prior.is_null() && is_set(context.arguments, "upgrade_install"));
        let summary =
            Summary { prior: (prior_views, &known.shared), planned: (views, &shared), effects, may_adopt };
        let planned = planned.with("objects", objects).with("summary", summary.text());
        let shows_manifest = context.client.shows_manifest && !prior.is_null() && unknown.is_empty();
        if shows_manifest { state::with_experiment(planned, Some(views)) } else { planned }
    }
}
