//! A create or an update: finding the release, writing a revision or repairing one, and making state of the result.

mod recover;
mod revise;

use std::collections::BTreeSet;
use std::time::Duration;

use k8s::applier::{Applier, ChangeSet, Dialect, Key, Record, Set};
use k8s::core::drift::{Mode, Policy};
use k8s::core::ordering::Event;
use k8s::manager::{Manager, Settings};
use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::sets::{Viewer, Views, WaitFor};
use operation::Operation;
use tfplugin::{Call, Change, Diagnostic, Failure, State, Value};

use super::context::Context;
use super::dialect::ReleaseDialect;
use super::inputs::{Inputs, has_write_only};
use super::install::{check_name_is_free, new_record};
use super::plan::{Intent, Work, changed_meanwhile};
use super::record::{Loaded, Revision};
use super::schema;
use super::state::{self, INSTALL, Known, Origin};
use super::{crds, refresh};
use crate::client::Client;
use crate::schema::is_set;

/// How long the refresh after a failed apply may take.
const REFRESH_AFTER_FAILURE: Duration = Duration::from_secs(10);

pub async fn apply(call: &Call, client: &Client, change: &Change) -> Result<State, Failure> {
    let Change { prior, planned, private, .. } = change;
    let arguments = &schema::with_defaults(change.config.clone(), &client.default_namespace);
    let intent = Intent::load(private).ok_or_else(|| Diagnostic::bug("The plan does not say what to do."))?;
    let manager = &client.manager(
        call,
        arguments,
        if prior.is_null() { Operation::Create } else { Operation::Update },
    )?;
    let context = &Context::new(client, manager, arguments);
    let (record, loaded) = context.open().await?;
    if prior.is_null() {
        check_name_is_free(arguments, record.as_ref(), &loaded)?;
    } else if !loaded.newest().is_some_and(|(newest, _)| state::describes(prior, newest)) {
        return Err(changed_meanwhile().into());
    }
    let record = record.unwrap_or_else(|| new_record(arguments));
    let keeps_version = prior.is_null() && intent.version.is_empty() && is_set(arguments, "upgrade_install");
    let version = if keeps_version { loaded.chart_version() } else { intent.version };
    let mut apply = Apply { context, change, known: Known::load(private), record, loaded, version };
    let recorded = apply.record.content.clone();
    let prior_views =
        if apply.known.masking.hides_text { Views::default() } else { apply.known.views(prior) };
    let result = match intent.work {
        Work::Repair => apply.repair().await,
        _ => apply.revise().await,
    };
    let metadata = match result {
        Ok(metadata) => metadata,
        Err(diagnostic) => {
            return Err(Failure { diagnostic, state: apply.state_after_failure().await.map(Box::new) });
        }
    };

    let (Apply { mut known, record, .. }, loaded) = (apply, context.history.loaded().await);
    let masking = &state::with_sensitive_fields(&known.masking, arguments);
    let viewer = Viewer { names: context.names(), masking, prior: &prior_views, recorded: &recorded };
    let views = loaded
        .newest()
        .map(|(_, set)| viewer.of_objects(set.objects.values(), &set.hooks))
        .unwrap_or_default();
    let mut value =
        state::with_status(planned.clone(), &loaded, &record.progress).with(UNFINISHED, Value::Null);
    value.fill_unknowns(&Value::object([("version", &metadata["version"])]));
    if client.shows_manifest {
        value = state::with_experiment(value, Some(&views));
    }
    known.drifted.clear();
    Ok(known.save(value.with("metadata", metadata), &views, prior))
}

/// One apply. Both `repair` and `revise` give the attribute `metadata`.
struct Apply<'a> {
    context: &'a Context<'a>,
    change: &'a Change,
    known: Known,
    record: Record,
    /// The revisions before this apply.
    loaded: Loaded,
    /// See [`Intent::version`].
    version: String,
}

impl Apply<'_> {
    async fn repair(&mut self) -> Result<Value, Diagnostic> {
        let (context, loaded) = (self.context, self.loaded.clone());
        let Some((newest, set)) = loaded.newest() else { return Err(changed_meanwhile()) };
        if is_set(context.arguments, "upgrade_crds") {
            let inputs =
                Inputs::recorded(context.arguments, newest, self.known.had_write_only(context.arguments))?;
            crds::apply(context, &*context.fetch(&self.version).await?, &inputs).await?;
        }
        let wait_for = WaitFor::of(context.arguments, &self.change.prior);
        let has_new_goal = set.objects.keys().any(|key| wait_for.has_new_goal(key));
        if has_new_goal || !self.known.drifted.is_empty() || self.record.progress.is_unfinished() {
            let set = Set { digest: self.record.progress.digest.clone(), ..set.clone() };
            let changes = self.write(&set, None).await?;
            context
                .reporter(&self.known.masking_for_errors(context.arguments, (newest, &set)))
                .report(changes)?;
        }
        if loaded.has_outdated() {
            self.supersede().await;
        }
        let origin = self.known.origin;
        if matches!(origin, Origin::Imported | Origin::Changed) {
            // The plan has found the newest revision to be of this configuration.
            (self.known.origin, self.known.own_revision) = (Origin::Inherited, newest.number());
            self.known.has_write_only = has_write_only(context.arguments);
        }
        if origin != Origin::Imported {
            return Ok(self.change.prior["metadata"].clone());
        }
        // Only now are the arguments known that say what is secret.
        let shown;
        (shown, self.known.chart) = match newest.settings() {
            Some(settings) => (settings.shown, Some(settings.chart)),
            None => refresh::examine(context, &self.known, &loaded, (newest, set)).await?,
        };
        let metadata = state::metadata(newest, &shown);
        self.known.masking = shown.masking;
        Ok(metadata)
    }

    fn dialect(&self, set: &Set, event: Option<Event>) -> ReleaseDialect {
        let (arguments, deployed) = (self.context.arguments, self.loaded.deployed_set());
        ReleaseDialect::of(arguments).with(deployed, Some(set)).during(event, arguments)
    }

    /// Plans and applies the objects of the revision that is staged, or without an event, of the newest.
    async fn write(&mut self, set: &Set, event: Option<Event>) -> Result<ChangeSet, Diagnostic> {
        let (context, dialect) = (self.context, &self.dialect(set, event));
        let (mut drifted, mut settings): (BTreeSet<Key>, _) =
            (self.known.drifted.clone(), context.manager.settings.clone());
        if event.is_some() && is_set(context.arguments, "force_update") {
            drifted.extend(set.objects.keys().cloned());
            settings = Settings { drift: Policy { mode: Mode::All, ..settings.drift }, ..settings };
        }
        // Helm also waits for the objects that an upgrade leaves as they are.
        let wait_for = WaitFor::of(context.arguments, &self.change.prior);
        for (key, entry) in self.record.progress.entries.iter_mut().filter(|(_, entry)| !entry.is_hook) {
            let is_due =
                dialect.waits_for(key) || !dialect.goal(key).is_empty() || dialect.recreates_pods_of(key);
            entry.is_awaited |= if event.is_some() { is_due } else { wait_for.has_new_goal(key) };
        }
        let hooks =
            if is_set(context.arguments, "disable_webhooks") { Vec::new() } else { set.hooks.clone() };
        let (set, manager) =
            (&Set { hooks, ..set.clone() }, &Manager { settings: &settings, ..context.manager.clone() });
        let applier = Applier { manager, ..context.applier(dialect) };
        let plan = applier.plan(&self.record, set, &drifted).await?;
        Ok(applier.apply(Some(&context.history), &mut self.record, set, plan, event).await)
    }

    /// Marks and prunes the earlier revisions. A failure only warns: the release works, and the next apply tries again.
    async fn supersede(&self) {
        let Context { history, manager, arguments, .. } = self.context;
        let limit = arguments["max_history"]
            .as_i64()
            .and_then(|limit| usize::try_from(limit).ok())
            .filter(|limit| *limit > 0);
        if let Err(error) = history.supersede(manager, limit).await {
            manager.call.report(Diagnostic::warning(
                "Cannot update the release's earlier revisions",
                error.to_string(),
            ));
        }
    }

    /// `None` if the release is as it was before, or a new one has left nothing. An update keeps its former arguments,
    /// so that the next plan shows the edit again.
    async fn state_after_failure(self) -> Option<State> {
        let Self { context, change: Change { prior, planned, .. }, mut known, .. } = self;
        let loaded = context.history.loaded().await;
        let (progress, mut value) =
            (loaded.revisions.iter().rev().find_map(Revision::progress)?, prior.clone());
        if prior.is_null() {
            if progress.is_created {
                return None;
            }
            known.holder.clone_from(&progress.holder);
            value = state::with_status(planned.clone().with("metadata", Value::Null), &loaded, progress)
                .with(UNFINISHED, INSTALL);
            value.forget_unknowns();
            known.origin = Origin::Changed;
        }
        let views = known.views(prior);
        let saved = known.save(value, &views, prior);
        // The failure has been reported, so this only makes state as true as it can be.
        let quiet = &Call::new(context.call().cancellation().clone());
        let manager =
            &context.client.manager(quiet, &saved.value, Operation::Read).ok()?.capped(REFRESH_AFTER_FAILURE);
        let refreshed = refresh::refresh(&Context::new(context.client, manager, &saved.value), &saved).await;
        Some(refreshed.ok().flatten().unwrap_or_else(|| saved.clone()))
    }
}
