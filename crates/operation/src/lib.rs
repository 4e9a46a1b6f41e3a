//! What all the providers do alike: deadlines and Ctrl-C, retries, the life of a run, and the
//! report of one that failed.

mod deadline;
mod duration;
mod report;
mod retry;
mod run;
mod timeouts;
mod wait_log;

pub use deadline::{Deadline, Stop};
pub use duration::{BadDuration, format_duration, parse_duration};
pub use report::{LOG_LINES, Report, printable};
pub use retry::{Backoff, GaveUp, Transient, retry};
pub use run::{Ending, Next, Outcome, Phase, conclude};
pub use timeouts::{Operation, Timeouts};
pub use wait_log::WaitLog;
