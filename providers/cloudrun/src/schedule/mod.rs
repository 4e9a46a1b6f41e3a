//! A job's `schedule` block: a Cloud Scheduler job, called the trigger here, and a grant that lets it run the job.
//!
//! `schedule_id` and `schedule_grants` record what the block made or adopted, so that it can be removed whatever
//! becomes of the block. They are attributes because a replacement's delete gets its successor's private data.

mod block;
mod conflicts;
mod cron;
mod schema;
mod sync;
mod trigger;

pub use self::block::{is_changed, plan, restore};
pub use self::conflicts::warn_of_conflicts;
pub use self::schema::{add_to, validate};
pub use self::sync::{check_name, converge, import, refresh, remove_trigger};
