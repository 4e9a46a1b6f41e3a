//! Getting the answer to a CertificateSigningRequest.

use std::time::Duration;

use base::{Backoff, Deadline, Diagnostic};
use serde_json::{Value as Json, json};

use super::Manager;
use crate::client;
use crate::core::ObjectRef;
use crate::core::compare::decoded;
use crate::core::json::{items, uid};

const CLEAN_UP_TIME: Duration = Duration::from_secs(10);

/// Why no certificate was issued.
#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    /// The request could not be approved.
    #[error(transparent)]
    Approval(client::Error),
    /// No answer came.
    #[error("{0}\n\nCheck that it gets approved, and that a controller serves its `signer_name`.")]
    Unanswered(client::Error),
    /// It was denied, or its signer failed.
    #[error("{0}")]
    Refused(String),
    /// Someone deleted it.
    #[error("The request was deleted before it was answered.")]
    Deleted,
}

impl Manager<'_> {
    /// Waits for the certificate, in PEM form, that answers the request that was `created`. Then deletes the request
    /// whatever has happened, so that its name is free to ask again.
    pub async fn collect_certificate(
        &self,
        request: &ObjectRef,
        created: &Json,
        approves: bool,
    ) -> Result<String, CertificateError> {
        let certificate = self.await_certificate(request, approves).await;
        if let Err(error) =
            self.until(Deadline::grace(CLEAN_UP_TIME)).start_deletion(request, uid(created)).await
        {
            self.call.report(Diagnostic::warning(format!("{request} was left behind"), error.to_string()));
        }
        certificate
    }

    async fn await_certificate(
        &self,
        request: &ObjectRef,
        approves: bool,
    ) -> Result<String, CertificateError> {
        if approves {
            self.approve(request).await.map_err(CertificateError::Approval)?;
        }
        let mut watch = self.cluster.watch(request, None);
        while let Some(live) =
            watch.next(self.call, &self.deadline).await.map_err(CertificateError::Unanswered)?
        {
            if let Some(refusal) = condition(&live, ["Denied", "Failed"]) {
                let parts: Vec<_> = ["type", "reason", "message"]
                    .iter()
                    .filter_map(|field| refusal[field].as_str())
                    .collect();
                return Err(CertificateError::Refused(parts.join(": ")));
            }
            if let Some(pem) = decoded(&live["status"]["certificate"]) {
                return Ok(String::from_utf8_lossy(&pem).into());
            }
        }
        Err(CertificateError::Deleted)
    }

    /// Approves it, unless it has been approved or denied already.
    async fn approve(&self, request: &ObjectRef) -> Result<(), client::Error> {
        let mut backoff = Backoff::default();
        while let Some(mut live) =
            self.get(request).await?.filter(|live| condition(live, ["Approved", "Denied"]).is_none())
        {
            let mut conditions = items(&live["status"]["conditions"]).to_vec();
            conditions.push(json!({
                "type": "Approved",
                "status": "True",
                "reason": "TerraformAutoApprove",
                "message": "Approved by Terraform, as auto_approve asks",
            }));
            live["status"] = json!({"conditions": conditions});
            match self.cluster.put_subresource(self.call, &self.deadline, request, "approval", &live).await {
                Err(error) if error.is_conflict() => self.pause(backoff.pause()).await,
                outcome => return outcome.map(drop),
            }
        }
        Ok(())
    }
}

fn condition<'a>(request: &'a Json, types: [&str; 2]) -> Option<&'a Json> {
    items(&request["status"]["conditions"])
        .iter()
        .find(|each| types.iter().any(|wanted| each["type"] == *wanted))
}
