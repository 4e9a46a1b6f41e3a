//! A cluster whose create timed out or lost contact. The CLI taints it, although nothing is known against it.
//!
//! So the replacement's delete only waits for the cluster and tags it, and the create takes over the cluster of its
//! name that has the tag. The tag's value is a digest of the arguments that no call can change.

use operation::digest;
use tfplugin::{Call, Diagnostic, Failure, State, Value};

use super::replacement::{self, Baseline};
use super::schema::{id, is_in_doubt, title};
use super::wait::{self, Problem};
use super::{read, update};
use crate::api::Api;

const TAG: &str = "windlass_unclaimed";

/// Leaves the cluster for its `successor`. False if that needs another cluster, or if this one did not start.
pub async fn mark(call: &Call, api: &Api<'_>, state: &Value, successor: &Value) -> Result<bool, Diagnostic> {
    let baseline = Baseline { prior: state, live: Value::Null, is_adopted: false };
    if !is_in_doubt(state)
        || !baseline.replacements(successor).is_empty()
        || !baseline.added_components(successor).is_empty()
    {
        return Ok(false);
    }
    let marked = async {
        let cluster = wait::until_running(api, id(state), false).await?;
        // The create knows only its own name.
        if let Some(name) = successor["name"].as_str().filter(|name| *name != cluster.name()) {
            update::rename(api, id(state), name).await?;
        }
        Ok(api.change_tag(id(state), "create", TAG, &tag_value(id(state), successor)).await?)
    };
    match marked.await {
        Ok(()) => {}
        Err(Problem::Gone) => return Ok(false),
        Err(Problem::Ended(_, cluster)) if cluster.state() != "running" => return Ok(false),
        Err(problem) => {
            let report = problem.report(api, format!("Cannot keep {} for its replacement", title(state)));
            return Err(report.advice("It was not deleted. Apply again, or `untaint` it.").into());
        }
    }
    baseline.warn_of_recorded_only(call, successor);
    let detail = "An earlier apply did not see it start, so its replacement takes it over. If this apply \
                  stops before that, the cluster is not in state until you apply again.";
    call.report(Diagnostic::warning(format!("{} is kept", title(state)), detail));
    Ok(true)
}

/// Which of the clusters that have the planned name was left for this plan, if any.
pub async fn find<'a>(api: &Api<'_>, namesakes: &'a [String], planned: &Value) -> Option<&'a str> {
    for id in namesakes {
        // If the tags cannot be read, the create fails on the name, which loses nothing.
        if api.tags(id).await.is_ok_and(|tags| tags.get(TAG) == Some(&tag_value(id, planned))) {
            return Some(id);
        }
    }
    None
}

/// Brings the cluster whose id `planned` has to that plan, and removes its tag.
pub async fn take_over(call: &Call, api: &Api<'_>, planned: Value) -> Result<State, Failure> {
    let taken = async {
        let live = read::describe(api, id(&planned)).await?;
        let prior = live.with("component_list", &planned["component_list"]).with("tags", Value::Null);
        let state =
            update::update(call, api, prior.into(), &planned).await.map_err(|failure| failure.diagnostic)?;
        let removed = api.change_tag(id(&planned), "delete", TAG, &tag_value(id(&planned), &planned)).await;
        removed
            .map_err(|error| error.report(format!("Cannot remove the tag {TAG} from {}", title(&planned))))?;
        Ok::<_, Diagnostic>(state)
    };
    taken.await.map_err(|error| Failure::keeping(planned.clone().with("in_doubt", true).into(), error))
}

fn tag_value(id: &str, planned: &Value) -> String {
    digest(id, &replacement::fixed_arguments(planned).to_string())
}
