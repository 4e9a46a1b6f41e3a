//! Creates a cluster exactly once, and decides what is saved when that is cut short.
//!
//! An error taints the cluster. If nothing is known against it, as after a timeout or lost contact, it is marked as
//! in doubt, and the next apply [keeps](super::unclaimed) it.

use operation::Report;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic, Failure, State, Value};

use super::pending::Pending;
use super::request::Network;
use super::schema::{id, title};
use super::wait::{self, Problem};
use super::{read, request, unclaimed, update};
use crate::api::{Api, Error, MOST_SENDS, Meaning, SentAt};

const REPLACED: &str = "It is kept in state, tainted, so the next apply replaces it.";
const KEPT: &str = "It is saved in state, tainted. The next plan shows a replacement, but that apply waits for this \
                    cluster and keeps it.";

/// What came of a create that MRS did not refuse.
enum Sent {
    /// It made the cluster with this id.
    Created(String),
    /// The record for the next apply, and why the outcome is not known.
    InDoubt(Pending, String),
}

pub async fn create(call: &Call, api: &Api<'_>, planned: Value, config: &Value) -> Result<State, Failure> {
    let name = planned["name"].as_str().unwrap_or_default();
    let mut state = State::from(planned.clone().with("region", api.region.as_str()));
    let earlier = api.clusters_named(name).await.map_err(|error| cannot_create(name, &error))?;
    if let Some(id) = unclaimed::find(api, &earlier, &planned).await {
        return unclaimed::take_over(call, api, state.value.with("id", id)).await;
    }
    let body = request::create(&planned, config, &api.region, &network(api, &planned).await?);
    match send(api, name, &body, earlier).await? {
        Sent::Created(id) => state.value.set("id", id),
        Sent::InDoubt(pending, reason) => {
            Pending::save(Some(pending), &mut state.private);
            let summary = format!("{} may or may not have been created", title(&state.value));
            let report = Report::new(summary, reason);
            return unfinished(
                call,
                state,
                report.advice("The next apply creates it only if it does not exist."),
            );
        }
    }
    let cluster = match wait::until_running(api, id(&state.value), true).await {
        Ok(cluster) => cluster,
        Err(problem) => return not_running(call, api, state, &problem),
    };
    // Not every version takes the tags of a create.
    if let Err(error) = update::retag(api, id(&state.value), &Value::Null, &state.value["tags"]).await {
        let report = error.report(format!("Cannot set the tags of {}", title(&state.value)));
        Pending::save(Some(Pending::Start), &mut state.private);
        return unfinished(call, state, report);
    }
    let record = read::with_details(api, cluster).await;
    record.warn_of_gap(call);
    Ok(record.fill(&state.value).into())
}

fn not_running(call: &Call, api: &Api<'_>, mut state: State, problem: &Problem) -> Result<State, Failure> {
    let title = title(&state.value);
    Pending::save(Some(Pending::Start), &mut state.private);
    state.value.set("status", "starting");
    match problem {
        Problem::Call(error) if error.is_plain_timeout() => {
            return unfinished(call, state, error.report(format!("{title} did not start in time")));
        }
        Problem::Call(error) => {
            return unfinished(call, state, error.report(format!("Stopped waiting for {title}")));
        }
        Problem::Gone => {}
        Problem::Ended(_, cluster) => state.value.set("status", cluster.state()),
    }
    Err(Failure::keeping(state, problem.report(api, format!("{title} did not start")).advice(REPLACED)))
}

/// Ends a create with nothing known against the cluster. After Ctrl-C the CLI stops anyway, so that needs no taint.
fn unfinished(call: &Call, mut state: State, report: Report) -> Result<State, Failure> {
    if call.cancellation().is_cancelled() {
        let Diagnostic { summary, detail, .. } =
            report.advice("It is saved in state. The next apply waits for it.").into();
        call.report(Diagnostic::warning(summary, detail));
        return Ok(state);
    }
    state.value.set("in_doubt", true);
    Err(Failure::keeping(state, report.advice(KEPT)))
}

/// Finds the cluster of a create that was saved as in doubt, and writes its id into `state`.
/// False means that the create never took effect.
pub async fn resolve_saved(api: &Api<'_>, state: &mut State) -> Result<bool, Diagnostic> {
    let summary = format!("Cannot find out whether {} was created", title(&state.value));
    let (earlier, sent_at) = match Pending::of(state) {
        Some(Pending::Create { earlier, sent_at }) => (earlier, sent_at),
        // A replacement's delete gets its successor's private data, not this state's.
        _ if state.value["id"].is_null() => {
            return Err(Diagnostic::error(summary, "Plan again without `-refresh=false`."));
        }
        _ => return Ok(true),
    };
    let found = find(api, state.value["name"].as_str().unwrap_or_default(), &earlier, sent_at).await;
    let Some(id) = found.map_err(|error| error.report(summary))? else { return Ok(false) };
    state.value.set("id", id);
    Pending::save(Some(Pending::Start), &mut state.private);
    Ok(true)
}

fn cannot_create(name: &str, error: &Error) -> Diagnostic {
    error.report(format!("Cannot create MRS cluster {name}")).into()
}

/// `earlier` has the ids of the clusters that have the name already.
async fn send(api: &Api<'_>, name: &str, body: &Json, earlier: Vec<String>) -> Result<Sent, Diagnostic> {
    let failed = |error: Error| cannot_create(name, &error);
    let mut sends = 0;
    loop {
        sends += 1;
        let error = match api.create_cluster(body).await {
            Ok(id) => return Ok(Sent::Created(id)),
            Err(error) if error.is_ambiguous() || (sends > 1 && error.means(Meaning::NameTaken)) => error,
            Err(error) if error.means(Meaning::NameTaken) => {
                let mut diagnostic = failed(error).at("name");
                diagnostic.detail.extend(earlier.first().map(|id| import_advice(&api.region, id)));
                return Err(diagnostic);
            }
            Err(error) => return Err(failed(error)),
        };
        let sent_at = SentAt::now();
        match find(&api.retrying_until_deadline(), name, &earlier, sent_at).await {
            Ok(Some(id)) => return Ok(Sent::Created(id)),
            Ok(None) if sends < MOST_SENDS => {}
            Ok(None) => return Err(failed(error)),
            Err(search) => {
                let reason = format!("When it was requested, {error}\nLooking for it failed: {search}");
                return Ok(Sent::InDoubt(Pending::Create { earlier, sent_at }, reason));
            }
        }
    }
}

/// Names are unique, so a cluster of this name that was not there `earlier` is ours.
async fn find(
    api: &Api<'_>,
    name: &str,
    earlier: &[String],
    sent_at: SentAt,
) -> Result<Option<String>, Error> {
    log::info!("Looking for MRS cluster {name}, whose create got no clear reply");
    let look = || async { Ok(api.clusters_named(name).await?.into_iter().find(|id| !earlier.contains(id))) };
    api.find_write(sent_at, look).await
}

fn import_advice(region: &str, id: &str) -> String {
    format!(
        "\n\nIt may be this resource's own, if an earlier apply was killed before it saved state. To adopt it:\n\n  \
         import {{\n    to = mrs_cluster.NAME\n    id = \"{region}/{id}\"\n  }}"
    )
}

async fn network(api: &Api<'_>, planned: &Value) -> Result<Network, Diagnostic> {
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
