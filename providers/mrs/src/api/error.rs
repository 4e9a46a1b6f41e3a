//! Why a call gave no answer that we can use.

use operation::{Report, Stop};

use super::refusal::{Meaning, Refusal};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the service answered {0}")]
    Refused(Refusal),
    #[error("cannot connect to {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("cannot set up TLS with {host}: {cause}")]
    Untrusted { host: String, cause: String },
    #[error("no reply came from {host}: {cause}")]
    Lost { host: String, cause: String },
    #[error("the reply has no {0}")]
    Malformed(&'static str),
    #[error("{0:?} is not a valid id")]
    BadId(String),
    #[error("IAM has {found} projects named {name:?}")]
    Project { name: String, found: usize },
    #[error("the cluster's job API has no call that stops a job, so it had to end by itself")]
    CannotKill,
    #[error("the service answered with the result \"failed\", and gave no reason")]
    Failed,
    #[error("the nodes are prepaid, so MRS made order {0} and changes nothing until it is paid")]
    Unpaid(String),
    #[error("cannot sign in: {0}")]
    SignIn(Box<Error>),
    #[error("{stop}{}", .last.as_ref().map(|last| format!("; before that, {last}")).unwrap_or_default())]
    Stopped { stop: Stop, last: Option<Box<Error>> },
}

impl Error {
    /// The meaning of a refusal of the request itself.
    pub fn meaning(&self) -> Option<Meaning> {
        if let Self::Refused(refusal) = self { Some(refusal.meaning()) } else { None }
    }

    pub fn means(&self, meaning: Meaning) -> bool {
        self.meaning() == Some(meaning)
    }

    /// Whether the request may have been carried out all the same.
    pub fn is_ambiguous(&self) -> bool {
        matches!(self, Self::Lost { .. } | Self::Malformed(_)) || self.means(Meaning::Fault)
    }

    /// Whether it is a gateway's answer, or a garbled one, and so says nothing of what was asked about.
    pub fn is_inconclusive(&self) -> bool {
        let is_bare_404 = matches!(self, Self::Refused(Refusal { status: 404, code: None, .. }));
        is_bare_404 || self.means(Meaning::NoSuchRoute) || matches!(self, Self::Malformed(_))
    }

    /// Whether MRS itself gave this answer, so that asking again would get the same.
    pub fn is_from_mrs(&self) -> bool {
        matches!(self, Self::Refused(refusal) if refusal.is_unlisted_mrs_code())
    }

    /// Whether the user lacks the right to make the call.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Refused(Refusal { status: 401 | 403, .. }))
            && !self.means(Meaning::Unauthenticated)
    }

    /// Whether time ran out while the service was answering normally.
    pub fn is_plain_timeout(&self) -> bool {
        matches!(self, Self::Stopped { stop: Stop::TimedOut(_), last: None })
    }

    /// The error without the part that differs between two like replies.
    pub fn without_request_id(&self) -> Self {
        match self {
            Self::Refused(refusal) => Self::Refused(Refusal { request_id: None, ..refusal.clone() }),
            other => other.clone(),
        }
    }

    /// What failed, why, and what to do next.
    pub fn report(&self, summary: impl AsRef<str>) -> Report {
        let mut reason = self.to_string();
        if let Some(first) = reason.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        self.advice().into_iter().fold(Report::new(summary, reason), Report::advice)
    }

    pub fn advice(&self) -> Option<&'static str> {
        match self {
            Self::Refused(refusal) => refusal.advice(),
            Self::Unreachable { .. } | Self::Malformed(_) => {
                Some("Check the network, and the provider's `cloud`, `region` and `endpoints`.")
            }
            Self::Untrusted { .. } => {
                Some("If a private authority signed its certificate, set `cacert_file`.")
            }
            Self::CannotKill => Some("Stop it in the MRS console, or allow longer in `timeouts`."),
            Self::Failed => Some("Look at the cluster's operation log in the MRS console."),
            Self::Unpaid(_) => Some("Pay or cancel the order in the billing console before the next apply."),
            Self::Project { .. } => Some("Check the provider's `region`, or set `project_id`."),
            Self::SignIn(cause) | Self::Stopped { last: Some(cause), .. } => cause.advice(),
            Self::Stopped { stop: Stop::TimedOut(_), .. } => Some("Allow longer in `timeouts`."),
            Self::Lost { .. } | Self::BadId(_) | Self::Stopped { .. } => None,
        }
    }
}

impl From<Stop> for Error {
    fn from(stop: Stop) -> Self {
        Self::Stopped { stop, last: None }
    }
}
