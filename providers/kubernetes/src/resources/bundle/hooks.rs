//! What is particular to hooks: when one runs again, and deleting it afterwards.

use k8s::core::data;
use k8s::core::json::{is_terminating, uid};
use k8s::core::ordering::asks_to_be_kept;
use tfplugin::Diagnostic;

use super::desired::Object;
use super::inventory::{Occasion, Record, Status};
use super::owner::Owner;
use super::release::{self, Release};
use super::step::{self, Action, Step};

/// The step for a hook whose turn has come. An apply that goes on from a failed one repeats no run that succeeded.
pub(super) async fn step(
    release: Release<'_>,
    hook: &Object,
    record: Option<&Record>,
    occasion: Occasion,
) -> Result<Step, Diagnostic> {
    // The same hook may run both before and after, and its record has only the later run.
    let has_started = |record: &&Record| {
        step::is_same_run(hook, record)
            && record.run.as_ref().is_some_and(|run| run.occasion >= Some(occasion))
    };
    let started = record.filter(has_started);
    let has_gone_on = |record: &Record| record.run.as_ref().is_some_and(|run| run.occasion > Some(occasion));
    if started.is_some_and(|record| record.status == Status::Finished || has_gone_on(record)) {
        return Ok(Action::Record.into());
    }
    let Some((place, live)) = release.manager.find(&hook.id).await?.filter(|(_, live)| !is_terminating(live))
    else {
        return Ok(step::for_absent(hook, started).into());
    };
    if !release.may_take(&hook.key, &live, record)
        && let Some(refusal) = release::refusals(&[(hook.key.clone(), Owner::of(&live))]).pop()
    {
        return Err(refusal);
    }
    // A run with our label that no record names was started by an apply that was killed.
    let is_unrecorded =
        Owner::of(&live).is_some() && record.is_none_or(|record| record.uid.as_deref() != uid(&live));
    let is_current = started.map_or(is_unrecorded, |record| record.status != Status::Failed);
    if hook.record.run.is_some() && !is_current {
        return Ok(Step { uid: uid(&live).map(Into::into), ..Action::Recreate(Vec::new()).into() });
    }
    let step = release.take_over(hook, &place, &live, None).await?;
    release.refusal(&hook.key, &step).map_or(Ok(step), Err)
}

/// Whether a hook's own policy has it deleted, now that its phase has ended.
pub(super) fn is_deleted(
    release: Release<'_>,
    object: &Object,
    record: &Record,
    has_phase_succeeded: bool,
) -> bool {
    let is_asked_for = object.placement.hook.as_ref().is_some_and(|hook| {
        if has_phase_succeeded {
            hook.deletes_on_success
        } else {
            hook.deletes_on_failure && record.status == Status::Failed
        }
    });
    let is_protected = || {
        let holds_data =
            data::may_hold_data(object.key.group_kind()) && object.key.group_kind().is_built_in();
        (holds_data && !release.options.allows_data_loss(&object.key))
            || release.options.keeps(&object.key)
            || asks_to_be_kept(&record.view())
    };
    is_asked_for && record.uid.is_some() && !is_protected()
}
