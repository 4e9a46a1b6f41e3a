//! Starts a job exactly once, through whichever API the cluster has.

use std::collections::BTreeSet;
use std::time::Duration;

use operation::Report;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic};

use super::doubt::{Doubt, Finding};
use super::spec::Spec;
use crate::api::clusters::Cluster;
use crate::api::jobs::{Job, Jobs, Submitted, Version};
use crate::api::json::Lenient;
use crate::api::{self, Error, MOST_SENDS, Meaning, SentAt};

/// How long a synced user may still be refused. A change of policy takes five minutes to count.
const SYNC_SETTLING_TIME: Duration = Duration::from_secs(6 * 60);

/// What came of a submission that MRS did not refuse.
pub enum Sent {
    Started {
        id: String,
    },
    /// The submission failed, but left the record of a job that will never run.
    Failed {
        id: String,
        reason: String,
    },
    /// The job may or may not have started.
    InDoubt {
        doubt: Doubt,
        reason: String,
    },
}

/// The outcome of a submission, and the API that it went to.
type Started = (Version, Sent);

enum Unsent {
    /// No job was started.
    Refused(Error),
    /// No job was started, and the report says why.
    Reported(Report),
}

pub struct Submission<'a> {
    pub call: &'a Call,
    /// The v2 API.
    pub jobs: Jobs<'a>,
    pub spec: &'a Spec,
    pub syncs_user: bool,
    /// The jobs of this name that this process has started. The list may not show them yet.
    pub namesakes: &'a BTreeSet<String>,
}

impl Submission<'_> {
    pub async fn run(&self) -> Result<Started, Diagnostic> {
        let body = self.spec.v2_request();
        match self.send(&self.jobs, &body).await {
            Err(Unsent::Refused(error)) if error.means(Meaning::V2Unavailable) => self.fall_back(error).await,
            Err(Unsent::Refused(error)) if error.means(Meaning::UserNotSynced) => {
                self.sync_and_send(error, &body).await
            }
            other => other.map_err(|unsent| self.failed(unsent)),
        }
    }

    /// Sends the job, and sends it again only once it is clear that the last one left no trace.
    async fn send(&self, jobs: &Jobs<'_>, body: &Json) -> Result<Started, Unsent> {
        let earlier: Option<BTreeSet<String>> = match jobs.named(&self.spec.name).await {
            Ok(listed) => Some(listed.iter().filter_map(Job::id).chain(self.namesakes.clone()).collect()),
            // The submission will give the better error, or succeed without the list.
            Err(Error::Refused(_)) => None,
            Err(error) => return Err(Unsent::Refused(error)),
        };
        let mut sends = 0;
        let sent = loop {
            sends += 1;
            let error = match jobs.submit(body).await {
                Ok(Submitted { id: Some(id), failure: None }) => break Sent::Started { id },
                Ok(Submitted { id: Some(id), failure: Some(reason) }) => break Sent::Failed { id, reason },
                Ok(Submitted { failure, .. }) => {
                    let reason =
                        format!("The submission ended as {}, with no job.", failure.unwrap_or_default());
                    return Err(Unsent::Reported(Report::new(self.summary(), reason)));
                }
                Err(error) => error,
            };
            let doubt = Doubt { earlier: earlier.clone(), sent_at: SentAt::now() };
            if error.means(Meaning::SubmissionFailed) {
                match doubt.look(jobs, self.spec).await {
                    Ok(Finding::Started(id)) => break Sent::Failed { id, reason: error.to_string() },
                    _ => return Err(Unsent::Refused(error)),
                }
            }
            if !error.is_ambiguous() {
                return Err(Unsent::Refused(error));
            }
            let retrying = Jobs { api: jobs.api.retrying_until_deadline(), ..jobs.clone() };
            match doubt.resolve(&retrying, self.spec).await {
                Finding::Started(id) => break Sent::Started { id },
                Finding::NotStarted if sends < MOST_SENDS && !error.is_from_mrs() => {
                    log::info!("MRS job {} did not start, so it is sent again: {error}", self.spec.name);
                }
                Finding::NotStarted => return Err(Unsent::Refused(error)),
                Finding::Unclear(why) => {
                    break Sent::InDoubt { doubt, reason: format!("When it was submitted, {error}\n{why}") };
                }
            }
        };
        Ok((jobs.version, sent))
    }

    async fn sync_and_send(&self, refusal: Error, body: &Json) -> Result<Started, Diagnostic> {
        let Jobs { api, cluster_id, .. } = &self.jobs;
        let by_hand = "In the MRS console, open the cluster and synchronise its IAM users.";
        if !self.syncs_user {
            let cure = "A Kerberos cluster takes jobs only from IAM users that were synced into it. The cure is \
                        `sync_iam_user = true`, which needs the permission mrs:cluster:syncUser.";
            let report = refusal.report(self.summary()).advice(format!("{cure} Or do it by hand. {by_hand}"));
            return Err(Diagnostic::from(report).at("sync_iam_user"));
        }

        let user = api.user_name().await;
        api.sync_user(cluster_id, user.as_deref()).await.map_err(|error| {
            let report = error.report(format!("Cannot sync the IAM user into cluster {cluster_id}"));
            let advice = format!("MRS refused the job with 0192. Syncing needs mrs:cluster:syncUser, and not every cloud has the call. {by_hand}");
            Diagnostic::from(report.advice(advice)).at("sync_iam_user")
        })?;
        if user.is_none() {
            let detail = "IAM would not say whose credentials these are. To sync one user only, set the provider's `user_name`.";
            self.call.report(
                Diagnostic::warning("All IAM users were synced into the cluster", detail).at("sync_iam_user"),
            );
        }

        let (settling, mut pauses) = (api.deadline.capped(SYNC_SETTLING_TIME), api::polling());
        loop {
            match self.send(&self.jobs, body).await {
                Err(Unsent::Refused(error)) if error.means(Meaning::UserNotSynced) => {
                    if let Err(stop) = settling.sleep(pauses.pause()).await {
                        if api.is_interrupted() {
                            return Err(self.failed(Unsent::Refused(stop.into())));
                        }
                        let synced =
                            user.map_or("All users were".to_owned(), |user| format!("The user {user} was"));
                        let advice = format!(
                            "{synced} synced, yet MRS still refuses. Check that the user is in a group with an MRS policy."
                        );
                        return Err(error.report(self.summary()).advice(advice).into());
                    }
                }
                Err(Unsent::Refused(error)) if error.means(Meaning::V2Unavailable) => {
                    return self.fall_back(error).await.map_err(|mut diagnostic| {
                        diagnostic.detail += &format!("\n\nBefore the IAM user was synced, {refusal}");
                        diagnostic
                    });
                }
                other => return other.map_err(|unsent| self.failed(unsent)),
            }
        }
    }

    async fn fall_back(&self, refusal: Error) -> Result<Started, Diagnostic> {
        let jobs = Jobs { version: Version::V1, ..self.jobs.clone() };
        let no_api = async |cluster: Option<&Cluster>, v1: String| {
            let security = jobs.api.without_retries().secure_communications(&jobs.cluster_id).await;
            no_api(self.summary(), &refusal, cluster, &v1, security)
        };
        let cluster = match jobs.api.cluster(&jobs.cluster_id).await {
            Ok(Some(cluster)) => cluster,
            Ok(None) => {
                return Err(no_api(None, "not tried, because the cluster is gone".into()).await.into());
            }
            Err(error) => {
                return Err(no_api(None, format!("not tried, because reading the cluster failed: {error}"))
                    .await
                    .into());
            }
        };
        let report = match self.spec.v1_request(&jobs.cluster_id) {
            _ if cluster.has_kerberos() != Some(false) => {
                no_api(Some(&cluster), "not tried, because it serves only clusters without Kerberos".into())
                    .await
            }
            Err(loss) => no_api(Some(&cluster), format!("not tried, because {loss}"))
                .await
                .advice("Or change the job, so that the v1.1 API can run it as written."),
            Ok(body) => match self.send(&jobs, &body).await {
                Ok(started) => return Ok(started),
                Err(Unsent::Reported(report)) => report,
                Err(Unsent::Refused(error)) => {
                    let report = no_api(Some(&cluster), error.to_string()).await;
                    error.advice().into_iter().fold(report, Report::advice)
                }
            },
        };
        Err(Diagnostic::from(report).at("cluster_id"))
    }

    fn failed(&self, unsent: Unsent) -> Diagnostic {
        match unsent {
            Unsent::Reported(report) => report.into(),
            Unsent::Refused(error) if error.means(Meaning::NoSuchCluster) => {
                Diagnostic::from(error.report(self.summary())).at("cluster_id")
            }
            Unsent::Refused(error) => error.report(self.summary()).into(),
        }
    }

    fn summary(&self) -> String {
        format!("Cannot submit MRS job {}", self.spec.name)
    }
}

/// Explains 0167 where the v1.1 API is no way round it.
fn no_api(
    summary: String,
    v2: &Error,
    cluster: Option<&Cluster>,
    v1: &str,
    security: Result<String, Error>,
) -> Report {
    let version = cluster.and_then(|cluster| cluster.0.text("clusterVersion")).unwrap_or("unknown".into());
    let kerberos = match cluster.and_then(Cluster::has_kerberos) {
        Some(true) => "on (safe_mode = true)",
        Some(false) => "off (safe_mode = false)",
        None => "unknown",
    };
    let major = version
        .split(|character: char| !character.is_ascii_digit())
        .find_map(|part| part.parse::<u32>().ok());
    let ways_out = if major >= Some(3) {
        "By its documents this version has the v2 job API and no v1.1, and no document gives a cure for 0167 here. \
         Open a support ticket with the details above if neither cause applies, or use a cluster of another version."
    } else {
        "The ways out: use a newer version that has the v2 job API (1.9.2 or a later 1.x, or 2.0.3 and later), or an \
         old version with Kerberos off (safe_mode = false), where the v1.1 API is used. Either needs a new cluster. \
         If this version should have v2, no document explains the refusal: open a support ticket."
    };
    let reason = format!(
        "The cluster does not offer the v2 job API.\n\n  Cluster version: {version}\n  Kerberos: {kerberos}\n  v2 API: {v2}\n  v1.1 API: {v1}"
    );
    let (status, is_off) = match security {
        Ok(status) => (format!("MRS reports the status {status:?}"), means_off(&status)),
        Err(error) => (format!("unknown, because {error}"), false),
    };
    let likelihood =
        if is_off { "They are off here, so turn them on first" } else { "Check that they are on" };
    Report::new(summary, format!("{reason}\n  Secure communications: {status}"))
        .advice(format!(
            "Two things turn job management off, and are possible causes. One is \"secure communications\" being off. \
             {likelihood}, on the cluster's Dashboard in the MRS console. The other is a cluster that has no Jobs tab \
             in the console, which takes no jobs through the API."
        ))
        .advice(ways_out)
}

/// The SDK does not list the statuses, so the error quotes the status and trusts only a plain word for off.
fn means_off(status: &str) -> bool {
    ["off", "false", "inactive", "disable", "disabled", "close", "closed", "unauthorized"]
        .contains(&status.to_lowercase().as_str())
}
