//! The table of a job's fields, which `cargo xtask generate-cloudrun` makes.

use std::sync::LazyLock;

use shape::Table;

/// A unit test checks that the file parses.
pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../tables/job.json")).unwrap_or_default());

/// The maps that other tools write to as well.
pub const SHARED_MAPS: [&str; 2] = ["labels", "annotations"];
