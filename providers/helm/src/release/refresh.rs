//! Bringing state up to date with the record and the objects. Drift goes into the views, where a plan shows it.

use k8s::applier::{Record, Set, random_id};
use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::sets::{Masking, Viewer, Views};
use tfplugin::{Call, Diagnostic, State, Value};

use super::context::{Context, fetch};
use super::dialect::ReleaseDialect;
use super::inputs::Inputs;
use super::record::{Loaded, Revision, Status};
use super::render::{Lookups, Purpose, Renderer, Rendering};
use super::secrets::{Output, Shown, is_rendered_alike};
use super::state::{self, INSTALL, Known, Origin};
use crate::schema::is_set;
use crate::source;

/// `None` only if the cluster says that the release is gone.
pub async fn refresh(context: &Context<'_>, prior: &State) -> Result<Option<State>, Diagnostic> {
    let (mut known, manager) = (Known::load(&prior.private), context.manager);
    let (loaded, capabilities) = tokio::join!(context.load(), context.client.known_capabilities(manager));
    let ((record, loaded), capabilities) = (loaded?, capabilities?);
    let Some((record, (newest, _))) = record.zip(loaded.newest()) else { return Ok(None) };
    if prior.value[UNFINISHED].as_str() == Some(INSTALL) && known.is_displaced(&record.progress) {
        return Ok(None);
    }
    if known.holder.is_empty() {
        known.holder = Some(record.progress.holder.clone())
            .filter(|holder| !holder.is_empty())
            .unwrap_or_else(random_id);
    }
    known.set_capabilities(capabilities);
    let (mut value, mut views) =
        (state::with_status(prior.value.clone(), &loaded, &record.progress), known.views(&prior.value));
    if known.origin == Origin::Unseen || !state::describes(&value, newest) {
        if known.masking.hides_text {
            views = Views::default();
        }
        value = describe_newest(context, value, &mut known, &loaded).await?;
    }

    let dialect = &ReleaseDialect::of(&value).with(loaded.deployed_set(), None);
    let (drifted, notices) = context.applier(dialect).inspect(&record).await?;
    let masking = &state::with_sensitive_fields(&masking(&known, newest, &record), &value);
    context.reporter(masking).warn(notices);
    let viewer = Viewer { names: context.names(), masking, prior: &views, recorded: &record.content };
    let (mut views, masking) =
        (viewer.of_record(&record), &Shown::masking_for_drift(masking, &record.content, &drifted));
    Viewer { masking, ..viewer }.add_drift(&mut views, &drifted);
    known.drifted = drifted.into_keys().collect();
    Ok(Some(known.save(value, &views, &prior.value)))
}

/// Until a revision has succeeded, objects may have the fields of those before it.
fn masking(known: &Known, newest: &Revision, record: &Record) -> Masking {
    match newest.settings() {
        _ if newest.status() == Status::Deployed || record.content.objects.is_empty() => {
            known.masking.clone()
        }
        Some(settings) => known.masking.union(&settings.earlier),
        None => Masking { hides_text: true, ..known.masking.clone() },
    }
}

/// Takes a revision that state does not describe into `state` and `known`.
async fn describe_newest(
    context: &Context<'_>,
    mut state: Value,
    known: &mut Known,
    loaded: &Loaded,
) -> Result<Value, Diagnostic> {
    let Some((newest, set)) = loaded.newest() else { return Ok(state) };
    let shown;
    (shown, known.chart) = match newest.settings() {
        Some(settings) if known.origin != Origin::Imported => (settings.shown, Some(settings.chart)),
        _ => examine(context, known, loaded, (newest, set)).await?,
    };
    match known.origin {
        Origin::Unseen => {
            // Whoever wrote the state may have seen an earlier revision.
            known.own_revision = state["metadata"]["revision"].as_i64().unwrap_or(newest.number());
            known.origin =
                if known.own_revision == newest.number() { Origin::Inherited } else { Origin::Changed };
        }
        Origin::Imported => known.own_revision = newest.number(),
        _ => known.origin = Origin::Changed,
    }
    if state["version"].as_text().is_none_or(|wanted| !state::meets(newest.chart("version"), wanted)) {
        state.set("version", newest.chart("version"));
    }
    state.set("metadata", state::metadata(newest, &shown));
    known.masking = shown.masking;
    Ok(state)
}

/// Works out what may be shown of a revision that something else made, and whether it is of the configured chart.
pub async fn examine(
    context: &Context<'_>,
    known: &Known,
    loaded: &Loaded,
    (revision, set): (&Revision, &Set),
) -> Result<(Shown, Option<String>), Diagnostic> {
    let Context { client, manager, arguments, .. } = *context;
    let inputs = &Inputs::recorded(arguments, revision, known.had_write_only(arguments))?;
    let (output, Inputs { secrets, config, .. }) = (Output { set, notes: revision.notes() }, inputs);
    if known.origin == Origin::Imported {
        return Ok((Shown::of(output, None, secrets, config).without_arguments(config), None));
    }
    // The plan fetches the chart too if it needs it, and says what is wrong.
    let quiet = &Call::new(manager.call.cancellation().clone());
    let Ok(chart) = &fetch(quiet, client, arguments, revision.chart("version")).await else {
        return Ok((Shown::of(output, None, secrets, config), None));
    };
    let (capabilities, number) = (client.known_capabilities(manager).await?, revision.number());
    let renderer =
        Renderer { manager, arguments, chart, inputs, capabilities, number, is_upgrade: number > 1 };
    let lookups = Lookups { recorded: Some(loaded), reads_cluster: true };
    let probe = renderer.render(Purpose::Probe, lookups).await.ok();
    let shown = Shown::of(output, probe.as_ref().map(Rendering::output), secrets, config);
    let mut is_of_chart = revision.is_of(chart, !is_set(arguments, "reuse_values"));
    // Helm records no subchart, so only the objects can show an edit to one. What the cluster adds is no edit.
    let asks_nothing_new = |probe: &&Rendering| {
        probe.questions.lookups.is_empty()
            && !probe.questions.custom_apis.iter().any(|api| capabilities.api_versions.contains(api))
    };
    if let Some(probe) =
        probe.as_ref().filter(asks_nothing_new).filter(|_| is_of_chart && !source::has_versions(arguments))
        && let Ok(rendering) = renderer.render(Purpose::Plan, lookups).await
    {
        is_of_chart = is_rendered_alike(set, &rendering.set, &probe.set);
    }
    Ok((shown, Some(if is_of_chart { chart.digest() } else { String::new() })))
}
