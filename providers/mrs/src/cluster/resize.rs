//! Resizes node groups. The calls take a difference and not a size, so none may be sent twice.

use operation::{Deadline, WaitLog};

use super::groups::{self, Group, Role};
use super::pending::Pending;
use super::request;
use super::wait::{self, Problem};
use crate::api::clusters::Cluster;
use crate::api::{self, Api, Error, MOST_SENDS, Meaning, SETTLING_TIME, SentAt};

pub struct Resizer<'a> {
    pub api: &'a Api<'a>,
    pub id: &'a str,
    /// The resize that is under way, for the next apply if this one is cut short.
    pub pending: &'a mut Option<Pending>,
}

impl Resizer<'_> {
    /// Waits for the resize that an earlier apply left, and gives the name of its group.
    pub async fn resume(&mut self) -> Result<Option<String>, Problem> {
        let Some(Pending::Resize { group, from, sent_at }) = self.pending.clone() else { return Ok(None) };
        self.has_begun(&group, from, sent_at, true).await?;
        wait::until_running(self.api, self.id, false).await?;
        *self.pending = None;
        Ok(Some(group))
    }

    /// Empties a task group whose nodes are not of the planned kind. MRS takes a new kind only then.
    pub async fn remove_outdated_nodes(&mut self, group: &Group<'_>) -> Result<(), Problem> {
        let cluster = wait::until_running(self.api, self.id, false).await?;
        match groups::find(&cluster, group.name()) {
            Some(live) if group.needs_new_nodes(&live.describe()) => self.resize(group, 0).await,
            _ => Ok(()),
        }
    }

    /// Brings a group to `wanted` nodes. Its size is read before every send.
    pub async fn resize(&mut self, group: &Group<'_>, wanted: i64) -> Result<(), Problem> {
        let mut lost = 0;
        let mut pauses = api::polling();
        loop {
            let before = wait::until_running(self.api, self.id, false).await?;
            let from = groups::size(&before, group.name());
            if let Some(obstacle) = obstacle(&before, group, wanted) {
                return Err(Problem::Ended(obstacle, before));
            } else if from == wanted {
                return Ok(());
            }
            let error = match self.send(&before, group, wanted).await {
                Err(error) if error.means(Meaning::Busy) => {
                    self.api.pause(&mut pauses, Some(error)).await?;
                    continue;
                }
                Err(error) if !error.is_ambiguous() => return Err(error.into()),
                sent => sent.err(),
            };

            let (sent_at, had_failed) = (SentAt::now(), before.has_failed_to_resize());
            *self.pending = Some(Pending::Resize { group: group.name().to_owned(), from, sent_at });
            let has_begun = self.has_begun(group.name(), from, sent_at, had_failed).await?;
            let Some(error) = error.filter(|_| !has_begun) else {
                return self.until_resized(group.name(), wanted, had_failed).await;
            };
            *self.pending = None;
            lost += 1;
            if lost == MOST_SENDS {
                return Err(error.into());
            }
        }
    }

    /// Master and custom groups go through v2. Open Telekom Cloud lacks those calls, so v1.1 is tried next.
    async fn send(&self, cluster: &Cluster, group: &Group<'_>, wanted: i64) -> Result<(), Error> {
        let name =
            groups::find(cluster, group.name()).map_or(group.name().to_owned(), |live| live.api_name());
        let from = groups::size(cluster, group.name());
        log::info!("Resizing {name} of MRS cluster {} from {from} to {wanted} nodes", cluster.name());
        if matches!(group.kind.role, Role::Master | Role::Custom) {
            match self.api.scale_group(self.id, &name, wanted - from).await {
                Err(error) if error.means(Meaning::NoSuchRoute) && group.kind.role == Role::Custom => {}
                sent => return sent,
            }
        }
        self.api.resize_cluster(self.id, request::resize(group, &name, from, wanted)).await
    }

    /// Whether the resize shows in the cluster's record within the settling time.
    async fn has_begun(
        &self,
        group: &str,
        from: i64,
        sent_at: SentAt,
        had_failed: bool,
    ) -> Result<bool, Error> {
        let shows_it = |now: &Cluster| {
            now.state() != "running"
                || groups::size(now, group) != from
                || (now.has_failed_to_resize() && !had_failed)
        };
        let api = self.api.retrying_until_deadline();
        let look = || async { Ok(api.cluster_record(self.id).await?.filter(shows_it)) };
        Ok(api.find_write(sent_at, look).await?.is_some())
    }

    /// The new size may trail the cluster's state, so a wrong size is a failure only after a while.
    async fn until_resized(&mut self, group: &str, wanted: i64, had_failed: bool) -> Result<(), Problem> {
        let mut settling = None;
        let mut log = WaitLog::default();
        let mut pauses = api::polling();
        loop {
            let now = wait::until_running(self.api, self.id, false).await?;
            let (size, has_failed) = (groups::size(&now, group), now.has_failed_to_resize());
            log.report(&format!("{group} of MRS cluster {} has {size} of {wanted} nodes", now.name()));
            if size == wanted && (had_failed || !has_failed) {
                *self.pending = None;
                return Ok(());
            }
            if has_failed || settling.get_or_insert(Deadline::grace(4 * SETTLING_TIME)).check().is_err() {
                *self.pending = None;
                let mark = if has_failed { " (scaling-error)" } else { "" };
                return Err(Problem::Ended(
                    format!("The resize failed{mark}, and {group} has {size} nodes."),
                    now,
                ));
            }
            self.api.pause(&mut pauses, None).await?;
        }
    }
}

/// Why no call can bring the group to `wanted` nodes, if none can.
fn obstacle(cluster: &Cluster, group: &Group, wanted: i64) -> Option<String> {
    match (groups::find(cluster, group.name()), group.kind.role) {
        (None, _) if cluster.groups().next().is_none() => Some("MRS lists no node groups for it.".to_owned()),
        (None, role) if role != Role::Task && wanted > 0 => {
            Some(format!("It has no node group {}. Add the group in the MRS console.", group.name()))
        }
        (Some(live), Role::Master) if live.size() > wanted => {
            Some(format!("It has {} master nodes, and MRS cannot remove any.", live.size()))
        }
        _ => None,
    }
}
