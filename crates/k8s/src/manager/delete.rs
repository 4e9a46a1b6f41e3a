//! Deleting an object, and waiting for it to go.

use base::{Backoff, Report, Stop};
use serde_json::Value as Json;

use super::{Error, Manager};
use crate::client::{Delete, Propagation, Selection};
use crate::core::diagnosis::{deletion, pods};
use crate::core::json::{name, uid};
use crate::core::{ApiKind, GroupKind, ObjectRef};

impl Manager<'_> {
    /// Deletes the object with this uid, and waits until it is gone. Another object of that name is spared.
    pub async fn delete(&self, object: &ObjectRef, uid: Option<&str>) -> Result<(), Error> {
        let Some(terminating) = self.start_deletion(object, uid).await? else { return Ok(()) };
        self.await_deletion(object, terminating, Error::StillDeleting).await
    }

    /// Asks for deletion, and gives the object if it may still be there. Without a uid, that of the object which has
    /// the name now is used, so that a request that is sent again cannot hit a successor.
    pub async fn start_deletion(
        &self,
        object: &ObjectRef,
        planned_uid: Option<&str>,
    ) -> Result<Option<Json>, Error> {
        let present = match planned_uid {
            Some(_) => Json::Null,
            None => match self.get(object).await? {
                Some(live) => live,
                None => return Ok(None),
            },
        };
        // A new run must never overlap the pods of the last.
        let is_job = object.kind.group_kind() == GroupKind::JOB;
        let propagation = if is_job { Propagation::Foreground } else { Propagation::Background };
        let options = Delete { propagation, uid: planned_uid.or(uid(&present)) };
        self.retrying(object, || async {
            Ok(self.cluster.delete(self.call, &self.deadline, object, options).await?)
        })
        .await
    }

    /// Waits for a `terminating` object whose name a create needs.
    pub(super) async fn await_predecessor(&self, object: &ObjectRef, terminating: Json) -> Result<(), Error> {
        self.await_deletion(object, terminating, Error::NameInUse).await
    }

    /// The name of a pod that still runs for an earlier Job of this name, which someone deleted in the background.
    /// Without the right to see pods, there is none.
    pub(super) async fn pod_of_earlier_job(&self, job: &ObjectRef) -> Option<String> {
        let labels = format!("job-name={}", job.name);
        let selection =
            Selection { namespace: job.namespace.as_deref(), labels: Some(&labels), ..Selection::default() };
        let listed = self.list(&ApiKind::pods(), &selection).await.ok()?;
        listed.iter().find(|pod| pods::is_running_for_a_job(pod)).map(|pod| name(pod).into())
    }

    pub(super) async fn await_pods_of_earlier_job(&self, job: &ObjectRef) -> Result<(), Error> {
        let mut backoff = Backoff::default();
        loop {
            let Some(pod) = self.pod_of_earlier_job(job).await else { return Ok(()) };
            let state = format!("pod {pod} of an earlier Job of that name has not stopped");
            self.report_progress(&format!("{job}: {state}"));
            if let Err(stop) = self.deadline.sleep(backoff.pause()).await {
                let report =
                    Report::new(format!("Cannot create {job}"), format!("The wait {stop}: {state}."));
                return Err(Error::NameInUse(report.into()));
            }
        }
    }

    async fn await_deletion(
        &self,
        object: &ObjectRef,
        mut last: Json,
        still_there: fn(Box<Report>) -> Error,
    ) -> Result<(), Error> {
        self.report_progress(&format!(
            "{object} is being deleted. {}",
            deletion::describe_termination(&last).unwrap_or_default()
        ));
        // A pod that no node holds is gone by the time of the answer, and no event would follow its version.
        let mut watch = self.cluster.watch(object, None);
        let error = loop {
            match watch.next(self.call, &self.deadline).await {
                Ok(Some(next)) if uid(&next) == uid(&last) => last = next,
                // Gone, or another object has taken its name.
                Ok(_) => return Ok(()),
                Err(error) => break error,
            }
        };
        let (stop, remaining) = match error.stop() {
            None => return Err(error.into()),
            Some(stop @ Stop::Interrupted) => (stop, Vec::new()),
            Some(stop) => (stop, self.for_diagnosis().remaining(object, &last).await.unwrap_or_default()),
        };
        let report =
            Report::new(format!("{object} is still being deleted"), format!("Waiting for it to go: {stop}."));
        Err(still_there(deletion::report(report, &last, &remaining).into()))
    }

    /// What has to go first: a workload's pods, the pods that mount a claim, or a definition's objects.
    async fn remaining(&self, object: &ObjectRef, live: &Json) -> Option<Vec<Json>> {
        let labels = pods::selector(live);
        let (kind, holds): (_, fn(&Json, &Json) -> bool) = match object.kind.group_kind() {
            GroupKind::CRD => (deletion::defined_kind(live)?, |_, _| true),
            GroupKind::CLAIM => {
                (ApiKind::pods(), |claim, pod| pods::claims(pod).any(|each| each == name(claim)))
            }
            _ if labels.is_some() => (ApiKind::pods(), pods::owns),
            _ => return None,
        };
        let selection = Selection {
            namespace: object.namespace.as_deref(),
            labels: labels.as_deref(),
            ..Selection::default()
        };
        let mut listed = self.list(&kind, &selection).await.ok()?;
        listed.retain(|other| holds(live, other));
        Some(listed)
    }
}
