//! What the plugin server and the API clients share: Ctrl-C and deadlines, retries, paths to fields, and what the
//! user is told. It knows neither the plugin protocol nor any API.

mod call;
mod deadline;
mod diagnostic;
mod duration;
mod path;
mod report;
mod retry;
mod text;
mod wait_log;

pub use call::Call;
pub use deadline::{Deadline, Stop};
pub use diagnostic::{Diagnostic, Severity};
pub use duration::{BadDuration, format_duration, parse_duration};
pub use path::{Path, Step};
pub use report::{LOG_LINES, Report, printable};
pub use retry::{Backoff, GaveUp, Transient, retry};
pub use text::{UNKNOWN, nfc};
pub use wait_log::WaitLog;
