//! The one mapping from how an operation ended to what is saved, what is tainted, and what the user is advised.
//!
//! The CLI taints whatever a failed create leaves in state, and the next apply then replaces it. So an interruption,
//! which is no failure, ends in a warning.

use k8s::core::readiness::WaitEnd;
use k8s::core::{GroupKind, ObjectRef};
use k8s::manager::WaitFailure;
use operation::{Ending, Phase};
use tfplugin::{Attribute, Call, Diagnostic, Failure, Severity, State, Type, Value};

use crate::wait_report;

/// The attribute that is set while the next apply has something to finish. Every plan clears it, which makes an
/// update of a plan that would be empty.
pub const UNFINISHED: &str = "unfinished_wait";
/// The next apply has to wait again.
pub const PENDING: &str = "pending";
/// A Job has failed, and has to run again.
pub const FAILED: &str = "failed";
/// A create got no reply. The fingerprint of its configuration follows.
pub const UNCONFIRMED: &str = "unconfirmed ";
/// The wait for a new run ended before the run did, and the run is on offer to the next create. A fingerprint follows.
pub const OFFERED: &str = "offered ";
/// The same, but the offer could not be written.
pub const ABANDONED: &str = "abandoned ";

/// The schema of [`UNFINISHED`].
pub fn unfinished_attribute() -> Attribute {
    let description = "Set while the next apply has something to finish: `pending` after a wait that did not \
                       succeed, `failed` for a Job that has to run again, `unconfirmed` after a create with no reply, \
                       `offered` or `abandoned` for a new Job that outlasted its wait.";
    Attribute::computed(Type::String, description)
}

/// For a resource whose create got no reply, the fingerprint of its configuration.
pub fn unconfirmed(state: &Value) -> Option<&str> {
    state[UNFINISHED].as_str()?.strip_prefix(UNCONFIRMED)
}

/// For a resource whose create ended with no outcome seen, the fingerprint of its configuration.
pub fn unfinished_create(state: &Value) -> Option<&str> {
    let text = state[UNFINISHED].as_str()?;
    [UNCONFIRMED, OFFERED, ABANDONED].into_iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// The result of an apply whose wait failed.
pub fn after_wait(
    call: &Call,
    object: &ObjectRef,
    phase: Phase,
    failure: WaitFailure,
    mut state: State,
) -> Result<State, Failure> {
    let (end, report) = (failure.end, wait_report(failure));
    let is_job = object.kind.group_kind() == GroupKind::JOB;
    state.value.set(UNFINISHED, if is_job && end == WaitEnd::Failed { FAILED } else { PENDING });
    if is_job {
        let ending = match end {
            WaitEnd::Failed => Ending::Failed(report),
            WaitEnd::Interrupted => Ending::Interrupted,
            WaitEnd::Vanished => Ending::Vanished,
            WaitEnd::TimedOut | WaitEnd::Overwritten | WaitEnd::WatchFailed => Ending::Abandoned(report),
        };
        return operation::conclude(call, &object.to_string(), phase, ending, state);
    }
    let advice = match (end, phase) {
        (WaitEnd::Interrupted, _) => {
            let detail = "It is saved in state, and the next apply waits for it again.";
            call.report(Diagnostic::warning(format!("Stopped waiting for {object}"), detail));
            return Ok(state);
        }
        (WaitEnd::Vanished, _) => "The next apply makes it again.",
        (_, Phase::Create) => {
            "It is kept in state, tainted, so the next apply replaces it. To wait again instead, `untaint` it."
        }
        (WaitEnd::Overwritten, Phase::Update) => {
            "The next plan shows the difference, and an apply writes it again."
        }
        (_, Phase::Update) => "The change was made. The next apply waits for it again.",
    };
    Err(Failure::keeping(state, report.advice(advice)))
}

/// The failure of a create that got no reply. `state` names the object, so that it cannot become an orphan.
pub fn unconfirmed_create(mut diagnostic: Diagnostic, fingerprint: &str, mut state: State) -> Failure {
    diagnostic.detail += "\n\nIt is saved in state, and the next apply finds out what happened.";
    state.value.set(UNFINISHED, format!("{UNCONFIRMED}{fingerprint}"));
    Failure::keeping(state, diagnostic)
}

/// Turns an [`unconfirmed_create`] into a warning if an interruption was its cause. The CLI stops all the same.
pub fn unless_interrupted(call: &Call, result: Result<State, Failure>) -> Result<State, Failure> {
    match result {
        Err(Failure { diagnostic, state: Some(state) })
            if call.cancellation().is_cancelled() && unconfirmed(&state.value).is_some() =>
        {
            call.report(Diagnostic { severity: Severity::Warning, ..diagnostic });
            Ok(*state)
        }
        other => other,
    }
}

/// The failure of an update that may have been carried out. A refresh may find the object as configured, and the
/// wait for it would then be forgotten.
pub fn update_in_doubt(mut diagnostic: Diagnostic, waits: bool, mut prior: State) -> Failure {
    diagnostic.detail += "\n\nThe change may have been made all the same. The next apply finds out.";
    if waits {
        prior.value.set(UNFINISHED, PENDING);
    }
    Failure::keeping(prior, diagnostic)
}

/// The error for an object that is gone before a resumed wait begins.
pub fn vanished(object: &ObjectRef) -> Diagnostic {
    Diagnostic::error(
        format!("{object} has vanished"),
        "It was removed before the wait for it ended, so its outcome is unknown. To make it again, apply with \
         `-replace=` and the address of this resource.",
    )
}

/// Adds to the error about an object that exists how to import it.
pub fn with_import_block(mut diagnostic: Diagnostic, type_name: &str, id: &str) -> Diagnostic {
    diagnostic.detail += &format!(
        "\n\nTo import it, add this, with the address of this resource:\n\n  import {{\n    to = {type_name}.NAME\n    \
         id = {id:?}\n  }}"
    );
    diagnostic
}
