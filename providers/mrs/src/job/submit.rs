//! Starts a job exactly once, through whichever API the cluster has.

use std::collections::BTreeSet;
use std::time::Duration;

use runs::Report;
use serde_json::Value as Json;
use tfplugin::{Call, Diagnostic};

use super::spec::Spec;
use crate::api::clusters::Cluster;
use crate::api::jobs::{Job, Jobs, Submitted, Version};
use crate::api::json::Lenient;
use crate::api::{self, Api, Error, MOST_SENDS, Meaning};

/// How long a synced user may still be refused. A change of policy takes five minutes to count.
const SYNC_SETTLING_TIME: Duration = Duration::from_secs(6 * 60);

/// A job that exists.
pub struct Started {
    pub version: Version,
    pub id: String,
    /// Why it will never run, if its submission failed but left a record.
    pub failure: Option<String>,
}

enum Unsent {
    /// No job was started.
    Refused(Error),
    /// Says all that is known.
    Reported(Report),
}

pub struct Submission<'a> {
    pub call: &'a Call,
    /// The v2 API.
    pub jobs: Jobs<'a>,
    pub spec: &'a Spec,
    pub syncs_user: bool,
}

impl Submission<'_> {
    pub async fn run(&self) -> Result<Started, Diagnostic> {
        let _turn =
            self.jobs.turn(&self.spec.name).await.map_err(|error| self.failed(Unsent::Refused(error)))?;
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
        let started = |id, failure| Started { version: jobs.version, id, failure };
        let earlier: Option<BTreeSet<String>> = match jobs.named(&self.spec.name).await {
            Ok(earlier) => Some(earlier.iter().filter_map(Job::id).collect()),
            // The submission will give the better error, or succeed without the list.
            Err(Error::Refused(_)) => None,
            Err(error) => return Err(Unsent::Refused(error)),
        };
        let mut sends = 0;
        loop {
            sends += 1;
            let error = match jobs.submit(body).await {
                Ok(Submitted { id: Some(id), failure }) => return Ok(started(id, failure)),
                Ok(Submitted { failure, .. }) => {
                    let reason =
                        format!("The submission ended as {}, with no job.", failure.unwrap_or_default());
                    return Err(Unsent::Reported(Report::new(self.summary(), reason)));
                }
                Err(error) => error,
            };
            if error.means(Meaning::SubmissionFailed) {
                let found = self.newcomers(jobs, jobs.api.in_grace(), earlier.as_ref()).await.ok().flatten();
                let ours = found.and_then(|found| self.pick(&found, earlier.is_some()));
                return ours.map(|id| started(id, Some(error.to_string()))).ok_or(Unsent::Refused(error));
            }
            if !error.is_ambiguous() {
                return Err(Unsent::Refused(error));
            }
            // Someone else's job of this name may be listed before ours is.
            let candidates = async |api| {
                let found = self.newcomers(jobs, api, earlier.as_ref()).await?.unwrap_or_default();
                Ok(found.iter().any(|job| self.could_be_ours(job)).then_some(found))
            };
            let traced = match jobs.api.trace(&candidates).await {
                Ok(None) => self.newcomers(jobs, jobs.api.in_grace(), earlier.as_ref()).await,
                traced => traced,
            };
            match traced {
                Ok(None) if sends < MOST_SENDS && !error.is_from_mrs() => {
                    log::info!("the job was not started, so it is sent again: {error}")
                }
                Ok(None) => return Err(Unsent::Refused(error)),
                Ok(Some(found)) => {
                    let ours = self.pick(&found, earlier.is_some()).map(|id| started(id, None));
                    let ids = found.iter().filter_map(Job::id).collect::<Vec<_>>().join(", ");
                    return ours.ok_or_else(|| {
                        self.in_doubt(&error, &format!("It may be one of these jobs: {ids}"))
                    });
                }
                Err(search) => {
                    return Err(self.in_doubt(&error, &format!("Looking for the job failed too: {search}")));
                }
            }
        }
    }

    /// The jobs of our name that were not there before, if there are any.
    async fn newcomers(
        &self,
        jobs: &Jobs<'_>,
        api: Api<'_>,
        earlier: Option<&BTreeSet<String>>,
    ) -> Result<Option<Vec<Job>>, Error> {
        let mut found = Jobs { api, cluster_id: jobs.cluster_id.clone(), version: jobs.version }
            .named(&self.spec.name)
            .await?;
        found.retain(|job| job.id().is_some_and(|id| earlier.is_none_or(|earlier| !earlier.contains(&id))));
        Ok(Some(found).filter(|found| !found.is_empty()))
    }

    /// Ours, if exactly one job is known to be new and could be.
    fn pick(&self, found: &[Job], are_new: bool) -> Option<String> {
        match found.iter().filter(|job| self.could_be_ours(job)).collect::<Vec<_>>().as_slice() {
            [only] if are_new => only.id(),
            _ => None,
        }
    }

    /// False only if it echoes other arguments.
    fn could_be_ours(&self, job: &Job) -> bool {
        match Spec::from_record(&job.record) {
            Some(echo) if !(echo.program.is_empty() && echo.arguments.is_empty()) => {
                self.spec.could_be(&Spec { properties: self.spec.properties.clone(), ..echo })
            }
            _ => true,
        }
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
                    if settling.sleep(pauses.pause()).await.is_err() {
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
        let no_api = |cluster: Option<&Cluster>, v1: String| no_api(self.summary(), &refusal, cluster, &v1);
        let cluster = match jobs.api.cluster(&jobs.cluster_id).await {
            Ok(Some(cluster)) => cluster,
            Ok(None) => return Err(no_api(None, "not tried, because the cluster is gone".into()).into()),
            Err(error) => {
                return Err(
                    no_api(None, format!("not tried, because reading the cluster failed: {error}")).into()
                );
            }
        };
        let report = match self.spec.v1_request(&jobs.cluster_id) {
            _ if cluster.has_kerberos() != Some(false) => {
                no_api(Some(&cluster), "not tried, because it serves only clusters without Kerberos".into())
            }
            Err(loss) => no_api(Some(&cluster), format!("not tried, because {loss}"))
                .advice("Or change the job, so that the v1.1 API can run it as written."),
            Ok(body) => match self.send(&jobs, &body).await {
                Ok(started) => return Ok(started),
                Err(Unsent::Reported(report)) => report,
                Err(Unsent::Refused(error)) => {
                    error.advice().into_iter().fold(no_api(Some(&cluster), error.to_string()), Report::advice)
                }
            },
        };
        Err(Diagnostic::from(report).at("cluster_id"))
    }

    fn in_doubt(&self, error: &Error, finding: &str) -> Unsent {
        let summary = format!("MRS job {} may or may not have started", self.spec.name);
        Unsent::Reported(Report::new(summary, format!("When it was submitted, {error}\n{finding}")).advice(format!(
            "It was not sent again. Before the next apply, look at the cluster's jobs. If it is there, import it \
             with the id {}/JOB_ID, or it will run twice.",
            self.jobs.cluster_id
        )))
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
fn no_api(summary: String, v2: &Error, cluster: Option<&Cluster>, v1: &str) -> Report {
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
        "By its documents this version has the v2 job API and no v1.1, so no document explains 0167 here, and this \
         provider cannot cure it. Open a support ticket with the details above, or use a cluster of another version."
    } else {
        "The ways out: use a newer version that has the v2 job API (1.9.2 or a later 1.x, or 2.0.3 and later), or an \
         old version with Kerberos off (safe_mode = false), where the v1.1 API is used. Either needs a new cluster. \
         If this version should have v2, no document explains the refusal: open a support ticket."
    };
    let reason = format!(
        "The cluster does not offer the v2 job API.\n\n  Cluster version: {version}\n  Kerberos: {kerberos}\n  v2 API: {v2}\n  v1.1 API: {v1}"
    );
    Report::new(summary, reason).advice(ways_out)
}
