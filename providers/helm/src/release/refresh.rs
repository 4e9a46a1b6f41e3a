//! Bringing state up to date with the record and the objects. Drift goes into the views, where a plan shows it.

use k8s::applier::{Record, Set};
use k8s_terraform::sets::{Masking, Viewer, Views};
use tfplugin::{Call, Diagnostic, State, Value};

use super::context::{Context, fetch};
use super::dialect::ReleaseDialect;
use super::inputs::{Inputs, WRITE_ONLY};
use super::record::{Loaded, Revision, Status};
use super::render::{Lookups, Purpose, Renderer};
use super::schema::is_set;
use super::secrets::{Output, Shown};
use super::state::{self, Memory, Origin};

/// `None` only if the cluster says that the release is gone.
pub async fn refresh(context: &Context<'_>, prior: &State) -> Result<Option<State>, Diagnostic> {
    let (mut memory, manager) = (Memory::load(&prior.private), context.manager);
    let (loaded, capabilities) = tokio::join!(context.load(), context.client.known_capabilities(manager));
    let ((record, loaded), capabilities) = (loaded?, capabilities?);
    let Some((record, (newest, _))) = record.zip(loaded.newest()) else { return Ok(None) };
    if memory.is_displaced(&prior.value, &record.progress) {
        return Ok(None);
    }
    memory.set_capabilities(capabilities);
    let (mut value, mut views) =
        (state::with_status(prior.value.clone(), &loaded, &record.progress), memory.views(&prior.value));
    if memory.origin == Origin::Unseen || !state::describes(&value, newest) {
        if memory.masking.hides_text {
            views = Views::default();
        }
        value = follow(context, value, &mut memory, &loaded).await?;
    }

    let dialect = &ReleaseDialect::of(&value).with(loaded.deployed().map(|(_, set)| set), None);
    let (drifted, notices) = context.applier(dialect).inspect(&record).await?;
    let masking = &state::with_sensitive_fields(&masking(&memory, newest, &record), &value);
    context.reporter(masking).warn(notices);
    let viewer = Viewer { names: context.names(), masking, prior: &views, recorded: &record.content };
    let (mut views, masking) =
        (viewer.of_record(&record), &Shown::masking_for_drift(masking, &record.content, &drifted));
    Viewer { masking, ..viewer }.add_drift(&mut views, &drifted);
    memory.drifted = drifted.into_keys().collect();
    Ok(Some(memory.save(value, &views, &prior.value)))
}

/// Until a revision has succeeded, objects may have the fields of those before it.
fn masking(memory: &Memory, newest: &Revision, record: &Record) -> Masking {
    match newest.settings() {
        _ if newest.status() == Status::Deployed || record.content.objects.is_empty() => {
            memory.masking.clone()
        }
        Some(settings) => memory.masking.union(&settings.earlier),
        None => Masking { hides_text: true, ..memory.masking.clone() },
    }
}

/// Takes a revision that state does not describe into `state` and `memory`.
pub async fn follow(
    context: &Context<'_>,
    mut state: Value,
    memory: &mut Memory,
    loaded: &Loaded,
) -> Result<Value, Diagnostic> {
    let Some((newest, set)) = loaded.newest() else { return Ok(state) };
    let shown;
    (shown, memory.chart) = match newest.settings() {
        Some(settings) if memory.origin != Origin::Imported => (settings.shown, Some(settings.chart)),
        _ => examine(context, memory, loaded, (newest, set)).await?,
    };
    match memory.origin {
        Origin::Unseen => {
            // Whoever wrote the state may have seen an earlier revision.
            memory.own_revision = state["metadata"]["revision"].as_i64().unwrap_or(newest.number());
            memory.origin =
                if memory.own_revision == newest.number() { Origin::Inherited } else { Origin::Changed };
        }
        Origin::Imported => memory.own_revision = newest.number(),
        _ => memory.origin = Origin::Changed,
    }
    if state["version"].as_text().is_none_or(|wanted| !state::meets(newest.chart("version"), wanted)) {
        state.set("version", newest.chart("version"));
    }
    state.set("metadata", state::metadata(newest, &shown));
    memory.masking = shown.masking;
    Ok(state)
}

/// Works out what may be shown of a revision that something else made, and whether it is of the configured chart.
pub async fn examine(
    context: &Context<'_>,
    memory: &Memory,
    loaded: &Loaded,
    (revision, set): (&Revision, &Set),
) -> Result<(Shown, Option<String>), Diagnostic> {
    let Context { client, manager, arguments, .. } = *context;
    let has_write_only =
        memory.has_write_only || WRITE_ONLY.iter().any(|(_, revision)| !arguments[*revision].is_null());
    let inputs = &Inputs::recorded(arguments, revision, has_write_only)?;
    let (output, Inputs { secrets, config, .. }) = (Output { set, notes: revision.notes() }, inputs);
    if memory.origin == Origin::Imported {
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
    let probe =
        renderer.render(Purpose::Probe, Lookups { recorded: Some(loaded), reads_cluster: true }).await.ok();
    let shown = Shown::of(output, probe.as_ref().map(|probe| probe.output()), secrets, config);
    Ok((shown, revision.is_of(chart, !is_set(arguments, "reuse_values")).then(|| chart.digest())))
}
