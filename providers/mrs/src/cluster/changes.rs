//! Creates, resizes, tags and deletes a cluster, each exactly once and to its end.

use runs::{Deadline, Report};
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Value};

use super::groups::Group;
use super::record::Record;
use super::request;
use crate::api::clusters::{Cluster, Network, tag_list};
use crate::api::json::Lenient;
use crate::api::{self, Api, Error, MOST_SENDS, Meaning, SETTLING_TIME};

/// Why a change did not come about.
pub enum Problem {
    Call(Error),
    Gone,
    /// What went wrong, and the record that may say why.
    Ended(String, Cluster),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Call(error)
    }
}

impl Problem {
    pub fn report(&self, api: &Api, summary: String) -> Report {
        match self {
            Self::Call(error) => error.report(summary),
            Self::Gone => Report::new(summary, "The cluster no longer exists."),
            Self::Ended(what, cluster) => {
                let said =
                    |(label, field)| Some(format!("\n  {label}: {}", api.mask(&cluster.0.text(field)?)));
                let reasons: String =
                    [("Reason", "errorInfo"), ("Stage", "stageDesc")].into_iter().filter_map(said).collect();
                Report::new(summary, format!("{what}\n{reasons}"))
            }
        }
    }

    fn not_running(cluster: Cluster) -> Self {
        Self::Ended(format!("Cluster {} is {}, not running.", cluster.id(), cluster.state()), cluster)
    }
}

/// The cluster with its hosts and tags, unless it is gone.
pub async fn read(api: &Api<'_>, id: &str) -> Result<Option<Record>, Error> {
    let Some(cluster) = api.cluster(id).await? else { return Ok(None) };
    let (hosts, tags) = match tokio::try_join!(api.hosts(id), api.tags(id)) {
        Ok((hosts, tags)) => (hosts, Some(tags)),
        Err(error) if error.means(Meaning::NoSuchCluster) => return Ok(None),
        // A cluster that refuses these must still be seen and destroyed.
        Err(Error::Refused(refusal)) if cluster.state() != "running" || refusal.status == 403 => {
            (api.hosts(id).await.unwrap_or_default(), None)
        }
        Err(error) => return Err(error),
    };
    Ok(Some(Record { cluster, region: api.region.clone(), hosts, tags }))
}

pub async fn network(api: &Api<'_>, planned: &Value) -> Result<Network, Diagnostic> {
    let name_of = async |kind: &str| {
        let argument = format!("{kind}_id");
        let id = planned[argument.as_str()].as_str().unwrap_or_default();
        let name = api.network_name(kind, id).await;
        name.map_err(|error| {
            Diagnostic::from(error.report(format!("Cannot find {kind} {id}"))).at(argument.as_str())
        })
    };
    let (id, address) = (planned["eip_id"].as_text(), planned["public_ip"].as_text());
    // The service wants both. If the other cannot be had, it judges the one that was given.
    let found = match (id, address) {
        (Some(id), None) => api.elastic_ip("id", id).await.ok().flatten(),
        (None, Some(address)) => api.elastic_ip("public_ip_address", address).await.ok().flatten(),
        _ => None,
    };
    let (found_id, found_address) = found.unzip();
    Ok(Network {
        vpc_name: name_of("vpc").await?,
        subnet_name: name_of("subnet").await?,
        eip_id: found_id.or(id.map(str::to_owned)),
        eip_address: found_address.or(address.map(str::to_owned)),
    })
}

/// Returns the new cluster's id. Names are unique, so one whose reply was lost is found by its name.
pub async fn create(api: &Api<'_>, name: &str, body: &Json) -> Result<String, Diagnostic> {
    let failed = |error: Error| error.report(format!("Cannot create MRS cluster {name}"));
    let earlier = api.clusters_named(name).await.map_err(failed)?;
    let newcomer =
        async |api: Api<'_>| Ok(api.clusters_named(name).await?.into_iter().find(|id| !earlier.contains(id)));
    let mut sends = 0;
    loop {
        sends += 1;
        let error = match api.create_cluster(body).await {
            Ok(id) => return Ok(id),
            Err(error) if error.is_ambiguous() || (sends > 1 && error.means(Meaning::NameTaken)) => error,
            Err(error) if error.means(Meaning::NameTaken) => {
                return Err(Diagnostic::from(failed(error)).at("name"));
            }
            Err(error) => return Err(failed(error).into()),
        };
        match api.trace(&newcomer).await {
            Ok(Some(id)) => return Ok(id),
            Ok(None) if sends < MOST_SENDS => {}
            _ => return Err(failed(error).advice("If the cluster appears all the same, import it.").into()),
        }
    }
}

/// Waits until the cluster is running. One that `is_new` may not be readable at once.
pub async fn until_running(api: &Api<'_>, id: &str, is_new: bool) -> Result<Cluster, Problem> {
    let appearing = Deadline::grace(SETTLING_TIME);
    let mut pauses = api::polling();
    loop {
        let found = match api.patient().cluster_record(id).await {
            // Giving up would taint a cluster that may be doing well.
            Err(error) if error.is_stray() => {
                api.pause(&mut pauses, Some(error)).await?;
                continue;
            }
            found => found?,
        };
        match found {
            Some(cluster) => match cluster.state().as_str() {
                "running" => return Ok(cluster),
                "failed" | "abnormal" | "frozen" | "terminating" | "terminated" => {
                    return Err(Problem::not_running(cluster));
                }
                state => log::debug!(
                    "cluster {id} is {state}: {}",
                    cluster.0.text("stageDesc").unwrap_or_default()
                ),
            },
            None if is_new && appearing.check().is_ok() => {}
            None => return Err(Problem::Gone),
        }
        api.pause(&mut pauses, None).await?;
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

/// Brings a group to its planned size. The call is relative, so the size is read before every send.
pub async fn resize(api: &Api<'_>, id: &str, group: &Group<'_>) -> Result<(), Problem> {
    let wanted = group.size().unwrap_or_default();
    let mut lost = 0;
    let mut pauses = api::polling();
    loop {
        let before = until_running(api, id, false).await?;
        let Some((name, present)) = group.find_in(&before) else {
            return Err(Problem::Ended(format!("It has no node group {}.", group.name()), before));
        };
        if present == wanted {
            return Ok(());
        }
        let error = match api.resize_cluster(id, request::resize(group, &name, present, wanted)).await {
            Err(error) if error.means(Meaning::Busy) => {
                api.pause(&mut pauses, None).await?;
                continue;
            }
            Err(error) if !error.is_ambiguous() => return Err(error.into()),
            sent => sent.err(),
        };

        let has_begun = |now: &Cluster| {
            now.state() != "running"
                || group.find_in(now) != group.find_in(&before)
                || (now.has_failed_to_resize() && !before.has_failed_to_resize())
        };
        let begun =
            api.trace(|api| async move { Ok(api.cluster_record(id).await?.filter(has_begun)) }).await?;
        if let (None, Some(error)) = (begun, error) {
            lost += 1;
            if lost == MOST_SENDS {
                return Err(error.into());
            }
            continue;
        }
        return until_resized(api, id, group, before.has_failed_to_resize()).await;
    }
}

/// An accepted resize may take a while to show, so only a failure mark or the deadline ends the wait for it.
async fn until_resized(api: &Api<'_>, id: &str, group: &Group<'_>, had_failed: bool) -> Result<(), Problem> {
    let mut settling = None;
    let mut pauses = api::polling();
    loop {
        let now = until_running(api, id, false).await?;
        let size = group.find_in(&now).map(|(_, size)| size);
        if size == group.size() && (had_failed || !now.has_failed_to_resize()) {
            return Ok(());
        }
        if now.has_failed_to_resize()
            || settling.get_or_insert(Deadline::grace(4 * SETTLING_TIME)).check().is_err()
        {
            let mark = if now.has_failed_to_resize() { " (scaling-error)" } else { "" };
            let what =
                format!("The resize failed{mark}, and {} has {} nodes.", group.name(), size.unwrap_or(0));
            return Err(Problem::Ended(what, now));
        }
        api.pause(&mut pauses, None).await?;
    }
}

/// Deletes the cluster as soon as its state allows, and waits until it is gone.
pub async fn delete(call: &Call, api: &Api<'_>, id: &str) -> Result<(), Error> {
    let mut is_sent = false;
    let mut last = None;
    let mut pauses = api::polling();
    while let Some(cluster) = api.cluster(id).await? {
        if !is_sent && !cluster.is_changing() {
            match api.delete_cluster(id).await {
                Ok(()) => is_sent = true,
                Err(error) if error.means(Meaning::NoSuchCluster) => break,
                Err(error) if cluster.state() == "failed" && error.is_from_mrs() && !error.is_ambiguous() => {
                    let detail = format!(
                        "MRS does not delete a cluster that failed to start: {error}\n\nCheck in the console that nothing of {id} is still billed."
                    );
                    call.report(Diagnostic::warning(
                        "The failed cluster was only removed from state",
                        detail,
                    ));
                    break;
                }
                Err(error) if error.means(Meaning::Busy) => last = Some(Box::new(error)),
                Err(error) => return Err(error),
            }
        }
        if let Err(stop) = api.deadline.sleep(pauses.pause()).await {
            return Err(Error::Stopped { stop, last });
        }
    }
    Ok(())
}
