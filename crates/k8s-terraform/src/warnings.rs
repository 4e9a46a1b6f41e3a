//! The wording of what every resource for a whole object warns of.

use std::fmt::Display;

use k8s::core::data;
use k8s::core::drift::Addition;
use k8s::core::immutable::Replacement;
use k8s::core::{GroupKind, ObjectId};
use k8s::manager::{Error, Manager, Refusal};
use tfplugin::{Call, Diagnostic, Path, Severity};

use crate::Diagnose;

/// A warning names this many fields, and counts the rest.
const FIELDS_NAMED: usize = 20;

/// One indented line for each of some fields.
pub fn lines(fields: impl IntoIterator<Item = impl Display>) -> String {
    let mut fields = fields.into_iter();
    let named: String = fields.by_ref().take(FIELDS_NAMED).map(|field| format!("  {field}\n")).collect();
    match fields.count() {
        0 => named,
        more => format!("{named}  and {more} more\n"),
    }
}

/// For what others had added before this provider took the object over.
pub fn tolerated(call: &Call, object: impl Display, additions: &[Addition]) {
    if !additions.is_empty() {
        let detail = format!(
            "Someone added these to {object} before this version of the provider first saw it:\n\n{}\nThey stay, and \
             are not drift. To manage them, add them to the configuration. To be rid of them, remove them with kubectl.",
            lines(additions.iter().map(|addition| &addition.live_path))
        );
        call.report(Diagnostic::warning("Fields that were added earlier stay", detail));
    }
}

/// For drift that only a harmful replacement could undo.
pub fn withheld(call: &Call, object: impl Display, replacements: &[Replacement]) {
    if !replacements.is_empty() {
        let detail = format!(
            "Someone changed it, and Kubernetes cannot change it back in place:\n\n{}\nIt is left as it is, since \
             replacing it could lose data or run it again. Make the configuration match the object, or apply with \
             `-replace=` and the address of this resource.",
            lines(replacements)
        );
        call.report(Diagnostic::warning(format!("{object} differs from its configuration"), detail));
    }
}

/// For configured values that admission has changed. It is given once.
pub fn adjusted(call: &Call, object: impl Display, paths: &[Path]) {
    if !paths.is_empty() {
        let detail = format!(
            "An admission webhook or policy gave {object} other values than those configured for:\n\n{}\nPlans will \
             not show them as drift.",
            lines(paths)
        );
        call.report(Diagnostic::warning("The cluster adjusted configured values", detail));
    }
}

/// For configured values that the reply to a write lacks, with no adjustment to explain it. `source` is where they are.
pub fn not_stored(call: &Call, object: impl Display, paths: &[Path], source: &str) {
    if !paths.is_empty() {
        let detail = format!(
            "The cluster holds other values, or none, for:\n\n{}\nA webhook, another controller or a disabled feature \
             may be the cause. Every plan will show them until they are taken out of the {source} or ignored.",
            lines(paths)
        );
        call.report(Diagnostic::warning(format!("{object} differs from its {source}"), detail));
    }
}

/// For a Job that is in state with no outcome that an apply has seen, as after an import.
pub fn unwaited_job(call: &Call, job: impl Display, has_failed: bool) {
    let (summary, detail) = match has_failed {
        true => ("has failed", "To run it again, apply with `-replace=` and the address of this resource."),
        false => (
            "has not finished",
            "It was imported, so apply does not wait for it. A later plan says if it fails.",
        ),
    };
    call.report(Diagnostic::warning(format!("{job} {summary}"), detail));
}

/// For the plan that destroys a CRD.
pub fn destroyed(call: &Call, kind: GroupKind<'_>, object: impl Display) {
    if kind == GroupKind::CRD {
        let detail = "Kubernetes then deletes every object of its kind, in every namespace, whoever made it. To keep \
                      them, use a `removed` block with `destroy = false`.";
        call.report(Diagnostic::warning(format!("Destroying {object} deletes its objects"), detail));
    }
}

/// What a replacement of this kind costs, as a paragraph to append.
pub fn data_loss(kind: GroupKind<'_>) -> String {
    data::loss(kind).map(|loss| format!("\n\n{loss}")).unwrap_or_default()
}

/// A dry run's error, as a warning if the same run may cure it.
pub fn of_dry_run(refusal: &Refusal, object: impl Display, error: Diagnostic) -> Diagnostic {
    if refusal.is_fatal {
        return error;
    }
    let summary = format!("The cluster would refuse {object} as things stand");
    Diagnostic { severity: Severity::Warning, summary, ..error }
}

/// An error, with what to do about a conflict. `argument` is the one that overrules other managers.
pub fn with_conflict_advice(error: &Error, summary: String, argument: &str) -> Diagnostic {
    let mut diagnostic = error.diagnostic(summary);
    if matches!(error, Error::Conflict(_)) {
        diagnostic.detail += &format!(
            "\nIf they should keep those fields, take them out of the configuration. To overrule them, set {argument}."
        );
    }
    diagnostic
}

/// What to say of a kind that the cluster lacks, if anything.
pub async fn not_served(manager: &Manager<'_>, id: &ObjectId) -> Option<Diagnostic> {
    let missing = manager.missing_kind(id).await?;
    let detail = match (missing.lookalike, missing.other_version) {
        (Some(kind), _) => format!("Did you mean {kind}?"),
        (None, Some(version)) => format!("It serves that kind in {version}."),
        (None, None) => "Check the spelling and the version.".to_owned(),
    };
    let summary = format!("The cluster does not serve {} in {}", id.kind, id.api_version);
    Some(match missing.is_fatal {
        true => Diagnostic::error(summary, detail),
        false => {
            Diagnostic::warning(summary, detail + " The apply fails unless something adds the kind first.")
        }
    })
}

/// The severity of a mistake that something else in the same run might cure.
pub fn curable(manager: &Manager<'_>) -> Severity {
    if manager.settings.is_strict { Severity::Error } else { Severity::Warning }
}
