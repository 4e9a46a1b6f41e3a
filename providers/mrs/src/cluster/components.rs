//! Installs components on a running cluster.

use std::time::Duration;

use operation::{Deadline, WaitLog};
use serde_json::{Value as Json, json};
use tfplugin::Value;

use super::groups::{self, Group};
use super::schema::id;
use super::wait::{self, Problem};
use crate::api::clusters::Cluster;
use crate::api::{self, Api, Meaning, SETTLING_TIME, SentAt};

/// How long a cluster may go on running without a sign of the install. Huawei Cloud's provider allows as long.
const INSTALL_LIMIT: Duration = Duration::from_mins(30);

/// Installs each component that `planned` adds to `prior` and that the cluster lacks. The call is sent once.
pub async fn add(api: &Api<'_>, prior: &Value, planned: &Value) -> Result<(), Problem> {
    let is_new = |name: &&str| !prior["component_list"].strings().any(|old| old == *name);
    let mut missing: Vec<_> = planned["component_list"].strings().filter(is_new).collect();
    let mut pauses = api::polling();
    while !missing.is_empty() {
        let cluster = wait::until_running(api, id(planned), false).await?;
        missing.retain(|name| !cluster.has_component(name));
        if missing.is_empty() {
            break;
        }
        match api.add_components(id(planned), request(&cluster, &missing, prior, planned)).await {
            Err(error) if error.means(Meaning::Busy) => api.pause(&mut pauses, Some(error)).await?,
            Err(error) if error.is_ambiguous() && !has_begun(api, id(planned), &missing).await? => {
                return Err(error.into());
            }
            Err(error) if !error.is_ambiguous() => {
                let what = format!(
                    "Adding {} failed: {error}\n\nMRS adds components only to a CUSTOM cluster of version 3.1.2 or \
                     later, whose node blocks gain the component's roles in `assigned_roles`. For a new cluster \
                     instead, apply with `-replace`.",
                    missing.join(", ")
                );
                return Err(Problem::Ended(what, cluster));
            }
            _ => return until_installed(api, id(planned), &missing).await,
        }
    }
    Ok(())
}

/// The roles that a node block gains, which belong to the component that the same edit adds.
pub fn added_roles<'a>(group: &Group<'a>, prior: &Value) -> Vec<&'a str> {
    let Some(old) = Group::named(prior, group.name()) else { return Vec::new() };
    let is_new = |role: &&str| !old.value["assigned_roles"].strings().any(|had| had == *role);
    group.value["assigned_roles"].strings().filter(is_new).collect()
}

fn request(cluster: &Cluster, components: &[&str], prior: &Value, planned: &Value) -> Json {
    let placement = |group: Group| {
        let (name, roles) = (groups::find(cluster, group.name())?.api_name(), added_roles(&group, prior));
        (!roles.is_empty()).then(|| json!({"name": name, "assigned_roles": roles}))
    };
    let node_groups: Json = Group::all(planned).filter_map(placement).collect();
    let modes = components.iter().map(|name| json!({"component": name, "node_groups": node_groups}));
    json!({"components_install_mode": modes.collect::<Json>()})
}

async fn has_begun(api: &Api<'_>, id: &str, components: &[&str]) -> Result<bool, Problem> {
    let shows_it =
        |now: &Cluster| now.state() != "running" || components.iter().any(|name| now.has_component(name));
    let look = || async { Ok(api.cluster_record(id).await?.filter(shows_it)) };
    Ok(api.find_write(SentAt::now(), look).await?.is_some())
}

/// No document says whether a cluster leaves the state `running` meanwhile. If it did, coming back ends the install.
async fn until_installed(api: &Api<'_>, id: &str, components: &[&str]) -> Result<(), Problem> {
    let mut limit = Deadline::grace(INSTALL_LIMIT);
    let (mut log, mut pauses) = (WaitLog::default(), api::polling());
    loop {
        let mut cluster = api.retrying_until_deadline().cluster(id).await?.ok_or(Problem::Gone)?;
        if cluster.state() != "running" {
            cluster = wait::until_running(api, id, false).await?;
            limit = Deadline::grace(SETTLING_TIME);
        }
        let Some(missing) = components.iter().find(|name| !cluster.has_component(name)) else {
            return Ok(());
        };
        if limit.check().is_err() {
            return Err(Problem::Ended(format!("MRS accepted {missing}, but did not install it."), cluster));
        }
        log.report(&format!("MRS cluster {} is installing {missing}", cluster.name()));
        api.pause(&mut pauses, None).await?;
    }
}
