//! A create or an update: finding the bundle's record, applying, and making state of the result.

use k8s::applier::{Applier, Error, Plan, Record, SecretStorage, Set, Storage, StorageError, random_id};
use k8s::core::ordering::Event;
use k8s_terraform::connection::Connection;
use k8s_terraform::sets::{Names, Reporter, Viewer};
use operation::Operation;
use serde_json::json;
use tfplugin::{Call, Change, Diagnostic, Failure, State, Value};

use super::arguments::{self, TIMEOUTS};
use super::dialect::{BundleDialect, Name};
use super::legacy::Values;
use super::load::{Loaded, Loader};
use super::state::{Inventory, Settings, digest_of};
use super::{Bundle, moves, reporter};

impl Bundle {
    pub(super) async fn apply(
        &self,
        call: &Call,
        connection: &Connection,
        change: &Change,
    ) -> Result<State, Failure> {
        let Change { prior, planned, config, .. } = change;
        let operation = if prior.is_null() { Operation::Create } else { Operation::Update };
        let manager = &connection.manager_for(call, TIMEOUTS, planned, operation)?;
        let (inventory, dialect, masking) =
            (&Inventory::load(prior)?, &BundleDialect::after(prior, planned), &arguments::masking(planned));
        let loader = Loader { call, connection, manager: Some(manager), config, prior, inventory };
        let (applier, reporter) = (self.applier(manager, dialect), reporter(call, masking));
        moves::load(&self.transfers, &inventory.id).await;

        let Opened { storage, former, mut record, loaded } = open(applier, reporter, loader).await?;
        let (set, prior_views, recorded) = (&loaded.set, &inventory.views(prior), &record.content.clone());
        // A create is planned without the record that it may go on with.
        let earlier = if prior.is_null() { &Default::default() } else { recorded };
        let viewer = Viewer { names: Names::default(), masking, prior: prior_views, recorded: earlier };
        let views = viewer.of_objects(set.objects.values(), &set.hooks);
        ensure_as_planned(planned, &digest_of(&views))?;
        self.register(call, dialect, &record, set).await;
        let plan = plan(applier, &record, set, inventory).await?;
        let event = choose_event(&record, &loaded, inventory, Some(&plan));
        if event != Some(Event::Install) {
            record.progress.revision = record.progress.revision.max(1);
        }
        let settings = Settings {
            stamp: random_id(),
            masking: masking.clone(),
            namespace: loaded.namespace.clone(),
            default_labels: loader.default_labels(),
            legacy: None,
        };
        let is_refused = !plan.refusals.is_empty();
        record.progress.settings = json!(settings);

        let result = reporter.report(applier.apply(Some(&storage), &mut record, set, plan, event).await);
        if is_refused || storage.is_empty().await {
            result.clone()?;
        }
        if let Some(former) = former
            && let Err(error) = former.delete(manager).await
        {
            call.report(Diagnostic::warning(
                format!("The bundle's former record, {}, stays", former.secret()),
                error.to_string(),
            ));
        }
        let (mut state, mut inventory) = (planned.clone(), inventory.clone());
        inventory.follow(&record.progress, storage.namespace());
        if let Err(error) = result {
            // What has not been written again still has the values that were masked before.
            let views = Viewer { masking: &inventory.masking, ..viewer }.of_record(&record);
            inventory.set_views(&mut state, &views, &prior["objects"]);
            return Err(Failure::keeping(inventory.save(state, true).into(), error));
        }
        moves::forget(&inventory.id);
        (inventory.is_created, inventory.masking) = (true, masking.clone());
        let views = if loaded.is_placed { views } else { viewer.of_record(&record) };
        inventory.set_views(&mut state, &views, &prior["objects"]);
        Ok(inventory.save(state.with("yaml_digest", digest_of(&views)), false).into())
    }
}

/// A bundle that is ready to be written.
struct Opened {
    storage: SecretStorage,
    /// Where its record was, if a new name or namespace moves that.
    former: Option<SecretStorage>,
    record: Record,
    loaded: Loaded,
}

async fn open(
    applier: Applier<'_>,
    reporter: Reporter<'_>,
    loader: Loader<'_>,
) -> Result<Opened, Diagnostic> {
    let (Loader { prior, inventory, .. }, failed) =
        (loader, |error: StorageError| reporter.storage_error(&error));
    let (mut former, mut record) = (None, None);
    if !prior.is_null() {
        let storage = inventory.storage(applier.manager, prior).await?;
        record = inventory.unless_unneeded(applier.open(&storage).await).map_err(failed)?;
        if record.as_ref().is_some_and(|record| !inventory.holds(&record.progress)) {
            return Err(belongs_to_another(&storage, prior));
        }
        former = Some(storage);
    }
    let mut loaded = loader.load(record.as_ref(), inventory.legacy.is_some()).await?;
    let target = loader.storage(&loaded.namespace);
    let storage = match former.take_if(|former| former.secret() == target.secret()) {
        Some(same) => same,
        None => {
            former = former.filter(|_| record.is_some());
            if let Some(mut found) = applier.open(&target).await.map_err(failed)? {
                let progress = &mut found.progress;
                let is_free = !progress.is_created
                    || applier.dialect.adopts()
                    || applier.transfers.is_giving_up(&progress.id);
                if prior.is_null() && is_free {
                    progress.holder = random_id();
                } else if !inventory.holds(progress) {
                    return Err(belongs_to_another(&target, loader.config));
                }
                record = Some(found);
            }
            target
        }
    };
    let record = match record.map(|record| (Settings::of(&record.progress).legacy, record)) {
        Some((Some((legacy, name)), record)) => {
            loaded = loader.load(None, true).await?;
            legacy.record(record, &name, Values::Configured(&loaded.set, &loaded.legacy_fingerprint))
        }
        Some((None, record)) => record,
        None => recall(inventory, prior, &loaded),
    };
    Ok(Opened { storage, former, record, loaded })
}

/// The record of a bundle that has none in the cluster, from what its state remembers.
pub(super) fn recall(inventory: &Inventory, state: &Value, loaded: &Loaded) -> Record {
    match &inventory.legacy {
        Some(legacy) => legacy.record(
            inventory.seed(),
            &Name::of_resource(state),
            Values::Configured(&loaded.set, &loaded.legacy_fingerprint),
        ),
        None => inventory.seed(),
    }
}

/// Plans the apply. Another bundle of this run may be about to say that it gives up objects which are in the way.
async fn plan(
    applier: Applier<'_>,
    record: &Record,
    set: &Set,
    inventory: &Inventory,
) -> Result<Plan, Diagnostic> {
    let plan = applier.plan(record, set, &inventory.drifted).await?;
    let held = plan.refusals.iter().filter_map(|refusal| match refusal {
        Error::Foreign(key, Some(_)) => Some(key),
        _ => None,
    });
    let held: Vec<_> = held.collect();
    if !held.is_empty() && applier.transfers.await_given_up(&applier.manager.deadline, &held).await {
        return Ok(applier.plan(record, set, &inventory.drifted).await?);
    }
    Ok(plan)
}

/// The event whose hooks run. An installation that something else made has had its install hooks, and needs its upgrade
/// hooks only if the YAML is another than it was made from. Only a `plan` can tell either.
pub(super) fn choose_event(
    Record { progress, .. }: &Record,
    loaded: &Loaded,
    inventory: &Inventory,
    plan: Option<&Plan>,
) -> Option<Event> {
    let is_in_use = |namespace: &str| progress.entries.keys().any(|key| key.namespace() == namespace);
    let has_moved = !inventory.objects.is_empty()
        && loaded.set.objects.keys().any(|key| key.namespace() == loaded.namespace)
        && !is_in_use(&loaded.namespace)
        && !inventory.namespace.is_empty()
        && inventory.namespace != loaded.namespace;
    let is_unfinished = progress.pending.as_ref().is_some_and(|pending| pending.event.is_some());
    match (progress.event_for(&loaded.set.digest), plan) {
        _ if has_moved => Some(Event::Install),
        (event, Some(plan))
            if !is_unfinished
                && progress.digest.is_empty()
                && (event != Some(Event::Install) || plan.adopts_installation) =>
        {
            plan.changes_installation(&loaded.set).then_some(Event::Upgrade)
        }
        (event, _) => event,
    }
}

fn belongs_to_another(storage: &SecretStorage, resource: &Value) -> Diagnostic {
    let Name { name, namespace } = Name::of_resource(resource);
    let detail = format!(
        "{} is the record of a bundle that has this name, and that this resource did not make. Nothing was written.\n\n\
         If it is another configuration's, choose another `name`. If this one has lost its state, import it with the id \
         \"{namespace}/{name}\". To take it over, as a replacement under `create_before_destroy` has to, set `adopt = true`.",
        storage.secret()
    );
    Diagnostic::error("A bundle of this name already exists", detail).at("name")
}

/// The CLI itself refuses files that changed before its second plan. This covers the time since.
fn ensure_as_planned(planned: &Value, digest: &str) -> Result<(), Diagnostic> {
    if planned["yaml_digest"].as_str().is_none_or(|planned| planned == digest) {
        return Ok(());
    }
    let detail = "They no longer have the objects that the plan showed. Nothing was written. Plan again.";
    Err(Diagnostic::error("The bundle's files changed after the plan was made", detail))
}
