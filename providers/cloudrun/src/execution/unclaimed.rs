//! The mark on a run whose outcome no apply has seen, so that the next create takes it over.
//!
//! An execution cannot be edited, so the mark is an annotation on its job. The key names the execution, and the
//! value is a digest of the configuration that may claim it.

use operation::{Deadline, digest};
use serde_json::{Value as Json, json};
use tfplugin::Value;

use crate::google::Error;
use crate::name::short;
use crate::overrides;
use crate::run::Runner;

pub const PREFIX: &str = "unclaimed.windlass/";

/// Everything but the job whose change asks for a new run.
pub fn configuration(resource: &Value) -> String {
    let triggers = Value::Object(resource["triggers"].entries().clone()).to_json();
    json!([triggers, overrides::encode(&resource["overrides"])]).to_string()
}

pub async fn mark(runner: &Runner<'_>, deadline: &Deadline, id: &str, resource: &Value) -> Result<(), Error> {
    let value = digest(short(id), &configuration(resource));
    runner.google.annotate(deadline, runner.job, &key(id), Some(&value)).await
}

pub async fn unmark(runner: &Runner<'_>, deadline: &Deadline, id: &str) -> Result<(), Error> {
    runner.google.annotate(deadline, runner.job, &key(id), None).await
}

/// Takes an execution of the live `job` that was marked for this configuration, and gives its full name.
pub fn claim(runner: &Runner<'_>, job: &Json, resource: &Value) -> Option<String> {
    let configuration = configuration(resource);
    let marked = job["annotations"].as_object()?.iter().filter_map(|(key, value)| {
        key.strip_prefix(PREFIX).filter(|name| *value == digest(name, &configuration))
    });
    marked.map(|name| runner.job.execution(name)).find(|id| runner.client.claims.take(id))
}

fn key(id: &str) -> String {
    format!("{PREFIX}{}", short(id))
}
