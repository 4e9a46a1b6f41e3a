//! The writable part of a job: the `shape` engine, its generated table, and Cloud Run's conventions.

use serde_json::{Map, Value as Json};
use shape::{Author, Conventions, Field, Mapping, Record};
use tfplugin::{Block, Call, Path, Private, State, Value};

use super::additions::add_additions;
use super::labels::{self, is_reserved};
use super::table::{SHARED_MAPS, TABLE};
use super::{cloud_sql, spelling, unclaimed};
use crate::check;
use crate::execution::UNCLAIMED_RUN_PREFIX;
use crate::google::set_annotation;
use crate::json::same_container;

/// The prefixes of labels and annotations that Google, gcloud and this provider add.
const TOOL_PREFIXES: [&str; 4] =
    ["goog-", "client.knative.dev/", UNCLAIMED_RUN_PREFIX, unclaimed::ANNOTATION];
/// The limits that Google fills in. Their values depend on the job, so none is assumed.
const DEFAULTED_LIMITS: [&str; 2] = ["cpu", "memory"];

/// In private data: the job came by import or move, which cannot read everything back as it was written.
const IMPORTED: &str = "windlass_adopted";
/// In private data from plan to apply: the prior state's record, for when the write is refused.
const PRIOR_RECORD: &str = "windlass_prior_fields";

struct CloudRun;

impl Conventions for CloudRun {
    fn author(&self, field: &Field, key: &str) -> Author {
        let is_googles = is_reserved(key) || TOOL_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
        match field.name.as_str() {
            "labels" | "annotations" if is_googles => Author::Server,
            // The server may fill in one limit when only the other is given.
            "limits" if DEFAULTED_LIMITS.contains(&key) => Author::Tool,
            _ => Author::User,
        }
    }

    fn check(&self, rule: &str, value: &Value) -> Result<(), String> {
        let problem = match rule.strip_prefix("one of ") {
            Some(names) => (value.as_str().filter(|text| !names.split(", ").any(|name| name == *text)))
                .map(|text| format!("It must be {rule}, not {text:?}.")),
            None => (value.entries().keys().find(|key| is_reserved(key))).map(|key| {
                format!("The prefix of {key:?} is reserved. Use the job's own argument for that setting.")
            }),
        };
        problem.map_or(Ok(()), Err)
    }
}

fn mapping() -> Mapping<'static> {
    Mapping::new(&TABLE, "Job", &CloudRun)
}

pub fn block() -> Block {
    mapping().block(&mut shape::Blocks::default())
}

pub fn validate(call: &Call, config: &Value) {
    mapping().validate(config).into_iter().for_each(|diagnostic| call.report(diagnostic));
    let containers = cloud_sql::task_path().attribute("containers");
    for index in 0..config.at(&containers).items().len() {
        let container = containers.index(index);
        check::distinct_names(call, config, container.attribute("env"));
        check::no_null_items(call, config, container.attribute("command"));
        check::no_null_items(call, config, container.attribute("args"));
    }
}

/// The planned state, and whether it changes the job itself.
pub fn plan(config: &Value, prior: Option<&State>) -> (State, bool) {
    let mut private = prior.map(|prior| prior.private.clone()).unwrap_or_default();
    let record = Record::load(&private);
    let planned = mapping().plan(config, prior.map(|prior| (&prior.value, &record)));
    planned.record.store(&mut private);
    private.set(PRIOR_RECORD, prior.map(|_| &record));
    (State { value: planned.value, private }, planned.changes_object)
}

/// A plan that leaves an imported job as it is, if it differs from `config` only in what an import cannot read.
pub fn plan_as_imported(config: &Value, prior: &State, default_labels: &Value) -> Option<(State, bool)> {
    prior.private.get::<bool>(IMPORTED)?;
    let config = cloud_sql::as_imported(spelling::as_imported(config, &prior.value), &prior.value);
    let config = labels::as_imported(config, &prior.value, default_labels);
    Some(plan(&config, Some(prior))).filter(|(_, changes_object)| !changes_object)
}

/// Takes from a plan's private data the private data that goes with the prior state.
pub fn take_prior_private(planned: &mut Private) -> Private {
    let record: Option<Record> = planned.get(PRIOR_RECORD);
    planned.set(PRIOR_RECORD, None::<Record>);
    let mut prior = planned.clone();
    record.unwrap_or_default().store(&mut prior);
    prior
}

/// A write replaces the whole job, so this encodes everything in state, including values that the server chose.
pub fn encode(job: &Value) -> Json {
    let mut known = job.clone();
    known.forget_unknowns();
    mapping().encode(&known, &Record::default(), &Json::Null)
}

/// The job to send for a state or a plan, with the provider's labels.
pub fn for_write(job: &Value) -> Json {
    encode(&labels::as_sent(job))
}

/// `after`, with the labels, annotations and limits that `live` has and that were never ours.
pub fn for_update(live: &Json, before: &Json, after: &Json) -> Json {
    let mut job = after.clone();
    for map in SHARED_MAPS {
        keep_others_entries(&mut job, map, live, before);
        keep_others_entries(&mut job["template"], map, &live["template"], &before["template"]);
    }
    set_annotation(&mut job, unclaimed::ANNOTATION, None);
    let containers = job.pointer_mut("/template/template/containers").and_then(Json::as_array_mut);
    for (index, container) in containers.into_iter().flatten().enumerate() {
        let [live, before] = [live, before].map(|job| {
            &same_container(container, index, &job["template"]["template"]["containers"])["resources"]
        });
        if container["resources"]["limits"].is_object() {
            keep_others_entries(&mut container["resources"], "limits", live, before);
        }
    }
    job
}

/// Adds to a map the entries that `live` has there and that were never ours.
fn keep_others_entries(owner: &mut Json, map: &str, live: &Json, before: &Json) {
    let entries = |owner: &Json| owner[map].as_object().cloned().unwrap_or_default();
    let theirs =
        entries(live).into_iter().filter(|(key, _)| before[map].get(key).is_none() && !is_reserved(key));
    let merged: Map<_, _> = theirs.chain(entries(owner)).collect();
    if !merged.is_empty() {
        owner[map] = merged.into();
    }
}

/// Fills a plan's unknowns from the job that it led to. Returns what was written and not kept.
pub fn state_after_apply(live: &Json, state: &mut State) -> Vec<Path> {
    let live = cloud_sql::as_sent(live, &encode(&state.value));
    let applied = mapping().state_after_apply(&state.value, &Record::load(&state.private), &live);
    applied.record.store(&mut state.private);
    state.private.set(IMPORTED, None::<bool>);
    state.value = applied.value;
    applied.dropped
}

/// Whether a live job is what a plan asked for.
pub fn matches(live: &Json, planned: &State) -> bool {
    let mut state = planned.clone();
    state_after_apply(live, &mut state);
    let expected = encode(&state.value);
    refresh(live, &mut state);
    encode(&state.value) == expected
}

pub fn refresh(live: &Json, state: &mut State) {
    let live = &cloud_sql::as_sent(live, &encode(&state.value));
    let (mut value, record) = mapping().refresh(&state.value, &Record::load(&state.private), live);
    add_additions(mapping().root(), &mut value, &mapping().describe(&Value::Null, live));
    spelling::keep_secrets(&mut value, &state.value);
    record.store(&mut state.private);
    state.value = value;
}

/// Takes the whole of a job into a state that knows only its name.
pub fn import(live: &Json, name: &Value) -> State {
    let (value, record) = mapping().refresh(name, &Record::importing(), live);
    let mut state = State::from(value);
    record.store(&mut state.private);
    state.private.set(IMPORTED, true);
    state
}

/// The whole of a job, for the data source.
pub fn describe(live: &Json, config: &Value) -> Value {
    mapping().describe(config, live)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn job_with(container: Json) -> Json {
        json!({"template": {"template": {"maxRetries": 3, "containers": [container]}}})
    }

    fn changes_after(written: &Json, live: &Json) -> bool {
        let config = import(written, &Value::Null).value;
        let (mut state, _) = plan(&config, None);
        state_after_apply(written, &mut state);
        refresh(live, &mut state);
        plan(&config, Some(&state)).1
    }

    #[test]
    fn the_table_is_readable() {
        serde_json::from_str::<shape::Table>(include_str!("../../tables/job.json")).unwrap();
        assert!(block().blocks.contains_key("template"));
    }

    #[test]
    fn a_project_number_in_a_secret_is_not_drift_but_another_secret_is() {
        let reading = |secret: &str| {
            job_with(
                json!({"image": "i", "env": [{"name": "A", "valueSource": {"secretKeyRef": {"secret": secret}}}]}),
            )
        };
        let written = reading("projects/shop/secrets/key");
        assert!(!changes_after(&written, &reading("projects/123/secrets/key")));
        assert!(changes_after(&written, &reading("projects/123/secrets/other")));
        assert!(changes_after(&written, &reading("projects/other/secrets/key")));
    }

    #[test]
    fn secrets_of_one_name_in_two_projects_are_told_apart_and_import_cleanly() {
        let reading = |projects: [&str; 2]| {
            let variable = |project| json!({"name": project, "valueSource": {"secretKeyRef": {"secret": format!("projects/{project}/secrets/key")}}});
            let mut variables = projects.map(variable);
            (variables[0]["name"], variables[1]["name"]) = ("A".into(), "B".into());
            job_with(json!({"image": "i", "env": variables}))
        };
        let (mut written, mut live) = (reading(["shop", "bank"]), reading(["1", "2"]));
        assert!(!changes_after(&written, &live));

        (written["client"], written["startExecutionToken"], live["client"]) =
            ("ours".into(), "v1".into(), "gcloud".into());
        let (config, imported) = (import(&written, &Value::Null).value, import(&live, &Value::Null));
        assert!(plan_as_imported(&config, &imported, &Value::Null).is_some());
    }

    #[test]
    fn an_update_keeps_a_limit_that_someone_else_chose() {
        let limited = |limits| job_with(json!({"image": "i", "resources": {"limits": limits}}));
        let (before, after) = (limited(json!({"cpu": "1"})), limited(json!({"cpu": "2"})));
        let update =
            |memory: &str| for_update(&limited(json!({"cpu": "1", "memory": memory})), &before, &after);
        for memory in ["256Mi", "512Mi", "4Gi"] {
            assert_eq!(update(memory), limited(json!({"cpu": "2", "memory": memory})));
        }
    }

    #[test]
    fn whatever_a_write_would_remove_is_drift() {
        let written = json!({"image": "i", "env": [{"name": "A"}]});
        for (field, added, is_drift) in [
            ("args", json!(["x"]), true),
            ("env", json!([{"name": "A", "value": "set"}]), true),
            ("env", json!([{"name": "A"}, {"name": "B"}]), true),
            ("volumeMounts", json!([{"name": "v", "mountPath": "/v"}]), true),
            ("resources", json!({"limits": {"cpu": "1000m"}, "cpuIdle": true}), false),
            ("sandboxLauncher", json!(false), false),
            ("buildConfig", json!({}), false),
        ] {
            let mut live = written.clone();
            live[field] = added;
            assert_eq!(changes_after(&job_with(written.clone()), &job_with(live)), is_drift, "{field}");
        }
    }
}
