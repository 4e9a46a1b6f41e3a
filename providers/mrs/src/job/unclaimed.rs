//! The mark on a job whose outcome no apply has seen, so that the next create takes it over.
//!
//! A job's record cannot be edited, so the mark is a tag on its cluster. The key is a digest of the configuration
//! that may claim the job, and the value is the job's id.

use operation::{Claims, digest};
use serde_json::json;
use tfplugin::Value;

use super::schema::id;
use super::spec::Spec;
use crate::api::clusters::MARK_PREFIX;
use crate::api::jobs::Jobs;
use crate::api::{Api, Error};

/// A digest of everything whose change asks for a new run, once all of that is known.
pub fn configuration(job: &Value) -> Option<String> {
    let request = Spec::from_value(job)?.without_default_placement().v2_request();
    let triggers = Value::Object(job["triggers"].entries().clone()).to_json();
    let cluster_id = job["cluster_id"].as_str().filter(|_| !job["triggers"].has_unknown())?;
    Some(digest(cluster_id, &json!([request, triggers]).to_string()))
}

pub async fn mark(api: &Api<'_>, job: &Value) -> Result<(), Error> {
    api.change_tag(cluster_id(job), "create", &key(id(job), job), id(job)).await
}

pub async fn unmark(api: &Api<'_>, job: &Value) -> Result<(), Error> {
    let key = key(id(job), job);
    if !marks(api, cluster_id(job)).await?.iter().any(|(found, _)| *found == key) {
        return Ok(());
    }
    api.change_tag(cluster_id(job), "delete", &key, id(job)).await
}

/// Takes a job that was marked for the configuration of `planned`, and gives its id.
pub async fn claim(jobs: &Jobs<'_>, claims: &Claims, planned: &Value) -> Result<Option<String>, Error> {
    let mut marks = marks(&jobs.api, &jobs.cluster_id).await?.into_iter();
    Ok(marks.find(|(found, id)| *found == key(id, planned) && claims.take(id)).map(|(_, id)| id))
}

/// A user or a cluster that is refused the tags cannot have left a mark either.
async fn marks(api: &Api<'_>, cluster_id: &str) -> Result<Vec<(String, String)>, Error> {
    match api.tags(cluster_id).await {
        Err(error @ Error::Refused(_)) if !error.is_ambiguous() => Ok(Vec::new()),
        tags => Ok(tags?.into_iter().collect()),
    }
}

fn key(id: &str, job: &Value) -> String {
    format!("{MARK_PREFIX}{}", digest(id, &configuration(job).unwrap_or_default()))
}

fn cluster_id(job: &Value) -> &str {
    job["cluster_id"].as_str().unwrap_or_default()
}
