//! Why an operation on an object failed.

use std::collections::BTreeMap;

use base::{Diagnostic, Report, Stop};

use crate::client::{self, Status};
use crate::core::ObjectRef;

/// Why an operation on an object failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The cluster refused, or could not be reached.
    #[error(transparent)]
    Client(#[from] client::Error),
    /// A create found an object under its name.
    #[error("It already exists.")]
    AlreadyExists {
        /// The object.
        object: Box<ObjectRef>,
        /// Whether its field managers allow that we made it.
        may_be_ours: bool,
    },
    /// A create was sent, and nobody knows whether it was carried out.
    #[error("The request was sent, but no reply came, so the object may exist. {}", cause.explanation())]
    Unconfirmed {
        /// The object, under its generated name if it has one.
        object: Box<ObjectRef>,
        /// What became of the request.
        cause: client::Error,
    },
    /// The object to change no longer exists.
    #[error("{0} was deleted.")]
    Gone(Box<ObjectRef>),
    /// Another object has the name of the one to change.
    #[error("{0} was deleted and made again.")]
    Recreated(Box<ObjectRef>),
    /// Managers that we may not overrule own these fields.
    #[error(
        "Other field managers own fields that would change:\n\n{}",
        .0.iter().map(|(field, manager)| format!("  {field} is held by {manager:?}\n")).collect::<String>()
    )]
    Conflict(BTreeMap<String, String>),
    /// An admission webhook that has to pass the write does not answer.
    #[error(
        "The admission webhook {name:?} does not answer, and nothing shows that it is starting. {}",
        cause.explanation()
    )]
    WebhookDown {
        /// The webhook's name.
        name: String,
        /// The last refusal.
        cause: client::Error,
    },
    /// An object that was deleted is still there.
    #[error("{}", Diagnostic::from(Report::clone(.0)).detail)]
    StillDeleting(Box<Report>),
    /// An object that is being deleted, or a pod of it, still has the name of the one to create.
    #[error("{}", Diagnostic::from(Report::clone(.0)).detail)]
    NameInUse(Box<Report>),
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
}
