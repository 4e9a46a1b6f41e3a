//! Waits for a cluster to be running, and says why it is not.

use operation::{Deadline, Report, WaitLog};

use crate::api::clusters::Cluster;
use crate::api::json::Lenient;
use crate::api::{self, Api, Error, SETTLING_TIME};

/// Why a change did not come about.
pub enum Problem {
    Call(Error),
    Gone,
    /// What went wrong, and the record that may say why.
    Ended(String, Cluster),
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Call(error)
    }
}

impl Problem {
    pub fn report(&self, api: &Api, summary: String) -> Report {
        match self {
            Self::Call(error) => error.report(summary),
            Self::Gone => Report::new(summary, "The cluster no longer exists."),
            Self::Ended(what, cluster) => {
                let said =
                    |(label, field)| Some(format!("\n  {label}: {}", api.mask(&cluster.0.text(field)?)));
                let reasons: String =
                    [("Reason", "errorInfo"), ("Stage", "stageDesc")].into_iter().filter_map(said).collect();
                Report::new(summary, format!("{what}\n{reasons}"))
            }
        }
    }
}

/// A cluster's state as a sentence for the log.
pub fn in_words(api: &Api, cluster: &Cluster) -> String {
    let stage = cluster.0.text("stageDesc").filter(|_| cluster.is_changing());
    let stage = stage.map(|stage| format!(": {}", api.mask(&stage))).unwrap_or_default();
    format!("MRS cluster {} is {}{stage}", cluster.name(), cluster.state().replace('-', " "))
}

/// Waits until the cluster is running. A cluster that `is_new` may not be readable at once.
pub async fn until_running(api: &Api<'_>, id: &str, is_new: bool) -> Result<Cluster, Problem> {
    let appearing = Deadline::grace(SETTLING_TIME);
    let mut log = None;
    let mut pauses = api::polling();
    loop {
        let mut last = None;
        match api.retrying_until_deadline().cluster_record(id).await {
            Ok(Some(cluster)) => {
                // A cluster that is running at the first poll was not waited for.
                if log.is_some() || cluster.state() != "running" {
                    log.get_or_insert_with(WaitLog::default).report(&in_words(api, &cluster));
                }
                match cluster.state().as_str() {
                    "running" => return Ok(cluster),
                    state @ ("failed" | "abnormal" | "frozen" | "terminating" | "terminated") => {
                        return Err(Problem::Ended(
                            format!("Cluster {id} is {state}, not running."),
                            cluster,
                        ));
                    }
                    _ => {}
                }
            }
            Ok(None) if is_new && appearing.check().is_ok() => {}
            Ok(None) => return Err(Problem::Gone),
            Err(error) if error.is_inconclusive() => last = Some(error),
            Err(error) => return Err(error.into()),
        }
        api.pause(&mut pauses, last).await?;
    }
}
