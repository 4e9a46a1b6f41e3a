//! What "ready" means for an object of any kind, where the user has not said.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::Manager;
use crate::core::readiness::{self, Condition, ExpectedStatus, Goal, JobState};
use crate::core::{ApiKind, GroupKind};

/// Finds the goals of objects, and reads each CRD only once.
pub struct Goals<'a> {
    manager: &'a Manager<'a>,
    expected: HashMap<ApiKind, ExpectedStatus>,
}

impl<'a> Goals<'a> {
    /// Sends nothing yet.
    pub fn new(manager: &'a Manager<'a>) -> Self {
        Self { manager, expected: HashMap::new() }
    }

    /// The goal of an object that was just written.
    pub async fn of(&mut self, kind: &ApiKind, live: &Json) -> Goal {
        match kind.group_kind() {
            GroupKind::CLAIM if self.awaits_consumer(live).await => Goal::default(),
            // A suspended Job waits for a queue or a person.
            GroupKind::JOB if JobState::of(live) == JobState::Suspended => Goal::default(),
            built_in if built_in.is_built_in() => {
                Goal { ready: readiness::has_rule(built_in), ..Goal::default() }
            }
            _ if readiness::is_unreconciled(live) => Goal::default(),
            _ => {
                let conditions = match self.expected_status(kind).await {
                    ExpectedStatus::Condition(kind) => {
                        vec![Condition { kind: kind.into(), status: "True".into() }]
                    }
                    ExpectedStatus::None | ExpectedStatus::Unknown => Vec::new(),
                };
                Goal { standard_conditions: true, conditions, ..Goal::default() }
            }
        }
    }

    /// Whether a controller may yet give this custom resource a first status, though nothing says that it will.
    pub async fn may_get_status(&mut self, kind: &ApiKind, live: &Json) -> bool {
        !kind.group_kind().is_built_in()
            && live["status"].is_null()
            && self.expected_status(kind).await == ExpectedStatus::Unknown
    }

    /// Whether a claim is bound only once a pod uses it. If its class may not be read, that has to be assumed.
    async fn awaits_consumer(&self, claim: &Json) -> bool {
        let Some(class) = claim["spec"]["storageClassName"].as_str().filter(|class| !class.is_empty()) else {
            return false;
        };
        let classes = ApiKind::new("storage.k8s.io/v1", "StorageClass", "storageclasses", false);
        match self.manager.get(&classes.object("", class)).await {
            Ok(class) => class.is_some_and(|class| class["volumeBindingMode"] == "WaitForFirstConsumer"),
            Err(error) => error.is_forbidden(),
        }
    }

    async fn expected_status(&mut self, kind: &ApiKind) -> ExpectedStatus {
        if let Some(known) = self.expected.get(kind) {
            return *known;
        }
        let definition = ApiKind::definitions().object("", &format!("{}.{}", kind.plural, kind.group));
        let expected = match self.manager.get(&definition).await {
            Ok(Some(definition)) => ExpectedStatus::of(&definition, &kind.version),
            _ => ExpectedStatus::Unknown,
        };
        self.expected.insert(kind.clone(), expected);
        expected
    }
}
