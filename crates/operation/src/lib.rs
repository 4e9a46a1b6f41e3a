//! What the resources of all providers do alike: the `timeouts` block, the life of a run, and replacements.

mod replacement;
mod run;
mod timeouts;

pub use base::{
    Backoff, BadDuration, Deadline, GaveUp, LOG_LINES, Report, Stop, Transient, WaitLog, format_duration,
    parse_duration, printable, retry,
};
pub use replacement::{Claims, Protections, Successor, digest};
pub use run::{Ending, Next, Outcome, Phase, conclude};
pub use timeouts::{Operation, Timeouts};
