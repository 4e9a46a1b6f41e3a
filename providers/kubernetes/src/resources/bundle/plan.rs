//! Planning a create or an update. Its values come from the YAML, the state and the record, which only an apply of
//! this bundle changes.

use k8s::applier::{Applier, Content, Dialect, Key, Object, Record, Set, Storage};
use k8s::core::ordering::Event;
use k8s_terraform::connection::Connection;
use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::sets::{Effects, Masking, Names, Review, Selector, Summary, Viewer, WaitFor, is_masked};
use k8s_terraform::warnings::lines;
use operation::Operation;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Plan, PlanRequest, Value};

use super::apply::{choose_event, recall};
use super::arguments::{self, TIMEOUTS};
use super::delete::mark_successor;
use super::dialect::BundleDialect;
use super::load::{Loaded, Loader};
use super::state::{Inventory, digest_of};
use super::{Bundle, moves, reporter, second_plan};

const OUTPUTS: [&str; 5] = ["objects", "summary", "yaml_digest", "inventory", UNFINISHED];

impl Bundle {
    pub(super) async fn plan_change(
        &self,
        call: &Call,
        connection: &Connection,
        request: PlanRequest,
    ) -> Result<Plan, Diagnostic> {
        let (prior, config) = (request.prior.unwrap_or_default(), &request.config);
        let (inventory, dialect, masking) =
            (&Inventory::load(&prior.value)?, &BundleDialect::of(config), &arguments::masking(config));
        let manager = connection.manager_for(call, TIMEOUTS, config, Operation::Read).ok();
        let loader =
            Loader { call, connection, manager: manager.as_ref(), config, prior: &prior.value, inventory };
        let private = prior.value.is_null().then(|| mark_successor(config));
        let unknown = OUTPUTS.into_iter().fold(config.clone().with("yaml_wo", Value::Null), |value, name| {
            value.with(name, Value::Unknown)
        });
        let Some(manager) = manager.as_ref().filter(|_| loader.is_known()) else {
            return Ok(Plan { private, ..without_cluster(loader, masking, unknown).await?.into() });
        };

        let mut stored = None;
        if !prior.value.is_null() && !inventory.is_lost && inventory.legacy.is_none() {
            let loaded = inventory.storage(manager, &prior.value).await?.load(manager).await;
            stored = loaded
                .map_err(|error| reporter(call, masking).storage_error(&error))?
                .filter(|record| inventory.holds(&record.progress));
        }
        let is_second = second_plan::is_likely(connection, &prior);
        if is_second {
            second_plan::explain_changed_files(call, &prior, config, stored.as_ref());
        }
        let loaded = loader.load(stored.as_ref(), inventory.legacy.is_some()).await?;
        let record = stored.unwrap_or_else(|| recall(inventory, &prior.value, &loaded));
        self.register(call, dialect, &record, &loaded.set).await;
        if has_same_arguments(&prior.value, &unknown) && is_applied(&record, &loaded.set, inventory) {
            return Ok(prior.value.into());
        }

        let change = Planned {
            applier: self.applier(manager, dialect),
            loader,
            loaded: &loaded,
            record: &record,
            masking,
        };
        let value = if loaded.is_placed { change.values(unknown).await } else { unknown };
        if !is_second
            && !connection.run.is_applying()
            && let Err(error) = change.review().await
        {
            call.report(Diagnostic::warning("Cannot check the bundle against the cluster", error.detail));
        }
        Ok(Plan { private, ..value.into() })
    }

    /// Tells the other bundles of this run which objects this one wants, and which it gives up.
    pub(super) async fn register(&self, call: &Call, dialect: &BundleDialect, record: &Record, set: &Set) {
        self.transfers.want(set.objects.keys().cloned().collect(), &dialect.marks(None)).await;
        let dropped = record
            .progress
            .entries
            .iter()
            .filter(|(key, entry)| !entry.is_hook && !set.objects.contains_key(key));
        self.give_up(call, &record.progress.id, dropped.map(|(key, _)| key.clone()).collect());
    }

    pub(super) fn give_up(&self, call: &Call, id: &str, keys: Vec<Key>) {
        self.transfers.give_up(id, keys);
        if let Err(error) = moves::save(&self.transfers) {
            let detail = format!(
                "The apply learns of the move from a note in the CLI's data folder, which cannot be written: {error}.\n\nMove \
                 the objects in two runs instead: first take them out of one bundle and list them in its `keep`, then \
                 add them to the other with `adopt = true`."
            );
            call.report(Diagnostic::error("Cannot move objects between bundles", detail));
        }
    }
}

fn has_same_arguments(prior: &Value, planned: &Value) -> bool {
    OUTPUTS.into_iter().fold(planned.clone(), |value, name| value.with(name, &prior[name])) == *prior
}

/// Whether the cluster has the set, by its real values, and no apply is unfinished.
fn is_applied(Record { progress, content }: &Record, set: &Set, inventory: &Inventory) -> bool {
    let is_same = |(one, other): (&Object, &Object)| one.key == other.key && one.json == other.json;
    let recorded = content.objects.values().map(|applied| &applied.object).chain(&content.hooks);
    inventory.is_created
        && inventory.drifted.is_empty()
        && !progress.is_unfinished()
        && progress.event_for(&set.digest).is_none()
        && (content.objects.len(), content.hooks.len()) == (set.objects.len(), set.hooks.len())
        && recorded.zip(set.all()).all(is_same)
}

/// The planned state while the arguments or the cluster are unknown. Only the record can tell whether a masked value
/// has changed.
async fn without_cluster(loader: Loader<'_>, masking: &Masking, unknown: Value) -> Result<Value, Diagnostic> {
    let Loader { prior, config, inventory, .. } = loader;
    let is_settled =
        has_same_arguments(prior, &unknown) && prior[UNFINISHED].is_null() && inventory.drifted.is_empty();
    if !loader.is_known() || loader.uses_record() {
        return Ok(if loader.is_known() && is_settled { prior.clone() } else { unknown });
    }
    let Loaded { set, is_placed: true, .. } = loader.load(None, false).await? else { return Ok(unknown) };
    let prior_views = &inventory.views(prior);
    let objects = set.objects.iter().map(|(key, object)| (key.clone(), object.clone().into())).collect();
    let recorded = &Content { objects, hooks: set.hooks.clone() };
    let views = Viewer { names: Names::default(), masking, prior: prior_views, recorded }
        .of_objects(set.objects.values(), &set.hooks);
    // State has the text of `yaml`, so an edit to it is no secret.
    let is_sure = |view: &Json| {
        prior.is_null() || !is_masked(view) || (!config["yaml"].is_null() && config["yaml"] == prior["yaml"])
    };
    if is_settled && views == *prior_views && views.0.values().all(is_sure) {
        return Ok(prior.clone());
    }
    let (mut objects, _) = views.store(&prior["objects"]);
    // A cluster that is made anew has no record, and every masked value is then a new revision.
    views
        .0
        .iter()
        .filter(|(_, view)| !prior.is_null() && is_masked(view))
        .for_each(|(name, _)| objects.set(name, Value::Unknown));
    Ok(unknown.with("objects", objects))
}

/// A plan that changes something.
#[derive(Clone, Copy)]
struct Planned<'a> {
    applier: Applier<'a>,
    loader: Loader<'a>,
    loaded: &'a Loaded,
    record: &'a Record,
    masking: &'a Masking,
}

impl Planned<'_> {
    async fn values(self, unknown: Value) -> Value {
        let (Loader { prior, inventory, .. }, set) = (self.loader, &self.loaded.set);
        let prior_views = &inventory.views(prior);
        let viewer = Viewer {
            names: Names::default(),
            masking: self.masking,
            prior: prior_views,
            recorded: &self.record.content,
        };
        let views = &viewer.of_objects(set.objects.values(), &set.hooks);
        let (objects, shared) = views.store(&prior["objects"]);
        let event = choose_event(self.record, self.loaded, inventory, None);
        let (applier, record, drifted) = (self.applier, self.record, &inventory.drifted);
        let effects = Effects::of(applier, record, set, event, drifted, Names::default()).await;
        let may_adopt = event == Some(Event::Install) && applier.dialect.adopts();
        let summary = Summary {
            prior: (prior_views, &inventory.shared),
            planned: (views, &shared),
            effects,
            may_adopt,
        }
        .text();
        let are_known = ["adopt", "keep", "allow_data_loss"].iter().all(|name| !unknown[*name].has_unknown());
        unknown
            .with("objects", objects)
            .with("yaml_digest", digest_of(views))
            .with("summary", if are_known { summary.into() } else { Value::Unknown })
    }

    async fn review(self) -> Result<(), Diagnostic> {
        let (Loader { call, inventory, .. }, set) = (self.loader, &self.loaded.set);
        if !self.loaded.unknown_hooks.is_empty() {
            let detail = format!(
                "Neither Helm nor Argo CD has such an event, so these never run:\n\n{}",
                lines(&self.loaded.unknown_hooks)
            );
            call.report(Diagnostic::warning("Unknown hook", detail.trim_end()));
        }
        self.warn_of_unmatched_selectors().await;
        // A new bundle goes on with the record that a failed apply has left, or in a replacement follows its holder.
        let mut found = None;
        if self.loader.prior.is_null() {
            let storage = self.loader.storage(&self.loaded.namespace);
            found = storage.load(self.applier.manager).await.ok().flatten();
            if let Some(record) =
                found.take_if(|record| record.progress.is_created && !self.applier.dialect.adopts())
            {
                log::info!(
                    "The record {} has an owner, which a replacement deletes first",
                    record.progress.id
                );
                return Ok(());
            }
        }
        let record = found.as_ref().unwrap_or(self.record);
        let plan = self.applier.plan(record, set, &inventory.drifted).await?;
        let event = choose_event(record, self.loaded, inventory, Some(&plan));
        Review { applier: self.applier, reporter: reporter(call, self.masking), record, set }
            .report(plan, event)
            .await
    }

    /// A selector for a whole kind may be there for another bundle of the same module, if the cluster has that kind.
    async fn warn_of_unmatched_selectors(self) {
        let (manager, set) = (self.applier.manager, &self.loaded.set);
        let keys = || set.all().map(|object| &object.key).chain(self.record.progress.entries.keys());
        let config = self.loader.config;
        let lists = ["keep", "skip_wait"].map(|name| (name, config[name].strings().collect::<Vec<_>>()));
        for (argument, texts) in
            lists.into_iter().chain([(WaitFor::NAME, WaitFor::selectors(config).collect())])
        {
            for (text, selector) in texts.into_iter().filter_map(|text| Some((text, Selector::parse(text)?)))
            {
                if keys().any(|key| selector.matches(key)) {
                    continue;
                }
                if selector.is_kind_only()
                    && let Ok((kinds, _)) =
                        manager.cluster.kinds_allowing(manager.call, &manager.deadline, &["get"]).await
                    && kinds.iter().any(|kind| selector.matches_kind(kind.group_kind()))
                {
                    continue;
                }
                manager.call.report(unmatched(argument, text));
            }
        }
    }
}

/// The warning for a selector that picks out nothing.
pub(super) fn unmatched(argument: &str, selector: &str) -> Diagnostic {
    let detail = format!(
        "{selector:?} names none of the bundle's objects. Write a kind as its objects do, such as \"PersistentVolumeClaim\"."
    );
    Diagnostic::warning(format!("An entry of `{argument}` has no effect"), detail).at(argument)
}
