//! Waiting for the objects of one wave.

use std::collections::HashMap;
use std::time::Duration;

use k8s::core::field_path::pointer;
use k8s::core::json::uid;
use k8s::core::readiness::{self, Condition, ExpectedStatus, Goal, WaitEnd};
use k8s::core::{ApiKind, GroupKind};
use k8s::manager::Manager;
use k8s_terraform::wait_report;
use operation::Deadline;
use serde_json::Value as Json;
use tfplugin::Diagnostic;

use super::desired::Object;
use super::inventory::Status;
use super::key::Key;
use super::parallel::{self, WATCHES};
use super::release::Release;
use super::write::Written;

/// How long a controller gets to write a first status, where nothing says that it will.
const FIRST_STATUS: Duration = Duration::from_secs(3);
/// For one look at an object whose turn comes after the deadline.
const LAST_LOOK: Duration = Duration::from_secs(5);

/// An object that was written, and has to be waited for.
pub(super) struct Awaited<'a> {
    pub object: &'a Object,
    pub key: Key,
    pub written: Written,
}

/// Whether an object is ready with no more than the reply to its write.
pub(super) fn is_ready_at_once(live: &Json) -> bool {
    let kind = GroupKind::of(live);
    // A suspended Job waits for a queue or a person.
    let is_suspended = kind == GroupKind::JOB && live["spec"]["suspend"] == true;
    kind.is_built_in() && (!readiness::has_rule(kind) || is_suspended || Goal::ready().is_met(live))
}

/// Waits for all of them, and gives each one's status and the report of its failure.
pub(super) async fn all<'a>(
    release: Release<'a>,
    awaited: Vec<Awaited<'a>>,
) -> Vec<(Key, Status, Option<Diagnostic>)> {
    let manager = release.manager;
    let (mut expected, mut goals) = (HashMap::new(), Vec::new());
    let mut lacks_status = false;
    for each in awaited {
        let (kind, live) = (&each.written.place.kind, &each.written.live);
        let goal = match kind.group_kind() {
            GroupKind::CLAIM if awaits_consumer(manager, live).await => Goal::default(),
            built_in if built_in.is_built_in() => Goal::ready(),
            _ => {
                if !expected.contains_key(kind) {
                    expected.insert(kind.clone(), expected_status(manager, kind).await);
                }
                let expected = expected.get(kind).copied().unwrap_or(ExpectedStatus::None);
                lacks_status |= expected == ExpectedStatus::Unknown && live["status"].is_null();
                custom_goal(expected)
            }
        };
        let may_get_status = expected.get(kind) == Some(&ExpectedStatus::Unknown);
        goals.push((each, goal, may_get_status));
    }
    if lacks_status {
        // If the deadline passes meanwhile, each wait says so.
        let _ = manager.deadline.sleep(FIRST_STATUS).await;
    }
    parallel::each(WATCHES, goals, |(each, goal, looks_again)| one(release, each, goal, looks_again)).await
}

fn custom_goal(expected: ExpectedStatus) -> Goal {
    let conditions = match expected {
        ExpectedStatus::Condition(kind) => vec![Condition { kind: kind.into(), status: "True".into() }],
        ExpectedStatus::None | ExpectedStatus::Unknown => Vec::new(),
    };
    Goal { standard_conditions: true, conditions, ..Goal::default() }
}

async fn one(
    release: Release<'_>,
    awaited: Awaited<'_>,
    goal: Goal,
    looks_again: bool,
) -> (Key, Status, Option<Diagnostic>) {
    let (Awaited { object, key, written: Written { place, mut live, before } }, manager) =
        (awaited, release.manager);
    let is_overdue = manager.deadline.check().is_err() && !manager.call.cancellation().is_cancelled();
    if (looks_again || is_overdue)
        && let Ok(Some(now)) = manager.until(Deadline::new(manager.call, LAST_LOOK)).get(&place).await
        && uid(&now) == uid(&live)
    {
        live = now;
    }
    let mut configured = [before, object.body()];
    for computed in release.options.computed(&key, &configured[1], &live) {
        let fields = configured.iter_mut().filter_map(|fields| fields.pointer_mut(&pointer(&computed)));
        fields.for_each(|field| *field = Json::Null);
    }
    let is_run = object.record.run.is_some();
    let goal = match key.group_kind() {
        GroupKind::POD if is_run => Goal { phases: vec!["Succeeded".into()], ..Goal::default() },
        _ => goal,
    };
    match manager.wait(&place, &live, &goal, configured.each_ref()).await {
        Ok(_) => (key, if is_run { Status::Finished } else { Status::Applied }, None),
        Err(failure) => {
            let status =
                if is_run && failure.end == WaitEnd::Failed { Status::Failed } else { Status::Pending };
            (key, status, Some(release.about(object, wait_report(*failure).into())))
        }
    }
}

/// Whether a claim is bound only once a pod uses it. If its class may not be read, that has to be assumed.
async fn awaits_consumer(manager: &Manager<'_>, claim: &Json) -> bool {
    let Some(class) = claim["spec"]["storageClassName"].as_str().filter(|class| !class.is_empty()) else {
        return false;
    };
    match manager
        .get(&ApiKind::new("storage.k8s.io/v1", "StorageClass", "storageclasses", false).object("", class))
        .await
    {
        Ok(class) => class.is_some_and(|class| class["volumeBindingMode"] == "WaitForFirstConsumer"),
        Err(error) => error.is_forbidden(),
    }
}

async fn expected_status(manager: &Manager<'_>, kind: &ApiKind) -> ExpectedStatus {
    let definitions =
        ApiKind::new("apiextensions.k8s.io/v1", GroupKind::CRD.1, "customresourcedefinitions", false);
    match manager.get(&definitions.object("", &format!("{}.{}", kind.plural, kind.group))).await {
        Ok(Some(definition)) => ExpectedStatus::of(&definition, &kind.version),
        _ => ExpectedStatus::Unknown,
    }
}
