//! What this process knows of the jobs that share a cluster and a name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tfplugin::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};

/// A [`History`] for each cluster and name.
#[derive(Default)]
pub struct Namesakes(Mutex<BTreeMap<[Value; 2], Arc<Mutex<History>>>>);

#[derive(Default)]
pub struct History {
    /// The ids of the jobs that were started.
    pub started: BTreeSet<String>,
    /// Whether a submission is in doubt. A further job could later be taken for that one.
    pub has_doubt: bool,
}

impl Namesakes {
    /// Lets one job of a name be submitted at a time, so that none takes another's run for its own.
    pub async fn lock(&self, job: &Value) -> OwnedMutexGuard<History> {
        let key = [job["cluster_id"].clone(), job["name"].clone()];
        let history = Arc::clone(self.0.lock().await.entry(key).or_default());
        history.lock_owned().await
    }
}
