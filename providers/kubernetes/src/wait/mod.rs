//! Waiting for an object to be ready or gone, and saying why when it is not.
//!
//! A watch starts at the resource version that the write returned. It therefore replays everything since the
//! write, and misses no outcome however quickly the object ends or is deleted.

mod conclusion;
mod deletion;
mod events;
mod evidence;
mod pods;
mod witness;

#[cfg(test)]
mod tests;

use std::time::Duration;

use runs::{Deadline, Report, Stop};
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic};
use tokio_util::sync::CancellationToken;

use crate::cluster::{ApiKind, Cluster, ObjectRef, Selection};
use crate::provider::Connection;
use crate::readiness::{Goal, Readiness};
use witness::Witness;

/// How long the search for a failure's cause may take, once the wait itself is over.
const EVIDENCE_TIME: Duration = Duration::from_secs(10);

/// Waits for one object.
#[derive(Clone, Copy)]
pub struct Waiter<'a> {
    /// The provider block.
    pub connection: &'a Connection,
    /// The call that waits.
    pub call: &'a Call,
    /// When to give up.
    pub deadline: &'a Deadline,
    /// The object.
    pub object: &'a ObjectRef,
}

/// A wait that did not reach its goal.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The object as it was last seen, which state should keep.
    pub last: Json,
    /// What ended the wait.
    pub cause: Cause,
    /// What to tell the user.
    pub report: Report,
}

/// What ended a wait short of its goal.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Cause {
    /// The object cannot heal.
    Failed,
    /// The time ran out.
    TimedOut,
    /// The user pressed Ctrl-C.
    Interrupted,
    /// The object was deleted.
    Vanished,
    /// The cluster would not show the object.
    Unseen,
}

/// A cause, and its reason in words.
type End = (Cause, String);

impl Waiter<'_> {
    /// Waits until the object that was `written` meets `goal`, and gives it as it then is.
    pub async fn until(&self, written: Json, goal: &Goal) -> Result<Json, Box<Failure>> {
        if goal.is_met(&written) {
            return Ok(written);
        }
        let cluster = match self.connection.cluster() {
            Ok(cluster) => cluster,
            Err(unknown) => return Err(self.failure(written, (Cause::Unseen, unknown.detail), None)),
        };
        let mut last = written.clone();
        let mut witness = Witness::new(*self, cluster, &written);

        // The witness is told when to stop rather than dropped, so that it finishes saving a log.
        let over = CancellationToken::new();
        let follow = async {
            let ending = over.run_until_cancelled(self.follow(cluster, &written, goal, &mut last)).await;
            over.cancel();
            ending
        };
        let (followed, hopeless) = tokio::join!(follow, witness.attend(&over, goal));
        let ending = match followed {
            Some(Ok(())) => return Ok(last),
            Some(Err(ending)) => ending,
            None => (Cause::Failed, hopeless.unwrap_or_default()),
        };
        let evidence = match ending.0 {
            Cause::Interrupted | Cause::Unseen => None,
            _ => Some(witness.testify(&last, &ending.1).await),
        };
        Err(self.failure(last, ending, evidence))
    }

    /// Waits until something else has made the object.
    pub async fn until_present(&self) -> Result<(), Diagnostic> {
        let mut watch = self.connection.cluster()?.watch(self.object, None);
        let absent =
            |error: crate::cluster::Error| error.diagnostic(format!("{} did not appear", self.object));
        while watch.next(self.call, self.deadline).await.map_err(absent)?.is_none() {}
        Ok(())
    }

    /// Whether any pod of this Job is left.
    pub async fn has_pods(&self, job: &Json) -> Result<bool, Diagnostic> {
        let labels = pods::selector(job);
        // A selector that Kubernetes wrote matches no other Job's pods, so the first is proof.
        let limit = (job["spec"]["manualSelector"] != true).then_some(1);
        let selection =
            Selection { namespace: self.namespace(), labels: labels.as_deref(), fields: None, limit };
        let listed =
            self.connection.cluster()?.list(self.call, self.deadline, &pod_kind(), &selection).await?;
        Ok(listed.iter().any(|pod| pods::owns(job, pod)))
    }

    /// Keeps `last` up to date until the goal is met or cannot be.
    async fn follow(
        &self,
        cluster: &Cluster,
        written: &Json,
        goal: &Goal,
        last: &mut Json,
    ) -> Result<(), End> {
        let mut watch = cluster.watch(self.object, Some(written));
        loop {
            let state = match goal.judge(last, written) {
                Readiness::Ready => return Ok(()),
                Readiness::Failed(reason) => return Err((Cause::Failed, reason)),
                Readiness::Waiting(state) => state,
            };
            match watch.next(self.call, self.deadline).await {
                Ok(Some(next)) if next["metadata"]["uid"] == written["metadata"]["uid"] => *last = next,
                Ok(_) => return Err((Cause::Vanished, format!("when it was last seen, {state}"))),
                Err(error) => {
                    return Err(match error.stop() {
                        Some(Stop::Interrupted) => (Cause::Interrupted, state),
                        Some(stop) => (Cause::TimedOut, format!("the wait {stop}: {state}")),
                        None => (Cause::Unseen, error.to_string()),
                    });
                }
            }
        }
    }

    fn failure(
        &self,
        last: Json,
        (cause, reason): End,
        evidence: Option<evidence::Evidence>,
    ) -> Box<Failure> {
        let object = self.object;
        let summary = match cause {
            Cause::Failed => format!("{object} failed"),
            Cause::TimedOut => format!("Timed out waiting for {object}"),
            Cause::Interrupted => format!("Stopped waiting for {object}"),
            Cause::Vanished => format!("{object} was deleted during the wait"),
            Cause::Unseen => format!("Cannot follow {object}"),
        };
        let mut report = Report::new(summary, sentence(&reason));
        if let Some(evidence) = evidence {
            report = evidence.add_to(report);
        }
        if cause == Cause::TimedOut {
            report = report.advice("If it only needs longer, raise the limit in the `timeouts` block.");
        }
        Box::new(Failure { last, cause, report })
    }

    fn namespace(&self) -> Option<&str> {
        self.object.namespace.as_deref()
    }

    /// For looking into a failure, which may be that the wait's own time has run out.
    fn evidence_deadline(&self) -> Deadline {
        Deadline::new(self.call, EVIDENCE_TIME)
    }
}

fn pod_kind() -> ApiKind {
    ApiKind::new("v1", "Pod", "pods", true)
}

fn name(object: &Json) -> &str {
    crate::readiness::text(&object["metadata"]["name"])
}

/// A clause as a sentence. One that starts with a field's path keeps its spelling.
fn sentence(clause: &str) -> String {
    let mut sentence = clause.trim_end().trim_end_matches('.').to_owned() + ".";
    let is_word =
        clause.split(' ').next().is_some_and(|first| first.bytes().all(|byte| byte.is_ascii_lowercase()));
    if let Some(initial) = sentence.get_mut(..1).filter(|_| is_word) {
        initial.make_ascii_uppercase();
    }
    sentence
}
