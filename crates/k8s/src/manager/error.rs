//! Why an operation on an object failed.

use std::collections::BTreeMap;

use operation::{Report, Stop};
use tfplugin::Diagnostic;

use crate::client::{self, Status};
use crate::core::ObjectRef;

/// Why an operation on an object failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The cluster refused, or could not be reached.
    #[error(transparent)]
    Client(#[from] client::Error),
    /// A create found an object under its name.
    #[error("It already exists. {}", match may_be_ours {
        true => "It has our field manager, so an apply that was killed may have made it, or another configuration. \
                 If it is this resource's, import it. Otherwise choose another name.",
        false => "Import it to manage it from here, or delete it, or choose another name.",
    })]
    AlreadyExists {
        /// The object.
        object: Box<ObjectRef>,
        /// Whether its field managers allow that we made it.
        may_be_ours: bool,
    },
    /// A create was sent, and nobody knows whether it was carried out. The object belongs in state.
    #[error("The request was sent, but no reply came, so the object may exist. {}", cause.explanation())]
    Unconfirmed {
        /// The object, under its generated name if it has one.
        object: Box<ObjectRef>,
        /// What became of the request.
        cause: client::Error,
    },
    /// The object to change no longer exists.
    #[error("{0} was deleted after the plan was made. Plan again to create it.")]
    Gone(Box<ObjectRef>),
    /// Another object has the name of the one to change.
    #[error(
        "{0} was deleted and made again after the plan was made, so it is not the object that the plan showed. It \
         was left as it is. Plan again to see how it differs."
    )]
    Recreated(Box<ObjectRef>),
    /// Managers that we may not overrule own these fields.
    #[error(
        "Other field managers own fields that would change:\n\n{}",
        .0.iter().map(|(field, manager)| format!("  {field} is held by {manager:?}\n")).collect::<String>()
    )]
    Conflict(BTreeMap<String, String>),
    /// An admission webhook that has to pass the write does not answer.
    #[error(
        "The admission webhook {name:?} does not answer, and nothing shows that it is starting. {}\n\nRepair it, or \
         remove its configuration. To go on waiting for it, write a limit in the `timeouts` block.",
        cause.explanation()
    )]
    WebhookDown {
        /// The webhook's name.
        name: String,
        /// The last refusal.
        cause: client::Error,
    },
    /// An object that has to go is still there.
    #[error("{}", Diagnostic::from(Report::clone(.0)).detail)]
    StillThere(Box<Report>),
}

impl Error {
    /// The client's error, if that is what this is.
    pub fn client(&self) -> Option<&client::Error> {
        if let Self::Client(error) = self { Some(error) } else { None }
    }

    /// The API server's refusal, if that is what this is.
    pub fn status(&self) -> Option<&Status> {
        self.client()?.status()
    }

    /// Whether a write may have been carried out without our hearing of it.
    pub fn is_in_doubt(&self) -> bool {
        match self {
            Self::Client(error) | Self::WebhookDown { cause: error, .. } => error.is_in_doubt(),
            other => matches!(other, Self::Unconfirmed { .. }),
        }
    }

    /// Whether Ctrl-C ended the operation.
    pub fn is_interrupted(&self) -> bool {
        matches!(self, Self::Client(cause) | Self::Unconfirmed { cause, .. } if cause.stop() == Some(Stop::Interrupted))
    }

    /// As the user should see it. `summary` is used where the error has none of its own that says more.
    pub fn diagnostic(&self, summary: impl Into<String>) -> Diagnostic {
        match self {
            Self::Client(error) if error.is_unauthorized() => error.clone().into(),
            Self::Client(error) => error.diagnostic(summary),
            Self::AlreadyExists { object, .. } => {
                Diagnostic::error(format!("Cannot create {object}: it already exists"), self.to_string())
            }
            Self::StillThere(report) => Report::clone(report).into(),
            _ => Diagnostic::error(summary, self.to_string()),
        }
    }
}
