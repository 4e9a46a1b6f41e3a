//! A destroy, and the delete half of a replacement.
//!
//! The two are told apart by the private data, which the CLI takes from the plan for the successor.

use k8s::applier::{Dialect, Key, Reason, Record};
use k8s_terraform::outcome::UNFINISHED;
use k8s_terraform::sets::{Masking, warn_of_deleted_crds};
use tfplugin::{Call, Diagnostic, State};

use super::context::Context;
use super::dialect::{ReleaseDialect, is_hook};
use super::plan::{Intent, Work};
use super::schema;
use super::state::{self, INSTALL, Known};
use crate::schema::is_set;

/// For the plan of a destroy.
pub fn warn(call: &Call, state: &State) {
    let (views, dialect) =
        (Known::load(&state.private).views(&state.value), ReleaseDialect::of(&state.value));
    let ordinary = views.0.iter().filter(|(_, view)| !is_hook(view));
    let deleted: Vec<_> = ordinary
        .map(|(name, view)| (Key::from(name.as_str()), view))
        .filter(|(key, view)| !dialect.keeps(key, view))
        .collect();
    warn_of_deleted_crds(call, deleted.iter().map(|(key, _)| key));
}

pub async fn destroy(context: &Context<'_>, state: &State) -> Result<(), Diagnostic> {
    let has_namesake = match Intent::load(&state.private).map(|intent| intent.work) {
        Some(Work::Install { id }) => id.is_none_or(|id| id == schema::qualified_name(&state.value)),
        _ => false,
    };
    if has_namesake && state.value[UNFINISHED].as_str() == Some(INSTALL) {
        let detail =
            "Its install did not finish, so nothing was deleted. The new install goes on from there.";
        context.call().report(Diagnostic::warning("The release's objects stay", detail));
        return Ok(());
    }
    let (record, loaded) = context.open().await?;
    let Some((mut record, (newest, set))) = record.zip(loaded.newest()) else { return Ok(()) };
    let known = Known::load(&state.private);
    if (has_namesake && !state::describes(&state.value, newest)) || known.is_displaced(&record.progress) {
        let detail = "A replacement, or another resource with `upgrade_install`, has upgraded it since. It stays installed.";
        context.call().report(Diagnostic::warning("The release has been taken over", detail));
        return Ok(());
    }
    let masking = known.masking_for_errors(&state.value, (newest, set));
    let dialect = &ReleaseDialect::of(&state.value).with(loaded.deployed_set(), None);
    let reason = if has_namesake { Reason::Replace } else { Reason::Destroy };
    uninstall(context, dialect, &mut record, &masking, reason).await
}

/// Runs the hooks, and deletes the objects and every revision of a record that is open.
pub async fn uninstall(
    context: &Context<'_>,
    dialect: &ReleaseDialect,
    record: &mut Record,
    masking: &Masking,
    reason: Reason,
) -> Result<(), Diagnostic> {
    if is_set(context.arguments, "disable_webhooks") {
        record.content.hooks.clear();
    }
    let changes = context.applier(dialect).destroy(Some(&context.history), record, reason).await;
    context.reporter(masking).report(changes)
}
