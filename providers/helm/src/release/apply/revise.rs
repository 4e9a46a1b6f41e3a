//! An install or an upgrade: one new revision, or the rest of one that was begun.

use k8s::applier::{Set, digest, random_id};
use k8s::core::ordering::Event;
use k8s::core::{ApiKind, managers};
use k8s::manager::{self, Create, Types};
use k8s_terraform::Diagnose;
use k8s_terraform::sets::Masking;
use serde_json::json;
use tfplugin::{Diagnostic, Value};

use super::Apply;
use crate::release::context::Context;
use crate::release::crds;
use crate::release::inputs::has_write_only;
use crate::release::plan::{self, inputs_digest, unfinished};
use crate::release::record::{Revision, Settings, Status};
use crate::release::render::{Lookups, Purpose, Renderer, Rendering};
use crate::release::schema;
use crate::release::state::{self, Origin};
use crate::schema::is_set;

/// A revision that is ready to be written.
struct Next {
    revision: Revision,
    set: Set,
    settings: Settings,
}

impl Apply<'_> {
    pub(super) async fn revise(&mut self) -> Result<Value, Diagnostic> {
        let (context, is_upgrade) = (self.context, self.record.progress.is_created);
        let Context { client, manager, arguments, .. } = *context;
        let chart = &context.fetch(&self.version).await?;
        let inputs = &plan::inputs(context, &self.change.prior, &self.known, &self.loaded).await?;
        if !is_upgrade || is_set(arguments, "upgrade_crds") {
            crds::apply(context, chart, inputs).await?;
        }
        let capabilities = &client.capabilities(manager).await?;
        let renderer = Renderer {
            manager,
            arguments,
            chart,
            inputs,
            capabilities,
            number: self.loaded.next_number(),
            is_upgrade,
        };
        let Next { revision, set, settings } = match self.resumed(renderer).await {
            Some(resumed) => resumed,
            None => self.rendered(renderer).await?,
        };
        if is_set(arguments, "create_namespace") && !is_upgrade {
            create_namespace(context).await?;
        }

        let (event, status, done) = match is_upgrade {
            true => (Event::Upgrade, Status::PendingUpgrade, "Upgrade complete"),
            false => (Event::Install, Status::PendingInstall, "Install complete"),
        };
        if self.change.prior.is_null() {
            self.known.holder = random_id();
        }
        self.record.progress.holder.clone_from(&self.known.holder);
        self.record.progress.settings = json!(settings);
        let (metadata, number) = (state::metadata(&revision, &settings.shown), revision.number());
        context
            .history
            .stage(revision, set.clone(), status, arguments["description"].as_text().unwrap_or(done).into())
            .await;
        let before = self.record.progress.entries.keys().cloned().collect();
        let changes = self.write(&set, Some(event)).await?;
        let masking = &Masking {
            quoted: inputs.secrets.texts(&set),
            ..state::with_sensitive_fields(&settings.shown.masking, arguments)
        };
        if !changes.errors.is_empty() {
            return Err(self.recover(changes, event, &before, masking).await);
        }
        context.reporter(masking).report(changes)?;
        self.supersede().await;

        let known = &mut self.known;
        (known.origin, known.own_revision) = (Origin::Applied, number);
        (known.chart, known.masking) = (Some(settings.chart), settings.shown.masking);
        known.has_write_only = has_write_only(arguments);
        known.set_capabilities(capabilities);
        Ok(metadata)
    }

    /// The newest revision, if it is unfinished and would be rendered alike now. Its generated values and its hooks then
    /// stay as they were, so that none of those runs twice.
    async fn resumed(&self, renderer: Renderer<'_>) -> Option<Next> {
        let (newest, set, settings) =
            unfinished(&self.loaded, &inputs_digest(renderer.arguments, renderer.chart, renderer.inputs))?;
        let (_, probe) = self.probe(Renderer { number: newest.number(), ..renderer }).await;
        (probe == settings.probe).then(|| Next { revision: newest.clone(), set, settings })
    }

    async fn rendered(&self, renderer: Renderer<'_>) -> Result<Next, Diagnostic> {
        let Renderer { arguments, chart, inputs, number, .. } = renderer;
        let rendering = renderer.render(Purpose::Apply, Lookups { recorded: None, reads_cluster: true });
        let (rendering, (probe, probe_digest)) = tokio::join!(rendering, self.probe(renderer));
        let rendering = rendering.map_err(|failure| failure.diagnostic)?;
        let shown = rendering.shown(probe.as_ref(), inputs);
        let settings = Settings {
            shown,
            earlier: self.earlier_masking(),
            chart: chart.digest(),
            inputs: inputs_digest(arguments, chart, inputs),
            probe: probe_digest,
            declared: inputs.declared.clone(),
        };
        let mut revision = rendering.revision.begin_as(number, self.loaded.revisions.first());
        revision.add_files(chart);
        Ok(Next { revision, set: Set { digest: settings.inputs.clone(), ..rendering.set }, settings })
    }

    /// A probe, and a digest of the content that is the same in every attempt, unless what the chart asks of the
    /// cluster has changed.
    async fn probe(&self, renderer: Renderer<'_>) -> (Option<Rendering>, String) {
        let probe = renderer
            .render(Purpose::Probe, Lookups { recorded: Some(&self.loaded), reads_cluster: true })
            .await
            .ok();
        let objects = probe.iter().flat_map(|probe| probe.set.all()).map(|object| &*object.json);
        let digest = digest(&objects.collect::<Vec<_>>());
        (probe, digest)
    }

    /// What has to stay hidden of the objects as they are before this revision.
    pub(super) fn earlier_masking(&self) -> Masking {
        let Some((newest, _)) = self.loaded.newest() else { return Masking::default() };
        match (newest.settings(), newest.status()) {
            (Some(settings), Status::Deployed) => settings.shown.masking,
            (Some(settings), _) => settings.shown.masking.union(&settings.earlier),
            (None, Status::Deployed) if self.known.origin != Origin::Unseen => self.known.masking.clone(),
            (None, _) => Masking { hides_text: true, ..self.known.masking.clone() },
        }
    }
}

/// Helm gives it the label `name`, which network policies select by.
async fn create_namespace(context: &Context<'_>) -> Result<(), Diagnostic> {
    let (name, _) = schema::identity(context.arguments);
    let body = &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"name": name}}});
    let create = Create {
        object: &ApiKind::namespaces().object("", name),
        body,
        types: Types::Exact,
        manager: managers::HELM,
    };
    match context.manager.create(create).await {
        Ok(_) | Err(manager::Error::AlreadyExists { .. }) => Ok(()),
        Err(error) => Err(error.diagnostic(format!("Cannot create the namespace {name:?}"))),
    }
}
