//! The outputs that tell when a job was last written, such as `generation`.
//!
//! People put them in a run's `triggers`. Marking a run as unclaimed writes its job, and must not start another
//! run. So a refresh moves these outputs on only when something else in the job has changed.

use serde_json::Value as Json;
use tfplugin::{State, Value};

use super::{outputs, spec, token};
use crate::execution::UNCLAIMED_RUN_PREFIX;
use crate::google::is_ready;
use crate::json::text;

/// In private data: a digest of the job that the outputs in state were read from.
const CONTENT: &str = "windlass_content";

/// Writes all the outputs, as after a write of the job.
pub fn record(live: &Json, state: &mut State, universe_domain: &str) {
    let live = without_marks(live);
    outputs::record(&live, &mut state.value, universe_domain);
    state.private.set(CONTENT, is_ready(&live).then(|| content(&live)));
}

pub fn refresh(live: &Json, state: &mut State, universe_domain: &str) {
    let live = without_marks(live);
    if state.private.get(CONTENT) != Some(content(&live)) {
        return record(&live, state, universe_domain);
    }
    let before = state.value.clone();
    outputs::record(&live, &mut state.value, universe_domain);
    outputs::CHANGING.into_iter().for_each(|(name, _, _)| state.value.set(name, &before[name]));
}

fn without_marks(live: &Json) -> Json {
    let mut job = live.clone();
    if let Some(annotations) = job.get_mut("annotations").and_then(Json::as_object_mut) {
        annotations.retain(|key, _| !key.starts_with(UNCLAIMED_RUN_PREFIX));
    }
    job
}

/// Tokens do not count, since any run clears them.
fn content(live: &Json) -> String {
    let mut job = live.clone();
    token::set_in(&mut job, None);
    let annotations = Value::Object(Value::from_json(&job["annotations"]).entries().clone());
    let described = spec::describe(&job, &Value::Null).with("annotations", annotations);
    operation::digest(text(&job["uid"]), &described.to_json().to_string())
}
