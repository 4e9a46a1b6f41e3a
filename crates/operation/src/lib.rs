//! What the resources of all providers do alike: the `timeouts` block, and the life of a run.

mod run;
mod timeouts;

pub use base::{
    Backoff, BadDuration, Deadline, GaveUp, LOG_LINES, Report, Stop, Transient, WaitLog, format_duration,
    parse_duration, printable, retry,
};
pub use run::{Ending, Next, Outcome, Phase, conclude};
pub use timeouts::{Operation, Timeouts};
