//! Planning a create or an update, from the state and the configuration alone.

use k8s::core::ObjectId;
use k8s::core::immutable::Replacement;
use k8s_terraform::outcome::{FAILED, UNFINISHED};
use tfplugin::{Path, Plan, Step, Value};

use super::edit::Edit;
use super::{job, object, record};
use crate::resources::shared::manifests::id_of;
use crate::resources::shared::{default_labels, wait};

const ARGUMENTS: [&str; 6] = ["computed_fields", "field_manager", "rerun", "timeouts", "wait", "wait_for"];

pub(super) fn create(mut config: Value) -> Value {
    if config["object"].is_null() {
        config.set("object", Value::Unknown);
    }
    let outputs = ["adjusted", "observed", "status", "uid", UNFINISHED];
    outputs.into_iter().fold(config, |value, name| value.with(name, Value::Unknown))
}

/// Whether there is plainly nothing to do.
pub(super) fn is_unchanged(prior: &Value, config: &Value) -> bool {
    is_settled(prior, config)
        && !record::is_imported(prior)
        && ["manifest", default_labels::ATTRIBUTE].into_iter().all(|name| prior[name] == config[name])
}

/// Whether no wait or run is due, and no argument but the manifest has changed.
fn is_settled(prior: &Value, config: &Value) -> bool {
    prior[UNFINISHED].is_null()
        && !job::runs_again(prior, config)
        && !ARGUMENTS.into_iter().any(|argument| is_changed(prior, config, argument))
}

fn is_changed(prior: &Value, config: &Value, argument: &str) -> bool {
    let (old, new) = (&prior[argument], &config[argument]);
    // State from older releases has null where a block is absent.
    old != new && !(old.is_null() && *new == Value::List(Vec::new()))
}

pub(super) fn update(prior: &Value, config: Value, edit: &Edit, replacements: &[Replacement]) -> Plan {
    // An update must not bring back a Job that is gone, which would run it again.
    let needs_write = edit.needs_write() && !job::is_gone(prior);
    let is_copy = record::is_imported(prior) && !prior["manifest"].is_null();
    if is_copy && !needs_write && replacements.is_empty() && is_settled(prior, &config) {
        return prior.clone().into();
    }
    let mut replace: Vec<_> =
        replacements.iter().map(|found| changed_path(prior, &config, &found.path)).collect();
    if prior[UNFINISHED].as_str() == Some(FAILED) {
        replace.push(UNFINISHED.into());
    }
    let runs_again = job::runs_again(prior, &config);
    replace.extend(runs_again.then(|| job::GONE.into()));
    let waits = wait::is_asked_for(&config)
        && !job::is_gone(prior)
        && (needs_write
            || !prior[UNFINISHED].is_null()
            || ["wait", "wait_for"].iter().any(|name| is_changed(prior, &config, name)));
    let kept = |name: &str, may_change: bool| if may_change { Value::Unknown } else { prior[name].clone() };

    let mut value = config.with(UNFINISHED, if waits { Value::Unknown } else { Value::Null });
    if value["object"].is_null() {
        let planned = || object::planned(&prior["object"], &edit.before, &edit.after);
        value.set("object", if needs_write { planned() } else { prior["object"].clone() });
    }
    value.set("adjusted", kept("adjusted", needs_write));
    value.set(job::GONE, if runs_again { &Value::Null } else { &prior[job::GONE] });
    value.set("observed", &prior["observed"]);
    value.set("previous_managers", kept("previous_managers", record::is_unread(prior)));
    value.set("status", kept("status", needs_write || waits));
    value.set("uid", &prior["uid"]);
    Plan { value, replace, private: None }
}

/// The changes that cannot be made in place.
pub(super) fn replacements(edit: &Edit, config: &Value) -> Vec<Replacement> {
    let mut found = renamings(&edit.id, &config["manifest"]);
    if found.is_empty() && edit.needs_write() && !edit.is_unread {
        found = edit.observed.replacements(edit.id.group_kind(), &edit.live, [&edit.before, &edit.after]);
        found.retain(|found| found.path.steps().first() != Some(&Step::Attribute("metadata".into())));
    }
    found
}

/// The changes that make the manifest stand for another object. A namespace that is left out stays what it was.
fn renamings(id: &ObjectId, manifest: &Value) -> Vec<Replacement> {
    let (wanted, metadata) = (id_of(manifest), Path::new("metadata"));
    let differs = |old: &str, new: &str| old != new && !new.is_empty();
    let is_unknown = |name: &str| manifest["metadata"][name].is_unknown();
    let parts = [
        (
            Path::new("apiVersion"),
            id.group_kind().0 != wanted.group_kind().0 && !wanted.api_version.is_empty(),
        ),
        (Path::new("kind"), differs(&id.kind, &wanted.kind)),
        (metadata.attribute("name"), differs(&id.name, &wanted.name) || is_unknown("name")),
        (
            metadata.attribute("namespace"),
            !id.namespace.is_empty()
                && (differs(&id.namespace, &wanted.namespace) || is_unknown("namespace")),
        ),
    ];
    let changed = parts.into_iter().filter(|(_, is_changed)| *is_changed);
    changed.map(|(path, _)| Replacement { path, reason: "names another object" }).collect()
}

/// As much of a path in the object as the CLI will find changed in `manifest`, which it demands of a replacement.
fn changed_path(prior: &Value, config: &Value, path: &Path) -> Path {
    let mut changed = Path::new("manifest");
    for step in path.steps() {
        let Step::Attribute(name) = step else { break };
        let deeper = changed.attribute(name);
        if prior.at(&deeper) == config.at(&deeper) {
            break;
        }
        changed = deeper;
    }
    changed
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};
    use tfplugin::UNKNOWN;

    use super::*;

    fn job(spec: Json) -> Json {
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a", "namespace": "b"}, "spec": spec})
    }

    /// The plan from a state that has `before` and these further attributes, to a configuration that waits.
    fn plan(before: &Json, mut state: Json, after: Json) -> Plan {
        let wait = json!([{"rollout": true}]);
        (state["manifest"], state["object"], state["wait"]) = (before.clone(), before.clone(), wait.clone());
        let (prior, config) =
            (Value::from_json(&state), Value::from_json(&json!({"manifest": after, "wait": wait})));
        let edit = Edit::new(&prior, &config);
        let replacements = replacements(&edit, &config);
        update(&prior, config, &edit, &replacements)
    }

    fn replaced(plan: &Plan) -> Vec<String> {
        plan.replace.iter().map(Path::to_string).collect()
    }

    #[test]
    fn an_immutable_field_or_a_new_name_replaces_and_a_mutable_field_is_written_and_waited_for() {
        let before = job(json!({"template": {"spec": {"hostname": "a"}}, "parallelism": 1}));
        let edit = |pointer: &str, value: Json| {
            let mut after = before.clone();
            *after.pointer_mut(pointer).unwrap() = value;
            plan(&before, json!({"uid": "1"}), after)
        };
        assert_eq!(replaced(&edit("/spec/template/spec/hostname", "b".into())), ["manifest.spec.template"]);
        assert_eq!(replaced(&edit("/metadata/name", UNKNOWN.into())), ["manifest.metadata.name"]);
        assert!(replaced(&edit("/metadata/namespace", Json::Null)).is_empty());

        let Plan { value, replace, .. } = edit("/spec/parallelism", 2.into());
        assert!(replace.is_empty() && value[UNFINISHED].is_unknown() && value["status"].is_unknown());
        assert_eq!(
            (value["uid"].as_str(), value["object"]["metadata"]["name"].as_str()),
            (Some("1"), Some("a"))
        );
    }

    #[test]
    fn a_pending_wait_is_resumed_without_a_write_and_a_failed_job_is_replaced() {
        let manifest = job(json!({}));
        let resumed = plan(&manifest, json!({UNFINISHED: "pending"}), manifest.clone());
        assert!(resumed.replace.is_empty() && resumed.value[UNFINISHED].is_unknown());
        assert!(!resumed.value["object"].has_unknown() && resumed.value["adjusted"].is_null());
        assert_eq!(replaced(&plan(&manifest, json!({UNFINISHED: FAILED}), manifest.clone())), [UNFINISHED]);
    }

    #[test]
    fn a_wholly_unknown_manifest_is_an_update() {
        let planned = plan(&job(json!({"template": {}})), json!({}), UNKNOWN.into());
        assert!(planned.replace.is_empty() && planned.value["object"].is_unknown());
    }

    #[test]
    fn a_crds_rules_come_from_the_state() {
        let disk = |zone| json!({"apiVersion": "a.test/v1", "kind": "Disk", "metadata": {"name": "a"}, "zone": zone});
        let rules =
            json!({"properties": {"zone": {"x-kubernetes-validations": [{"rule": "self == oldSelf"}]}}});
        let state = json!({"observed": json!({"rules": rules}).to_string()});
        assert_eq!(replaced(&plan(&disk("east"), state, disk("west"))), ["manifest.zone"]);
        assert!(replaced(&plan(&disk("east"), json!({}), disk("west"))).is_empty());
    }
}
