//! Changes a cluster in place: its name, its tags, its components and the sizes of its groups.

use tfplugin::{Call, Failure, Private, State, Value};

use super::groups::{Group, KINDS};
use super::pending::Pending;
use super::resize::Resizer;
use super::schema::{id, title};
use super::wait::{self, Problem};
use super::{components, drift, read};
use crate::api::clusters::tag_list;
use crate::api::{Api, Error, SentAt};
use crate::import;

pub async fn update(call: &Call, api: &Api<'_>, prior: State, planned: &Value) -> Result<State, Failure> {
    let mut pending = Pending::of(&prior);
    let State { value: prior, mut private } = prior;
    let before =
        if import::is_adopted(&private) { as_adopted(&prior, planned, &private) } else { prior.clone() };
    let outcome = converge(call, api, &before, planned, &mut pending).await;
    Pending::save(pending, &mut private);
    match outcome {
        Ok(value) => Ok(State { value, private }),
        Err(problem) => {
            // Part of the change may have been made, and what was is saved.
            let record = read::record(&api.in_grace(), id(&prior)).await.ok().flatten();
            let value = record.map(|record| record.refresh(&prior)).unwrap_or(prior);
            let report = problem.report(api, format!("Cannot update {}", title(&value)));
            Err(Failure::keeping(
                State { value, private },
                report.advice("The next apply takes up from here."),
            ))
        }
    }
}

/// What an update of an adopted cluster starts from. Its state has what the service reported, not what anyone wrote.
/// So a group without a block is not a removed one, and an autoscaled group's size is not an edited one.
fn as_adopted(prior: &Value, planned: &Value, private: &Private) -> Value {
    let autoscaled = drift::autoscaled(private);
    KINDS.iter().fold(prior.clone(), |before, kind| {
        let blocks = Group::all(prior).filter(|old| old.kind.block == kind.block).filter_map(|old| {
            let new = Group::named(planned, old.name())?;
            let size = if autoscaled.contains(old.name()) { new.size() } else { old.size() };
            Some(old.value.clone().with("node_number", size))
        });
        before.with(kind.block, Value::list(blocks))
    })
}

/// Takes the cluster from `prior` to `planned`, and fills in the unknowns. `pending` is kept current.
async fn converge(
    call: &Call,
    api: &Api<'_>,
    prior: &Value,
    planned: &Value,
    pending: &mut Option<Pending>,
) -> Result<Value, Problem> {
    let id = id(planned);
    let is_starting = *pending == Some(Pending::Start);
    if is_starting {
        wait::until_running(api, id, false).await?;
        *pending = None;
    }
    if planned["name"] != prior["name"] {
        rename(api, id, planned["name"].as_str().unwrap_or_default()).await?;
    }
    if planned["tags"] != prior["tags"] || is_starting {
        retag(api, id, &prior["tags"], &planned["tags"]).await?;
    }

    let mut resizer = Resizer { api, id, pending };
    let resumed = resizer.resume().await?;
    for group in Group::all(planned) {
        let old = Group::named(prior, group.name());
        if old.as_ref().is_some_and(|old| group.needs_new_nodes(old.value)) {
            resizer.remove_outdated_nodes(&group).await?;
        } else if old.is_some_and(|old| old.size() == group.size())
            && resumed.as_deref() != Some(group.name())
        {
            continue;
        }
        resizer.resize(&group, group.size().unwrap_or_default()).await?;
    }
    for removed in Group::all(prior).filter(|old| Group::named(planned, old.name()).is_none()) {
        resizer.resize(&removed, 0).await?;
    }

    components::add(api, prior, planned).await?;

    if !planned.has_unknown() {
        return Ok(planned.clone());
    }
    let record = read::record(api, id).await?.ok_or(Problem::Gone)?;
    record.warn_of_gap(call);
    Ok(record.fill(planned))
}

pub async fn rename(api: &Api<'_>, id: &str, name: &str) -> Result<(), Problem> {
    let sent = api.rename_cluster(id, name).await;
    let renamed = || async { Ok(api.cluster(id).await?.filter(|cluster| cluster.name() == name)) };
    match sent {
        Ok(()) if api.find_write(SentAt::now(), renamed).await?.is_some() => Ok(()),
        Ok(()) => {
            let cluster = api.cluster(id).await?.ok_or(Problem::Gone)?;
            Err(Problem::Ended("MRS accepted the new name, but still shows the old one.".into(), cluster))
        }
        // A rename that was sent again after a lost reply finds the name taken, by the cluster itself.
        Err(_) if matches!(renamed().await, Ok(Some(_))) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Sets the tags that are `wanted`, and removes those that only `before` has.
pub async fn retag(api: &Api<'_>, id: &str, before: &Value, wanted: &Value) -> Result<(), Error> {
    if before.entries().is_empty() && wanted.entries().is_empty() {
        return Ok(());
    }
    let live = api.tags(id).await?;
    let live_entries = live.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    let dropped = live_entries.filter(|(key, _)| !before[*key].is_null() && wanted[*key].is_null());
    api.change_tags(id, "delete", tag_list(dropped)).await?;
    let changed =
        wanted.string_entries().filter(|(key, value)| live.get(*key).is_none_or(|live| live != value));
    api.change_tags(id, "create", tag_list(changed)).await
}
