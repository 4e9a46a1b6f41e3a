//! Telling what became of a run whose object is gone, as a Job's is once its TTL has passed.

use std::time::Duration;

use serde_json::Value as Json;

use super::{Action, Applier, Object, Outcome, Run};
use crate::client::{Error, Selection};
use crate::core::json::text;
use crate::core::readiness::JobState;
use crate::core::{ApiKind, GroupKind};

/// The server keeps an event for an hour by default. Within this time, no event means that no Job was made.
const EVENTS_KEPT_SECONDS: i64 = 50 * 60;

/// A Job's last event may be written after the Job is deleted.
const EVENT_LAG: Duration = Duration::from_millis(500);
const EVENT_ATTEMPTS: usize = 6;

impl Applier<'_> {
    /// The record of a run that is about to be made, in the place of the objects with these uids.
    pub(super) async fn new_run(self, object: &Object, mut predecessors: Vec<String>) -> Result<Run, Error> {
        if has_ttl(object) {
            // An earlier Job that is missed here would later be taken for this one, unless no event can be read at all.
            let events = match self.events_of(object).await {
                Err(error) if error.is_forbidden() => Vec::new(),
                listed => listed?,
            };
            predecessors.extend(events.iter().map(|event| subject(event).to_owned()));
        }
        predecessors.sort();
        predecessors.dedup();
        Ok(Run {
            digest: object.run_digest(),
            predecessors,
            started_at: jiff::Timestamp::now().as_second(),
            ..Run::default()
        })
    }

    /// The action for a run whose object does not exist. Only one that failed, or was never made, is made now.
    pub(super) async fn action_for_absent(self, object: &Object, run: &Run) -> Action {
        match run.outcome {
            Outcome::Succeeded | Outcome::Unawaited => return Action::Record,
            Outcome::Failed => return Action::Create,
            Outcome::Started if !object.is_run() || (run.uid.is_none() && !has_ttl(object)) => {
                return Action::Create;
            }
            Outcome::Started => {}
        }
        let is_recent = jiff::Timestamp::now().as_second() - run.started_at < EVENTS_KEPT_SECONDS;
        let is_awaited = object.hook().is_some() || self.dialect.waits_for(&object.key);
        let Ok(mut events) = self.events_of(object).await else { return Action::Conclude(Outcome::Failed) };
        events.retain(|event| run.is_of(subject(event)));
        match JobState::from_events(&events) {
            Some(JobState::Succeeded) => Action::Conclude(Outcome::Succeeded),
            None if events.is_empty() && run.uid.is_none() && is_recent => Action::Create,
            _ if !is_awaited => Action::Conclude(Outcome::Unawaited),
            Some(_) => Action::Create,
            None => Action::Conclude(Outcome::Failed),
        }
    }

    /// Whether the Job with this uid, which has just vanished, had succeeded.
    pub(super) async fn has_succeeded_unseen(self, object: &Object, uid: &str) -> bool {
        for _ in 0..EVENT_ATTEMPTS {
            let Ok(events) = self.events_of(object).await else { break };
            match JobState::from_events(events.iter().filter(|event| subject(event) == uid)) {
                Some(state) => return state == JobState::Succeeded,
                None => self.manager.pause(EVENT_LAG).await,
            }
        }
        false
    }

    /// The events of every Job that has had the object's name.
    async fn events_of(self, object: &Object) -> Result<Vec<Json>, Error> {
        if object.key.group_kind() != GroupKind::JOB {
            return Ok(Vec::new());
        }
        let fields = format!("involvedObject.kind=Job,involvedObject.name={}", object.key.name());
        let selection = Selection {
            namespace: Some(object.key.namespace()),
            fields: Some(&fields),
            ..Selection::default()
        };
        self.manager.list(&ApiKind::events(), &selection).await
    }
}

fn has_ttl(object: &Object) -> bool {
    object.key.group_kind() == GroupKind::JOB && !object.body()["spec"]["ttlSecondsAfterFinished"].is_null()
}

fn subject(event: &Json) -> &str {
    text(&event["involvedObject"]["uid"])
}
