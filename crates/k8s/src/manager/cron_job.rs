//! The Job for one run of a CronJob, as `kubectl create job --from` makes it.

use serde_json::{Value as Json, json};

use super::{Create, Types};
use crate::core::export::INSTANTIATE;
use crate::core::json::{name, put, text, uid};
use crate::core::managers::TYPED;
use crate::core::{ApiKind, ObjectRef};

/// A Job that is yet to be made, under a generated name.
pub struct ManualJob {
    object: ObjectRef,
    /// Its fields.
    pub body: Json,
}

impl ManualJob {
    /// Names a CronJob.
    pub fn cron_job(namespace: &str, name: &str) -> ObjectRef {
        ApiKind::new("batch/v1", "CronJob", "cronjobs", true).object(namespace, name)
    }

    /// Names a Job.
    pub fn job(namespace: &str, name: &str) -> ObjectRef {
        ApiKind::new("batch/v1", "Job", "jobs", true).object(namespace, name)
    }

    /// From the template of a live CronJob, which may be suspended.
    pub fn of(cron_job: &Json) -> Self {
        let template = &cron_job["spec"]["jobTemplate"];
        let metadata = json!({
            "generateName": format!("{}-", name(cron_job)),
            "labels": template["metadata"]["labels"],
            "annotations": template["metadata"]["annotations"],
        });
        let mut body =
            json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]});
        put(&mut body, &["metadata", "annotations", INSTANTIATE], "manual".into());
        Self { object: Self::job(text(&cron_job["metadata"]["namespace"]), ""), body }
    }

    /// Leaves it to the CronJob's history limits to delete the Job.
    #[must_use]
    pub fn owned_by(mut self, cron_job: &Json) -> Self {
        self.body["metadata"]["ownerReferences"] = json!([
            {"apiVersion": "batch/v1", "kind": "CronJob", "name": name(cron_job), "uid": uid(cron_job), "controller": true}
        ]);
        self
    }

    /// The create that starts the run.
    pub fn create(&self) -> Create<'_> {
        Create { object: &self.object, body: &self.body, types: Types::Exact, manager: TYPED }
    }
}
