//! The manager's errors as a user of Terraform reads them, each with what to do next.

use k8s::core::readiness::WaitEnd;
use k8s::manager::{Error, WaitFailure};
use operation::Report;
use tfplugin::Diagnostic;

/// An error that can be shown to the user.
pub trait Diagnose {
    /// `summary` is used where the error has none of its own that says more.
    fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic;
}

impl Diagnose for Error {
    fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic {
        let detail = match self {
            Self::Client(error) if error.is_unauthorized() => return error.clone().into(),
            Self::Client(error) => return error.diagnostic(summary),
            Self::AlreadyExists { object, may_be_ours } => {
                let advice = match may_be_ours {
                    true => {
                        "It has our field manager, so an apply that was killed may have made it, or another \
                         configuration. If it is this resource's, import it. Otherwise choose another name."
                    }
                    false => "Import it to manage it from here, or delete it, or choose another name.",
                };
                let summary = format!("Cannot create {object}: it already exists");
                return Diagnostic::error(summary, format!("{self} {advice}"));
            }
            Self::StillDeleting(report) => {
                let advice = "The deletion goes on, and the object stays in state until it is gone. If it only needs \
                              longer, raise `delete` in the `timeouts` block.";
                return Report::clone(report).advice(advice).into();
            }
            Self::NameInUse(report) => {
                let advice = "A new object cannot have its name until it is gone. Nothing was created. If it only \
                              needs longer, raise `create` in the `timeouts` block.";
                return Report::clone(report).advice(advice).into();
            }
            Self::Gone(object) => {
                format!("{object} was deleted after the plan was made. Plan again to create it.")
            }
            Self::Recreated(object) => format!(
                "{object} was deleted and made again after the plan was made, so it is not the object that the plan \
                 showed. It was left as it is. Plan again to see how it differs."
            ),
            Self::WebhookDown { .. } => format!(
                "{self}\n\nRepair it, or remove its configuration. To go on waiting for it, write a limit in the \
                 `timeouts` block."
            ),
            Self::Unconfirmed { .. } | Self::Conflict(_) => self.to_string(),
        };
        Diagnostic::error(summary, detail)
    }
}

/// The report of a wait that did not reach its goal.
pub fn wait_report(failure: WaitFailure) -> Report {
    wait_report_with(failure, "raise the limit in the `timeouts` block")
}

/// The same, for a resource that has its own way to allow more time.
pub(crate) fn wait_report_with(failure: WaitFailure, how_to_wait_longer: &str) -> Report {
    match failure.end {
        WaitEnd::TimedOut if !failure.is_stuck => {
            failure.report.advice(format!("If it only needs longer, {how_to_wait_longer}."))
        }
        _ => failure.report,
    }
}
