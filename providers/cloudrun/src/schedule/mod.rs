//! A job's `schedule` blocks. Each is a Cloud Scheduler job, called its trigger here, and a grant that lets it run
//! the job. Blocks are paired with state by their trigger's id, and may share a grant.
//!
//! `schedule_ids` and `schedule_grants` record what the blocks made or adopted, so that it can be removed whatever
//! becomes of a block. They are attributes because a replacement's delete gets its successor's private data.

mod adoption;
mod block;
mod conflicts;
mod cron;
mod schema;
mod sync;
mod trigger;

pub use self::block::{RECORDS, is_changed, plan, restore};
pub use self::schema::{add_to, validate};
use crate::run::Runner;

/// The schedules of one job, during one operation.
pub struct Schedules<'a>(pub &'a Runner<'a>);
