//! Writing again while something that the write needs is still on its way: its namespace, its CRD or a webhook.
//!
//! The client retries faults of the connection. These are refusals, which only the cluster's state can explain.

use std::time::Duration;

use base::Backoff;
use tokio::time::Instant;

use super::{Error, Manager};
use crate::client::{self, Selection, Webhook};
use crate::core::diagnosis::pods;
use crate::core::{ApiKind, ObjectRef};

/// For a namespace that the same run may be making, and a CRD whose change every API server has yet to see.
const SETTLING: Duration = Duration::from_secs(5);

/// For a webhook with no sign of life. The same run may not have made its Service or its pods yet.
const WEBHOOK_GRACE: Duration = Duration::from_secs(50);

impl Manager<'_> {
    /// Runs `write` until it succeeds, or is refused for good.
    pub(crate) async fn retrying<T, F>(&self, object: &ObjectRef, write: impl Fn() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let mut backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(3));
        let (mut first_refusal, mut last_sign_of_life, mut last_webhook) = (None, None, None);
        loop {
            let error = match write().await {
                Err(Error::Client(error)) => error,
                outcome => return outcome,
            };
            if let Some(webhook) = error.status().and_then(client::Status::failed_webhook) {
                self.report_progress(&format!(
                    "{object}: waiting for the admission webhook {:?}",
                    webhook.name
                ));
                if self.has_timeout || self.is_starting(&webhook).await {
                    last_sign_of_life = None;
                }
                let down = Error::WebhookDown { name: webhook.name, cause: error };
                if last_sign_of_life.get_or_insert_with(Instant::now).elapsed() > WEBHOOK_GRACE {
                    return Err(down);
                }
                last_webhook = Some(down);
            } else if first_refusal.get_or_insert_with(Instant::now).elapsed() > SETTLING
                || !self.may_settle(&object.kind, &error)
            {
                let timed_out =
                    last_webhook.filter(|_| matches!(error.stop(), Some(base::Stop::TimedOut(_))));
                return Err(timed_out.filter(|_| !error.is_in_doubt()).unwrap_or(error.into()));
            }
            self.pause(backoff.pause()).await;
        }
    }

    fn may_settle(&self, kind: &ApiKind, error: &client::Error) -> bool {
        // Another provider may have changed the CRD, unknown to us.
        let is_outdated = !kind.group_kind().is_built_in()
            && (error.status().is_some_and(client::Status::is_malformed)
                || (error.is_invalid() && self.admission_changes.has_crd_of(kind.group_kind())));
        if is_outdated {
            self.cluster.forget_schema(kind);
        }
        is_outdated || error.is_not_found()
    }

    /// Whether a pod behind the webhook's Service is on its way to being ready. Without the right to look, no.
    async fn is_starting(&self, webhook: &Webhook) -> bool {
        let Some((namespace, name)) = &webhook.service else { return false };
        let manager = self.capped(Duration::from_secs(5));
        let service = ApiKind::new("v1", "Service", "services", true).object(namespace, name);
        let Ok(Some(service)) = manager.get(&service).await else { return false };
        let Some(labels) = pods::equalities(&service["spec"]["selector"]) else { return false };
        let selection =
            Selection { namespace: Some(namespace), labels: Some(&labels), ..Selection::default() };
        manager
            .list(&ApiKind::pods(), &selection)
            .await
            .is_ok_and(|listed| listed.iter().any(pods::is_starting))
    }
}
