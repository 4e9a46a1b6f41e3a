//! `rerun`: what a manifest's Job does once it, or its pods, are gone.

use k8s::core::GroupKind;
use k8s::core::readiness::JobState;
use k8s::manager::Manager;
use k8s_terraform::outcome::{FAILED, UNFINISHED};
use serde_json::{Value as Json, json};
use tfplugin::{Attribute, Block, Call, Diagnostic, Type, Value};

use super::record;
use crate::resources::shared::manifests::id_of;
use crate::resources::shared::rerun::{self, Gone};

/// What the last refresh found to be gone: `job` or `pods`. Only the plan sees `rerun`, so only it can tell what
/// that means.
pub(super) const GONE: &str = "gone";

pub(super) fn declare(block: Block) -> Block {
    let gone = "For a Job that is kept in state, what the last refresh found to be gone: `job` or `pods`.";
    block.attribute("rerun", rerun::attribute()).attribute(GONE, Attribute::computed(Type::String, gone))
}

pub(super) fn validate(call: &Call, config: &Value) {
    rerun::validate(call, config);
    let id = id_of(&config["manifest"]);
    if !config["rerun"].is_null()
        && !id.api_version.is_empty()
        && !id.kind.is_empty()
        && id.group_kind() != GroupKind::JOB
    {
        call.report(
            Diagnostic::error("Invalid rerun", format!("It is for a Job, and this is a {}.", id.kind))
                .at("rerun"),
        );
    }
}

/// The state of an object that is gone, if there is a reason to remember it.
pub(super) fn when_gone(state: Value) -> Option<Value> {
    if record::id(&state).group_kind() != GroupKind::JOB || record::is_unread(&state) {
        return None;
    }
    // A Job that vanished before its outcome was seen must not simply run again.
    if let Some(wait) = state[UNFINISHED].as_str() {
        return (wait != FAILED).then_some(state);
    }
    (!state["rerun"].is_null() || has_ttl(&state)).then(|| state.with(GONE, "job"))
}

/// The attribute for a Job that exists. Its pods are looked for only if that can matter.
pub(super) async fn gone_pods(
    manager: &Manager<'_>,
    state: &Value,
    live: &Json,
) -> Result<Value, Diagnostic> {
    let had_pods = state["rerun"].as_str() == Some(rerun::WHEN_PODS_DELETED)
        && JobState::of(live) == JobState::Succeeded
        && live["status"]["succeeded"].as_i64() > Some(0);
    Ok((had_pods && !manager.has_pods(live).await?).then_some("pods").into())
}

pub(super) fn is_gone(state: &Value) -> bool {
    state[GONE].as_str() == Some("job")
}

/// Whether the plan has to replace a Job for what is gone.
pub(super) fn runs_again(prior: &Value, config: &Value) -> bool {
    let gone = prior[GONE].as_str().map(|_| if is_gone(prior) { Gone::Job } else { Gone::Pods });
    gone.is_some() && rerun::runs_again(gone, config, has_failed(prior))
}

pub(super) fn warn_of_rerun(call: &Call, prior: &Value, config: &Value) {
    if is_gone(prior) && config["rerun"].is_null() && has_ttl(prior) && !has_failed(prior) {
        call.report(rerun::expired(record::id(prior), "ttlSecondsAfterFinished"));
    }
}

fn has_ttl(state: &Value) -> bool {
    !state["object"]["spec"]["ttlSecondsAfterFinished"].is_null()
}

fn has_failed(state: &Value) -> bool {
    JobState::of(&json!({"status": state["status"].to_json()})) == JobState::Failed
}
