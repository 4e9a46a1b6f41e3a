//! Whole operations on one object. Each rule about creating, updating, deleting or waiting is written here, once.
//!
//! Results are data. What they mean for state is the caller's business.

mod admission_changes;
mod certificate;
mod context;
mod create;
mod cron_job;
mod data;
mod delete;
mod diff;
mod dry_run;
mod error;
mod goals;
mod handover;
mod locate;
mod missing_kind;
mod partial;
mod pod_observer;
mod replace;
mod restart;
mod retry;
mod taints;
mod update;
mod wait;

pub use self::admission_changes::AdmissionChanges;
pub use self::certificate::CertificateError;
pub use self::context::{Manager, Settings, Types};
pub use self::create::Create;
pub(crate) use self::create::generated_name;
pub use self::cron_job::ManualJob;
pub use self::diff::{Diff, Drift, Stored};
pub use self::dry_run::{Finding, Refusal};
pub use self::error::Error;
pub use self::goals::Goals;
pub use self::handover::Created;
pub use self::missing_kind::MissingKind;
pub use self::partial::OwnedFields;
pub use self::restart::restart_obstacle;
pub use self::update::Update;
pub use self::wait::WaitFailure;
