//! The course of one wait, as a function of the states that the object goes through.

use base::Path;
use serde_json::Value as Json;

use super::{Goal, Readiness};
use crate::core::diagnosis::deletion::describe_termination;
use crate::core::json::{is_terminating, uid};
use crate::core::{GroupKind, drift};

/// What ended a wait short of its goal.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum WaitEnd {
    /// The object cannot heal.
    Failed,
    /// The time ran out.
    TimedOut,
    /// The user pressed Ctrl-C.
    Interrupted,
    /// The object was deleted.
    Vanished,
    /// Someone changed fields that were written, as a rollback does.
    Overwritten,
    /// The cluster would not show the object.
    WatchFailed,
}

/// A wait, as far as it has come.
pub struct Progress<'a> {
    goal: &'a Goal,
    /// The reply to the write.
    written: &'a Json,
    /// The configured fields before and after the write, which must stay as `written` has them.
    configured: [&'a Json; 2],
    last: Json,
    is_gone: bool,
}

impl<'a> Progress<'a> {
    /// A wait that starts from the reply to a write of the `configured` fields.
    pub fn new(goal: &'a Goal, written: &'a Json, configured: [&'a Json; 2]) -> Self {
        Self { goal, written, configured, last: written.clone(), is_gone: false }
    }

    /// Takes the object's next state, or `None` if it is gone.
    pub fn observe(&mut self, next: Option<Json>) {
        match next.filter(|next| uid(next) == uid(self.written)) {
            Some(next) => self.last = next,
            None => self.is_gone = true,
        }
    }

    /// What is still awaited, in words; `None` once the goal is met. An error ends the wait, for that reason.
    pub fn pending(&self) -> Result<Option<String>, (WaitEnd, String)> {
        match self.goal.judge(&self.last, self.written) {
            Readiness::Waiting(state) if self.is_gone => {
                Err((WaitEnd::Vanished, format!("when it was last seen, {state}")))
            }
            Readiness::Waiting(state) => Ok(Some(state)),
            Readiness::Failed(reason) => Err(self.overwrite().unwrap_or((WaitEnd::Failed, reason))),
            // A run that has succeeded has done its work, whatever becomes of its object.
            Readiness::Ready if is_terminating(&self.last) && !self.is_run() => {
                Err((WaitEnd::Vanished, describe_termination(&self.last).unwrap_or_default()))
            }
            Readiness::Ready => self.overwrite().map_or(Ok(None), Err),
        }
    }

    /// Says who has changed what was written, if anyone has. A queue may adjust a Job until it starts.
    pub fn overwrite(&self) -> Option<(WaitEnd, String)> {
        let changes = if self.is_run() {
            Vec::new()
        } else {
            drift::overwritten(self.configured, self.written, &self.last)
        };
        let line = |(path, manager): &(Path, Option<String>)| match manager {
            Some(manager) => format!("\n  {path}, by {manager:?}"),
            None => format!("\n  {path}"),
        };
        let lines: String = changes.iter().map(line).collect();
        (!changes.is_empty()).then(|| {
            (
                WaitEnd::Overwritten,
                format!("these fields no longer have the values that were written:\n{lines}"),
            )
        })
    }

    /// The object as it was last seen.
    pub fn into_last(self) -> Json {
        self.last
    }

    fn is_run(&self) -> bool {
        GroupKind::of(self.written) == GroupKind::JOB || self.last["status"]["phase"] == "Succeeded"
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A Deployment of one replica. Its controller has seen generation `observed`.
    fn deployment(generation: u8, image: &str, observed: u8, available: u8) -> Json {
        let fields = json!({"f:spec": {"f:image": {}}});
        let manager = if image == "new" { "Windlass" } else { "kubectl" };
        json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"uid": "a", "generation": generation, "managedFields": [{"manager": manager, "fieldsV1": fields}]},
            "spec": {"replicas": 1, "image": image},
            "status": {"observedGeneration": observed, "replicas": 1, "updatedReplicas": 1, "availableReplicas": available},
        })
    }

    fn with(mut object: Json, pointer: &str, value: Json) -> Option<Json> {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        object.pointer_mut(parent).unwrap()[name] = value;
        Some(object)
    }

    /// How many events the wait takes, and how it ends.
    fn run(written: &Json, events: Vec<Option<Json>>) -> (usize, Result<(), (WaitEnd, String)>) {
        let (goal, configured) = (Goal::ready(), json!({"spec": written["spec"]}));
        let mut progress = Progress::new(&goal, written, [&Json::Null, &configured]);
        for (index, event) in events.into_iter().enumerate() {
            assert!(progress.pending().unwrap().is_some());
            progress.observe(event);
            match progress.pending() {
                Ok(Some(_)) => {}
                ended => return (index + 1, ended.map(drop)),
            }
        }
        panic!("the wait never ended");
    }

    #[test]
    fn the_status_of_the_last_rollout_does_not_pass_however_often_it_is_repeated() {
        let (stale, ready) = (deployment(2, "new", 1, 1), deployment(2, "new", 2, 1));
        let events = [&stale, &stale, &deployment(2, "new", 2, 0), &ready].map(|each| Some(each.clone()));
        assert_eq!(run(&stale, events.into()), (4, Ok(())));
    }

    #[test]
    fn a_rollback_is_an_error_that_names_who_did_it() {
        let events = vec![Some(deployment(3, "old", 2, 0)), Some(deployment(3, "old", 3, 1))];
        let (_, Err((end, reason))) = run(&deployment(2, "new", 1, 1), events) else { panic!() };
        assert_eq!(end, WaitEnd::Overwritten);
        assert!(reason.ends_with("spec.image, by \"kubectl\""), "{reason}");
    }

    #[test]
    fn a_change_that_is_undone_or_is_an_autoscalers_passes() {
        let written = deployment(2, "new", 1, 1);
        assert_eq!(
            run(&written, vec![Some(deployment(3, "old", 2, 0)), Some(deployment(4, "new", 4, 1))]),
            (2, Ok(()))
        );
        let mut scaled = deployment(3, "new", 3, 0);
        scaled["spec"]["replicas"] = 0.into();
        scaled["status"] = json!({"observedGeneration": 3});
        assert_eq!(run(&written, vec![Some(scaled)]), (1, Ok(())));
    }

    #[test]
    fn a_ready_namesake_and_a_ready_object_that_is_being_deleted_have_vanished() {
        let (written, ready) = (deployment(2, "new", 1, 1), deployment(2, "new", 2, 1));
        for event in [
            None,
            with(ready.clone(), "/metadata/uid", "b".into()),
            with(ready, "/metadata/deletionTimestamp", "now".into()),
        ] {
            assert_eq!(run(&written, vec![event]).1.unwrap_err().0, WaitEnd::Vanished);
        }
    }

    #[test]
    fn a_job_that_completes_as_its_ttl_deletes_it_has_succeeded() {
        let written = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"uid": "a"}, "spec": {"suspend": true}});
        let mut complete = written.clone();
        complete["spec"]["suspend"] = false.into();
        complete["status"] = json!({"conditions": [{"type": "Complete", "status": "True"}]});
        let events = vec![with(complete, "/metadata/deletionTimestamp", "now".into()), None];
        assert_eq!(run(&written, events), (1, Ok(())));
    }
}
