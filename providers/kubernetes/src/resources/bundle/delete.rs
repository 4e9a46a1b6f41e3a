//! A destroy, and the delete half of a replacement.
//!
//! The two are told apart by the private data, which the CLI takes from the plan for the successor.

use k8s::applier::{Applier, Dialect, Key, Reason, Record, SecretStorage, Storage, StorageError};
use k8s_terraform::connection::Connection;
use k8s_terraform::sets::{Selector, warn_of_deleted_crds};
use operation::Operation;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tfplugin::{Call, Diagnostic, Private, State, Value};

use super::arguments::TIMEOUTS;
use super::dialect::{BundleDialect, Name};
use super::legacy::Values;
use super::plan::unmatched;
use super::refresh::taken_over;
use super::state::{Inventory, Settings};
use super::{Bundle, moves, reporter};

const SUCCESSOR: &str = "windlass_successor";

/// The bundle that follows in a replacement.
#[derive(Serialize, Deserialize)]
struct Successor {
    /// `None` while it is unknown.
    name: Option<Name>,
    /// Where its record is to be, if an argument says.
    record_namespace: Option<String>,
}

/// The private data of the plan for a new bundle.
pub(super) fn mark_successor(config: &Value) -> Private {
    let is_known = ["name", "namespace", "record_namespace"].iter().all(|name| !config[*name].is_unknown());
    let record_namespace =
        config["record_namespace"].as_text().or(config["namespace"].as_text()).map(Into::into);
    let mut private = Private::default();
    private.set(SUCCESSOR, Successor { name: is_known.then(|| Name::of_resource(config)), record_namespace });
    private
}

impl Bundle {
    pub(super) fn warn_of_destroy(&self, call: &Call, state: &Value) {
        let (inventory, dialect) = (Inventory::load(state).unwrap_or_default(), BundleDialect::of(state));
        let (views, keys) = (inventory.views(state), || inventory.objects.keys());
        warn_of_deleted_crds(call, keys().filter(|key| !dialect.keeps(key, views.get(key.as_str()))));
        // A kind is not written in the plural, but `keep` may have been applied before that was reported.
        let is_plural = |text: &&str| {
            let singular = Selector::parse(text.trim_end_matches('s'));
            Selector::parse(text).zip(singular).is_some_and(|(written, singular)| {
                keys().any(|key| singular.matches(key) && !written.matches(key))
            })
        };
        state["keep"].strings().filter(is_plural).for_each(|text| call.report(unmatched("keep", text)));
        self.give_up(call, &inventory.id, keys().cloned().collect::<Vec<Key>>());
    }

    pub(super) async fn destroy(
        &self,
        call: &Call,
        connection: &Connection,
        state: &State,
    ) -> Result<(), Diagnostic> {
        let manager = &connection.manager_for(call, TIMEOUTS, &state.value, Operation::Delete)?;
        let (inventory, successor) =
            (Inventory::load(&state.value)?, state.private.get::<Successor>(SUCCESSOR));
        let mut dialect = BundleDialect::of(&state.value);
        dialect.successor = successor.as_ref().and_then(|successor| successor.name.clone());
        let (applier, reporter) = (self.applier(manager, &dialect), reporter(call, &inventory.masking));
        let storage = inventory.storage(manager, &state.value).await?;
        let stored = inventory
            .unless_unneeded(applier.open(&storage).await)
            .map_err(|error| reporter.storage_error(&error))?;
        if stored.as_ref().is_some_and(|record| !inventory.holds(&record.progress)) {
            call.report(taken_over(&dialect.name));
            return Ok(());
        }
        let has_record = stored.is_some();
        let mut record = stored.unwrap_or_else(|| match &inventory.legacy {
            Some(legacy) => legacy.record(inventory.seed(), &dialect.name, Values::None),
            None => inventory.seed(),
        });
        if let Some(successor) = successor.as_ref().filter(|_| !inventory.is_created) {
            if let Some(legacy) = inventory.legacy.clone().filter(|_| !has_record) {
                record.progress.settings =
                    json!(Settings { legacy: Some((legacy, dialect.name.clone())), ..Settings::default() });
            }
            hand_over(applier, &storage, record, successor, &dialect.name)
                .await
                .map_err(|error| reporter.storage_error(&error))?;
            let detail = "Its first apply did not finish, so nothing was deleted. Its objects remain, and the apply that \
                          makes it again goes on with them. Until that one has begun, state does not have the bundle.";
            call.report(Diagnostic::warning("The bundle's objects stay", detail));
            return Ok(());
        }
        moves::load(&self.transfers, &inventory.id).await;
        let reason = if successor.is_some() { Reason::Replace } else { Reason::Destroy };
        reporter.report(applier.destroy(has_record.then_some(&storage), &mut record, reason).await)?;
        moves::forget(&inventory.id);
        Ok(())
    }
}

/// Leaves a record where the successor will look for it, and free for that to take.
async fn hand_over(
    applier: Applier<'_>,
    storage: &SecretStorage,
    mut record: Record,
    successor: &Successor,
    name: &Name,
) -> Result<(), StorageError> {
    let (manager, has_record) = (applier.manager, !storage.is_empty().await);
    let namespace = successor.record_namespace.as_deref().unwrap_or(storage.namespace());
    let target = successor.name.as_ref().unwrap_or(name).storage(namespace);
    let is_free = !std::mem::take(&mut record.progress.is_created);
    // The successor's namespace may not exist yet, or have another bundle's record. It then says so itself.
    if target.secret() != storage.secret()
        && target.save(manager, &record.progress, Some(&record.content)).await.is_ok()
    {
        return if has_record { storage.delete(manager).await } else { Ok(()) };
    }
    if has_record && is_free {
        Ok(())
    } else {
        storage.save(manager, &record.progress, Some(&record.content)).await
    }
}
