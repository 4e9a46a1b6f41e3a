//! Planning a create or an update. Its values come from the YAML and the state alone.

use k8s_terraform::connection::Connection;
use k8s_terraform::outcome::UNFINISHED;
use operation::Operation;
use tfplugin::{Call, Diagnostic, Plan, PlanRequest, Value};

use super::arguments::{Options, TIMEOUTS};
use super::inventory::Inventory;
use super::load::{self, Loaded};
use super::owner::Owner;
use super::release::Release;
use super::transfers::Transfers;
use super::{check, remove, resume, second_plan};

pub(super) async fn plan(
    call: &Call,
    connection: &Connection,
    transfers: &Transfers,
    PlanRequest { prior, config, .. }: PlanRequest,
) -> Result<Plan, Diagnostic> {
    let (prior, options) = (prior.unwrap_or_default(), &Options::of(&config));
    let private = prior.value.is_null().then(|| resume::mark_successor(&options.owner));
    if !load::is_known(connection, &config) {
        return Ok(Plan { private, ..planned(&prior.value, config, None).into() });
    }
    let (inventory, is_second) = (Inventory::load(&prior.value)?, second_plan::is_likely(connection, &prior));
    if is_second {
        second_plan::explain_changed_files(call, &prior, &config, &inventory.salt);
    }
    let manager = connection.manager_for(call, TIMEOUTS, &config, Operation::Read).ok();
    let loaded = load::load(call, connection, manager.as_ref(), &config, &inventory).await?;
    give_notice(transfers, &options.owner, &loaded, &inventory).await;
    let value = planned(&prior.value, config, Some(&loaded));

    if let Some(manager) = &connection.dry_runner(call).filter(|_| !is_second && value != prior.value) {
        let release = Release { manager, options, objects: &loaded.objects, transfers };
        if let Err(error) = check::check(release, &loaded, &inventory).await {
            call.report(Diagnostic::warning("Cannot check the bundle against the cluster", error.detail));
        }
    }
    Ok(Plan { private, ..value.into() })
}

/// The planned state. It equals `prior` if there is nothing to do.
fn planned(prior: &Value, config: Value, loaded: Option<&Loaded>) -> Value {
    let objects = loaded.filter(|loaded| loaded.is_placed).map(|loaded| {
        Value::object(
            loaded.objects.values().map(|object| (object.key.as_str(), object.record.view.as_str())),
        )
    });
    let value = config
        .with("objects", objects.unwrap_or(Value::Unknown))
        .with("yaml_digest", loaded.map_or(Value::Unknown, |loaded| loaded.fingerprint.as_str().into()))
        .with("inventory", &prior["inventory"])
        .with(UNFINISHED, Value::Null);
    if value == *prior {
        value
    } else {
        value.with("inventory", Value::Unknown).with(UNFINISHED, Value::Unknown)
    }
}

/// Tells the other bundles of this run which objects this one wants, and which it gives up.
pub(super) async fn give_notice(
    transfers: &Transfers,
    owner: &Owner,
    loaded: &Loaded,
    inventory: &Inventory,
) {
    transfers.want(owner, loaded.objects.keys().cloned().collect()).await;
    transfers.give_up(remove::dropped(inventory, &loaded.objects).into_iter().map(|(key, _)| key.clone()));
}

/// The CLI itself refuses files that changed before its second plan. This covers the time since.
pub(super) fn ensure_as_planned(planned: &Value, loaded: &Loaded) -> Result<(), Diagnostic> {
    if planned["yaml_digest"].as_str().is_none_or(|digest| digest == loaded.fingerprint) {
        return Ok(());
    }
    let detail = "They no longer have the objects that the plan showed. Nothing was written. Plan again.";
    Err(Diagnostic::error("The bundle's files changed after the plan was made", detail).at("path"))
}
