//! What an apply has to do for one object, as far as its record tells.

use k8s::core::drift::{Addition, Observed};
use k8s::core::immutable::Replacement;
use k8s::core::schema::KindSchema;
use serde_json::Value as Json;

use super::desired::Object;
use super::inventory::{Record, Status};
use super::view::with_real_values;

/// What to do for one object.
#[derive(Debug, Default)]
pub(super) struct Step {
    pub action: Action,
    /// The uid of the live object, if there is one.
    pub uid: Option<String>,
    pub observed: Observed,
    /// What others had added to an object that is taken over, and stays.
    pub tolerated: Vec<Addition>,
}

#[derive(Debug, Default, PartialEq)]
pub(super) enum Action {
    /// Nothing but to record its configuration.
    #[default]
    Record,
    /// It is as configured, and has to be waited for.
    Await,
    Create,
    Update {
        /// The configured fields as the object has them.
        before: Json,
        /// The managers whose fields become ours.
        predecessors: Vec<String>,
    },
    /// Delete and create, because of these fields. There are none for a run that starts again.
    Recreate(Vec<Replacement>),
    /// A run was removed before its outcome was seen.
    Vanished,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self { action, ..Self::default() }
    }
}

/// Whether `object` departs from what its record says was written, or from the drift in that.
pub(super) fn has_changed(object: &Object, record: &Record) -> bool {
    record.digest != object.record.digest || (record.has_drifted && record.view != object.record.view)
}

/// The step for an object whose record is not in doubt. `rules` has the immutability rules of a custom resource.
pub(super) fn from_record(object: &Object, record: &Record, rules: &KindSchema) -> Step {
    let action = match record.status {
        _ if record.uid.is_none() => for_absent(object, Some(record)),
        Status::Failed => Action::Recreate(Vec::new()),
        _ if has_changed(object, record) => {
            let after = object.body();
            let before = with_real_values(&record.view(), &object.record.view(), &after);
            let observed = Observed { rules: rules.immutability_rules(&before), ..record.observed.clone() };
            match observed.replacements(object.key.group_kind(), &Json::Null, [&before, &after]) {
                causes if causes.is_empty() => Action::Update { before, predecessors: Vec::new() },
                causes => Action::Recreate(causes),
            }
        }
        Status::Pending => Action::Await,
        Status::Applied | Status::Finished => Action::Record,
    };
    Step { action, uid: record.uid.clone(), observed: record.observed.clone(), tolerated: Vec::new() }
}

/// The action for an object that does not exist. A run that has come and gone is not repeated.
pub(super) fn for_absent(object: &Object, record: Option<&Record>) -> Action {
    match record.filter(|record| record.may_have_run() && is_same_run(object, record)) {
        Some(record) if record.status == Status::Pending => Action::Vanished,
        Some(_) => Action::Record,
        None => Action::Create,
    }
}

pub(super) fn is_same_run(object: &Object, record: &Record) -> bool {
    object.record.run.as_ref().zip(record.run.as_ref()).is_some_and(|(wanted, known)| wanted.pod == known.pod)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::desired::tests::{objects, options};
    use super::super::inventory::Inventory;
    use super::*;

    const JOB: &str = "{apiVersion: batch/v1, kind: Job, metadata: {name: a, labels: {chart: one}}, \
                       spec: {ttlSecondsAfterFinished: 0, template: {spec: {hostname: first}}}}";

    /// The action for `after` with these arguments, once `before` was written and its record has been `edit`ed.
    fn action(before: &str, edit: impl FnOnce(&mut Record), after: &str, arguments: Json) -> Action {
        let mut inventory = Inventory::default();
        let written = objects(before, &options(json!({})), &inventory).unwrap().remove(0);
        let mut record = Record { uid: Some("1".into()), ..written.record };
        edit(&mut record);
        inventory.records.insert(written.key, record.clone());
        let object = objects(after, &options(arguments), &inventory).unwrap().remove(0);
        from_record(&object, &record, &KindSchema::unpublished(object.key.group_kind())).action
    }

    fn job(status: Status, exists: bool, after: &str) -> Action {
        let edit = |record: &mut Record| (record.status, record.uid) = (status, exists.then(|| "1".into()));
        action(JOB, edit, after, json!({}))
    }

    #[test]
    fn a_job_runs_again_only_if_it_failed_or_its_pod_has_changed() {
        let (relabelled, changed) = (JOB.replace("one", "two"), JOB.replace("first", "second"));
        assert_eq!(job(Status::Finished, true, JOB), Action::Record);
        assert_eq!(job(Status::Finished, false, &relabelled), Action::Record);
        assert!(matches!(job(Status::Finished, true, &relabelled), Action::Update { .. }));
        assert_eq!(job(Status::Finished, false, &changed), Action::Create);
        assert!(
            matches!(job(Status::Finished, true, &changed), Action::Recreate(causes) if causes.len() == 1)
        );
        assert_eq!(job(Status::Failed, true, JOB), Action::Recreate(Vec::new()));
        assert_eq!(job(Status::Failed, false, JOB), Action::Create);
        assert_eq!(job(Status::Pending, true, JOB), Action::Await);
        assert_eq!(job(Status::Pending, false, JOB), Action::Vanished);
    }

    #[test]
    fn masking_a_field_changes_nothing() {
        assert_eq!(action(JOB, |_| {}, JOB, json!({"sensitive_fields": ["spec.template"]})), Action::Record);
    }

    #[test]
    fn an_immutable_secret_is_recreated_for_its_data_and_not_for_a_label() {
        let secret = "{apiVersion: v1, kind: Secret, immutable: true, metadata: {name: a, labels: {b: one}}, \
                      stringData: {c: first}}";
        let to = |after: String| action(secret, |_| {}, &after, json!({}));
        assert!(matches!(to(secret.replace("one", "two")), Action::Update { .. }));
        assert!(matches!(to(secret.replace("first", "second")), Action::Recreate(_)));
    }

    #[test]
    fn drift_is_an_update_from_the_drifted_fields() {
        let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: teal}}";
        let drift = |record: &mut Record| {
            (record.view, record.has_drifted) = (record.view.replace("teal", "plaid"), true)
        };
        assert!(
            matches!(action(map, drift, map, json!({})), Action::Update { before, .. } if before["data"]["b"] == "plaid")
        );
    }
}
