//! What several kinds of resource do alike.

pub mod certificate;
pub mod cluster_flags;
pub mod cron_job;
pub mod default_labels;
pub mod dynamic;
pub mod handover;
pub mod hidden_json;
pub mod imported_secret;
pub mod job_outputs;
pub mod listing;
pub mod lookup;
pub mod manifests;
pub mod rerun;
pub mod stdout;
pub mod unconfirmed;
pub mod wait;
pub mod yaml_files;
