//! What a plan says after asking the cluster. Nothing here decides a planned value.

use std::collections::BTreeSet;
use std::sync::Arc;

use chart::Chart;
use k8s::applier::{Key, Object, Record, Set};
use k8s::core::ordering::Event;
use k8s_terraform::sets::{Masking, Review};
use k8s_terraform::warnings::{curable, lines};
use tfplugin::{Diagnostic, Value};

use super::preview::Update;
use crate::release::context::Context;
use crate::release::dialect::ReleaseDialect;
use crate::release::inputs::Inputs;
use crate::release::install::{check_name_is_free, new_record};
use crate::release::record::Loaded;
use crate::release::render::{Failure, Lookups, Purpose, Renderer, Rendering};
use crate::release::schema;
use crate::release::{crds, state};
use crate::schema::is_set;

const LIVE: Lookups<'static> = Lookups { recorded: None, reads_cluster: true };

/// With `lint`, fails for what `helm lint` calls an error.
pub async fn lint(arguments: &Value, chart: &Arc<Chart>, inputs: &Inputs) -> Result<(), Diagnostic> {
    if !is_set(arguments, "lint") {
        return Ok(());
    }
    // hashicorp/helm lints with no namespace.
    let (chart, sources) = (chart.clone(), inputs.sources.clone());
    let findings = tokio::task::spawn_blocking(move || chart::lint(&chart, &sources, ""))
        .await
        .map_err(Diagnostic::bug)?;
    match findings.is_empty() {
        true => Ok(()),
        false => {
            Err(Diagnostic::error("The chart does not pass lint", lines(findings).trim_end()).at("lint"))
        }
    }
}

/// Fails unless the cluster, as it is now or after another resource's apply, may have what a chart failed for.
pub async fn after_failure(
    context: &Context<'_>,
    renderer: Renderer<'_>,
    failure: Failure,
) -> Result<(), Diagnostic> {
    if !failure.is_curable {
        return Err(failure.diagnostic);
    }
    let capabilities = context.client.known_capabilities(context.manager).await?;
    if let Err(Failure { diagnostic, .. }) =
        (Renderer { capabilities, ..renderer }).render(Purpose::Plan, LIVE).await
    {
        let detail = format!(
            "{}\n\nThe apply fails too, unless something earlier in it cures this.",
            diagnostic.detail
        );
        context.call().report(Diagnostic { severity: curable(context.manager), detail, ..diagnostic });
    }
    Ok(())
}

/// Checks the next revision as the cluster would have it rendered now. `shown` is the rendering that the plan shows.
pub async fn revision(
    context: &Context<'_>,
    renderer: Renderer<'_>,
    shown: &Rendering,
    masking: &Masking,
    update: Option<Update<'_>>,
) {
    let check = async {
        let (found, loaded) = match update {
            Some(update) => (Some(update.record.clone()), update.loaded.clone()),
            None => context.load().await?,
        };
        if update.is_none()
            && let Err(error) = check_name_is_free(context.arguments, found.as_ref(), &loaded)
        {
            warn_if_name_is_taken(context, error).await;
            return Ok(());
        }
        warn_if_pending(context, &loaded);
        let record = &found.unwrap_or_else(|| new_record(context.arguments));
        let (is_upgrade, capabilities) =
            (record.progress.is_created, context.client.known_capabilities(context.manager).await?);
        let is_served = |api: &String| {
            capabilities.api_versions.contains(api) != renderer.capabilities.api_versions.contains(api)
        };
        let differs = is_upgrade != renderer.is_upgrade
            || !shown.questions.lookups.is_empty()
            || shown.questions.custom_apis.iter().any(is_served);
        let live = match differs {
            true => Some(
                Renderer { capabilities, is_upgrade, ..renderer }
                    .render(Purpose::Plan, LIVE)
                    .await
                    .map_err(|failure| failure.diagnostic)?,
            ),
            false => None,
        };
        let set = &live.as_ref().unwrap_or(shown).set;
        // What a lookup has found is not in the plan's masking, and a refusal may quote it.
        let masking = &Masking {
            hides_text: masking.hides_text || !shown.questions.lookups.is_empty(),
            ..masking.clone()
        };
        let definitions = &crds::review(context, renderer.chart, renderer.inputs, !is_upgrade).await?;
        let drifted = &update.map(|update| update.known.drifted.clone()).unwrap_or_default();
        let event = Some(if is_upgrade { Event::Upgrade } else { Event::Install });
        Write { context, record, loaded: &loaded, set, event, drifted, masking }.review(definitions).await
    };
    unless_applying(context, update, check).await;
}

/// Checks the repair of drift, and the CRDs of a `chart` that the plan has fetched.
pub async fn repair(update: Update<'_>, chart: Option<&Arc<Chart>>) {
    let Update { context, known, record, loaded, .. } = update;
    let check = async {
        let Some((newest, set)) = loaded.newest() else { return Ok(()) };
        if let Some(chart) = chart.filter(|_| is_set(context.arguments, "upgrade_crds")) {
            let inputs =
                Inputs::recorded(context.arguments, newest, known.had_write_only(context.arguments))?;
            crds::review(context, chart, &inputs, false).await?;
        }
        Write { context, record, loaded, set, event: None, drifted: &known.drifted, masking: &known.masking }
            .review(&[])
            .await
    };
    unless_applying(context, Some(update), check).await;
}

/// The plan that the CLI makes during an apply is followed by the write itself. An apply refreshes nothing.
async fn unless_applying(
    context: &Context<'_>,
    update: Option<Update<'_>>,
    check: impl Future<Output = Result<(), Diagnostic>>,
) {
    let run = &context.client.connection.run;
    if !run.is_applying()
        && (update.is_none() || run.has_refreshed())
        && let Err(error) = check.await
    {
        context
            .call()
            .report(Diagnostic::warning("Cannot check the release against the cluster", error.detail));
    }
}

/// The writing of a set over what the cluster has.
struct Write<'a> {
    context: &'a Context<'a>,
    record: &'a Record,
    loaded: &'a Loaded,
    set: &'a Set,
    event: Option<Event>,
    drifted: &'a BTreeSet<Key>,
    masking: &'a Masking,
}

impl Write<'_> {
    /// `definitions` are those from `crds/` that are written first.
    async fn review(self, definitions: &[Object]) -> Result<(), Diagnostic> {
        let Self { context, record, loaded, set, event, drifted, masking } = self;
        let (arguments, deployed) = (context.arguments, loaded.deployed_set());
        // Another provider often makes the release's namespace in the same run.
        let mut set = Set {
            namespace: Some(schema::identity(arguments).0.into()),
            creates_namespace: true,
            ..set.clone()
        };
        if is_set(arguments, "disable_webhooks") {
            set.hooks.clear();
        }
        let dialect = &ReleaseDialect::of(arguments).with(deployed, None).during(event, arguments);
        let (applier, masking) =
            (context.applier(dialect), &state::with_sensitive_fields(masking, arguments));
        let plan = applier.plan(record, &set, drifted).await?;
        set.objects.extend(definitions.iter().map(|object| (object.key.clone(), object.clone())));
        Review { applier, reporter: context.reporter(masking), record, set: &set }.report(plan, event).await
    }
}

/// A release that is in state may be uninstalled first, as it is in a replacement.
async fn warn_if_name_is_taken(context: &Context<'_>, error: Diagnostic) {
    let (namespace, name) = schema::identity(context.arguments);
    if !context.client.refreshed.lock().await.contains(&(namespace.into(), name.into())) {
        context.call().report(Diagnostic { severity: curable(context.manager), ..error });
    }
}

fn warn_if_pending(context: &Context<'_>, loaded: &Loaded) {
    let foreign =
        loaded.revisions.last().filter(|newest| newest.status().is_pending() && newest.progress().is_none());
    if let Some(newest) = foreign {
        let detail = format!(
            "{}\nThe apply marks it as failed and goes on. If Helm is still at work on it, let that finish first.",
            lines([format!("Revision {} is {}", newest.number(), newest.status_name())])
        );
        context.call().report(Diagnostic::warning("Helm has not finished with the release", detail));
    }
}
