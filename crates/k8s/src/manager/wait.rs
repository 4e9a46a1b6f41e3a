//! Waiting for an object to be ready, and saying why when it is not.
//!
//! A watch starts at the resource version that the write returned. It therefore replays everything since the
//! write, and misses no outcome however quickly the object ends or is deleted.

use std::time::Duration;

use base::{Report, Stop};
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::Manager;
use super::pod_observer::PodObserver;
use crate::client::{self, Selection};
use crate::core::diagnosis::evidence::Evidence;
use crate::core::diagnosis::{pods, sentence};
use crate::core::readiness::{Goal, Progress, WaitEnd};
use crate::core::{ApiKind, ObjectId, ObjectRef};

/// The pause before looking again for an object, or a kind, that something else has yet to make.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// A wait that did not reach its goal.
#[derive(Clone, Debug)]
pub struct WaitFailure {
    /// The object as it was last seen.
    pub last: Json,
    /// What ended the wait.
    pub end: WaitEnd,
    /// Whether a cause was found that waiting longer does not cure.
    pub is_stuck: bool,
    /// What to tell the user.
    pub report: Report,
}

impl Manager<'_> {
    /// Waits until the object that was `written` meets `goal`, and gives it as it then is. It must then still have
    /// what the write made of the `configured` fields, which are given as they were before it and after.
    pub async fn wait(
        &self,
        object: &ObjectRef,
        written: &Json,
        goal: &Goal,
        configured: [&Json; 2],
    ) -> Result<Json, Box<WaitFailure>> {
        let progress = Progress::new(goal, written, configured);
        self.observe(object, written, goal, progress, &mut PodObserver::new(self, object, written)).await
    }

    /// Waits until the Job that was `written` has succeeded. Gives it, and its termination message if it has one.
    pub async fn wait_for_job(
        &self,
        object: &ObjectRef,
        written: &Json,
    ) -> Result<(Json, Option<String>), Box<WaitFailure>> {
        let (goal, mut observer) = (Goal::ready(), PodObserver::new(self, object, written));
        let progress = Progress::new(&goal, written, [&Json::Null; 2]);
        let job = self.observe(object, written, &goal, progress, &mut observer).await?;
        let message = observer.termination_message(&job).await;
        Ok((job, message))
    }

    /// The termination message of a Job that has succeeded, if its pods are still there and can be read.
    pub async fn termination_message(&self, object: &ObjectRef, job: &Json) -> Option<String> {
        PodObserver::new(self, object, job).termination_message(job).await
    }

    async fn observe(
        &self,
        object: &ObjectRef,
        written: &Json,
        goal: &Goal,
        mut progress: Progress<'_>,
        observer: &mut PodObserver<'_>,
    ) -> Result<Json, Box<WaitFailure>> {
        if goal.is_empty() || progress.pending() == Ok(None) {
            return Ok(progress.into_last());
        }
        // The observer is told when to stop rather than dropped, so that it finishes saving a log.
        let over = CancellationToken::new();
        let follow = async {
            let ending = over.run_until_cancelled(self.follow(object, written, &mut progress)).await;
            over.cancel();
            ending
        };
        let (followed, fatal) = tokio::join!(follow, observer.watch(&over, goal));
        let (end, reason) = match followed {
            Some(Ok(())) => return Ok(progress.into_last()),
            Some(Err(ending)) => ending,
            None => (WaitEnd::Failed, fatal.unwrap_or_default()),
        };
        let last = progress.into_last();
        let evidence = match end {
            WaitEnd::Interrupted | WaitEnd::WatchFailed | WaitEnd::Overwritten => Evidence::default(),
            _ => observer.diagnose(&last, &reason).await,
        };
        Err(Box::new(WaitFailure {
            last,
            end,
            is_stuck: evidence.is_stuck,
            report: report(object, end, &reason, evidence),
        }))
    }

    /// Waits until something else has made the object and it meets `goal`. If it is deleted, its successor counts.
    pub async fn wait_for(&self, object: &ObjectRef, goal: &Goal) -> Result<Json, Box<WaitFailure>> {
        loop {
            let live = self.wait_until_present(object).await?;
            match self.wait(object, &live, goal, [&Json::Null; 2]).await {
                Err(failure)
                    if failure.end == WaitEnd::Vanished && self.deadline.sleep(LOOK_AGAIN).await.is_ok() => {}
                outcome => return outcome,
            }
        }
    }

    /// Where an object will be, once something else has installed its CRD.
    pub async fn wait_until_served(&self, id: &ObjectId) -> Result<ObjectRef, client::Error> {
        let mut located = self.locate_for_write(id).await;
        if located.as_ref().is_err_and(client::Error::is_not_served) {
            self.report_progress(&format!("{id}: the cluster does not serve its kind yet"));
        }
        while located.as_ref().is_err_and(client::Error::is_not_served)
            && self.deadline.sleep(LOOK_AGAIN).await.is_ok()
        {
            match self.locate_for_write(id).await {
                // That the kind is missing says more than that the time ran out.
                Err(error) if error.stop().is_some() => break,
                again => located = again,
            }
        }
        located
    }

    /// Waits until something else has made the object, and gives it.
    pub async fn wait_until_present(&self, object: &ObjectRef) -> Result<Json, Box<WaitFailure>> {
        let mut watch = self.cluster.watch(object, None);
        let (state, mut is_reported) = ("it does not exist", false);
        loop {
            match watch.next(self.call, &self.deadline).await {
                Ok(Some(live)) => return Ok(live),
                Ok(None) if is_reported => {}
                Ok(None) => {
                    self.report_progress(&format!("{object}: {state} yet"));
                    is_reported = true;
                }
                Err(error) => {
                    let (end, reason) = ending(&error, state);
                    let report = report(object, end, &reason, Evidence::default());
                    return Err(Box::new(WaitFailure { last: Json::Null, end, is_stuck: false, report }));
                }
            }
        }
    }

    /// Whether any pod of this Job is left.
    pub async fn has_pods(&self, job: &Json) -> Result<bool, client::Error> {
        let labels = pods::selector(job);
        // A selector that Kubernetes wrote matches no other Job's pods, so the first is proof.
        let limit = (job["spec"]["manualSelector"] != true).then_some(1);
        let namespace = job["metadata"]["namespace"].as_str();
        let selection = Selection { namespace, labels: labels.as_deref(), fields: None, limit };
        Ok(self.list(&ApiKind::pods(), &selection).await?.iter().any(|pod| pods::owns(job, pod)))
    }

    async fn follow(
        &self,
        object: &ObjectRef,
        written: &Json,
        progress: &mut Progress<'_>,
    ) -> Result<(), (WaitEnd, String)> {
        let (mut watch, mut reported) = (self.cluster.watch(object, Some(written)), String::new());
        while let Some(state) = progress.pending()? {
            if state != reported {
                self.report_progress(&format!("{object}: {state}"));
            }
            match watch.next(self.call, &self.deadline).await.map_err(|error| ending(&error, &state)) {
                Ok(next) => progress.observe(next),
                Err(timeout @ (WaitEnd::TimedOut, _)) => return Err(progress.overwrite().unwrap_or(timeout)),
                Err(ending) => return Err(ending),
            }
            reported = state;
        }
        Ok(())
    }
}

/// How a wait ends whose watch fails in this `state`.
fn ending(error: &client::Error, state: &str) -> (WaitEnd, String) {
    match error.stop() {
        Some(Stop::Interrupted) => (WaitEnd::Interrupted, state.into()),
        Some(stop) => (WaitEnd::TimedOut, format!("the wait {stop}: {state}")),
        None => (WaitEnd::WatchFailed, error.to_string()),
    }
}

fn report(object: &ObjectRef, end: WaitEnd, reason: &str, evidence: Evidence) -> Report {
    let summary = match end {
        WaitEnd::Failed => format!("{object} failed"),
        WaitEnd::TimedOut => format!("Timed out waiting for {object}"),
        WaitEnd::Interrupted => format!("Stopped waiting for {object}"),
        WaitEnd::Vanished => format!("{object} was deleted during the wait"),
        WaitEnd::Overwritten => format!("Someone changed {object} during the wait"),
        WaitEnd::WatchFailed => format!("Cannot follow {object}"),
    };
    evidence.add_to(Report::new(summary, sentence(reason)))
}
