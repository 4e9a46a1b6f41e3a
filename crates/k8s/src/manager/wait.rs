//! Waiting for an object to be ready, and saying why when it is not.
//!
//! A watch starts at the resource version that the write returned. It therefore replays everything since the
//! write, and misses no outcome however quickly the object ends or is deleted.

use runs::{Report, Stop};
use serde_json::Value as Json;
use tokio_util::sync::CancellationToken;

use super::Manager;
use super::pod_observer::PodObserver;
use crate::client::{self, Selection};
use crate::core::diagnosis::evidence::Evidence;
use crate::core::diagnosis::{pods, sentence};
use crate::core::readiness::{Goal, Progress, WaitEnd};
use crate::core::{ApiKind, ObjectRef};

/// A wait that did not reach its goal.
#[derive(Clone, Debug)]
pub struct WaitFailure {
    /// The object as it was last seen, which state should keep.
    pub last: Json,
    /// What ended the wait.
    pub end: WaitEnd,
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
        let mut progress = Progress::new(goal, written, configured);
        if goal.is_empty() || progress.pending() == Ok(None) {
            return Ok(progress.into_last());
        }
        let mut observer = PodObserver::new(self, object, written);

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
        Err(Box::new(WaitFailure { last, end, report: report(object, end, &reason, evidence) }))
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
                    return Err(Box::new(WaitFailure { last: Json::Null, end, report }));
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
    let report = evidence.add_to(Report::new(summary, sentence(reason)));
    match end {
        WaitEnd::TimedOut => {
            report.advice("If it only needs longer, raise the limit in the `timeouts` block.")
        }
        _ => report,
    }
}
